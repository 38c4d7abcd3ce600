/* The op stream: all that the hardware models know of a workload.
 *
 * A program is a table of machine-level ops, cut into straight-line segments. A warp's stream is a sequence of
 * visits to segments, with one access record for each op that has addresses or operands that matter to timing.
 * Nothing here depends on the machine: no latency, line size or bank count. */
#pragma once

#include "sim/alloc.h"
#include "sim/diag.h"

enum { WARP_LANES = 32, OP_SLOTS = 32, OP_SEGMENT_MAX_RECORDS = 256, OP_MAX_CLUSTER = 16, OP_MAX_WARPS = 32 };
#define ALL_LANES UINT32_MAX

enum op_trait {
    KIND_FIXED_LATENCY = 1 << 0, /* its result needs no scoreboard slot */
    KIND_COMPUTES = 1 << 1,      /* it uses only registers */
    KIND_HAS_LANES = 1 << 2,     /* its records hold an address for each lane */
    KIND_WRITES = 1 << 3,        /* to those addresses */
    KIND_BULK = 1 << 4,          /* the tensor memory accelerator moves its rows */
    KIND_PAUSES = 1 << 5,        /* it synchronises or tells the time, and so has OP_PAUSES unless it is scheduled */
    KIND_MAY_PAUSE = 1 << 6,     /* it has OP_PAUSES where other warps may be waiting for it, or it for them */
    KIND_MBARRIER = 1 << 7,
    KIND_PROTOCOL = 1 << 8, /* it means something only together with other ops */
};

/* X(name, text, access records, traits) */
// clang-format off
#define OP_KINDS(X) \
    X(NONE, "none", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) /* only waits */ \
    X(ALU, "alu", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) \
    X(FP32, "fp32", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) \
    /* amount: 1 for a 64-bit product, which takes two passes */ \
    X(IMAD, "imad", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) \
    X(HALF, "half", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) /* amount: enum half_pipe */ \
    X(FP64, "fp64", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) \
    X(SFU, "sfu", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) \
    X(CONVERT, "convert", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) \
    X(UNIFORM, "uniform", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) /* once for the warp, on no vector pipe */ \
    X(SPECIAL, "special", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) /* reads a special register or a parameter */ \
    X(BRANCH, "branch", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) /* amount: 1 if lanes meet again here */ \
    X(MMA, "mma", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) /* amount: multiply-adds, scaled to 16-bit operands */ \
    X(MMA_F64, "mma-f64", 0, KIND_FIXED_LATENCY | KIND_COMPUTES) \
    X(SHUFFLE, "shuffle", 0, KIND_COMPUTES) /* amount: further passes */ \
    /* amount, here and in a copy: bytes that a miss brings to L2, or 0 */ \
    X(LOAD, "load", 1, KIND_HAS_LANES | KIND_MAY_PAUSE) \
    X(STORE, "store", 1, KIND_HAS_LANES | KIND_WRITES | KIND_MAY_PAUSE) \
    /* amount: 1 for a compare-and-swap */ \
    X(ATOMIC, "atomic", 1, KIND_HAS_LANES | KIND_WRITES | KIND_MAY_PAUSE) \
    X(REDUCE, "reduce", 1, KIND_HAS_LANES | KIND_WRITES | KIND_MAY_PAUSE) /* an atomic whose result is not used */ \
    X(PREFETCH, "prefetch", 1, KIND_HAS_LANES) \
    X(TEXTURE, "texture", 1, KIND_HAS_LANES) \
    X(COPY, "copy", 2, KIND_HAS_LANES | KIND_PROTOCOL) /* cp.async: the global source, then the shared destination */ \
    X(BULK_LOAD, "bulk-load", 1, KIND_BULK | KIND_PROTOCOL) /* see op_access; always the last op of its segment */ \
    X(BULK_STORE, "bulk-store", 1, KIND_BULK | KIND_PROTOCOL) \
    /* a warp's quarter of a wgmma; width: 128-byte shared reads of all four */ \
    X(GROUP_MMA, "group-mma", 0, KIND_PROTOCOL) \
    X(COMMIT, "commit", 0, KIND_PROTOCOL) /* closes a group; width: enum op_group */ \
    X(WAIT, "wait", 0, KIND_PROTOCOL) /* until at most `amount` groups are open */ \
    X(FENCE, "fence", 0, KIND_PAUSES) \
    X(CLOCK, "clock", 0, KIND_PAUSES) \
    X(SLEEP, "sleep", 1, KIND_PAUSES) \
    X(BARRIER, "barrier", 1, KIND_PAUSES) \
    X(BARRIER_ARRIVE, "barrier-arrive", 1, KIND_PAUSES) \
    X(CLUSTER_ARRIVE, "cluster-arrive", 0, KIND_PAUSES | KIND_PROTOCOL) \
    X(CLUSTER_WAIT, "cluster-wait", 0, KIND_PAUSES | KIND_PROTOCOL) \
    X(MBARRIER_INIT, "mbarrier-init", 1, KIND_PAUSES | KIND_MBARRIER | KIND_PROTOCOL) \
    X(MBARRIER_ARRIVE, "mbarrier-arrive", 1, KIND_PAUSES | KIND_MBARRIER | KIND_PROTOCOL) \
    X(MBARRIER_WAIT, "mbarrier-wait", 1, KIND_PAUSES | KIND_MBARRIER | KIND_PROTOCOL)
