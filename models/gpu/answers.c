/* Answers from L2 reach the scoreboard, and wake the warps that wait for them or for room in the miss queue. */
#include "models/gpu/parts.h"

static ALWAYS_INLINE void tell(void *owner, uint32_t waiter, uint32_t count, uint64_t time_fs)
{
    struct sm *sm = owner;
    if (UNLIKELY(waiter & WAITER_TRANSFER)) {
        while (count--)
            transfer_progress(sm, waiter & (WAITER_TRANSFER - 1), time_fs);
        return;
    }
    struct warp *warp = &sm->residents->warps[waiter >> 8 & (SM_MAX_WARPS - 1)];
    unsigned slot = waiter & 0xff;
    if (UNLIKELY(slot == SPARE_SLOT)) /* a fence, which waits for all that was written before it */
        time_fs = sm->l1.misses.written_fs;
    READY_FS(sm, warp, slot) = MAX(READY_FS(sm, warp, slot), time_fs);
    if ((OPEN(sm, warp, slot) -= count))
        return;
    warp->pending &= ~(UINT64_C(1) << slot);
    if (warp->state == WARP_ON_RESULTS && warp->waits_for >> slot & 1 && !(warp->waits_for & warp->pending)) {
        EACH_BIT (awaited, warp->waits_for)
            time_fs = MAX(time_fs, READY_FS(sm, warp, awaited));
        warp->waits_for = 0;
        warp_schedule(sm, warp, MAX(time_fs, warp->time_fs));
    }
}

void sm_take_answers(struct sm *sm)
{
    struct miss_queue *misses = &sm->l1.misses;
    miss_queue_answer(misses, tell, sm);
    if (sm->on_queue)
        throttle_call_next(sm);
}
