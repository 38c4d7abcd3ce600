/* What the first op of a step does, within its warp's turn. Only issue.c includes this; it is all inlined there. */
#pragma once

#include "models/gpu/parts.h"

enum { WORDS_AHEAD = 12 }; /* for a software prefetch */

/* One warp's turn. All that takes it is inlined, so that it stays in the host's registers. */
struct turn {
    struct sm *sm;
    struct warp *warp;
    const struct timing *timing;
    const union word *next; /* the warp's, until the turn ends */
    uint64_t *pipes_fs;
    uint64_t event_fs, now_fs;
    bool observed;
};

static ALWAYS_INLINE uint64_t *row_of(const struct turn *turn, const struct step *step)
{
    return turn->observed ? step->row : turn->warp->row;
}

static ALWAYS_INLINE void stall_until(struct turn *turn, uint64_t time_fs, const struct step *step, enum counter cause)
{
    if (UNLIKELY(turn->observed) && time_fs > turn->now_fs)
        warp_note_stall(turn->warp, step->row, cause, turn->now_fs, time_fs);
    turn->now_fs = MAX(turn->now_fs, time_fs);
}

static ALWAYS_INLINE void set_result(const struct turn *turn, unsigned slot, uint64_t time_fs)
{
    if (slot < SPARE_SLOT)
        READY_FS(turn->sm, turn->warp, slot) = MAX(READY_FS(turn->sm, turn->warp, slot), time_fs);
}

/* Takes the data array, which L1 and shared memory have in common; returns when it is done. */
static ALWAYS_INLINE uint64_t use_data_array(struct turn *turn, const struct step *step, uint64_t service_fs)
{
    struct sm *sm = turn->sm;
    uint64_t start_fs = MAX(sm->data_fs, turn->event_fs);
    sm->data_fs = start_fs + service_fs;
    sm->tags_fs = MAX(sm->tags_fs, turn->event_fs) + service_fs;
    uint64_t drained_fs = turn->warp->drained_fs = MAX(start_fs, turn->now_fs) + service_fs;
    stall_until(turn, MAX(start_fs, turn->timing->queue_fs) - turn->timing->queue_fs, step, STALL_MIO_THROTTLE);
    return drained_fs;
}

/* The loads that a step waits for read the lines that they missed, and so do the warp's others whose lines have come.
 */
static ALWAYS_INLINE void read_arrivals(struct turn *turn, const struct step *step)
{
    struct sm *sm = turn->sm;
    struct warp *warp = turn->warp;
    uint64_t each_fs = turn->timing->l1_wavefront_fs, read_fs = 0,
             backlog_fs = MAX(sm->data_fs, turn->event_fs) - turn->event_fs;
    EACH_BIT (slot, warp->unread_slots & ~warp->pending) {
        uint64_t *ready_fs = &READY_FS(sm, warp, slot), arrival_fs = *ready_fs;
        bool awaited = step->wait >> slot & 1;
        if (!awaited && arrival_fs > turn->now_fs + backlog_fs)
            continue;
        sm->data_fs = MAX(sm->data_fs, MIN(arrival_fs, turn->event_fs)) + UNREAD(sm, warp, slot).all * each_fs;
        *ready_fs = awaited ? arrival_fs + backlog_fs + (UNREAD(sm, warp, slot).last - 1) * each_fs
                            : MAX(arrival_fs, sm->data_fs - each_fs);
        read_fs = awaited ? MAX(read_fs, *ready_fs) : read_fs;
        warp->unread_slots &= (uint8_t) ~(1u << slot);
    }
    stall_until(turn, read_fs, step, STALL_LONG_SCOREBOARD);
}

static ALWAYS_INLINE void count_shared(const struct turn *turn, const struct step *step, enum counter first,
                                       struct resolved_access access)
{
    uint64_t *row = row_of(turn, step);
    row[step->kind == OP_LOAD ? SHARED_READ_BYTES : SHARED_WRITE_BYTES] += (uint64_t)access.lanes * step->width;
    row[first + INSTRUCTIONS]++;
    row[first + WAVEFRONTS] += access.cycles;
    row[first + IDEAL_WAVEFRONTS] += access.ideal;
}

