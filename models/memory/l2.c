#include "models/memory/l2.h"

#include <math.h>

#include "sim/alloc.h"

bool l2_create(struct l2 *l2, const struct machine *m)
{
    double cycle = 1 / m->l2_clock, sector = m->sector_size * cycle;
    double wire = m->crossbar_ideal != 0 ? 0 : 1, array = m->l2_ideal != 0 ? 0 : 1;
    unsigned partitions = m->crossbar_ideal != 0 || m->l2_ideal != 0 ? 1 : (unsigned)m->l2_partitions;
    double bank_ways = m->l2_ways / ceil(m->l2_ways / CACHE_BANK_WAYS);
    double bridge_share = m->bridge_bandwidth * partitions / m->l2_slices;
    *l2 = (struct l2){
        .clients = xcalloc((size_t)m->sm_count, sizeof *l2->clients),
        .groups = xcalloc((size_t)m->sm_groups, sizeof *l2->groups),
        .slices =
            interleave_make((uint32_t)m->l2_slices / partitions, m->slice_span / MAX(m->slice_granule, m->line_size)),
        .sectors = pieces_make(m->sector_size, m->line_size),
        .bursts = pieces_make(MAX(m->dram_burst, m->sector_size), m->line_size),
        .homes = divisor_make(partitions),
        .group_count = (uint32_t)m->sm_groups,
        .partition_count = partitions,
        .slice_shift = highest_bit((uint64_t)MAX(m->slice_granule / m->line_size, 1)),
        .coalescer_reads = (uint32_t)m->coalescer_reads,
        .most_dirty = (uint32_t)rint(m->l2_dirty_share * bank_ways * 256),
        .most_incomplete = (uint32_t)rint(m->l2_partial_share * bank_ways * 256),
        .home_shift = highest_bit((uint64_t)MAX(m->home_granule / m->line_size, 1)),
        .most_persisting = (uint32_t)rint(m->l2_persisting_share * bank_ways),
        .latency_fs = fs_from_seconds(m->l2_latency),
        .far_fs = fs_from_seconds(m->far_latency),
        .cycle_fs = fs_from_seconds(array * cycle * m->l2_request_cycles),
        .write_cycle_fs = fs_from_seconds(array * cycle * m->l2_write_cycles),
        .atomic_latency_fs = fs_from_seconds(m->atomic_latency),
        .coalescer_fs = fs_from_seconds(m->coalescer_window),
        .spread_fs = fs_from_seconds(m->l2_latency * m->l2_latency_spread),
        .longest_stall_fs = fs_from_seconds(m->l2_fill_stall),
        .queue_fs = fs_from_seconds(m->l2_queue),
        .miss_queue_fs = fs_from_seconds(m->l2_miss_queue),
        .copy_stall_fs = fs_from_seconds(m->l2_copy_stall),
        .merge_fs = fs_from_seconds(array * cycle * m->l2_merge_cycles),
        .fill_backlog_fs = fs_from_seconds(m->l2_fill_backlog),
        .atomic_fs = fs_from_seconds(array * cycle * m->atomic_cycles),
        .slow_atomic_fs = fs_from_seconds(array * cycle * m->slow_atomic_cycles),
        .line_atomic_fs = fs_from_seconds(array * cycle * m->line_atomic_cycles),
        .sm_read_fs = fs_from_seconds(wire * m->sector_size / m->sm_read_bandwidth / m->sm_clock),
        .group_read_fs = fs_from_seconds(wire * sector / m->group_read_bandwidth),
        .group_write_fs = fs_from_seconds(wire * sector / m->group_write_bandwidth),
        .bridge_fs = fs_from_seconds(sector / bridge_share),
        .bridge_request_fs = fs_from_seconds(m->bridge_request_bytes * cycle / bridge_share),
        .slice_read_fs = fs_from_seconds(array * sector / m->slice_bandwidth),
        .slice_write_fs = fs_from_seconds(array * sector / m->slice_write_bandwidth),
        .serve = SIMD_PICK(l2_serve, simd_level()),
        .prefetches = m->l2_prefetcher != 0,
        .ideal = m->l2_ideal != 0,
        .writes_through = m->l2_write_policy != 0,
    };
    bool ok = backing_create(&l2->backing, m) && tlb_create(&l2->tlb, m);
    for (unsigned sm = 0; sm < m->sm_count; sm++) {
        unsigned group = l2_group_of(m, sm);
        l2->clients[sm] =
            (struct l2_client){&l2->clients[sm - sm % (unsigned)m->port_sms].own,
                               {0},
                               &l2->groups[group],
                               &l2->partitions[group * partitions / (unsigned)MIN(m->sm_groups, m->sm_count)],
                               group,
                               l1_tlb_of(&l2->tlb, sm)};
    }
    for (unsigned i = 0; i < partitions; i++) {
        l2->partitions[i].slices = xcalloc(l2->slices.count.value, sizeof(struct l2_slice));
        ok &= cache_create(&l2->partitions[i].cache, (uint64_t)(m->l2_size / m->line_size / partitions),
                           (unsigned)m->l2_ways, POLICY(REPLACEMENTS, m->l2_replacement)) &&
              prefetch_create(&l2->partitions[i].prefetch, POLICY(PREFETCHERS, m->l2_prefetcher),
                              (unsigned)m->l2_prefetch_degree, i ? 0 : (size_t)(m->sm_count * m->max_warps),
                              &l2->partitions[i].cache, L2_PREFETCHES);
    }
    if (ok)
        l2_empty(l2);
    return ok;
}

