/* Runs a plan's tasks as their streams and dependencies allow. */
#include "run/schedule/schedule.h"
#include "run/result/time_split.h"
#include "run/schedule/job.h"
#include "run/schedule/task_order.h"
#include "run/tpu/tpu.h"
#include "traces/ops/untimed.h"

struct runner {
    struct plan *plan;
    struct session *session;
    struct result *result;
    struct job **jobs;          /* for each task, once started; kept after it ends only if a later task copies it */
    struct op_source **sources; /* of those that run */
    bool *copied;
    bool *forgot_caches; /* a copy after which the caches are as they were after its original */
    struct offload offload;
    struct task_order *order;
    struct diag *diag;
};

/* The first round meets other caches than the rest, so the second is simulated too; but not a launch that
 * ignores the caches, nor those after it, which meet the same caches in every round. */
static bool is_copy(const struct runner *r, size_t index)
{
    const struct task *task = &r->plan->tasks.at[index];
    const struct job *twin = task->kind == TASK_KERNEL && task->twin ? r->jobs[task->twin - 1] : NULL;
    if (!twin || !twin->ended || !offload_alike(&r->offload.places[index], &r->offload.places[task->twin - 1]))
        return false;
    const struct task *before = task - 1;
    return r->plan->tasks.at[task->twin - 1].twin || twin->ignores_caches ||
           (before->twin + 1 == task->twin && r->forgot_caches[index - 1]);
}

static bool start_task(struct runner *r, size_t index, uint64_t start_fs)
{
    const struct task *task = &r->plan->tasks.at[index];
    struct job *job = r->jobs[index] = NEW(struct job);
    *job = (struct job){.name = task->name,
                        .stream = task->stream,
                        .place = index,
                        .latency_fs = fs_from_seconds(r->session->machine->launch_latency),
                        .identity = r->offload.considered ? 0 : task->identity,
                        .placement = &r->offload.places[index],
                        .details.stand_in = task->is_stand_in,
                        .arena = &r->result->arena,
                        .is_last = index + 1 == r->plan->tasks.count};
    uint32_t devices = MAX(r->plan->devices, 1);
    bool is_offloaded = job->placement->site != SITE_GPU;
    if (is_offloaded)
        job_start_offloaded(r->session, job, devices, start_fs);
    if (task->kind == TASK_ALL_REDUCE) {
        if (r->plan->exchange)
            r->plan->exchange(r->plan, index);
        if (!is_offloaded)
            job_start_exchange(r->session, job, devices, task->bytes, start_fs);
        return true;
    }
    struct op_source *source = r->sources[index] = r->plan->open(r->plan, index, r->diag);
    if (!source)
        return false;
    bool copies = !is_offloaded && is_copy(r, index);
    if (copies)
        job_start_copy(r->session, job, r->jobs[task->twin - 1], start_fs);
    r->forgot_caches[index] =
        r->session->options->fast && (copies || (is_offloaded && r->forgot_caches[index - (index > 0)]));
    job->identity = source->is_timeless ? job->identity : 0;
    if (is_offloaded || copies || job_start_repeated(r->session, job, start_fs))
        return !source->has_effects || /* on one thread, so that a race always ends the same way */
               untimed_compute(source, 1, r->session->options->max_cycles, &(uint64_t){0}, r->diag);
    struct diag refusal = {0};
    return job_start_launch(r->session, job, source, start_fs, &refusal) ||
           diag_error(r->diag, task->where, "%s", refusal.message);
}

static void drop_job(struct runner *r, size_t index)
{
    if (r->jobs[index])
        job_free(r->jobs[index]);
    free(r->jobs[index]);
    r->jobs[index] = NULL;
}

static void drop_source(struct runner *r, size_t index)
{
    if (r->sources[index])
        r->sources[index]->destroy(r->sources[index]);
    r->sources[index] = NULL;
}

