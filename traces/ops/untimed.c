#include "traces/ops/untimed.h"

#include <pthread.h>

#include "sim/process.h"
#include "sim/team.h"
#include "traces/ops/sync.h"
#include "traces/ops/time_limit.h"

/* Blocks run one cluster at a time, and more join only while those that run get nowhere. */
enum { MAX_RESIDENT = 4224, PULLS_A_TURN = 64, IDLE_ROUNDS = 4, NS_A_PULL = 50, PULLS_A_CHECK = 1 << 14 };

struct thread_block {
    void *state;
    uint64_t index;
    struct sync_block sync;
    uint32_t parked, spinning;
    struct op_reply replies[OP_MAX_WARPS];
};

struct shared_work {
    struct op_source *source;
    struct untimed_observer *observer;
    pthread_mutex_t lock;
    uint64_t next_block, ended_blocks, max_pulls, instructions;
    struct time_limit limit;
    double checked_s;
    struct diag failure;
    uint64_t failed_block;
};

/* What a visit to a segment comes to, if none of its ops can concern another warp. */
struct summary {
    uint32_t instructions, records;
    bool is_private;
};

struct runner {
    struct shared_work *work;
    struct op_batch *batch;
    struct diag diag;
    unsigned cluster_size;
    VEC(struct thread_block *) clusters; /* each an array of its blocks */
    VEC(struct summary) summaries;
    uint64_t pulls, checked_pulls, instructions;
    bool progressed;
};

static void release(struct thread_block *block, uint32_t warps, struct op_reply reply)
{
    block->parked &= ~warps;
    EACH_BIT (warp, warps)
        block->replies[warp] = reply;
}

static void check_cluster(const struct runner *r, struct thread_block *cluster)
{
    struct sync_block *all[OP_MAX_CLUSTER];
    for (unsigned i = 0; i < r->cluster_size; i++)
        all[i] = &cluster[i].sync;
    if (!sync_cluster_completes(all, r->cluster_size))
        return;
    for (unsigned i = 0; i < r->cluster_size; i++) {
        cluster[i].parked &= ~cluster[i].sync.cluster_waiting;
        cluster[i].sync.cluster_waiting = 0;
    }
}

static struct thread_block *owner_of(const struct runner *r, struct thread_block *cluster, struct thread_block *block,
                                     uint64_t address)
{
    uint64_t rank = (uint32_t)address >> OP_RANK_SHIFT;
    return rank && rank <= r->cluster_size ? &cluster[rank - 1] : block;
}

static struct sync_mbarrier *mbarrier_of(struct runner *r, struct thread_block *owner, uint64_t address)
{
    return sync_mbarrier_need(&owner->sync, address, &r->work->source->launch, owner->index, &r->diag);
}

static void arrive(struct runner *r, struct thread_block *owner, uint64_t address, uint32_t arrivals, int64_t bytes,
                   bool drops, struct op_reply *reply)
{
    struct sync_mbarrier *mbarrier = mbarrier_of(r, owner, address);
    if (!mbarrier)
        return;
    *reply = (struct op_reply){.value = mbarrier->parity, .votes = (uint32_t)mbarrier->pending};
    release(owner, sync_mbarrier_arrive(mbarrier, arrivals, bytes, drops), (struct op_reply){.value = 1});
    mbarrier_of(r, owner, address); /* reports an arrival that misused it */
    r->progressed = true;
}

/* Returns false where the warp should let others run. */
static bool perform(struct runner *r, struct thread_block *cluster, struct thread_block *block, unsigned warp,
                    const struct op *op, const struct op_access *access)
{
    uint32_t bit = 1u << warp;
    switch (op->kind) {
    case OP_BARRIER:
    case OP_BARRIER_ARRIVE: {
        block->parked |= op->kind == OP_BARRIER ? bit : 0;
        uint32_t released = sync_barrier_arrive(&block->sync, warp, access, op->kind == OP_BARRIER);
        release(block, released, block->sync.tally);
        return true;
    }
    case OP_CLUSTER_ARRIVE:
        block->sync.cluster_arrived |= bit;
        check_cluster(r, cluster);
        return true;
    case OP_CLUSTER_WAIT:
        block->sync.cluster_waiting |= block->sync.cluster_arrived & bit;
        block->parked |= block->sync.cluster_arrived & bit;
        return true;
    case OP_MBARRIER_INIT:
        sync_mbarrier_init(&block->sync, access->base, access->value);
        return true;
    case OP_MBARRIER_ARRIVE:
        if (!(op->flags & OP_KEEPS_COUNT))
            arrive(r, owner_of(r, cluster, block, access->base), access->base, access->value, access->stride,
                   op->flags & OP_DROPS, &block->replies[warp]);
        return true;
    case OP_MBARRIER_WAIT: {
        struct sync_mbarrier *mbarrier = mbarrier_of(r, block, access->base);
        bool over = mbarrier && mbarrier->parity != access->value;
        block->replies[warp].value = over;
        if (mbarrier && !over && access->stride == WAIT_FOREVER) {
            mbarrier->waiting |= bit;
            block->parked |= bit;
        }
        return over;
    }
    case OP_BULK_LOAD:
        EACH_BIT (rank, access->mask ? access->mask & low_bits(r->cluster_size) : 1)
            arrive(r, access->mask ? &cluster[rank] : owner_of(r, cluster, block, access->base), access->base, 0,
                   -access->stride, false, &(struct op_reply){0});
        return true;
    default:
        return !(op->flags & OP_PAUSES);
    }
}

