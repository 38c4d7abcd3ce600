/* The inside of the GPU model.
 *
 * Time advances in windows no longer than a trip to L2, so nothing that an SM sends can come back within one.
 * In each window every SM first runs its warps in order of time; then the memory serves their requests in order
 * of time; then finished blocks are replaced. */
#pragma once

#include "models/gpu/access.h"
#include "models/gpu/footprint.h"
#include "models/gpu/steps.h"
#include "models/memory/constant.h"
#include "models/memory/l1.h"
#include "sim/wheel.h"
#include "traces/ops/sync.h"

enum { SM_MAX_WARPS = 64, SM_MAX_SCHEDULERS = 8, SM_SHARES = 16 /* see workers.c */ };

/* After the stream's own slots come those of the asynchronous groups, a ring for each kind. */
enum {
    GROUP_SLOTS = 8,
    FIRST_GROUP_SLOT = OP_SLOTS,
    SPARE_SLOT = FIRST_GROUP_SLOT + GROUP_COUNT * GROUP_SLOTS,
    SLOT_COUNT
};

/* A warp's resolved stream: for each visit its first step, then what its access records came to. */
union word {
    struct step *step;
    struct resolved_access access;
    struct line_access line;
    uint64_t *row;
    uint64_t number;
    struct {
        uint32_t low, high;
    };
};

typedef VEC(union word) word_list;
typedef VEC(struct tally) tally_list; /* for each segment */

struct warp_loop {
    const union word *first;
    uint32_t period, rounds; /* period: in words */
};

/* The whole streams of a block's warps, for all blocks that follow it. */
struct shared_streams {
    word_list words;
    uint32_t ends[OP_MAX_WARPS + 1]; /* warp i has the words from ends[i] to ends[i + 1] */
    tally_list tallies;
    uint64_t uses;           /* that are not counted yet */
    struct warp_loop *loops; /* for each warp, once a sampler has asked */
    bool has_loops;
};

enum warp_state { WARP_FREE, WARP_READY, WARP_ON_RESULTS, WARP_ON_QUEUE, WARP_ON_BARRIER, WARP_ON_MBARRIER };

struct warp {
    _Alignas(64) struct step *step; /* NULL between visits */
    const union word *next, *end;
    const struct timing *timing;
    uint64_t time_fs;            /* when it finished its last step, or is due */
    uint64_t pending, waits_for; /* slots whose time is not known yet, and those of them that it is parked on */
    uint8_t state, place, index, scheduler; /* place: in its SM; index: in its block */
    bool exits, awaited;                    /* awaited: time_fs is when its step can start */
    bool in_step;                           /* its next pull has an effect, and so must wait for its time */
    uint8_t unread_slots; /* of the first eight, those whose loads have yet to read what they missed */
    uint64_t drained_fs;  /* when L1 and shared memory have taken all its accesses */
    struct thread_block *block;
    uint64_t *row; /* where it counts, unless it is observed */
    uint64_t spin_epoch;
    uint32_t last_request; /* 1 more than that of its last cp.async */
    uint32_t reply_value, reply_votes;
    uint8_t open_group[GROUP_COUNT];
    bool fenced;        /* its fence has waited for the SM's requests to be served */
    uint32_t far_slots; /* those that wait for global memory; kept only for an observer */
};

/* The warps of an SM, laid out so that a run touches few of the host's pages. */
struct residents {
    struct warp warps[SM_MAX_WARPS];
    struct {
        uint64_t ready_fs[SM_MAX_WARPS];
        uint16_t open[SM_MAX_WARPS]; /* requests that it waits for */
        struct {
            uint16_t all, last; /* last: those that cannot start before its last line has come */
        } unread[SM_MAX_WARPS]; /* wavefronts of loads that missed */
    } slots[SLOT_COUNT];
    uint64_t older[SM_MAX_WARPS]; /* a mask of those that started before each */
    uint64_t start_fs[SM_MAX_WARPS], scheduler_states[SM_MAX_SCHEDULERS][WARP_SCHEDULER_WORDS]; /* for a policy */
    word_list words[SM_MAX_WARPS]; /* of those whose blocks have no pattern */
};