// clang-format on

/* Trace files hold these numbers: add new kinds at the end. */
#define OP_KIND_ENUM(name, text, records, traits) OP_##name,
enum op_kind { OP_KINDS(OP_KIND_ENUM) OP_KIND_COUNT };

struct op_kind_info {
    const char *text;
    uint8_t records;
};
extern const struct op_kind_info op_kinds[OP_KIND_COUNT];

/* Whether a kind has any of the traits. The compiler folds the table into one mask. */
#define OP_KIND_BIT(name, text, records, own) | (uint64_t)(((own)&traits) != 0) << OP_##name
static ALWAYS_INLINE bool op_is(unsigned kind, unsigned traits)
{
    _Static_assert(OP_KIND_COUNT <= 64, "the mask is too small");
    return (0 OP_KINDS(OP_KIND_BIT)) >> kind % 64 & 1;
}

enum op_space { SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_CONSTANT, SPACE_COUNT };
#define OP_SPACE_NAMES "global shared local constant"

/* ptxas alternates between two pipes for 16-bit arithmetic. */
enum half_pipe { HALF_ON_EITHER, HALF_ON_IMAD, HALF_ON_MMA };

enum op_group { GROUP_COPY, GROUP_BULK, GROUP_MMA, GROUP_COUNT };
#define OP_GROUP_NAMES "copy bulk mma"

enum op_flag {
    OP_PAUSES = 1 << 0,      /* ends its batch, and takes effect at the next pull */
    OP_BYPASS_L1 = 1 << 1,   /* .cg, volatile and the like */
    OP_EVICT_FIRST = 1 << 2, /* streaming hints */
    OP_MATRIX = 1 << 3,      /* ldmatrix, stmatrix: each address is a 16-byte row */
    OP_COUNTS = 1 << 4,      /* a shared atomic that adds the constant 1 */
    OP_EMULATED = 1 << 5,    /* a shared atomic that the card does as a compare-and-swap loop */
    OP_SPILL = 1 << 6,
    OP_DEVICE_WIDE = 1 << 7,   /* a fence beyond the block */
    OP_TAKEN = 1 << 8,         /* a branch that usually jumps */
    OP_DROPS = 1 << 9,         /* an arrival that also leaves the mbarrier */
    OP_AFTER_COPIES = 1 << 10, /* an arrival made when the warp's cp.async are done */
    OP_KEEPS_COUNT = 1 << 11,  /* such an arrival that is not among those expected */
    OP_EVICT_LAST = 1 << 12,   /* its lines persist in L2 */
    OP_STAYS_IN_L1 = 1 << 13,  /* they leave L1 last */
    OP_ONLY_TO_L2 = 1 << 14,   /* a prefetch, or a bulk store that is one: it brings lines to their home in L2 */
    OP_IMPLIED = 1 << 15,      /* part of the instruction before it, so it is neither issued nor counted */
};
#define OP_FLAG_NAMES \
    "pauses bypass-l1 evict-first matrix counts emulated spill device-wide taken drops after-copies keeps-count " \
    "evict-last stays-in-l1 only-to-l2 implied"

enum { OP_NO_SLOT = 0xff, OP_MAX_AFTER = 3 };

/* A result of unknown latency goes to a scoreboard slot, which later ops wait on. A result of fixed latency is
 * named by distance: after[i] ops back, wrapping round in a segment that loops on itself; 0 is none. */
