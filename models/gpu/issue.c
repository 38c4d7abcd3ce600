/* The schedulers: takes an SM's warps in order of time and walks each through its steps.
 *
 * A warp runs on for up to sim.run_cycles before others get a turn. All that it uses meanwhile is reserved as of
 * the start of its turn, so reservations stay in order of time. */
#include "models/gpu/arbiter.h"
#include "models/gpu/load_store.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* The slots of all groups of a kind but the newest `allowed`. */
static uint64_t older_groups(const struct warp *warp, const struct step *step)
{
    unsigned group = step->width % GROUP_COUNT;
    uint64_t slots = 0;
    for (unsigned age = MIN(step->amount, GROUP_SLOTS - 2) + 1; age < GROUP_SLOTS; age++)
        slots |= UINT64_C(1) << (warp->open_group[group] - age) % GROUP_SLOTS;
    return slots << (FIRST_GROUP_SLOT + group * GROUP_SLOTS);
}

/* Code runs cold only once: the first warp to reach a step fetches it for all. Returns when it is there. */
static uint64_t fetch_code(const struct thread_block *block, struct step *step, uint64_t now_fs)
{
    struct running_launch *running = block->running;
    if (step->fetched_fs == NEVER)
        worker_await_turn(block->sm->worker);
    if (step->fetched_fs == NEVER) {
        uint64_t span_fs = step->op_count * running->timing.fetch_op_fs;
        bool reaches_memory = op_is(step->kind, KIND_HAS_LANES | KIND_BULK);
        running->launch->fetch_busy_fs += span_fs;
        running->fetch_fs = MAX(running->fetch_fs + span_fs, now_fs);
        step->fetched_fs =
            MAX(running->fetch_fs,
                reaches_memory ? running->ready_fs + fs_from_seconds(running->timing.machine->launch_warmup) : 0);
    }
    return step->fetched_fs;
}

/* Moves on to when the step can start. False if that is not known yet. */
static ALWAYS_INLINE bool await(struct turn *turn, struct step *step)
{
    struct warp *warp = turn->warp;
    uint64_t slots = step->wait | (UNLIKELY(step->kind == OP_WAIT) ? older_groups(warp, step) : 0),
             lead_fs = turn->now_fs + step->lead_fs;
    if (slots) {
        if (slots & warp->pending) {
            warp->waits_for = slots & warp->pending;
            warp->state = WARP_ON_RESULTS;
            return false;
        }
        uint64_t ready_fs =
            MAX(READY_FS(turn->sm, turn->warp, lowest_bit(slots)), READY_FS(turn->sm, turn->warp, highest_bit(slots)));
        if (UNLIKELY(count_bits(slots) > 2))
            EACH_BIT (slot, slots)
                ready_fs = MAX(ready_fs, READY_FS(turn->sm, turn->warp, slot));
        bool is_far = slots & warp->far_slots || (step->kind == OP_WAIT && step->width != GROUP_MMA);
        stall_until(turn, ready_fs, step,
                    is_far                  ? STALL_LONG_SCOREBOARD
                    : step->kind == OP_WAIT ? STALL_GMMA
                                            : STALL_SHORT_SCOREBOARD);
    }
    turn->now_fs = MAX(turn->now_fs, lead_fs); /* steps_count knows why */
    if (UNLIKELY(atomic_load_explicit(&step->fetched_fs, memory_order_relaxed) > turn->now_fs))
        stall_until(turn, fetch_code(warp->block, step, turn->now_fs), step, STALL_NO_INSTRUCTION);
    return true;
}

/* Returns the earliest that the step can end for the sake of one pipe. */
static ALWAYS_INLINE int64_t use_pipe(const struct turn *turn, unsigned pipe, struct pipe_use use)
{
    uint64_t free_fs = turn->pipes_fs[pipe] = MAX(turn->pipes_fs[pipe], turn->event_fs) + use.use_fs;
    return (int64_t)free_fs + use.lag_fs;
}

static ALWAYS_INLINE void use_pipes(struct turn *turn, const struct step *step)
{
    int64_t issued_fs = use_pipe(turn, PIPE_ISSUE, step->uses[0]),
            other_fs = use_pipe(turn, step->pipes[1], step->uses[1]), end_fs = MAX(issued_fs, other_fs);
    for (unsigned i = 2; i < step->pipe_count; i++) {
        other_fs = use_pipe(turn, step->pipes[i], step->uses[i]);
        end_fs = MAX(end_fs, other_fs);
    }
    turn->now_fs += step->duration_fs;
    stall_until(turn, (uint64_t)MAX(end_fs, (int64_t)turn->now_fs), step,
                end_fs <= issued_fs              ? STALL_NOT_SELECTED
                : step->busiest_pipe == PIPE_LSU ? STALL_MIO_THROTTLE
                                                 : STALL_MATH_PIPE);
}