#define READY_FS(sm, warp, slot) ((sm)->residents->slots[slot].ready_fs[(warp)->place])
#define UNREAD(sm, warp, slot) ((sm)->residents->slots[slot].unread[(warp)->place])
#define OPEN(sm, warp, slot) ((sm)->residents->slots[slot].open[(warp)->place])

struct thread_block {
    _Alignas(64) struct running_launch *running;
    struct sm *sm;
    uint64_t start_fs, end_fs;
    uint32_t peers_running, committing; /* committing: warps that wait for the rest of their warp group */
    bool sent;                          /* it has used the memory beyond its SM */
    uint8_t place, first_scheduler;
    uint32_t shifts[OP_MAX_SHIFTS]; /* in lines */
    void *state;                    /* the source's, or its pattern; NULL once it is closed */
    struct shared_streams *pattern;
    uint64_t index, places;
    struct thread_block *next_free, *peers[OP_MAX_CLUSTER];
    struct sync_block sync;
    uint64_t cluster_fs, barrier_fs[SYNC_BARRIERS]; /* the last arrivals; the cluster's is kept in its first block */
    struct warp *warps[OP_MAX_WARPS];
};

/* Who hears of a request's answer: nobody, a slot of a warp, or a transfer. */
enum { WAITER_SLOT = 1 << 30, WAITER_TRANSFER = 1 << 29 };

static inline uint32_t waiter_slot(const struct warp *warp, unsigned slot)
{
    return WAITER_SLOT | (uint32_t)warp->place << 8 | slot;
}

/* Requests that end in an arrival at an mbarrier. */
struct transfer {
    struct thread_block *block;
    uint64_t block_index, done_fs;
    uint32_t open, mbarrier, ranks, arrivals;
    int32_t bytes;
};

/* The warps that wait for one scheduler, as masks. */
struct arbiter {
    uint64_t waiting, called, for_pipe[PIPE_COUNT];
    unsigned turns, last; /* last: the place of the warp that had the latest turn */
    unsigned pipes;       /* a bit for each that some wait for */
};

/* An access to one of the lines that footprints are estimated from. */
struct sampled_touch {
    struct running_launch *running;
    uint64_t *row;
    struct line_access line;
    enum request_kind kind;
};

/* What some SMs make for the rest of the card in one window. */
struct window_output {
    VEC(struct l2_ticket) tickets;
    VEC(struct thread_block *) ended; /* the card's own list keeps them until they are replaced */
    VEC(struct sampled_touch) touches;
    uint64_t turns, writes; /* writes: that other warps could notice */
};

/* What one of the host's threads needs to run SMs. */
enum { BANK_MEMOS_SHIFT = 6 };
struct worker {
    struct sm *active_sm;
    struct window_output *output;
    struct diag *diag;
    struct op_batch *batch;
    unsigned earlier_shares; /* that other threads may still be running */
    struct wheel wheel;
    struct bank_memo {
        uint64_t key;
        struct resolved_access access;
    } bank_memos[1 << BANK_MEMOS_SHIFT]; /* of strided accesses to shared memory */
};

