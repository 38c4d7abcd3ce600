/* The inside of the executor: a kernel compiled to steps, and the state of its warps. */
#pragma once

#include "sim/simd.h"
#include "traces/execute/execute.h"

/* A register is 32 lanes of 4 or 8 bytes, or a mask for a predicate. A reference is its offset in the warp's
 * registers, or, if odd, in the pool of constants. */
struct slot {
    uint64_t offset; /* added to a register's value */
    uint32_t ref;
    uint8_t bytes;        /* 0 for a predicate */
    bool negated, varies; /* varies: it is no constant of the launch */
};

struct warp;
struct step;
typedef void handler(struct warp *warp, const struct step *step, uint32_t mask);

enum { ANALYSES = 16 };
enum { SHARED_UNIT = 128, RESERVED_SHARED_USED = 288 }; /* as an H100 reports them */

struct step {
    handler *run;
    uint32_t guard, guard_flip;
    union {
        struct {
            uint32_t d, a, b, c; /* references, for the vector handlers */
        };
        struct {
            uint32_t addressing, address, mover, has_size; /* for those of accesses; `addressing` is a mask of lanes */
        };
    };
    int64_t offset; /* of the first address */
    uint32_t record;
    uint8_t space, width, analysis;
    bool is_guarded;
    bool evaluated, reuses; /* `reuses`: an earlier step has analysed the same address register */
    const struct inst *inst;
    const struct slot *results, *sources;
};

struct compiled_block {
    const struct step *first, *end;
    const struct basic_block *block;
    const struct lowered_block *lowered;
    struct slot condition;
    uint32_t condition_flip;
    uint32_t bypass;  /* where it goes on if its branch heads a region that is not entered; else 0 */
    bool reconverges; /* it is one instruction with INST_RECONVERGES */
    bool is_barrier;  /* it is one instruction, a barrier of the block or the cluster */
    bool has_loop;    /* within itself */
    bool endless;     /* no way leads from it to an exit or a trap */
    /* The lanes that its shuffles, votes and matrix instructions name: by constants, and by registers. */
    uint32_t members, member_slot_count;
    struct slot *member_slots;
};

/* What one address register holds, before any offset. */
struct analysis {
    struct op_access access;
    int64_t low, high;
    uint32_t differing_bits; /* between the lanes' addresses */
};

struct path {
    uint32_t block, mask;
};

/* How lanes that have parted take turns: see progress.c. */
struct turn {
    uint32_t last_cost;
    uint32_t yielded; /* lanes that let the others run first */
    uint32_t spent;   /* of the running lanes' patience */
    bool scattered;   /* some have yielded, so the earliest block first no longer brings all together */
};

/* An earlier state of a warp, to be recognised: see hang.c. */
enum { WATCHED_PARTS = 16, YOUNG_PULLS = 64 };
struct watch {
    uint32_t pulls;                 /* since the watch began */
    uint32_t since, period;         /* pulls since the warp was last in that state, and between the last two times */
    uint32_t rounds;                /* of that period in a row */
    uint64_t stored, stored_before; /* while there is a period: hashes of the stores of this round and the last */
    uint32_t ran;                   /* lanes that have run since the state was saved */
    uint32_t witness;               /* the part of the registers that differed last */
    uint64_t writes;                /* the pool's, when the warp was last in that state */
    uint64_t paths, parts[WATCHED_PARTS]; /* hashes */
};

struct warp {
    uint8_t *bases[2];
    struct executor *executor;
    struct thread_block *block;
    struct op_batch *batch;
    struct op_access *records; /* of the segment being run */
    struct analysis *analyses;
    const struct step *resume; /* where a step wants to go on, if not at the next */
    struct diag *diag;
    const struct step *paused; /* takes effect at the next pull */
    uint32_t paused_mask, alive;
    uint32_t index, path_count;
    uint32_t rounds;  /* of a loop within a block */
    uint64_t pulls;   /* few warps outlive YOUNG_PULLS, and only those are watched for hangs */
    struct path last; /* to have run */
    struct turn turn;
    bool unrepeatable; /* this pull read a clock, or changed memory by more than stores that the watch sums up */
    bool failed;
    uint8_t *frames;
    struct warp *next_free;
    struct path paths[WARP_LANES];
    struct watch watch;
};

struct thread_block {
    uint64_t index;
    uint32_t position[3], rank;
    uint8_t *shared;
    struct thread_block *next_free, *peers[OP_MAX_CLUSTER];
    uint32_t sm;
    struct warp *warps[OP_MAX_WARPS]; /* only from a warp's first pull to its last, so short ones all share one */
};

struct executor {
    struct op_source source;
    struct execution given;
    const struct kernel *kernel;
    struct slice slice;
    struct arena arena;
    struct compiled_block *blocks;
    uint8_t *pool;
    uint32_t register_bytes, shared_end, warp_count, cluster_size;
    uint32_t (*thread_ids)[3][WARP_LANES];
    uint64_t grid_id;
    bool keeps_shared, keeps_frames;
    struct thread_block *free_blocks, *forming[OP_MAX_CLUSTER];
    VEC(struct thread_block *) all_blocks;
    struct warp_pool {
        _Alignas(64) struct warp *free;
        const struct warp *latest; /* to be pulled, whose registers the host has at hand */
        VEC(void *) storage;
        uint64_t writes, endless_pulls; /* pulls that changed memory, and pulls in endless blocks */
    } * pools;                          /* for each worker */
    struct patterns *patterns;          /* NULL if blocks cannot follow one */
    bool learns;                        /* steps go through patterns_run_step */
    char because[160];
};

