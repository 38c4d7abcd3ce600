#include "models/memory/constant.h"

enum { WAYS = 4, PIECE_BYTES = 256 };

void constant_source_create(struct constant_source *source, const struct machine *m, double clock_hz)
{
    *source =
        (struct constant_source){.cold_fs = fs_from_seconds(m->l2_latency + (m->dram_ideal != 0 ? 0 : m->dram_latency)),
                                 .miss_fs = fs_from_seconds(m->constant_miss_latency / clock_hz),
                                 .interval_fs = fs_from_seconds(m->constant_miss_interval / clock_hz),
                                 .piece_shift = highest_bit((uint64_t)MAX(PIECE_BYTES / m->constant_line, 1))};
}

void constant_source_destroy(struct constant_source *source)
{
    map_free(&source->arrivals_fs);
}

bool constant_cache_create(struct constant_cache *cache, const struct machine *m)
{
    return cache_create(&cache->tags, (uint64_t)(m->constant_size / m->constant_line), WAYS, &replacement_lru);
}

void constant_cache_reset(struct constant_cache *cache)
{
    cache_reset(&cache->tags, UINT32_MAX);
}

void constant_cache_destroy(struct constant_cache *cache)
{
    cache_destroy(&cache->tags);
}

static struct cache_line look_up(const struct constant_cache *cache, uint32_t line)
{
    return cache_look_up(&cache->tags, line % cache->tags.set_count.value, line);
}

bool constant_cache_holds(const struct constant_cache *cache, uint32_t line)
{
    return look_up(cache, line).way != CACHE_NO_WAY;
}

uint64_t constant_read(struct constant_cache *cache, struct constant_source *source, uint32_t line, uint64_t now_fs,
                       uint64_t *busy_fs)
{
    struct cache_line held = look_up(cache, line);
    if (held.way != CACHE_NO_WAY) {
        cache_touch(&cache->tags, held.set, held.way);
        return line_arrival_time(held, now_fs);
    }
    uint32_t piece = line >> source->piece_shift;
    uint64_t start_fs = port_reserve(&cache->misses, now_fs, source->interval_fs),
             *fetched_fs = map_at(&source->arrivals_fs, &piece, sizeof piece);
    *fetched_fs = *fetched_fs ? *fetched_fs : start_fs + source->cold_fs;
    *busy_fs += source->interval_fs;
    uint64_t arrival_fs = MAX(start_fs + source->miss_fs, *fetched_fs);
    held = cache_victim(&cache->tags, held.set, false);
    cache_fill(&cache->tags, held, line, false);
    line_set_arrival_time(held, arrival_fs);
    return arrival_fs;
}
