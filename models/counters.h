/* What the GPU model counts. A row is an array of all of them; models/metrics.c gives them their public names. */
#pragma once

#include "sim/base.h"

/* Each kind of access through L1 has four counters in a row. Ideal is the sectors that its bytes would fill. */
enum { REQUESTS, SECTORS, HITS, IDEAL_SECTORS };
#define L1_COUNTERS(name) name, name##_SECTORS, name##_HITS, name##_IDEAL

/* So has each kind of shared access. Ideal is its wavefronts without conflicts. */
enum { INSTRUCTIONS, WAVEFRONTS, IDEAL_WAVEFRONTS };
#define SHARED_COUNTERS(name) name, name##_WAVEFRONTS, name##_IDEAL

/* And each level's prefetcher, in lines. Late ones were used before they came. Misses are of reads, in spite of it. */
enum { PREFETCHES, PREFETCHES_USED, PREFETCHES_LATE, DEMAND_MISSES };
#define PREFETCH_COUNTERS(name) name, name##_USED, name##_LATE, name##_MISSES

/* Times are in femtoseconds, summed over all copies of the resource. */
enum counter {
    COUNT_NONE,
    L1_COUNTERS(GLOBAL_LOAD),
    L1_COUNTERS(GLOBAL_STORE),
    L1_COUNTERS(GLOBAL_ATOMIC),
    L1_COUNTERS(GLOBAL_REDUCE),
    L1_COUNTERS(LOCAL_LOAD),
    L1_COUNTERS(LOCAL_STORE),
    L1_COUNTERS(TEXTURE_LOAD),
    L1_COUNTERS(CONSTANT_LOAD),
    SHARED_COUNTERS(SHARED_LOAD),
    SHARED_COUNTERS(SHARED_STORE),
    SHARED_COUNTERS(SHARED_ATOMIC),
    SHARED_COUNTERS(MATRIX_LOAD),
    SHARED_COUNTERS(MATRIX_STORE),
    SHARED_COUNTERS(SHARED_COPY),
    ASYNC_WAVEFRONTS, /* of wgmma's operands */
    SHARED_READ_BYTES,
    SHARED_WRITE_BYTES,
    REMOTE_BUSY, /* of the port to the other SMs of a cluster */
    L1_BUSY,
    CONSTANT_MISS_BUSY,
    SM_READ_SECTORS,
    SM_READ_REQUESTS,
    SM_WRITE_REQUESTS, /* atomics too */
    L2_REQUESTS,
    L2_READ_SECTORS,
    L2_READ_HITS,
    L2_WRITE_SECTORS,
    L2_ATOMIC_SECTORS,
    L2_REDUCE_SECTORS,
    FAR_READ_SECTORS,
    FAR_READ_HITS,
    FAR_WRITE_SECTORS,
    FAR_ATOMIC_SECTORS,
    L2_BUSY, /* of the tags */
    L2_INPUT_BUSY,
    L2_MERGE_BUSY, /* of the atomic units, for writes to part of a sector */
    BRIDGE_BUSY,
    CROSSBAR_READ_BUSY,
    CROSSBAR_WRITE_BUSY,
    PREFETCH_COUNTERS(L1_PREFETCHES),
    PREFETCH_COUNTERS(L2_PREFETCHES),
    L1_TLB_MISSES,
    PAGE_WALKS,
    WALKER_BUSY,
    L3_READ_BYTES,
    L3_HIT_BYTES,
    L3_WRITE_BYTES,
    DRAM_READ_BYTES,
    DRAM_WRITE_BYTES,
    DRAM_FILL_BYTES, /* read only to complete a sector that was written in part */
    DRAM_ROW_BUSY,   /* opening rows, beyond the time of their data */
    DRAM_TURN_BUSY,
    /* Estimates of the distinct bytes that were asked for, and of those in their sectors and bursts. */
    FOOTPRINT_READ,
    FOOTPRINT_READ_SECTORS,
    FOOTPRINT_READ_BURSTS,
    FOOTPRINT_WRITTEN,
    FOOTPRINT_WRITTEN_SECTORS,
    TIER_READ_BYTES,
    TIER_WRITE_BYTES,
    HOST_READ_BYTES,
    HOST_WRITE_BYTES,
    PAGE_FAULTS,
    LINK_BYTES,
    RETURNED_BYTES,
    EXPANDER_BYTES,
    UNIT_INSTRUCTIONS,
    WARP_INSTRUCTIONS,
    THREAD_INSTRUCTIONS,
    FP32_INSTRUCTIONS,
    FP64_INSTRUCTIONS,
    SPILL_INSTRUCTIONS,
    TENSOR_MULTIPLY_ADDS,
    GROUP_MULTIPLY_ADDS, /* those of them that are in wgmma */
    FP64_MULTIPLY_ADDS,  /* in tensor cores too */
    HALF_INSTRUCTIONS,
    SFU_INSTRUCTIONS,
    VECTOR_OPERATIONS,
    WARP_SWITCHES,
    BLOCKS_BESIDE_NEIGHBOUR,
    BUSY_ISSUE,
    BUSY_ALU,
    BUSY_FMA,
    BUSY_IMAD,
    BUSY_FP64,
    BUSY_SFU,
    BUSY_TENSOR,
    BUSY_LSU,
    BUSY_SPECIAL, /* as enum pipe */
    WARP_CYCLES,  /* of resident warps */
    STALL_LONG_SCOREBOARD,
    STALL_SHORT_SCOREBOARD,
    STALL_BARRIER,
    STALL_MEMBAR,
    STALL_LG_THROTTLE,
    STALL_MIO_THROTTLE,
    STALL_MATH_PIPE,
    STALL_NOT_SELECTED,
    STALL_WAIT,
    STALL_BRANCH,
    STALL_GMMA,
    STALL_NO_INSTRUCTION,
    STALL_SLEEPING, /* in cycles / 16 */
    COUNTER_COUNT,
    FIRST_STALL = STALL_LONG_SCOREBOARD,
    STALL_CAUSES = COUNTER_COUNT - FIRST_STALL,
};

/* Nsight Compute's. */
#define STALL_NAMES \
    "long_scoreboard short_scoreboard barrier membar lg_throttle mio_throttle math_pipe_throttle not_selected wait " \
    "branch_resolving gmma no_instruction sleeping"
enum { STALL_SCALE = 16 };

/* Whether it depends on what the caches hold, and not only on the blocks that ran. Those stand together above. */
static inline bool counter_follows_caches(enum counter counter)
{
    return counter >= SM_READ_SECTORS && counter < WARP_INSTRUCTIONS && counter != L2_WRITE_SECTORS;
}

/* Of the others: whether it grows with the lines that warps touch, rather than with their instructions. */
static inline bool counter_follows_lines(enum counter counter)
{
    return counter >= L1_BUSY && counter < WARP_INSTRUCTIONS;
}

static inline void counters_add(uint64_t *to, const uint64_t *from)
{
    for (int i = 0; i < COUNTER_COUNT; i++)
        to[i] += from[i];
}
