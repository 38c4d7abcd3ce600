/* What one warp's access comes to: wavefronts in shared memory, or lines in L1. */
#pragma once

#include "models/machine.h"
#include "models/memory/cache.h"
#include "models/memory/request.h"
#include "sim/simd.h"
#include "traces/ops/memory.h"
#include "traces/ops/op.h"

struct geometry {
    unsigned line_shift, granule_shift, sector_shift;
    struct pieces sectors;
    unsigned banks, bank_shift;
};

struct geometry geometry_make(const struct machine *machine);

/* Whether patterns may be used. Lines move with their addresses only as far as line_of does not fold them. */
static inline bool machine_shares_blocks(const struct machine *m)
{
    return m->share_blocks != 0 && (m->dram_size + m->tier_size) / m->line_size < UINT32_MAX / 2.0;
}

/* One 64-bit word of a warp's resolved stream. For a global access `count` lines follow. */
struct resolved_access {
    uint8_t space;
    uint8_t tags;  /* global: the most lines in one tag bank, or 0 if that depends on where they lie.
                    * Shared: the most lanes on one address, or for a load the cycles that its return takes at least */
    uint8_t ideal; /* sectors, or wavefronts, if the lanes lay side by side */
    union {
        uint8_t shift; /* global: which of its block's shifts moves the lines */
        uint8_t lanes; /* shared: those that take part */
    };
    uint16_t count;  /* shared: bytes that go to another SM */
    uint16_t cycles; /* wavefronts of the data array */
};
enum { NO_LANES = SPACE_COUNT, TAG_BANKS = 4 };

/* How lanes on one address count. */
enum bank_rule { BANKS_LOAD, BANKS_STORE, BANKS_ATOMIC };

/* Whether a wide load is served in half the usual wavefronts: each lane has the address of lane ^ 1, or of lane ^ 2. */
bool banks_lanes_pair(const struct op_access *access);

SIMD_DECLARE(struct resolved_access, banks_count,
             (const struct geometry *geometry, const struct op_access *access, unsigned width, enum bank_rule rule));

/* The most lines that one access can touch. */
enum { MAX_ACCESS_LINES = 32 * WARP_LANES };

/* Folds an address into a line number, which for strata's own buffers is the distance from their start. */
static inline uint32_t line_of(const struct geometry *geometry, uint64_t address)
{
    uint64_t line = (address ^ MEMORY_BASE) >> geometry->line_shift;
    uint32_t folded = (uint32_t)line + (uint32_t)(line >> 32) * 0x9e3779b1;
    return folded + !folded;
}

/* The granules of `bytes` from `address` on, as far as its line goes. */
static inline uint32_t granules_of(const struct geometry *geometry, uint64_t address, uint64_t bytes)
{
    uint64_t offset = address & ((1u << geometry->line_shift) - 1),
             last = MIN((offset + bytes - 1) >> geometry->granule_shift, CACHE_GRANULES - 1);
    return (uint32_t)((UINT64_C(2) << last) - (UINT64_C(1) << (offset >> geometry->granule_shift)));
}

/* With `keeps_repeats`, lanes on one address each get a line of their own, as for atomics. */
struct resolved_access coalesce_global(const struct geometry *geometry, const struct op_access *access, unsigned width,
                                       bool keeps_repeats, struct line_access *lines);

/* A cp.async that goes past L1 has its sectors written straight to shared memory. So a request serves one row there,
 * and each of its sectors one place. */
struct resolved_access coalesce_copy(const struct geometry *geometry, const struct op_access *from,
                                     const struct op_access *to, unsigned width, struct line_access *lines);

/* Local memory is interleaved by word. `frames` is the address of the first warp's. */
struct resolved_access coalesce_local(const struct geometry *geometry, const struct op_access *access, unsigned width,
                                      uint64_t frames, struct line_access *lines);

/* Cuts a range into lines; returns how many. */
size_t coalesce_range(const struct geometry *geometry, uint64_t address, uint64_t bytes, struct line_access *lines);