/* Without a native instruction, the warp loads and swaps until all lanes have won, and one in each bank wins a round.
 * A round's load conflicts as far as the lanes that are left have different addresses. */
static ALWAYS_INLINE uint64_t emulate_atomic(struct turn *turn, const struct step *step, struct resolved_access access)
{
    const struct timing *timing = turn->timing;
    uint64_t rounds = ceil_div(access.cycles, MAX(access.ideal, 1)), addresses = rounds - MIN(access.tags, rounds) + 1,
             loads = (rounds + addresses * (addresses - 1) / 2) * access.ideal,
             latency_fs = rounds * timing->swap_loop_fs;
    uint64_t start_fs = turn->now_fs,
             done_fs = use_data_array(turn, step,
                                      loads * timing->wavefront_fs + 2 * access.cycles * timing->atomic_wavefront_fs);
    row_of(turn, step)[SHARED_LOAD + INSTRUCTIONS] += rounds;
    row_of(turn, step)[SHARED_LOAD + WAVEFRONTS] += loads;
    row_of(turn, step)[SHARED_LOAD + IDEAL_WAVEFRONTS] += rounds * access.ideal;
    row_of(turn, step)[SHARED_ATOMIC + WAVEFRONTS] += access.cycles;
    stall_until(turn, MAX(done_fs + timing->shared_fs, start_fs + latency_fs), step, STALL_SHORT_SCOREBOARD);
    return turn->now_fs;
}

/* An atomic, or an access to another SM of the cluster. Returns when it is done. */
static ALWAYS_INLINE uint64_t access_shared_slowly(struct turn *turn, const struct step *step,
                                                   struct resolved_access access)
{
    const struct timing *timing = turn->timing;
    bool updates = step->l1_path == PATH_UPDATE;
    access.cycles *= updates && step->amount ? 2 : 1; /* a swap has two operands */
    if (updates)                                      /* the card does not count loads from other SMs here */
        count_shared(turn, step, step->shared_counter, access);
    uint64_t done_fs =
        UNLIKELY(step->flags & OP_EMULATED)
            ? emulate_atomic(turn, step, access)
            : use_data_array(turn, step,
                             access.cycles * (updates ? timing->atomic_wavefront_fs : timing->wavefront_fs)) +
                  timing->shared_fs;
    if (UNLIKELY(access.count)) {
        uint64_t start_fs = MAX(turn->sm->remote_fs, turn->now_fs);
        uint64_t service_fs =
            (updates ? access.count / MAX(step->width, 1) * (uint64_t)timing->machine->remote_packet : access.count) *
            timing->remote_byte_fs;
        turn->warp->drained_fs = turn->sm->remote_fs = start_fs + service_fs;
        row_of(turn, step)[REMOTE_BUSY] += service_fs;
        done_fs = turn->sm->remote_fs + timing->remote_fs;
        stall_until(turn, start_fs - MIN(start_fs, timing->remote_fs), step, STALL_MIO_THROTTLE);
    }
    return done_fs;
}

static ALWAYS_INLINE void access_shared(struct turn *turn, const struct step *step, struct resolved_access access)
{
    uint64_t done_fs;
    if (UNLIKELY(access.count || step->l1_path == PATH_UPDATE)) {
        done_fs = access_shared_slowly(turn, step, access);
    } else {
        count_shared(turn, step, step->shared_counter, access);
        done_fs = use_data_array(turn, step, MAX(access.cycles, access.tags) * turn->timing->wavefront_fs) +
                  turn->timing->shared_fs;
    }
    set_result(turn, step->slot, done_fs);
    if (UNLIKELY(turn->observed) && step->slot < OP_SLOTS)
        turn->warp->far_slots &= ~(1u << step->slot);
}