struct sm {
    _Alignas(64) struct gpu *gpu;
    struct worker *worker;                                            /* that runs it; between runs, the card's own */
    const struct timing *timing;                                      /* of its latest block */
    uint64_t later, on_queue, called, used_places, used_block_places; /* masks; later: due after this window */
    uint64_t data_fs, constant_fs, texture_fs, remote_fs, start_fs;   /* when each unit is next free */
    uint64_t tags_fs; /* likewise, L1's entrance: all accesses pass it, but what a miss reads later does not */
    uint64_t lead_fs; /* that the latest request spent in L1 before it joined the queue to L2 */
    uint64_t launch_serial, switches; /* switches: of warps, by its schedulers, that are not counted yet */
    struct l1 l1;
    bool has_requests;    /* it is in the GPU's list of those that wait */
    uint64_t gathered_fs; /* the end of the last window in which its requests were gathered */
    VEC(struct transfer) transfers;
    uint32_t entries, index, share, registers, shared_bytes, carveout_bytes;
    uint8_t scheduler_warps[SM_MAX_SCHEDULERS];
    struct residents *residents;
    uint64_t active, held; /* masks, under sm.active_warps */
    uint64_t next_block;   /* the one after its latest */
    struct constant_cache constants;
    uint64_t stored_fs[SM_MAX_SCHEDULERS], storing_since_fs; /* the end of each one's last store; the last pause */
    const struct warp *last_storer;
    uint64_t entered_fs[SM_MAX_WARPS]; /* of the latest accesses */
    _Alignas(64) uint64_t due_fs[SM_MAX_WARPS];
    uint64_t pipes_fs[SM_MAX_SCHEDULERS][PIPE_COUNT]; /* when each is next free */
    struct arbiter arbiters[SM_MAX_SCHEDULERS];
};

/* What the SMs of one share have counted of a launch, and not yet added to its totals. */
struct share_counts {
    _Alignas(64) uint64_t row[COUNTER_COUNT];
    tally_list tallies;
};

/* A launch, while it runs. */
struct running_launch {
    struct share_counts shares[SM_SHARES];
    struct timing timing;
    struct gpu *gpu;
    struct gpu_launch *launch;
    struct op_source *source;
    struct arena arena;
    VEC(struct compiled_segment) segments;
    struct slot_names slot_names;
    struct constant_source constants;
    struct map footprint;
    VEC(struct shared_streams *) patterns;
    uint64_t pattern_words, serial, blocks, resident;
    uint64_t ready_fs, fetch_fs, last_fs,
        limit_fs;                       /* when blocks may start; the code fetched so far; the last block's end */
    struct port_readings ports;         /* at its start */
    uint32_t cluster_size, frame_lines; /* of one warp's local memory */
    struct departure {
        uint32_t request; /* the SM's count when the launch's last block there ended */
        bool open;
        uint64_t written_fs; /* when those had reached L2 */
    } * departures;
    uint64_t *scheduler_state; /* for the block scheduler */
    bool observed, dealt;      /* dealt: its first blocks have been offered to all SMs */
};

struct gpu {
    _Alignas(64) struct window_output output;
    const struct machine *machine;
    struct diag *diag;
    struct geometry geometry;
    struct resolved_access (*banks_count)(const struct geometry *, const struct op_access *, unsigned, enum bank_rule);
    void (*run_sm)(struct sm *, const struct sm *);
    struct sm *sms, **busy_sms; /* busy: in this window */
    uint64_t *next_fs;          /* for each SM, its earliest due warp */
    bool *has_answers;
    const struct warp_scheduler *warp_scheduler;
    const struct block_scheduler *block_scheduler;
    uint32_t sm_count, schedulers;
    enum l1_write_policy l1_write_policy;
    bool observed, has_clusters; /* of any launch so far; of any since the card was last idle */
    bool shares_blocks, limits_warps;
    bool has_slow_turns;                  /* it is observed, or limits its warps */
    uint64_t window_fs, start_fs, end_fs; /* its length and its bounds */
    uint64_t dispatch_fs, next_request_fs, max_cycles, serials, write_epoch, windows;
    uint64_t until_fs, last_window, most_turns; /* of the present call */
    enum gpu_stop stop;
    struct worker *worker;
    struct crew *crew; /* once threads have been used */
    VEC(struct running_launch *) running;
    VEC(struct gpu_agent *) agents;
    VEC(struct thread_block *) all_blocks;
    VEC(struct l2_ticket) sorted;
    VEC(struct sm *) waiting; /* with requests to be served */
    struct thread_block *free_blocks;
    struct l2 l2;
};

