/* An SM's constant cache. Its misses go to a larger cache in its GPC, which holds all of a kernel's constants once some
 * SM has fetched them. */
#pragma once

#include "models/machine.h"
#include "models/memory/cache.h"
#include "sim/clock.h"
#include "sim/map.h"

/* What the constant caches of all SMs share during one launch. */
struct constant_source {
    struct map arrivals_fs; /* of each piece that has been fetched */
    uint64_t cold_fs, miss_fs, interval_fs;
    unsigned piece_shift; /* of the lines that are fetched together */
};

struct constant_cache {
    struct cache tags;
    struct port misses;
};

void constant_source_create(struct constant_source *source, const struct machine *machine, double clock_hz);
void constant_source_destroy(struct constant_source *source);

/* A zeroed cache may be destroyed. False if the host has no room. Reset it before the first use too. */
bool constant_cache_create(struct constant_cache *cache, const struct machine *machine);
void constant_cache_reset(struct constant_cache *cache);
void constant_cache_destroy(struct constant_cache *cache);
bool constant_cache_holds(const struct constant_cache *cache, uint32_t line);

/* Returns when the line is in the cache, which for a hit may be `now_fs`. Adds the time that a miss takes of the port
 * to *busy_fs. */
uint64_t constant_read(struct constant_cache *cache, struct constant_source *source, uint32_t line, uint64_t now_fs,
                       uint64_t *busy_fs);