static struct summary summary_of(struct runner *r, uint32_t index)
{
    const struct op_program *program = r->work->source->program;
    while (index >= r->summaries.count) {
        struct op_segment segment = program->segments.at[r->summaries.count];
        struct summary summary = {.is_private = true};
        for (uint32_t i = 0; i < segment.count; i++) {
            const struct op *op = &program->ops.at[segment.first + i];
            summary.instructions += op->kind != OP_NONE;
            summary.records += op_kinds[op->kind].records;
            summary.is_private &= !(op->flags & OP_PAUSES) && !op_is(op->kind, KIND_PAUSES | KIND_BULK);
        }
        VEC_PUSH(r->summaries, summary);
    }
    return r->summaries.at[index];
}

static bool perform_batch(struct runner *r, struct thread_block *cluster, struct thread_block *block, unsigned warp)
{
    const struct op_program *program = r->work->source->program;
    const struct op_access *access = r->batch->accesses.at;
    bool goes_on = true;
    for (uint32_t i = 0; i < r->batch->visit_count; i++) {
        struct summary summary = summary_of(r, r->batch->visits[i].segment);
        r->instructions += summary.instructions;
        if (summary.is_private) {
            access += summary.records;
            continue;
        }
        struct op_segment segment = program->segments.at[r->batch->visits[i].segment];
        for (const struct op *op = program->ops.at + segment.first;
             op < program->ops.at + segment.first + segment.count; op++) {
            if (op_is(op->kind, KIND_COMPUTES))
                continue;
            goes_on &= perform(r, cluster, block, warp, op, access);
            access += op_record_count(op, access);
        }
    }
    return goes_on;
}

static void run_turn(struct runner *r, struct thread_block *cluster, struct thread_block *block, unsigned warp)
{
    struct op_source *source = r->work->source;
    struct op_batch *batch = r->batch;
    uint32_t bit = 1u << warp;
    bool goes_on = true;
    for (unsigned i = 0; i < PULLS_A_TURN && goes_on && block->sync.running & ~block->parked & bit && !r->diag.status;
         i++) {
        struct op_reply *reply = &block->replies[warp];
        reply->sm = (uint32_t)(block->index % r->cluster_size);
        reply->time_ns = source->start_ns + ++r->pulls * NS_A_PULL;
        reply->cycle = source->start_cycle + r->pulls * NS_A_PULL;
        op_batch_clear(batch);
        if (!source->pull(source, block->state, warp, reply, batch, &r->diag) ||
            (r->work->observer && !r->work->observer->batch(r->work->observer, block->index, warp, batch, &r->diag)))
            return;
        goes_on = perform_batch(r, cluster, block, warp);
        r->progressed |= batch->wrote || batch->exits;
        block->spinning |= batch->repeats ? bit : 0;
        if (batch->exits) {
            uint32_t released = sync_warp_exit(&block->sync, warp);
            release(block, released, block->sync.tally);
            if (r->cluster_size > 1)
                check_cluster(r, cluster);
        }
    }
}

static bool open_cluster(struct runner *r)
{
    struct shared_work *work = r->work;
    struct op_source *source = work->source;
    pthread_mutex_lock(&work->lock);
    bool more = work->next_block < op_product(source->launch.grid) && !work->failure.status;
    struct thread_block *cluster = more ? xcalloc(r->cluster_size, sizeof *cluster) : NULL;
    for (unsigned i = 0; more && i < r->cluster_size && !r->diag.status; i++) {
        cluster[i].index = work->next_block++;
        cluster[i].state = source->open_block(source, cluster[i].index, &r->diag);
        sync_start(&cluster[i].sync, op_launch_warps(&source->launch));
    }
    pthread_mutex_unlock(&work->lock);
    if (more)
        VEC_PUSH(r->clusters, cluster);
    return more;
}

static void close_cluster(struct runner *r, struct thread_block *cluster)
{
    pthread_mutex_lock(&r->work->lock);
    if (r->diag.status && cluster->index < r->work->failed_block) {
        r->work->failure = r->diag;
        r->work->failed_block = cluster->index;
    }
    for (unsigned i = 0; i < r->cluster_size; i++) {
        if (cluster[i].state)
            r->work->source->close_block(r->work->source, cluster[i].state, &r->work->failure);
        sync_free(&cluster[i].sync);
    }
    r->work->ended_blocks += r->cluster_size;
    pthread_mutex_unlock(&r->work->lock);
    free(cluster);
}

