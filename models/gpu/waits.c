/* When barriers, mbarriers and fences let warps go. traces/ops/sync.h has what they mean.
 *
 * An arrival changes the barrier as soon as its time is known, and leaves that time behind for the waiters. */
#include "models/gpu/parts.h"

enum { GROUP_WARPS = 4 };

void warp_note_stall(const struct warp *warp, uint64_t *row, enum counter cause, uint64_t from_fs, uint64_t to_fs)
{
    const struct running_launch *running = warp->block->running;
    struct gpu_observer *observer = running->launch->observer;
    row[cause] += (uint64_t)((double)(to_fs - from_fs) * (running->launch->clock_hz * 1e-15 * STALL_SCALE));
    if (observer->stall)
        observer->stall(observer, warp->block->sm->index, warp->place, cause, from_fs, to_fs);
}

static void release(struct thread_block *block, uint32_t warps, struct op_reply reply, uint64_t time_fs)
{
    struct gpu *gpu = block->sm->gpu;
    EACH_BIT (index, warps) {
        struct warp *warp = block->warps[index];
        uint64_t due_fs = block->sm->due_fs[warp->place];
        bool in_wheel =
            warp->state == WARP_ON_MBARRIER && block->sm == block->sm->worker->active_sm && due_fs < gpu->end_fs;
        warp->reply_value = reply.value;
        warp->reply_votes = reply.votes;
        warp->state = WARP_ON_BARRIER;
        if (!in_wheel) /* else its patience is about to run out, which wakes it anyway */
            warp_schedule(block->sm, warp, MAX(time_fs, warp->time_fs));
    }
}

static void check_cluster(struct thread_block *block, uint64_t time_fs)
{
    struct sync_block *all[OP_MAX_CLUSTER];
    struct thread_block *first = block->peers[0];
    const struct running_launch *running = block->running;
    first->cluster_fs = MAX(first->cluster_fs, time_fs + running->timing.remote_fs);
    for (unsigned i = 0; i < running->cluster_size; i++)
        all[i] = &block->peers[i]->sync;
    if (!sync_cluster_completes(all, running->cluster_size))
        return;
    for (unsigned i = 0; i < running->cluster_size; i++) {
        release(block->peers[i], all[i]->cluster_waiting, (struct op_reply){0}, first->cluster_fs);
        all[i]->cluster_waiting = 0;
    }
}

static uint64_t arrive_at_barrier(struct warp *warp, const struct op_access *access, bool waits, uint64_t now_fs)
{
    struct thread_block *block = warp->block;
    const struct timing *timing = &block->running->timing;
    uint64_t *last_fs = &block->barrier_fs[access->base % SYNC_BARRIERS];
    *last_fs = MAX(*last_fs + timing->barrier_interval_fs, MAX(now_fs, warp->drained_fs));
    warp->state = waits ? WARP_ON_BARRIER : WARP_READY;
    uint32_t released = sync_barrier_arrive(&block->sync, warp->index, access, waits);
    release(block, released, block->sync.tally, *last_fs + timing->barrier_fs);
    return waits ? NEVER : now_fs;
}

/* The four warps of a warp group multiply as one, so none commits before all have come. */
static void check_warp_group(struct thread_block *block, unsigned member, uint64_t now_fs)
{
    uint32_t group = (uint32_t)low_bits(GROUP_WARPS) << member / GROUP_WARPS * GROUP_WARPS,
             here = block->committing & group;
    if (!here || group & block->sync.running & ~here)
        return;
    EACH_BIT (index, here)
        now_fs = MAX(now_fs, block->warps[index]->time_fs);
    block->committing &= ~group;
    release(block, here, (struct op_reply){0}, now_fs);
}

static struct sync_mbarrier *find_mbarrier(struct thread_block **block, uint32_t address)
{
    uint32_t rank = address >> OP_RANK_SHIFT;
    *block = rank && rank <= (*block)->running->cluster_size ? (*block)->peers[rank - 1] : *block;
    return sync_mbarrier_need(&(*block)->sync, address, &(*block)->running->source->launch, (*block)->index,
                              (*block)->sm->worker->diag);
}

void mbarrier_arrive(struct thread_block *from, uint32_t address, uint32_t arrivals, int64_t bytes, uint64_t time_fs)
{
    struct thread_block *block = from;
    struct sync_mbarrier *mbarrier = find_mbarrier(&block, address);
    if (!mbarrier)
        return;
    uint32_t parity = mbarrier->parity, released = sync_mbarrier_arrive(mbarrier, arrivals, bytes, false);
    const struct timing *timing = &block->running->timing;
    if (mbarrier->misuse && !find_mbarrier(&block, OP_SHARED_OFFSET(address)))
        return;
    mbarrier->latest = MAX(mbarrier->latest, time_fs + (block == from ? 0 : timing->remote_fs / 2));
    block->sm->worker->output->writes++;
    if (mbarrier->parity != parity)
        mbarrier->completed = mbarrier->latest;
    release(block, released, (struct op_reply){.value = 1}, mbarrier->completed + timing->mbarrier_fs);
}

static uint64_t arrive_at_mbarrier(struct warp *warp, const struct step *step, const struct op_access *access,
                                   uint64_t now_fs)
{
    struct thread_block *owner = warp->block;
    struct sync_mbarrier *mbarrier = find_mbarrier(&owner, (uint32_t)access->base);
    if (!mbarrier)
        return now_fs;
    warp->reply_value = mbarrier->parity;
    warp->reply_votes = (uint32_t)mbarrier->pending;
    mbarrier->expected -= step->flags & OP_DROPS ? access->value : 0;
    mbarrier->pending += step->flags & OP_KEEPS_COUNT ? access->value : 0;
    if (step->flags & OP_AFTER_COPIES)
        transfer_after_copies(warp, (uint32_t)access->base, access->value, now_fs);
    else
        mbarrier_arrive(warp->block, (uint32_t)access->base, access->value, access->stride,
                        MAX(now_fs, warp->drained_fs));
    return now_fs;
}