struct op {
    uint8_t kind, slot;
    uint8_t width; /* bytes for each lane */
    uint8_t after[OP_MAX_AFTER];
    uint16_t flags;
    /* These four come with machine code, and are otherwise 0. */
    uint8_t stall;     /* cycles until the warp's next op, which cover the fixed latencies that `after` does not name */
    uint8_t reads;     /* of the even bank of registers, and in the upper four bits of the odd one */
    uint8_t loop_kib;  /* the code that runs before this op does again; 255 for more */
    uint8_t read_slot; /* 1 more than a slot that is held until it has read its operands, or 0 */
    uint32_t wait;     /* a bit for each slot */
    uint32_t amount;
    uint32_t line; /* index into the program's lines */
};

struct op_segment {
    uint32_t first, count;
};

/* A source line, or one machine instruction of it. What is not known is 0. */
struct op_line {
    const char *file;
    uint32_t number;
    uint32_t ptx_number, address;
    const char *ptx, *sass;
};

/* A source may add segments while it runs; it never changes those already there. */
struct op_program {
    VEC(struct op) ops;
    VEC(struct op_segment) segments;
    VEC(struct op_line) lines;
};

uint32_t op_program_add_segment(struct op_program *program, const struct op *ops, size_t count);
uint32_t op_program_line(struct op_program *program, const char *file, uint32_t number); /* `file` must outlive it */
void op_program_free(struct op_program *program);

/* Lane i of `mask` is at base + list[i], or base + i * stride if there is no list. A list holds 64-bit numbers for
 * global memory and 32-bit ones otherwise; within a batch, equal pointers mean equal lists. Local addresses are
 * offsets in the thread's frame.
 *
 * Other ops use the fields like this:
 *   barrier          base: its number; value: threads, or 0 for all; stride: lanes that vote yes
 *   sleep            value: nanoseconds
 *   mbarrier-init    base: its address; value: the count
 *   mbarrier-arrive  base; value: arrivals; stride: bytes to expect (or, below 0, to complete)
 *   mbarrier-wait    base; value: the parity; stride: enum op_patience
 *   bulk-*           base: the mbarrier; stride: bytes it is told of; mask: the blocks of a multicast; space: where the
 *                    data comes from or goes to; value: how many records follow. Each of those is up to 32 rows of
 *                    `value` bytes. */
struct op_access {
    uint64_t base;
    const void *list;
    int32_t stride;
    uint32_t mask;
    uint32_t value; /* of a store or an atomic that pauses: unused */
    uint8_t space;
    uint8_t shift; /* in a pattern: which of a block's shifts moves it */
};

size_t op_record_count(const struct op *op, const struct op_access *first); /* `first` is the first of them */

/* 1 << lane, as a table that vector loops can load. */
extern const uint32_t lane_bits[WARP_LANES];

enum op_patience { WAIT_TEST, WAIT_A_WHILE, WAIT_FOREVER };

/* In a shared address, these bits are 0 for the block's own memory, or 1 more than another block's rank. */
enum { OP_RANK_SHIFT = 24 };
#define OP_SHARED_OFFSET(address) ((uint32_t)(address) & ((1u << OP_RANK_SHIFT) - 1))

static inline uint64_t op_lane_address(const struct op_access *access, unsigned lane)
{
    if (!access->list)
        return access->base + (uint64_t)((int64_t)access->stride * lane);
    if (access->space == SPACE_GLOBAL)
        return access->base + ((const uint64_t *)access->list)[lane];
    return (uint32_t)(access->base + ((const uint32_t *)access->list)[lane]);
}

struct op_visit {
    uint32_t segment, mask;
};

/* A source stops adding visits once a batch is this full, so one more segment always fits. */
enum { OP_BATCH_ENOUGH = 24, OP_BATCH_MAX_LISTS = 2 * OP_BATCH_ENOUGH + 2 * OP_SEGMENT_MAX_RECORDS };

struct op_batch {
    _Alignas(64) uint64_t lists[OP_BATCH_MAX_LISTS][WARP_LANES];
    struct op_visit visits[OP_BATCH_ENOUGH + 8];
    uint32_t visit_count, list_count;
    VEC(struct op_access) accesses;
    unsigned worker;  /* below TEAM_MAX; pulls at the same time have different ones */
    bool exits;       /* the warp ends with this batch */
    bool wrote;       /* memory changed in a way that another warp could notice */
    bool repeats;     /* the warp is in a state that it was in before: it spins until someone writes */
    uint32_t changed; /* lanes for which the op that paused the last batch changed memory */
};

struct op_batch *op_batch_create(unsigned worker);
void op_batch_destroy(struct op_batch *batch);

static inline void op_batch_clear(struct op_batch *batch)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers have one
    batch->visit_count = batch->list_count = batch->changed = 0;
    batch->accesses.count = 0;
    batch->exits = batch->wrote = batch->repeats = false;
}