/* What moves no data still goes down the pipe of shared memory. */
static ALWAYS_INLINE void pass_data_array(struct turn *turn, const struct step *step)
{
    turn->sm->data_fs = MAX(turn->sm->data_fs, turn->event_fs) + turn->timing->wavefront_fs;
    turn->sm->tags_fs = MAX(turn->sm->tags_fs, turn->event_fs) + turn->timing->wavefront_fs;
    row_of(turn, step)[L1_BUSY] += turn->timing->wavefront_fs;
}

/* The constant unit takes one address at a time. Returns when it is done with them. */
static ALWAYS_INLINE uint64_t use_constant_unit(struct turn *turn, const struct step *step, unsigned addresses)
{
    uint64_t start_fs = MAX(turn->sm->constant_fs, turn->event_fs),
             service_fs = addresses * turn->timing->constant_interval_fs;
    turn->sm->constant_fs = start_fs + service_fs;
    uint64_t done_fs = MAX(start_fs, turn->now_fs) + service_fs;
    stall_until(turn, start_fs - MIN(start_fs, turn->timing->queue_fs), step, STALL_MIO_THROTTLE);
    return done_fs;
}

/* A load into a uniform register has no scoreboard, so its warp stands still for a miss. */
static ALWAYS_INLINE void access_constant(struct turn *turn, const struct step *step, const union word *words)
{
    uint64_t now_fs = turn->now_fs, arrival_fs = now_fs;
    for (unsigned i = 1; i <= words->access.count; i++) {
        if (turn->sm->worker->earlier_shares && !constant_cache_holds(&turn->sm->constants, words[i].line.line))
            worker_await_turn(turn->sm->worker);
        uint64_t line_fs = constant_read(&turn->sm->constants, &turn->warp->block->running->constants,
                                         words[i].line.line, now_fs, &row_of(turn, step)[CONSTANT_MISS_BUSY]);
        arrival_fs = MAX(arrival_fs, line_fs);
    }
    row_of(turn, step)[CONSTANT_LOAD + REQUESTS]++;
    row_of(turn, step)[CONSTANT_LOAD + SECTORS] += words->access.cycles;
    uint64_t done_fs = use_constant_unit(turn, step, words->access.cycles);
    set_result(turn, step->slot, MAX(done_fs, arrival_fs) + turn->timing->constant_fs);
    if (step->slot == OP_NO_SLOT)
        stall_until(turn, arrival_fs, step, STALL_SHORT_SCOREBOARD);
}

/* A scheduler issues no further access while its last would wait too long: for the data array, or if it missed, to
 * enter L1. */
static ALWAYS_INLINE void fill_queue(const struct turn *turn, const struct step *step)
{
    bool missed = step->slot < OP_SLOTS && (uint32_t)turn->warp->unread_slots >> step->slot & 1;
    uint64_t free_fs = missed ? turn->sm->tags_fs : turn->sm->data_fs;
    turn->pipes_fs[PIPE_LSU] = MAX(turn->pipes_fs[PIPE_LSU], free_fs - MIN(free_fs, turn->timing->queue_fs));
}

/* False if the warp has to wait for the SM's queue to L2. */
static ALWAYS_INLINE bool access_memory(struct turn *turn, const struct step *step)
{
    struct warp *warp = turn->warp;
    struct sm *sm = turn->sm;
    const union word *words = turn->next;
    struct resolved_access access = words->access;
    __builtin_prefetch(words + WORDS_AHEAD);
    if (access.space == SPACE_SHARED) {
        turn->next++;
        access_shared(turn, step, access);
        return true;
    }
    bool is_contested = access.space != NO_LANES && access.space != SPACE_CONSTANT &&
                        UNLIKELY(sm->on_queue || throttle_opens_fs(sm) > turn->now_fs);
    if (is_contested && !throttle_admits(sm, warp, turn->now_fs))
        return false;
    turn->next += 1 + access.count;
    if (UNLIKELY(access.space == NO_LANES)) {
        pass_data_array(turn, step);
    } else if (UNLIKELY(access.space == SPACE_CONSTANT)) {
        access_constant(turn, step, words);
    } else {
        uint64_t *row = turn->observed ? (turn->next++)->row : warp->row;
        stall_until(turn, SIMD_NAME(l1_paths)[step->l1_path](warp, step, words, row, turn->event_fs, turn->now_fs),
                    step, STALL_LG_THROTTLE);
        if (UNLIKELY(turn->observed) && step->slot < OP_SLOTS)
            warp->far_slots |= 1u << step->slot;
    }
    if (is_contested)
        throttle_call_next(sm);
    if (step->kind == OP_COPY) {
        access = (turn->next++)->access;
        count_shared(turn, step, SHARED_COPY, access);
        uint64_t conflicts_fs = (uint64_t)(access.cycles - access.ideal) * turn->timing->wavefront_fs;
        sm->data_fs += conflicts_fs;
        row_of(turn, step)[L1_BUSY] += conflicts_fs;
    }
    return true;
}