static uint64_t wait_at_mbarrier(struct warp *warp, const struct op_access *access, uint64_t now_fs)
{
    struct thread_block *block = warp->block;
    const struct timing *timing = &block->running->timing;
    struct sync_mbarrier *mbarrier = find_mbarrier(&block, OP_SHARED_OFFSET(access->base));
    warp->reply_value =
        mbarrier && mbarrier->parity != access->value && (access->stride != WAIT_TEST || mbarrier->completed <= now_fs);
    if (warp->reply_value)
        return MAX(now_fs, mbarrier->completed) + timing->mbarrier_fs;
    if (!mbarrier || access->stride == WAIT_TEST)
        return now_fs + timing->mbarrier_fs;
    mbarrier->waiting |= 1u << warp->index;
    warp->state = access->stride == WAIT_FOREVER ? WARP_ON_BARRIER : WARP_ON_MBARRIER;
    if (access->stride != WAIT_FOREVER)
        warp_schedule(block->sm, warp, now_fs + timing->patience_fs);
    return NEVER;
}

/* A fence beyond the block waits for the SM's stores to reach L2, and for a round trip of its own. */
static uint64_t fence(struct warp *warp, const struct step *step, uint64_t now_fs)
{
    struct sm *sm = warp->block->sm;
    const struct timing *timing = &warp->block->running->timing;
    if (!(step->flags & OP_DEVICE_WIDE))
        return MAX(now_fs + timing->operands_fs / 2, warp->drained_fs + timing->shared_fs);
    now_fs = MAX(now_fs, warp->drained_fs);
    warp->fenced = !warp->fenced && !miss_queue_is_empty(&sm->l1.misses);
    if (!warp->fenced)
        return MAX(now_fs + fs_from_seconds(sm->gpu->machine->fence_latency), sm->l1.misses.written_fs);
    miss_queue_follow(&sm->l1.misses, sm->l1.misses.made - 1, waiter_slot(warp, SPARE_SLOT));
    OPEN(sm, warp, SPARE_SLOT)++;
    warp->pending |= warp->waits_for = UINT64_C(1) << SPARE_SLOT;
    warp->state = WARP_ON_RESULTS;
    return NEVER;
}

/* Without a step, a warp gives up waiting at an mbarrier. */
uint64_t warp_synchronise(struct warp *warp, const struct step *step, uint64_t now_fs)
{
    struct thread_block *block = warp->block;
    struct op_access access = {0};
    uint32_t bit = 1u << warp->index;
    if (!step) {
        VEC_EACH (mbarrier, block->sync.mbarriers)
            mbarrier->waiting &= ~bit;
        return now_fs;
    }
    if (op_kinds[step->kind].records) {
        access = (struct op_access){.base = warp->next[0].low,
                                    .mask = warp->next[0].high,
                                    .value = warp->next[1].low,
                                    .stride = (int32_t)warp->next[1].high};
        warp->next += 2;
        if (!access.mask)
            return now_fs;
    }
    switch (step->kind) {
    case OP_BARRIER:
    case OP_BARRIER_ARRIVE:
        return arrive_at_barrier(warp, &access, step->kind == OP_BARRIER, now_fs);
    case OP_COMMIT:
        block->committing |= bit;
        warp->state = WARP_ON_BARRIER;
        check_warp_group(block, warp->index, now_fs);
        return NEVER;
    case OP_CLUSTER_ARRIVE:
        block->sync.cluster_arrived |= bit;
        check_cluster(block, MAX(now_fs, warp->drained_fs));
        return now_fs;
    case OP_CLUSTER_WAIT:
        if (!(block->sync.cluster_arrived & bit))
            return MAX(now_fs, block->peers[0]->cluster_fs);
        block->sync.cluster_waiting |= bit;
        warp->state = WARP_ON_BARRIER;
        return NEVER;
    case OP_MBARRIER_INIT:
        sync_mbarrier_init(&block->sync, access.base, access.value);
        return now_fs;
    case OP_MBARRIER_ARRIVE:
        return arrive_at_mbarrier(warp, step, &access, now_fs);
    case OP_MBARRIER_WAIT:
        return wait_at_mbarrier(warp, &access, now_fs);
    case OP_FENCE:
        return fence(warp, step, now_fs);
    default:
        return now_fs + (uint64_t)access.value * FS_PER_NS;
    }
}

void warp_exit(struct warp *warp, uint64_t now_fs)
{
    struct thread_block *block = warp->block;
    uint32_t in_use = block->sync.in_use, released = sync_warp_exit(&block->sync, warp->index);
    now_fs = MAX(now_fs, warp->drained_fs);
    block->end_fs = MAX(block->end_fs, now_fs);
    warp->row[WARP_CYCLES] += (uint64_t)((double)(now_fs - block->start_fs) * block->running->launch->clock_hz * 1e-15);
    warp->state = WARP_FREE;
    EACH_BIT (index, in_use & ~block->sync.in_use)
        now_fs = MAX(now_fs, block->barrier_fs[index]);
    release(block, released, block->sync.tally, now_fs + block->running->timing.barrier_fs);
    check_warp_group(block, warp->index, now_fs);
    if (block->running->cluster_size > 1)
        check_cluster(block, now_fs);
    if (!block->sync.running && !--block->peers[0]->peers_running)
        VEC_PUSH(block->sm->worker->output->ended, block->peers[0]);
}
