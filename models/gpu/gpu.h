/* The GPU model: takes launches as op streams, and advances simulated time until one ends. */
#pragma once

#include "models/gpu/occupancy.h"
#include "models/memory/ports.h"

/* An access, as the user can be shown it. */
struct access_sample {
    uint64_t addresses[WARP_LANES];
    uint64_t rank; /* higher for more excess cost, then more lanes, then an earlier block and warp */
    uint32_t mask, actual, ideal;
    uint8_t space;
    bool paired; /* a wide shared load in which pairs of lanes agree */
};

/* Watches a run, and never changes it. Any function may be NULL. */
struct gpu_observer {
    /* Where to count an op. The address is that of a global access, else 0. */
    uint64_t *(*row)(struct gpu_observer *self, const struct op *op, uint64_t address);
    /* An access of higher rank than any earlier one of the op. */
    void (*access)(struct gpu_observer *self, const struct op *op, const struct access_sample *sample);
    void (*block)(struct gpu_observer *self, unsigned sm, unsigned place, uint64_t index, uint64_t start_fs,
                  uint64_t end_fs);
    void (*stall)(struct gpu_observer *self, unsigned sm, unsigned warp, enum counter cause, uint64_t start_fs,
                  uint64_t end_fs);
    /* The requests of all launches in one window of time, before they are served; then that window's end. */
    void (*requests)(struct gpu_observer *self, const struct l2_ticket *tickets, size_t count);
    void (*window)(struct gpu_observer *self, uint64_t end_fs);
    /* A store that a write-back L1 keeps, and so is no request yet. */
    void (*kept_store)(struct gpu_observer *self, const uint64_t *row, uint32_t line);
};

struct gpu_launch;

/* Leaves parts of a launch out. */
struct gpu_sampler {
    /* Called before a block starts; returns how many to leave out. */
    uint64_t (*skip)(struct gpu_sampler *self, uint64_t now_fs, struct diag *diag);
    /* Called after the first window that ends from `look_fs` on. */
    void (*look)(struct gpu_sampler *self, uint64_t now_fs);
    uint64_t look_fs;
};

/* A resident block that is within the loop of its pattern. */
struct block_loop {
    struct thread_block *block;
    uint64_t kind;              /* the same for blocks that go at one pace: of equal loops, age, company and GPC */
    double done;                /* rounds, on average over its warps */
    uint32_t warps, left, skip; /* left: whole rounds, for its foremost warp */
};
typedef VEC(struct block_loop) block_loops;

/* The caller sets the first five fields and keeps the launch until it has ended. */
struct gpu_launch {
    struct op_source *source;
    struct gpu_observer *observer;
    struct gpu_sampler *sampler;
    int priority;        /* blocks of launches with a lower number start first */
    uint64_t latency_fs; /* from its start to that of its first block */
    struct occupancy occupancy;
    double clock_hz;
    uint64_t start_fs, end_fs;
    uint64_t next_block, ended_blocks;
    uint64_t fetch_busy_fs;           /* of the port that brings its code */
    uint64_t peaks_fs[PORT_KINDS];    /* the most that one port of each kind worked while it ran */
    uint64_t counters[COUNTER_COUNT]; /* apart from what goes to the observer's rows */
    bool ended;
    struct running_launch *running;
};

/* Something else that uses the memory, such as a link. `act` is called at next_fs, until it sets that to NEVER. */
struct gpu_agent {
    uint64_t next_fs;
    void (*act)(struct gpu_agent *self, struct l2 *l2);
};

struct gpu *gpu_create(const struct machine *machine, uint64_t max_cycles, struct diag *diag);
void gpu_destroy(struct gpu *gpu);

void gpu_empty_caches(struct gpu *gpu);

/* A start that lies too far in the past is moved up. */
bool gpu_start(struct gpu *gpu, struct gpu_launch *launch, uint64_t start_fs, struct diag *diag);
void gpu_add_agent(struct gpu *gpu, struct gpu_agent *agent);

/* The memory beyond the SMs. */
struct l2 *gpu_memory(struct gpu *gpu);

enum gpu_stop {
    GPU_GOES_ON,  /* a launch or an agent has ended, or a fraction of a second of host time has passed */
    GPU_REACHED,  /* nothing more happens until then */
    GPU_IS_STUCK, /* no warp can go on unless something else writes memory; the diag says who waits for what */
    GPU_FAULTED,
};

/* Runs what happens up to a time, which may be NEVER. */
enum gpu_stop gpu_advance(struct gpu *gpu, uint64_t until_fs, struct diag *diag);

/* Memory has changed from outside, so warps that spin may now go on. Returns a count of such changes, and of the
 * warps' own. */
uint64_t gpu_note_write(struct gpu *gpu);

/* How far it has run. */
uint64_t gpu_now_fs(const struct gpu *gpu);

/* fast_forward.c: lists the resident blocks, unless one is not within a loop; and moves each on by its `skip` rounds.
 */
bool gpu_read_loops(const struct gpu_launch *launch, block_loops *blocks);
void gpu_skip_rounds(const block_loops *blocks);

/* Brings the counters of a running launch up to date. */
void gpu_update_counters(struct gpu_launch *launch);