void executor_compile(struct executor *executor);

/* Gives the source its calls for patterns, if the kernel allows. */
void patterns_offer(struct executor *executor);
void patterns_note_choice(struct patterns *patterns, const struct slot *choice, uint32_t lanes); /* of a switch */
void patterns_give_up(struct patterns *patterns); /* while a block is being learned */
void patterns_destroy(struct patterns *patterns);
handler patterns_run_step;

static inline void *at(const struct warp *warp, uint32_t ref)
{
    return warp->bases[ref & 1] + ref;
}

static inline uint64_t lane_get(const struct warp *warp, const struct slot *slot, uint64_t lane)
{
    const void *place = at(warp, slot->ref);
    if (!slot->bytes)
        return (*(const uint32_t *)place >> lane & 1) ^ slot->negated;
    return (slot->bytes == 8 ? ((const uint64_t *)place)[lane] : ((const uint32_t *)place)[lane]) + slot->offset;
}

static inline void lane_set(const struct warp *warp, const struct slot *slot, uint64_t lane, uint64_t value)
{
    void *place = at(warp, slot->ref);
    if (!slot->varies)
        return;
    if (slot->bytes == 8)
        ((uint64_t *)place)[lane] = value;
    else if (slot->bytes)
        ((uint32_t *)place)[lane] = (uint32_t)value;
    else
        *(uint32_t *)place = (*(uint32_t *)place & ~(1u << lane)) | (uint32_t)(value & 1) << lane;
}

/* Starts a fault's message with kernel, block, thread and line. False if the warp has faulted already. */
bool warp_fault(struct warp *warp, const struct step *step, uint64_t lane, const char *format, ...) PRINTF_LIKE(4);

/* Ends the run because strata, unlike a card, cannot do what the step asks. */
void warp_refuse(struct warp *warp, const struct step *step, const char *cause);

/* An address in one state space. A generic one is resolved by place_of. */
struct place {
    enum ptx_space space;
    uint64_t address;
};

struct place place_of(enum ptx_space space, uint64_t address);

/* Checks an access and faults if it is bad. Returns where the host keeps the bytes, or NULL if nowhere. */
uint8_t *warp_reach(struct warp *warp, const struct step *step, uint64_t lane, struct place place, uint64_t bytes,
                    uint64_t align);

/* The vector handler for an instruction, or NULL. Sets the lane size that each source must have. */
SIMD_DECLARE(handler *, lanes_pick, (const struct inst *inst, uint8_t sizes[4]));
SIMD_DECLARE(handler *, access_pick, (struct step * step));
SIMD_DECLARE(handler *, exchange_pick, (const struct step *step));
SIMD_DECLARE(handler *, matrix_pick, (const struct inst *inst));

/* Handlers of any form of their instructions. */
handler run_scalar, run_special, run_exchange, run_diverged, run_access, run_copy, run_bulk, run_tensor_map,
    run_texture, run_service;

/* Lanes at one instruction. An exchange takes place among all its parties. */
struct party {
    const struct step *step;
    uint32_t mask;
};
void exchange_among(struct warp *warp, const struct party *parties, unsigned count);

/* For a path whose block holds an instruction with INST_RECONVERGES: the lanes that it names, and whether it must wait.
 */
uint32_t reconvergence_members(const struct warp *warp, struct path path);
bool reconvergence_awaits_lanes(const struct warp *warp, struct path path);

/* Whether a path stands at a reconvergence point of the same kind as `step`. */
bool reconvergence_joins(const struct warp *warp, struct path path, const struct step *step);

/* For a warp with several paths: the one to run next, and the note that the last has had another pull. */
uint32_t progress_choose(struct warp *warp);
void progress_note_pull(struct warp *warp, const struct op_reply *reply);

/* The lanes that wait at no barrier and for no other lane. */
uint32_t progress_free_lanes(const struct warp *warp);
void progress_yield(struct warp *warp, uint32_t lanes);

/* Sets compiled_block.endless. */
void hang_find_endless(struct executor *executor);

/* After a pull: sets the batch's `repeats`, or faults in a loop that has no way out. */
void hang_watch(struct warp *warp, struct warp_pool *pool);

/* Makes the record of any addresses, lane by lane. */
void access_record(struct warp *warp, const struct step *step, uint32_t mask, unsigned source, enum ptx_space space);

/* Moves the data of a load, store or atomic, lane by lane. */
void access_perform(struct warp *warp, const struct step *step, uint32_t mask);

/* An instruction that pauses: the lanes that go together, its record, and its effect once its time has come. */
uint32_t pause_lanes(const struct warp *warp, const struct step *step, uint32_t mask);
handler run_pause;
void pause_finish(struct warp *warp, const struct step *step, uint32_t mask, const struct op_reply *reply);