/* Gives every warp a turn. Returns whether any is neither parked nor spinning. */
static bool run_round(struct runner *r)
{
    size_t kept = 0;
    bool lively = false;
    VEC_EACH (cluster, r->clusters) {
        uint32_t running = 0;
        for (struct thread_block *block = *cluster; block < *cluster + r->cluster_size; block++)
            EACH_BIT (warp, block->sync.running & ~block->parked)
                run_turn(r, *cluster, block, (unsigned)warp);
        for (struct thread_block *block = *cluster; block < *cluster + r->cluster_size; block++) {
            block->spinning = r->progressed ? 0 : block->spinning;
            running |= block->sync.running;
            lively |= block->sync.running & ~block->parked & ~block->spinning;
        }
        if (running || r->diag.status)
            r->clusters.at[kept++] = *cluster;
        else
            close_cluster(r, *cluster);
    }
    r->clusters.count = kept;
    return lively || !kept;
}

static void report_hang(struct runner *r, const char *cause)
{
    const struct thread_block *block = r->clusters.at[0];
    while (!block->sync.running)
        block++;
    diag_fault(&r->diag, NOWHERE, "%s", "");
    op_name_block(&r->work->source->launch, block->index, &r->diag);
    diag_append(&r->diag, ": %s", cause);
    sync_describe(&block->sync, &r->diag);
}

static void check_time(struct runner *r)
{
    struct shared_work *work = r->work;
    pthread_mutex_lock(&work->lock);
    double now_s = host_seconds();
    time_limit_check(&work->limit, &work->source->launch, work->next_block, work->ended_blocks, now_s - work->checked_s,
                     &r->diag);
    work->checked_s = now_s;
    r->checked_pulls = r->pulls;
    pthread_mutex_unlock(&work->lock);
}

static void run_member(void *context, unsigned member, unsigned size)
{
    (void)size;
    struct shared_work *work = context;
    struct runner r = {.work = work,
                       .batch = op_batch_create(member),
                       .cluster_size = (unsigned)op_product(work->source->launch.cluster)};
    for (unsigned idle = 0; !r.diag.status && (r.clusters.count || open_cluster(&r));) {
        while (work->source->launch.cooperative && !r.diag.status && open_cluster(&r))
            continue;
        if (!work->max_pulls && r.pulls - r.checked_pulls > PULLS_A_CHECK)
            check_time(&r);
        r.progressed = false;
        bool lively = run_round(&r), joined = false;
        idle = r.progressed ? 0 : idle + 1;
        if (!work->source->independent && (!lively || idle > IDLE_ROUNDS) && r.clusters.count < MAX_RESIDENT &&
            !r.diag.status)
            joined = open_cluster(&r);
        if (!r.diag.status && !lively && !joined)
            report_hang(&r, "the kernel makes no progress");
        if (!r.diag.status && r.clusters.count && work->max_pulls && r.pulls > work->max_pulls)
            report_hang(&r, "the kernel did not end within the limit that --max-cycles sets");
    }
    VEC_EACH (cluster, r.clusters)
        close_cluster(&r, *cluster);
    VEC_FREE(r.clusters);
    VEC_FREE(r.summaries);
    __atomic_fetch_add(&work->instructions, r.instructions, __ATOMIC_RELAXED);
    op_batch_destroy(r.batch);
}

static bool run(struct op_source *source, unsigned threads, uint64_t max_pulls, struct untimed_observer *observer,
                uint64_t *instructions, struct diag *diag)
{
    if (!max_pulls && !time_limit_check_grid(&source->launch, diag))
        return false;
    struct shared_work work = {.source = source,
                               .observer = observer,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .max_pulls = max_pulls,
                               .checked_s = host_seconds(),
                               .failed_block = UINT64_MAX};
    bool shares = source->independent && (!observer || observer->is_reentrant) && !source->launch.cooperative &&
                  op_product(source->launch.grid) >= 16;
    team_run(shares ? MIN(threads, TEAM_MAX) : 1, run_member, &work);
    if (work.failure.status)
        diag_set(diag, work.failure.status, NOWHERE, "%s", work.failure.message);
    *instructions = work.instructions;
    return !work.failure.status;
}

bool untimed_run(struct op_source *source, unsigned threads, uint64_t max_pulls, struct untimed_observer *observer,
                 struct diag *diag)
{
    return run(source, threads, max_pulls, observer, &(uint64_t){0}, diag);
}

bool untimed_compute(struct op_source *source, unsigned threads, uint64_t max_cycles, uint64_t *instructions,
                     struct diag *diag)
{
    return run(source, threads, ceil_div(max_cycles, NS_A_PULL), NULL, instructions, diag);
}

bool untimed_run_plan(struct plan *plan, unsigned threads, struct diag *diag)
{
    for (size_t task = 0; task < plan->tasks.count; task++) {
        if (plan->tasks.at[task].kind == TASK_ALL_REDUCE) {
            if (plan->exchange)
                plan->exchange(plan, task);
            continue;
        }
        struct op_source *source = plan->open(plan, task, diag);
        bool ok = source && untimed_run(source, threads, 0, NULL, diag);
        if (source)
            source->destroy(source);
        if (!ok)
            return false;
    }
    return !plan->finish || plan->finish(plan, diag);
}