/* Asks the host for the sets that a visit's first accesses are likely to look at. */
static ALWAYS_INLINE void warm_sets(const struct sm *sm, const struct warp *warp, const union word *word)
{
    enum { ACCESSES = 4 };
    for (int i = 0; i < ACCESSES && word + 1 < warp->end && word->access.space == SPACE_GLOBAL; i++) {
        uint32_t line = word[1].line.line + warp->block->shifts[word->access.shift % OP_MAX_SHIFTS];
        cache_warm(&sm->l1.data.sets[cache_set_of(&sm->l1.data, line)]);
        word += 1 + word->access.count;
    }
}

/* Gets the warp more words. False if it has ended, faulted or must wait until its time has come. */
static bool refill(struct sm *sm, struct warp *warp, uint64_t limit_fs)
{
    while (warp->next == warp->end) {
        if (warp->exits) {
            warp_exit(warp, warp->time_fs);
            return false;
        }
        if (warp->in_step && warp->time_fs > limit_fs) {
            warp_schedule(sm, warp, warp->time_fs);
            return false;
        }
        if (!warp_pull(warp, warp->time_fs))
            return false;
        if (warp->next == warp->end && !warp->exits) /* a loop of instructions that cost nothing must still take time */
            warp->time_fs += warp->block->running->timing.cycle_fs;
    }
    return true;
}

static ALWAYS_INLINE void wake(struct turn *turn)
{
    struct warp *warp = turn->warp;
    if (UNLIKELY(warp->state == WARP_ON_MBARRIER))
        warp_synchronise(warp, NULL, turn->event_fs);
    if (warp->state != WARP_ON_RESULTS || warp->awaited)
        stall_until(turn, turn->event_fs, warp->step,
                    warp->state == WARP_ON_QUEUE      ? STALL_LG_THROTTLE
                    : warp->awaited                   ? STALL_MEMBAR
                    : warp->state == WARP_ON_MBARRIER ? STALL_LONG_SCOREBOARD
                                                      : STALL_BARRIER);
    if (warp->state == WARP_ON_BARRIER || warp->state == WARP_ON_MBARRIER)
        warp->step = warp->step->last ? NULL : warp->step + 1;
    warp->state = WARP_READY;
}

static ALWAYS_INLINE void put_down(const struct turn *turn, struct step *step, bool awaited)
{
    turn->warp->step = step;
    turn->warp->next = turn->next;
    turn->warp->time_fs = turn->now_fs;
    turn->warp->awaited = awaited;
}

static ALWAYS_INLINE void run_warp(struct sm *sm, struct warp *warp, uint64_t due_fs, bool observed)
{
    struct turn turn = {sm,     warp,          warp->timing, warp->next, sm->pipes_fs[warp->scheduler],
                        due_fs, warp->time_fs, observed};
    if (warp->state != WARP_READY)
        wake(&turn);
    uint64_t limit_fs = due_fs + turn.timing->run_fs;
    struct step *step = warp->step;
    for (bool awaited = warp->awaited;; awaited = false) {
        if (!step) {
            if (turn.next == warp->end) {
                put_down(&turn, NULL, false);
                if (!refill(sm, warp, limit_fs))
                    return;
                turn.next = warp->next;
                turn.now_fs = warp->time_fs;
            }
            step = turn.next->step;
            unsigned lines_at = atomic_load_explicit(&step->lines_at, memory_order_relaxed);
            if (lines_at)
                warm_sets(sm, warp, turn.next + lines_at);
            turn.next++;
        }
        if (!awaited && !await(&turn, step)) {
            put_down(&turn, step, false);
            return;
        }
        if (step->wait & warp->unread_slots && (turn.now_fs <= limit_fs || step->keeps_turn))
            read_arrivals(&turn, step);
        if (turn.now_fs > limit_fs && !step->keeps_turn) {
            put_down(&turn, step, true);
            warp_schedule_here(sm, warp, turn.now_fs);
            return;
        }
        bool accesses = op_is(step->kind, KIND_HAS_LANES);
        if (accesses ? !access_memory(&turn, step) : step->kind && !start_op(&turn, step)) {
            put_down(&turn, step, true);
            return;
        }
        if (step->read_slot != OP_NO_SLOT)
            set_result(&turn, step->read_slot, MAX(turn.now_fs + turn.timing->operands_fs, warp->drained_fs));
        use_pipes(&turn, step);
        if (accesses && !turn.timing->uses_tensor) /* whose operands take the array far ahead */
            fill_queue(&turn, step);
        if (!accesses && warp->state != WARP_READY) {
            put_down(&turn, step, false);
            return;
        }
        step = step->last ? NULL : step + 1;
    }
}

