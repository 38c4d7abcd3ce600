/* Which of an SM's warps runs next. A warp that is due while its scheduler is busy waits there, and the oldest that
 * waits goes first, as on the card. So old warps can starve young ones, and blocks end one after another. */
#pragma once

#include <assert.h>

#include "models/gpu/parts.h"

/* What is left to do in one tick. */
struct arbitration {
    uint64_t due, now_fs;
    unsigned schedulers; /* a bit for each that has to choose */
};

/* The pipe that the warp's next step takes longest of. A look at its stream would depend on where batches end. */
static ALWAYS_INLINE unsigned arbiter_pipe_of(const struct warp *warp)
{
    return warp->step ? warp->step->busiest_pipe : PIPE_ISSUE;
}

/* Runs of mma.sync take their pipes far ahead, but leave room for others in between; so there, first come is first
 * served. */
static ALWAYS_INLINE uint64_t arbiter_opens_fs(const struct sm *sm, unsigned scheduler, unsigned pipe)
{
    uint64_t free_fs = MAX(sm->pipes_fs[scheduler][PIPE_ISSUE], sm->pipes_fs[scheduler][pipe]);
    return sm->timing->uses_mma && !sm->gpu->warp_scheduler->pick ? 0 : free_fs - MIN(free_fs, sm->timing->slack_fs);
}

static ALWAYS_INLINE unsigned arbiter_oldest(const struct sm *sm, uint64_t warps)
{
    unsigned place = lowest_bit(warps);
    for (uint64_t older; (older = warps & sm->residents->older[place]);)
        place = lowest_bit(older);
    return place;
}

/* Now and then this one goes first, so that warps which spin cannot starve for ever the one that they wait for. */
enum { FAIR_TURNS = 256 };

static inline unsigned arbiter_longest_waiting(const struct sm *sm, uint64_t warps)
{
    unsigned best = lowest_bit(warps);
    EACH_BIT (place, warps)
        best = sm->residents->warps[place].time_fs < sm->residents->warps[best].time_fs ? (unsigned)place : best;
    return best;
}

/* One of the waiting warps is kept due, to bring its scheduler back. */
static ALWAYS_INLINE void arbiter_call_off(struct sm *sm, struct arbiter *arbiter)
{
    if (arbiter->called & sm->later)
        sm->later &= ~arbiter->called;
    else if (arbiter->called)
        wheel_remove(&sm->worker->wheel, lowest_bit(arbiter->called), sm->due_fs[lowest_bit(arbiter->called)]);
    arbiter->called = 0;
}

static __attribute__((noinline, unused)) unsigned arbiter_ask_policy(struct sm *sm, unsigned scheduler, uint64_t ready)
{
    struct residents *residents = sm->residents;
    struct warp_choice choice = {ready, residents->start_fs, residents->scheduler_states[scheduler], ready,
                                 (unsigned)sm->gpu->machine->fetch_group};
    EACH_BIT (place, sm->used_places & ~sm->held)
        if (residents->warps[place].scheduler == scheduler && residents->warps[place].state == WARP_READY)
            choice.unblocked |= UINT64_C(1) << place;
    return sm->gpu->warp_scheduler->pick(&choice);
}

/* NULL if no warp can go yet. */
static ALWAYS_INLINE struct warp *arbiter_choose(struct sm *sm, unsigned scheduler, uint64_t now_fs)
{
    struct arbiter *arbiter = &sm->arbiters[scheduler];
    struct residents *residents = sm->residents;
    uint64_t ready = arbiter->waiting, next_fs = NEVER;
    EACH_BIT (pipe, arbiter->pipes) {
        uint64_t opens_fs = arbiter_opens_fs(sm, scheduler, (unsigned)pipe);
        ready &= opens_fs > now_fs ? ~arbiter->for_pipe[pipe] : UINT64_MAX;
        next_fs = MIN(next_fs, opens_fs);
    }
    arbiter_call_off(sm, arbiter);
    if (!ready) {
        arbiter->called = arbiter->waiting & -arbiter->waiting;
        if (arbiter->called)
            warp_schedule_here(sm, &residents->warps[lowest_bit(arbiter->called)], next_fs);
        return NULL;
    }
    unsigned place = UNLIKELY(++arbiter->turns % FAIR_TURNS == 0) ? arbiter_longest_waiting(sm, arbiter->waiting)
                     : UNLIKELY(sm->gpu->warp_scheduler->pick)    ? arbiter_ask_policy(sm, scheduler, ready)
                                                                  : arbiter_oldest(sm, ready);
    assert(place < SM_MAX_WARPS && arbiter->waiting >> place & 1);
    unsigned pipe = arbiter_pipe_of(&residents->warps[place]);
    arbiter->waiting &= ~(UINT64_C(1) << place);
    if (!(arbiter->for_pipe[pipe] &= arbiter->waiting))
        arbiter->pipes &= ~(1u << pipe);
    sm->due_fs[place] = now_fs;
    return &residents->warps[place];
}

/* NULL at the end of the window. A warp that others may still wake is never kept waiting. */
static ALWAYS_INLINE struct warp *arbiter_next(struct sm *sm, struct arbitration *a)
{
    for (;;) {
        while (a->due) {
            struct warp *warp = &sm->residents->warps[lowest_bit(a->due)];
            struct arbiter *arbiter = &sm->arbiters[warp->scheduler];
            uint64_t own = a->due & -a->due, due_fs = sm->due_fs[warp->place];
            unsigned pipe = arbiter_pipe_of(warp);
            a->due ^= own;
            if (warp->state == WARP_ON_MBARRIER || warp->state == WARP_ON_QUEUE ||
                (!arbiter->waiting && !sm->gpu->warp_scheduler->pick &&
                 arbiter_opens_fs(sm, warp->scheduler, pipe) <= due_fs))
                return warp;
            arbiter->waiting |= own;
            arbiter->for_pipe[pipe] |= own;
            arbiter->pipes |= 1u << pipe;
            arbiter->called &= ~own;
            a->schedulers |= 1u << warp->scheduler;
            a->now_fs = MAX(a->now_fs, due_fs);
        }
        for (; a->schedulers; a->schedulers &= a->schedulers - 1) {
            struct warp *warp = arbiter_choose(sm, lowest_bit(a->schedulers), a->now_fs);
            if (warp)
                return warp;
        }
        unsigned tick = wheel_first(&sm->worker->wheel);
        if (tick == WHEEL_TICKS)
            return NULL;
        a->due = wheel_take(&sm->worker->wheel, tick);
    }
}