/* workers.c: calls `lead`, whose windows may then use several threads; and runs a window's busy SMs. */
void workers_lead(struct gpu *gpu, void (*lead)(struct gpu *gpu));
void workers_run_window(struct gpu *gpu, struct sm **busy, size_t count);
struct worker *worker_create(struct window_output *output);
void worker_destroy(struct worker *worker);
void window_output_free(struct window_output *output);
void crew_destroy(struct crew *crew);
void worker_await_earlier(struct worker *worker);

/* Returns once all earlier SMs have run through the window. Call it before changing what SMs have in common. */
static inline void worker_await_turn(struct worker *worker)
{
    if (worker->earlier_shares)
        worker_await_earlier(worker);
}

static ALWAYS_INLINE void footprint_note(const struct thread_block *block, struct line_access line,
                                         enum request_kind kind, uint64_t *row)
{
    if (UNLIKELY(footprint_samples(line.line)))
        VEC_PUSH(block->sm->worker->output->touches, (struct sampled_touch){block->running, row, line, kind});
}

static ALWAYS_INLINE void warp_postpone(struct sm *sm, const struct warp *warp, uint64_t time_fs)
{
    uint64_t *next_fs = &sm->gpu->next_fs[sm->index];
    sm->due_fs[warp->place] = time_fs;
    sm->later |= UINT64_C(1) << warp->place;
    *next_fs = MIN(*next_fs, time_fs);
}

/* For a warp of the SM that runs, which is not postponed, and a time from the window's start on. */
static ALWAYS_INLINE void warp_schedule_here(struct sm *sm, const struct warp *warp, uint64_t time_fs)
{
    if (time_fs >= sm->gpu->end_fs) {
        warp_postpone(sm, warp, time_fs);
        return;
    }
    sm->due_fs[warp->place] = time_fs;
    wheel_add(&sm->worker->wheel, warp->place, time_fs);
}

/* Makes any warp run again at that time, or as soon after as the windows allow. */
static inline void warp_schedule(struct sm *sm, const struct warp *warp, uint64_t time_fs)
{
    sm->later &= ~(UINT64_C(1) << warp->place);
    if (sm == sm->worker->active_sm)
        warp_schedule_here(sm, warp, MAX(time_fs, sm->gpu->start_fs));
    else
        warp_postpone(sm, warp, MAX(time_fs, sm->gpu->end_fs));
}

/* Asks the host for the parts of a warp that nearly every turn touches. */
static ALWAYS_INLINE void warp_warm(const struct warp *warp)
{
    __builtin_prefetch(warp);
    __builtin_prefetch(&warp->block);
}

/* issue.c: runs the SM's warps through the window. */
SIMD_DECLARE(void, sm_run, (struct sm * sm, const struct sm *following));

/* Tells the observer that the warp stood still. */
void warp_note_stall(const struct warp *warp, uint64_t *row, enum counter cause, uint64_t from_fs, uint64_t to_fs);

/* resolve.c: adds the worker's batch to the words and to the tallies. Returns whether the next pull has an effect. */
bool resolve_batch(struct worker *worker, struct running_launch *running, uint64_t block, unsigned warp,
                   word_list *words, tally_list *tallies);
bool warp_pull(struct warp *warp, uint64_t now_fs);

/* sharing.c: the pattern of a block and its shifts, or NULL. */
struct shared_streams *pattern_find(struct gpu *gpu, struct running_launch *running, uint64_t index, uint32_t *shifts);
void patterns_count(struct running_launch *running, tally_list *totals);
void patterns_free(struct running_launch *running);

/* l1_pipeline.c: an access, given as its word and its lines. Each returns when the warp may go on. */
typedef uint64_t l1_pass(struct warp *warp, const struct step *step, const union word *words, uint64_t *row,
                         uint64_t event_fs, uint64_t now_fs);
#ifdef SIMD_VARIANT
extern l1_pass *const SIMD_NAME(l1_paths)[PATH_COUNT];
#endif