static __attribute__((noinline)) void take_slow_turn(struct sm *sm, struct warp *warp)
{
    if (sm->gpu->limits_warps && !warp_limit_admits(sm, warp))
        return;
    run_warp(sm, warp, sm->due_fs[warp->place], warp->block->running->observed);
    if (sm->gpu->limits_warps)
        warp_limit_review(sm, warp);
}

/* The postponed warps that are due before a time. */
static ALWAYS_INLINE uint64_t due_before(const struct sm *sm, uint64_t end_fs)
{
    uint64_t due = 0;
#ifdef __AVX2__
    for (unsigned place = 0; place < SM_MAX_WARPS && sm->later >> place; place += 8) {
        __m256i end = _mm256_set1_epi64x((int64_t)end_fs), *times = (__m256i *)&sm->due_fs[place];
        due |= (uint64_t)(_mm256_movemask_pd((__m256d)_mm256_sub_epi64(times[0], end)) |
                          _mm256_movemask_pd((__m256d)_mm256_sub_epi64(times[1], end)) << 4)
               << place;
    }
#else
    EACH_BIT (place, sm->later)
        due |= (uint64_t)(sm->due_fs[place] < end_fs) << place;
#endif
    return due & sm->later;
}

/* Asks the host for what the SM's run will start with. */
static ALWAYS_INLINE void warm_sm(const struct sm *sm)
{
    EACH_BIT (place, due_before(sm, sm->gpu->end_fs))
        warp_warm(&sm->residents->warps[place]);
    for (uint32_t i = 0, last = 0; i < sm->l1.misses.leaving; i++) {
        uint32_t waiter = miss_queue_waiter(&sm->l1.misses, i);
        if (waiter & WAITER_SLOT && waiter >> 8 != last)
            warp_warm(&sm->residents->warps[waiter >> 8 & (SM_MAX_WARPS - 1)]);
        last = waiter >> 8;
    }
    miss_queue_warm(&sm->l1.misses);
}

static inline void open_window(struct sm *sm)
{
    struct gpu *gpu = sm->gpu;
    uint64_t next_fs = NEVER, due = due_before(sm, gpu->end_fs);
    sm->later &= ~due;
    EACH_BIT (place, sm->later)
        next_fs = MIN(next_fs, sm->due_fs[place]);
    gpu->next_fs[sm->index] = next_fs;
    EACH_BIT (place, due) {
        const struct warp *warp = &sm->residents->warps[place];
        wheel_add(&sm->worker->wheel, (unsigned)place, sm->due_fs[place]);
        __builtin_prefetch(warp->next != warp->end || warp->exits ? warp->next : sm->residents->words[place].at);
        __builtin_prefetch(warp->block);
        if (!warp->exits)
            __builtin_prefetch(&warp->block->state);
        __builtin_prefetch(&READY_FS(sm, warp, 0));
        __builtin_prefetch(&READY_FS(sm, warp, 1));
    }
    if (sm->l1.misses.leaving)
        sm_take_answers(sm);
    EACH_BIT (place, due)
        if (sm->residents->warps[place].step && sm->residents->warps[place].state == WARP_ON_RESULTS)
            warm_sets(sm, &sm->residents->warps[place], sm->residents->warps[place].next);
}

static ALWAYS_INLINE void take_turn(struct sm *sm, struct warp *warp)
{
    if (UNLIKELY(sm->worker->diag->status))
        return;
    sm->switches += sm->arbiters[warp->scheduler].last != warp->place;
    sm->arbiters[warp->scheduler].last = warp->place;
    if (UNLIKELY(sm->gpu->has_slow_turns))
        take_slow_turn(sm, warp);
    else
        run_warp(sm, warp, sm->due_fs[warp->place], false);
}

void SIMD_NAME(sm_run)(struct sm *sm, const struct sm *following)
{
    open_window(sm);
    if (following)
        warm_sm(following);
    struct arbitration arbitration = {0};
    uint64_t turns = 0;
    for (struct warp *warp; (warp = arbiter_next(sm, &arbitration)); turns++)
        take_turn(sm, warp);
    sm->worker->output->turns += turns;
}