static inline bool op_batch_is_full(const struct op_batch *batch)
{
    return batch->visit_count >= OP_BATCH_ENOUGH || batch->accesses.count >= OP_BATCH_ENOUGH;
}

/* Makes a record of any 32 addresses: base and stride where they fit, else a list in the batch. */
struct op_access op_access_make(struct op_batch *batch, enum op_space space, uint32_t mask, const uint64_t *addresses);

/* What the op that paused a stream came to. */
struct op_reply {
    uint32_t value; /* barrier: yes votes; mbarrier-arrive: the phase's parity; mbarrier-wait: whether it is over */
    uint32_t votes; /* barrier: all votes */
    uint32_t sm;
    uint64_t cycle, time_ns;
};

struct op_launch {
    const char *kernel;
    uint32_t grid[3], block[3], cluster[3];
    uint32_t registers, shared_bytes, local_bytes;
    int32_t carveout_percent; /* below 0: the driver's choice */
    uint32_t arch;            /* the least that its instructions need, such as 90 */
    const char *arch_reason;  /* the instruction that needs it, or NULL */
    const char *code;         /* "ptx", or the machine code's target such as "sm_90"; NULL if it is not known */
    const char *ptx_reason;   /* why PTX runs although machine code was wanted, or NULL */
    bool cooperative;         /* all blocks must be resident at once */
    uint32_t barriers;        /* named barriers that a block holds, up to 16; 0 if none or unknown */
};

static inline uint64_t op_product(const uint32_t size[3])
{
    return (uint64_t)size[0] * size[1] * size[2];
}

static inline unsigned op_launch_warps(const struct op_launch *launch)
{
    return (unsigned)ceil_div(op_product(launch->block), WARP_LANES);
}

/* Blocks are numbered cluster by cluster, x fastest; this gives the coordinates of one. */
void op_block_position(const struct op_launch *launch, uint64_t block, uint32_t position[3]);

/* Of its sizes and options. */
uint64_t op_launch_hash(const struct op_launch *launch);

/* Refuses shapes that no card takes. */
bool op_launch_check(const struct op_launch *launch, struct diag *diag);

/* Appends "kernel 'k', block (1, 0, 0)" to an error. */
void op_name_block(const struct op_launch *launch, uint64_t block, struct diag *diag);

/* Blocks follow one pattern if their streams differ only in that each global access is moved by one of a few
 * distances. The first of those is 0. Such streams pause only at barriers and fences, and ignore the replies. */
enum { OP_MAX_PATTERNS = 64, OP_MAX_SHIFTS = 64 };

struct op_shifts {
    unsigned count;
    int64_t bytes[OP_MAX_SHIFTS];
};

struct op_learner {
    struct op_batch *batch;
    bool (*take)(struct op_learner *self, unsigned warp); /* the next batch, warp after warp; false gives up */
};

/* The streams of one launch. All blocks of a cluster are opened before any is pulled from, and closed together. */
struct op_source {
    struct op_launch launch;
    const struct op_program *program;
    bool independent;   /* no block can affect another's stream, so blocks may be pulled on several threads */
    bool has_effects;   /* it writes values that something later needs, so no block may be left out */
    bool pulls_commute; /* it is independent and has no effects, and its program is complete: no order changes a stream
                         */
    uint64_t start_ns, start_cycle; /* of its clocks, if it runs untimed */
    bool is_timeless; /* what it computes depends on no clock, SM's number, polled word or state of the driver */
    const char *evaluated_because; /* why values are computed beyond addresses, or NULL */
    void *(*open_block)(struct op_source *self, uint64_t index, struct diag *diag);
    /* Fills the cleared batch with at least one visit, or ends the warp. */
    bool (*pull)(struct op_source *self, void *block, unsigned warp, const struct op_reply *reply,
                 struct op_batch *batch, struct diag *diag);
    bool (*close_block)(struct op_source *self, void *block, struct diag *diag);
    void (*destroy)(struct op_source *self);
    /* NULL if blocks follow no patterns. Forgets those known; shifts are to be multiples of `align`, a power of two. */
    void (*start_patterns)(struct op_source *self, uint64_t align);
    /* Each returns the number of a pattern, or -1: the one that a block follows, or a new one made of it. Patterns are
     * numbered from 0. A block that has one need not be opened. */
    int (*match_block)(struct op_source *self, uint64_t index, struct op_shifts *shifts);
    int (*learn_block)(struct op_source *self, uint64_t index, struct op_learner *learner);
};
