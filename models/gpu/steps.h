/* A segment of ops, compiled for one machine into steps. A step waits for results, does at most one thing whose
 * time varies, and then issues a run of arithmetic whose length was worked out once. */
#pragma once

#include <stdatomic.h>

#include "models/gpu/costs.h"

struct pipe_use {
    uint32_t use_fs; /* how long the step holds it */
    int32_t lag_fs;  /* from when it is free again to the step's end; NO_LAG if the step does not wait for it */
};
enum { NO_LAG = INT32_MIN };

/* How an access of global or local memory passes L1. */
enum l1_path { PATH_LOAD, PATH_BYPASS, PATH_STORE, PATH_UPDATE, PATH_IDEAL, PATH_BYPASS_IF_GLOBAL, PATH_COUNT };

struct step {
    _Atomic uint64_t fetched_fs; /* when its code reaches the SMs; NEVER until a warp asks */
    uint64_t *row;
    uint32_t wait;
    uint32_t lead_fs, duration_fs;        /* lead: what its first op still waits for arithmetic before it */
    uint32_t latency_fs;                  /* of its first op, if that is arithmetic with a slot */
    uint8_t kind, slot, read_slot, width; /* of its first op; OP_NONE for arithmetic */
    bool last, multiplies;
    bool keeps_turn;    /* schedulers are greedy, so a run of mma.sync or of ldmatrix is not broken by other warps */
    bool joins_next;    /* and they stay with a warp while its accesses of one kind follow each other */
    bool follows_store; /* it is a store that a warp alone would issue before the last has been sent on */
    uint8_t hints;      /* enum request_hint */
    uint8_t l1_path, shared_counter, l1_counters[2]; /* the first counters for shared, global and local memory */
    /* In a segment's first step, for software prefetches: the word at which a visit first went to L1's tags, or 0. */
    atomic_uchar lines_at;
    uint8_t busiest_pipe;                  /* for an access, always its own */
    uint8_t pipe_count, pipes[PIPE_COUNT]; /* the first is PIPE_ISSUE */
    uint16_t flags, op_count;
    struct pipe_use uses[PIPE_COUNT];
    uint32_t op, amount;
    uint64_t worst; /* the highest rank of an access that the observer has seen */
};

struct compiled_segment {
    struct step *steps;  /* NULL if it is empty or not compiled yet */
    struct step **users; /* the steps that have access records */
    uint32_t user_count;
    atomic_bool compiled; /* set by the caller of steps_compile */
    bool takes_effect;    /* it ends in a pause after which the time of the next pull matters */
};

struct tally {
    uint64_t visits, lanes;
};

/* The machine's times at one launch's clock. */
struct timing {
    const struct machine *machine;
    uint64_t cycle_fs, run_fs, slack_fs; /* slack: how far ahead a pipe may be taken when a turn starts */
    uint64_t shared_fs, wavefront_fs, atomic_wavefront_fs, shuffle_fs, operands_fs, l1_fs, queue_fs, backlog_fs;
    uint64_t combining_fs, copy_fs, l1_wavefront_fs, tag_fs, request_fs, write_sector_fs;
    uint64_t constant_fs, constant_interval_fs, texture_fs, texture_lane_fs, tma_fs, remote_fs, remote_byte_fs;
    uint64_t barrier_fs, barrier_interval_fs, mbarrier_fs, wgmma_fs, fetch_op_fs, warp_start_fs, block_fs, turnover_fs;
    uint64_t patience_fs, swap_loop_fs, tma_interval_fs;
    double multiply_add_fs; /* on one scheduler's tensor core */
    uint32_t combining_lines, waiting;
    bool uses_mma;    /* the launch has an mma.sync */
    bool uses_tensor; /* or a wgmma */
};

void timing_make(struct timing *timing, const struct machine *machine, double clock_hz);
/* A launch's slots are renumbered in order of use, so that a warp touches little of its state. */
struct slot_names {
    uint8_t count, names[OP_SLOTS]; /* 1 more than each; 0 if it has none yet */
};

void steps_compile(struct compiled_segment *out, struct gpu_launch *launch, const struct timing *timing,
                   uint32_t segment, struct slot_names *names, struct arena *arena);

/* Moves the segment's visits into the counters. */
void steps_count(struct tally *tally, struct gpu_launch *launch, const struct timing *timing, uint32_t segment);