void l2_destroy(struct l2 *l2)
{
    for (unsigned i = 0; i < l2->partition_count; i++) {
        cache_destroy(&l2->partitions[i].cache);
        prefetch_destroy(&l2->partitions[i].prefetch);
        free(l2->partitions[i].slices);
    }
    tlb_destroy(&l2->tlb);
    host_destroy(l2->host);
    backing_destroy(&l2->backing);
    free(l2->clients);
    free(l2->groups);
}

void l2_empty(struct l2 *l2)
{
    for (unsigned i = 0; i < l2->partition_count; i++)
        cache_reset(&l2->partitions[i].cache, UINT32_MAX);
    if (l2->backing.has_l3)
        cache_reset(&l2->backing.l3, UINT32_MAX);
}

void l2_release_persisting(struct l2 *l2)
{
    for (unsigned i = 0; i < l2->partition_count; i++)
        CACHE_EACH_SET (set, &l2->partitions[i].cache)
            set->evict_last = 0;
}

uint64_t l2_age(struct l2 *l2, double share)
{
    uint64_t granules = 0;
    for (uint32_t i = 0; i < l2->partition_count; i++) {
        struct cache *cache = &l2->partitions[i].cache;
        double due = 0;
        for (uint32_t set = 0; set < cache->set_count.value; set++) {
            due += MIN(share, 1) * cache->all_ways;
            unsigned lines = (unsigned)due;
            due -= lines;
            while (lines--) {
                struct cache_line held = cache_victim(cache, &cache->sets[set], false);
                granules += count_bits(pieces_widen(l2->sectors, line_dirty(cache, held)));
                line_set_dirty(cache, held, 0);
                cache_fill(cache, held, UINT32_MAX, false); /* a line with nothing valid */
            }
        }
    }
    return granules * l2->backing.granule_bytes;
}

uint64_t l2_flush_range(struct l2 *l2, uint32_t first_line, uint32_t last_line, unsigned how, uint64_t now_fs,
                        uint64_t *counters)
{
    uint64_t wait_fs = 0;
    for (uint32_t i = 0; i < l2->partition_count; i++) {
        struct cache *cache = &l2->partitions[i].cache;
        CACHE_EACH_SET (set, cache)
            for (struct cache_line held = {set, 0}; held.way < cache->ways; held.way++) {
                uint32_t line = set->tags[held.way];
                if (line < first_line || line > last_line)
                    continue;
                uint32_t dirty = how & L2_WRITE_BACK ? pieces_widen(l2->sectors, line_dirty(cache, held)) : 0;
                uint64_t taken_fs = dirty ? backing_write(&l2->backing, line, dirty, now_fs, counters) : 0;
                wait_fs = MAX(wait_fs, taken_fs);
                line_set_dirty(cache, held, 0);
                line_drop_valid(held, how & L2_INVALIDATE ? UINT32_MAX : 0);
            }
    }
    return wait_fs;
}
