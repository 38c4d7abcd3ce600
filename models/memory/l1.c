#include "models/memory/l1.h"

bool l1_create(struct l1 *l1, const struct machine *m, unsigned sm, const struct write_back_charger *charger)
{
    const struct prefetcher *prefetcher = POLICY(PREFETCHERS, m->l1_prefetcher);
    *l1 = (struct l1){.prefetcher = prefetcher->predict ? prefetcher : NULL,
                      .prefetcher_state = prefetcher->predict ? xcalloc(PREFETCHER_WORDS, sizeof(uint64_t)) : NULL,
                      .charger = charger,
                      .sm = (uint16_t)sm};
    miss_queue_create(&l1->misses, (uint32_t)m->l1_in_flight, pieces_make(m->sector_size, m->line_size));
    bool ok = cache_create(&l1->data, (uint64_t)(m->l1_size / m->line_size), (unsigned)m->l1_ways,
                           POLICY(REPLACEMENTS, m->l1_replacement));
    l1->data.new_age = (uint32_t)(m->l1_insertion * l1->data.ways);
    return ok;
}

void l1_destroy(struct l1 *l1)
{
    miss_queue_destroy(&l1->misses);
    cache_destroy(&l1->data);
    free(l1->prefetcher_state);
}

uint64_t l1_lines(const struct machine *m, uint32_t carveout_bytes)
{
    double left = m->l1_size - carveout_bytes;
    return (uint64_t)(MAX(left - m->l1_reserved, left / 2) / m->line_size);
}

void l1_reset(struct l1 *l1, const struct machine *m, uint32_t carveout_bytes)
{
    uint64_t lines = l1_lines(m, carveout_bytes);
    cache_reset(&l1->data, lines);
    l1->misses.limits[0] = (uint32_t)MAX(MIN(m->l1_in_flight, lines), 1);
}

static uint64_t own_sender(const struct l1 *l1, enum request_kind kind)
{
    return (struct request){.sm = l1->sm, .kind = kind, .waiter = WAITER_NONE}.sender;
}

void l1_write_back(struct l1 *l1, struct cache_line held, uint64_t now_fs, uint64_t *counters)
{
    uint32_t line = held.set->tags[held.way];
    miss_queue_send(&l1->misses, now_fs, charger_counters(l1->charger, counters, line),
                    (struct line_access){line, line_dirty(&l1->data, held)}, own_sender(l1, REQUEST_WRITE), false);
    line_set_dirty(&l1->data, held, 0);
}

void l1_flush(struct l1 *l1, uint64_t now_fs, uint64_t *counters)
{
    for (struct cache_set *set = l1->data.sets; set < l1->data.sets + l1->data.set_count.value; set++)
        EACH_BIT (way, set->dirty)
            l1_write_back(l1, (struct cache_line){set, (unsigned)way}, now_fs, counters);
}

void l1_prefetch(struct l1 *l1, struct prefetch_trigger trigger, uint64_t now_fs, uint64_t *counters)
{
    uint32_t lines[PREFETCH_MOST_LINES];
    struct l1_access access = {l1, counters, now_fs, .sender = own_sender(l1, REQUEST_READ), .reads = true};
    trigger.state = l1->prefetcher_state;
    for (unsigned i = 0, count = l1->prefetcher->predict(&trigger, lines); i < count; i++)
        if (lines[i])
            l1_load(&access, lines[i], UINT32_MAX);
}