/* A quarter of a wgmma runs beside the warp, on its scheduler's tensor core, with operands from shared memory. */
static ALWAYS_INLINE void start_group_mma(struct turn *turn, const struct step *step)
{
    struct sm *sm = turn->sm;
    uint64_t service_fs = (uint64_t)(step->amount * turn->timing->multiply_add_fs);
    uint64_t tensor_fs = turn->pipes_fs[PIPE_TENSOR] = MAX(turn->pipes_fs[PIPE_TENSOR], turn->now_fs) + service_fs;
    sm->data_fs = MAX(sm->data_fs, turn->event_fs) + step->width * turn->timing->wavefront_fs / 4;
    row_of(turn, step)[ASYNC_WAVEFRONTS] += (step->width + turn->warp->index % 4u) / 4;
    uint64_t done_fs = MAX(tensor_fs, sm->data_fs);
    set_result(turn, group_slot(turn->warp, GROUP_MMA), done_fs + turn->timing->wgmma_fs);
    stall_until(turn, done_fs - MIN(done_fs, (uint64_t)turn->timing->machine->wgmma_queue * service_fs), step,
                STALL_GMMA);
}

/* Does a first op that is no access. False if the warp has to try again later. */
static ALWAYS_INLINE bool start_op(struct turn *turn, const struct step *step)
{
    struct warp *warp = turn->warp;
    if (op_is(step->kind, KIND_COMPUTES)) {
        bool shuffles = step->kind == OP_SHUFFLE;
        uint64_t passes_fs = (1 + step->amount) * turn->timing->wavefront_fs;
        if (step->kind == OP_SPECIAL)
            turn->sm->constant_fs = MAX(turn->sm->constant_fs, turn->event_fs) + turn->timing->constant_interval_fs;
        if (shuffles)
            row_of(turn, step)[L1_BUSY] += passes_fs;
        set_result(turn, step->slot,
                   shuffles ? use_data_array(turn, step, passes_fs) + turn->timing->shuffle_fs
                            : turn->now_fs + step->latency_fs);
        if (UNLIKELY(turn->observed) && step->slot < OP_SLOTS)
            warp->far_slots &= ~(1u << step->slot);
        return true;
    }
    uint64_t resume_fs = NEVER;
    warp->next = turn->next;
    warp->time_fs = turn->now_fs;
    switch (step->kind) {
    case OP_GROUP_MMA:
        start_group_mma(turn, step);
        break;
    case OP_COMMIT:
        warp->open_group[step->width % GROUP_COUNT]++;
        if (step->width == GROUP_MMA)
            warp_synchronise(warp, step, turn->now_fs);
        break;
    case OP_WAIT:
    case OP_CLOCK:
        break;
    case OP_BULK_LOAD:
    case OP_BULK_STORE:
        stall_until(turn, bulk_start(warp, step, turn->now_fs), step, STALL_MIO_THROTTLE);
        break;
    default:
        pass_data_array(turn, step);
        resume_fs = warp_synchronise(warp, step, turn->now_fs);
    }
    if (resume_fs != NEVER)
        stall_until(turn, resume_fs, step,
                    step->kind == OP_SLEEP   ? STALL_SLEEPING
                    : step->kind == OP_FENCE ? STALL_MEMBAR
                                             : STALL_BARRIER);
    turn->next = warp->next;
    return warp->state != WARP_ON_RESULTS;
}