/* Runs the SM at a launch's clock. */
static inline void sm_set_timing(struct sm *sm, const struct timing *timing)
{
    sm->timing = timing;
    sm->l1.misses.request_fs = timing->request_fs;
    sm->l1.misses.write_sector_fs = timing->write_sector_fs;
}

/* When there is room for another access to wait; NEVER if that is not known yet. */
static ALWAYS_INLINE uint64_t throttle_opens_fs(const struct sm *sm)
{
    return miss_queue_is_full(&sm->l1.misses) ? NEVER
                                              : sm->entered_fs[(sm->entries - sm->timing->waiting) % SM_MAX_WARPS];
}

/* When an access that could enter L1 then does so, behind those that the port to L2 holds up. */
static ALWAYS_INLINE uint64_t throttle_enter(struct sm *sm, uint64_t time_fs)
{
    uint64_t free_fs = sm->l1.misses.free_fs, opens_fs = free_fs - MIN(free_fs, sm->lead_fs + sm->timing->backlog_fs);
    sm->entered_fs[sm->entries++ % SM_MAX_WARPS] = opens_fs;
    return MAX(time_fs, opens_fs);
}

/* throttle.c: whether a warp may use L1 now, or else parks it; and wakes the one whose turn it is. */
bool throttle_admits(struct sm *sm, struct warp *warp, uint64_t now_fs);
void throttle_call_next(struct sm *sm);

/* warp_limit.c: whether a warp may take its turn under sm.active_warps, or else holds it; and what follows the turn. */
bool warp_limit_admits(struct sm *sm, const struct warp *warp);
void warp_limit_review(struct sm *sm, const struct warp *warp);

/* answers.c: tells the waiters of the requests that were served last. */
void sm_take_answers(struct sm *sm);

static ALWAYS_INLINE uint64_t sender_of(const struct sm *sm, enum request_kind kind, const struct step *step,
                                        uint32_t waiter)
{
    return (struct request){
        .sm = (uint16_t)sm->index,
        .kind = kind,
        .is_copy = op_is(step->kind, KIND_BULK) || (step->kind == OP_COPY && step->l1_path == PATH_BYPASS),
        .hints = step->hints,
        .is_slow_atomic = (kind == REQUEST_ATOMIC || kind == REQUEST_REDUCE) && step->flags & OP_EMULATED,
        .waiter = waiter}
        .sender;
}

/* requests.c: lists an SM if it has any open; notes those that leave it in this window; serves those of all SMs. */
void requests_list(struct sm *sm);
void requests_gather(struct sm *sm, struct window_output *output);
void requests_serve(struct gpu *gpu);

/* waits.c: barriers, mbarriers, fences and sleeps. Returns when the warp may go on, or NEVER if it is parked. */
uint64_t warp_synchronise(struct warp *warp, const struct step *step, uint64_t now_fs);
void warp_exit(struct warp *warp, uint64_t now_fs);
void mbarrier_arrive(struct thread_block *block, uint32_t address, uint32_t arrivals, int64_t bytes, uint64_t time_fs);

/* bulk.c: the tensor memory accelerator. */
uint64_t bulk_start(struct warp *warp, const struct step *step, uint64_t now_fs);
void transfer_after_copies(struct warp *warp, uint32_t mbarrier, uint32_t arrivals, uint64_t now_fs);
void transfer_progress(struct sm *sm, uint32_t index, uint64_t time_fs);

static inline unsigned group_slot(const struct warp *warp, enum op_group group)
{
    return FIRST_GROUP_SLOT + group * GROUP_SLOTS + warp->open_group[group] % GROUP_SLOTS;
}

/* dispatch.c: closes the blocks that ended and starts others. */
void dispatch_blocks(struct gpu *gpu);
void dispatch_abandon(struct gpu *gpu);

/* hang.c: each faults. The first, if no warp can ever do anything new; the second, if a launch has passed
 * --max-cycles. */
bool hang_check(struct gpu *gpu, bool idle);
void hang_check_limits(struct gpu *gpu);