static bool run_tasks(struct runner *r)
{
    size_t count = r->plan->tasks.count, index;
    const struct task *kernel = NULL;
    r->session->progress_span = 1.0 / (double)count;
    VEC_EACH (task, r->plan->tasks) {
        if (task->kind == TASK_KERNEL) {
            r->session->overlaps |= kernel && kernel->stream != task->stream;
            kernel = task;
        }
        if (task->twin)
            r->copied[task->twin - 1] = true;
    }
    for (size_t ended = 0; ended < count; ended++) {
        r->session->progress_before = (double)ended / (double)count;
        for (uint64_t start_fs; task_order_next(r->order, &index, &start_fs);)
            if (!start_task(r, index, start_fs))
                return false;
        struct job *job = job_await_any(r->session, r->diag);
        if (!job)
            return false;
        size_t twin = r->plan->tasks.at[index = job->place].twin;
        result_set(r->result, index, job_record(r->session, job));
        task_order_end(r->order, index, job->facts.start_fs + job->facts.time_fs);
        drop_source(r, index);
        if (!r->copied[index])
            drop_job(r, index);
        if (twin && r->jobs[twin - 1] && r->jobs[twin - 1]->ended)
            drop_job(r, twin - 1);
    }
    return !r->plan->finish || r->plan->finish(r->plan, r->diag);
}

static void describe_plan(const struct runner *r, bool checked)
{
    const struct plan *plan = r->plan;
    const struct offload *offload = &r->offload;
    struct result_head *head = &r->result->head;
    struct arena *arena = &r->result->arena;
    struct time_split split = time_split(r->result);
    uint64_t footprint = 0;
    VEC_EACH (buffer, plan->buffers)
        footprint += buffer->bytes;
    head->devices = MAX(plan->devices, 1);
    head->footprint_bytes = (struct maybe){true, (double)(footprint - offload->moved_bytes)};
    head->expander_footprint_bytes = offload->expander_bytes;
    head->time_split = arena_copy(arena, &split, sizeof split);
    if (offload->considered)
        head->offload = offload_describe(offload, plan, arena);
    if (r->session->recorder) {
        head->bandwidth = recorder_bandwidth(r->session->recorder, r->session->end_fs, arena);
        head->timeline = recorder_timeline(r->session->recorder, arena);
    }
    if (!checked)
        return;
    ARENA_RESERVE(arena, head->checks, plan->checks.count);
    VEC_EACH (check, plan->checks)
        ARENA_PUSH(
            arena, head->checks,
            (struct passed_check){arena_printf(arena, "%s", check->buffer), check->compared, check->largest_error});
}

struct result *run_plan(struct plan *plan, const struct machine *machine, const struct run_options *options,
                        struct diag *diag)
{
    if (machine->kind == FOR_TPU)
        return run_tpu(plan, machine, options, diag);
    struct session *session = session_create(machine, options, diag);
    if (!session)
        return NULL;
    struct arena arena = {0};
    size_t count = plan->tasks.count;
    struct runner r = {plan,
                       session,
                       result_create(machine),
                       ARENA_ARRAY(&arena, struct job *, count),
                       ARENA_ARRAY(&arena, struct op_source *, count),
                       ARENA_ARRAY(&arena, bool, count),
                       ARENA_ARRAY(&arena, bool, count),
                       .diag = diag};
    session->buffers = plan_buffer_finder(plan);
    offload_plan(&r.offload, plan, machine);
    r.order = task_order_create(plan, &r.offload, (size_t)machine->concurrent_launches);
    VEC_RESERVE(r.result->records, count);
    bool ok = run_tasks(&r);
    if (ok) {
        describe_plan(&r, options->plan.check);
        result_sum_up(r.result, plan->name, options->metrics, options->metric_count);
    }
    session_destroy(session);
    for (size_t index = 0; index < count; index++) {
        drop_job(&r, index);
        drop_source(&r, index);
    }
    task_order_destroy(r.order);
    offload_free(&r.offload);
    arena_free(&arena);
    if (options->progress)
        options->progress("", 1);
    if (!ok)
        result_destroy(r.result);
    return ok ? r.result : NULL;
}
