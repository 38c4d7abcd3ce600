/* All that lies behind L2: an optional L3, HBM, and an optional second memory behind a link. */
#pragma once

#include "models/counters.h"
#include "models/memory/cache.h"
#include "models/memory/charger.h"
#include "models/memory/dram.h"

/* Something between L2 and the memory that takes the packets of some lines, as near-data units do. */
struct packet_filter {
    /* Whether writes to the line must not wait in L2. */
    bool (*watches)(const struct packet_filter *self, uint32_t line);
    /* False if it lets the packet pass. Else *time_fs is what backing_read or backing_write gives. */
    bool (*take)(struct packet_filter *self, bool writes, uint32_t line, unsigned bytes, uint64_t now_fs,
                 uint64_t *counters, uint64_t *time_fs);
};

struct backing {
    struct dram dram;
    struct cache l3; /* no sets if there is none */
    struct port l3_port, tier_ports[2];
    uint64_t l3_granule_fs, l3_latency_fs, tier_granule_fs, tier_latency_fs;
    uint32_t granule_bytes, last_hbm_line;
    struct packet_filter *filter; /* or NULL */
    struct write_back_charger charger;
    bool only_hbm, has_l3, l3_ideal, l3_writes_through;
};

/* False if the host has no room. Lines beyond `last_hbm_line` are in the second memory. */
bool backing_create(struct backing *backing, const struct machine *machine);
void backing_destroy(struct backing *backing);

/* The two below, where more than HBM may be involved. */
uint64_t backing_read_any(struct backing *backing, uint32_t line, uint32_t granules, uint64_t now_fs,
                          uint64_t *counters);
uint64_t backing_write_any(struct backing *backing, uint32_t line, uint32_t granules, uint64_t now_fs,
                           uint64_t *counters);

static ALWAYS_INLINE uint64_t hbm_read(struct backing *b, uint32_t line, uint32_t granules, uint64_t now_fs,
                                       uint64_t *counters)
{
    unsigned bytes = count_bits(granules) * b->granule_bytes;
    counters[DRAM_READ_BYTES] += bytes;
    return dram_read(&b->dram, line, bytes, now_fs, counters) + b->dram.latency_fs;
}

static ALWAYS_INLINE uint64_t hbm_write(struct backing *b, uint32_t line, uint32_t granules, uint64_t now_fs,
                                        uint64_t *counters)
{
    unsigned bytes = count_bits(granules) * b->granule_bytes;
    counters[DRAM_WRITE_BYTES] += bytes;
    return dram_write(&b->dram, line, bytes, now_fs, counters);
}

/* Calls come in order of time. A read returns how long it takes; a write, how long it waits to be taken. */
static ALWAYS_INLINE uint64_t backing_read(struct backing *b, uint32_t line, uint32_t granules, uint64_t now_fs,
                                           uint64_t *counters)
{
    return LIKELY(b->only_hbm && !b->filter) ? hbm_read(b, line, granules, now_fs, counters)
                                             : backing_read_any(b, line, granules, now_fs, counters);
}

static ALWAYS_INLINE uint64_t backing_write(struct backing *b, uint32_t line, uint32_t granules, uint64_t now_fs,
                                            uint64_t *counters)
{
    return LIKELY(b->only_hbm && !b->filter) ? hbm_write(b, line, granules, now_fs, counters)
                                             : backing_write_any(b, line, granules, now_fs, counters);
}
