#include "run/model/model.h"

#include <math.h>
#include <stdatomic.h>

#include "models/metrics.h"
#include "run/model/fusion.h"
#include "run/model/miniature.h"
#include "run/model/submission.h"
#include "run/result/breakdown.h"
#include "run/schedule/job.h"
#include "sim/floats.h"
#include "sim/team.h"

enum { ORIGINALS_FOR_A_THREAD = 4, LONGEST_SECONDS = 3600 };

/* A launch that is simulated. */
struct original {
    size_t task;
    struct launch_record record;
    struct arena arena;
    struct diag *failure;
};

struct model_run {
    struct model_source source;
    const struct machine *machine;
    const struct run_options *options;
    VEC(struct original) originals;
    atomic_size_t next;
    atomic_bool has_failed;
};

static struct recency recency_of(const struct model_run *run, const struct plan *plan, size_t task)
{
    return run->options->cold ? (struct recency){0} : recency_before(plan, task, run->machine);
}

/* The start and the end of a shortened launch come only once in the whole. */
static void lengthen(struct launch_facts *facts, double factor, const struct machine *machine)
{
    uint64_t once_fs =
        MIN(facts->latency_fs + 2 * fs_from_seconds(machine->l2_latency + machine->dram_latency), facts->time_fs);
    facts->time_fs = once_fs + (uint64_t)fmin((double)(facts->time_fs - once_fs) * factor, LONGEST_SECONDS * 1e15);
    for (int i = 0; i < COUNTER_COUNT; i++)
        facts->counters[i] = (uint64_t)rint((double)facts->counters[i] * factor);
    for (int kind = 0; kind < PORT_KINDS; kind++)
        facts->peaks_fs[kind] = (uint64_t)((double)facts->peaks_fs[kind] * factor);
    facts->simulated_blocks = facts->is_sampled ? facts->simulated_blocks : op_product(facts->shape.grid);
    facts->is_sampled = true;
    facts->error_ns = facts->error_ns * factor + 0.03 * fs_to_ns(facts->time_fs);
}

static void time_launch(struct plan *plan, struct original *original, struct op_source *source,
                        const struct recency *recency, const struct machine *m, const struct run_options *options,
                        struct diag *diag)
{
    const struct task *task = &plan->tasks.at[original->task];
    struct session *session = session_create(m, options, diag);
    struct job job = {.name = task->name,
                      .latency_fs = fs_from_seconds(MIN(m->traced_latency, m->launch_latency)),
                      .arena = &original->arena,
                      .is_last = true};
    struct diag refusal = {0};
    if (!session)
        return;
    session->buffers = plan_buffer_finder(plan);
    if (!job_start_launch(session, &job, source, recency_restore(recency, session->gpu, m), &refusal))
        diag_error(diag, task->where, "%s", refusal.message);
    else if (job_await_any(session, diag))
        original->record = job_record(session, &job);
    session_destroy(session);
    job_free(&job);
}

static bool simulate(const struct model_run *run, struct plan *plan, struct original *original, struct diag *diag)
{
    const struct machine *m = run->machine;
    const struct task *task = &plan->tasks.at[original->task];
    struct op_source *source = plan->open(plan, original->task, diag);
    if (!source)
        return false;
    double stands_for = task->operator->stands_for;
    bool samples = run->options->fast && stands_for == 1 && machine_can_sample(m);
    struct run_options options = {.lines = run->options->lines && !run->options->detail && !task->is_stand_in,
                                  .max_cycles = run->options->max_cycles,
                                  .fast = samples};
    struct recency recency = recency_of(run, plan, original->task);
    struct miniature miniature = {0};
    if (samples && !options.lines && miniature_make(&miniature, source, m)) {
        miniature_thin_out(&miniature, &recency);
        time_launch(plan, original, &miniature.model.picked.source, &recency, &miniature.model.machine, &options, diag);
        miniature_enlarge(&miniature, &original->record.facts);
    } else {
        time_launch(plan, original, source, &recency, m, &options, diag);
    }
    miniature_free(&miniature);
    recency_free(&recency);
    source->destroy(source);
    if (!diag->status && stands_for > 1)
        lengthen(&original->record.facts, stands_for, m);
    power_limit_hold(&(struct power_account){original->record.facts.start_fs, 0}, &original->record.facts, m);
    return !diag->status;
}

/* A thread that cannot open its own copy of the plan leaves the work to the others. */
static void simulate_originals(void *context, unsigned member, unsigned size)
{
    struct model_run *run = context;
    struct diag diag = {0};
    struct plan *plan =
        member ? run->source.open_again(run->source.context, run->machine, run->options, &diag) : run->source.plan;
    (void)size;
    for (size_t i; plan && !run->has_failed && (i = run->next++) < run->originals.count;) {
        struct original *original = &run->originals.at[i];
        if (!member && run->options->progress)
            run->options->progress(plan->tasks.at[original->task].operator->name,
                                   (double)i / (double)run->originals.count);
        if (!simulate(run, plan, original, &diag)) {
            original->failure = arena_copy(&original->arena, &diag, sizeof diag);
            run->has_failed = true;
        }
    }
    if (member && plan)
        plan->destroy(plan);
}

/* Returns the place of each task's original. */
static size_t *find_originals(struct model_run *run)
{
    const struct plan *plan = run->source.plan;
    size_t *places = xcalloc(plan->tasks.count, sizeof *places);
    struct map known = {0};
    for (size_t task = 0; task < plan->tasks.count; task++) {
        const struct operator_launch *launch = plan->tasks.at[task].operator;
        struct recency recency = recency_of(run, plan, task);
        uint64_t key[] = {launch->kind, recency_likeness(&recency, launch, run->machine), f64_bits(launch->stands_for)};
        uint64_t *place = map_at(&known, key, sizeof key);
        if (!*place) {
            VEC_PUSH(run->originals, (struct original){.task = task});
            *place = run->originals.count;
        }
        places[task] = *place - 1;
        recency_free(&recency);
    }
    map_free(&known);
    return places;
}

static struct result *gather(struct model_run *run, const size_t *places)
{
    const struct plan *plan = run->source.plan;
    struct result *result = result_create(run->machine);
    VEC_EACH (original, run->originals)
        arena_adopt(&result->arena, &original->arena);
    for (size_t task = 0; task < plan->tasks.count; task++) {
        const struct original *original = &run->originals.at[places[task]];
        const struct operator_launch *launch = plan->tasks.at[task].operator;
        struct launch_record record = original->record;
        record.kernel = plan->tasks.at[task].name;
        record.facts.is_copy = original->task != task;
        record.facts.original = original->task;
        record.facts.shape.code = record.facts.shape.ptx_reason = NULL;
        record.details.operator= arena_printf(&result->arena, "%s", launch->name);
        record.details.module = arena_printf(&result->arena, "%s", launch->module);
        record.details.stand_in = plan->tasks.at[task].is_stand_in;
        result_set(result, task, record);
    }
    submission_lay_out(result, plan, run->options->timeline);
    fusion_find(result, plan);
    breakdown_find(result, result->head.model->breakdowns, &result->arena);
    result_sum_up(result, plan->name, run->options->metrics, run->options->metric_count);
    result->head.time_ns += rint((double)plan->model->copied_bytes / run->machine->host_pageable_bandwidth * 1e9);
    return result;
}

static bool fits_clock(const struct model_run *run, const size_t *places)
{
    const struct plan *plan = run->source.plan;
    const struct machine *m = run->machine;
    double seconds = 0;
    for (size_t task = 0; task < plan->tasks.count; task++)
        seconds += (double)run->originals.at[places[task]].record.facts.time_fs * 1e-15 + m->host_framework_time +
                   m->host_wait_time + m->stream_gap +
                   (double)plan->tasks.at[task].operator->copied_bytes / m->host_pageable_bandwidth;
    return seconds < LONGEST_SECONDS;
}

struct result *run_model(struct model_source source, const struct machine *machine, const struct run_options *options,
                         struct diag *diag)
{
    if (!metrics_check(options->metrics, options->metric_count, diag))
        return NULL;
    struct model_run run = {source, machine, .options = options};
    size_t *places = find_originals(&run), worthwhile = 1 + run.originals.count / ORIGINALS_FOR_A_THREAD;
    bool is_serial = !source.open_again || source.plan->model->launches_interact;
    team_run(is_serial ? 1 : (unsigned)MIN(team_threads(), worthwhile), simulate_originals, &run);
    VEC_EACH (original, run.originals)
        if (original->failure && !diag->status)
            *diag = *original->failure;
    if (!diag->status && !fits_clock(&run, places))
        diag_error(diag, NOWHERE,
                   "the model's launches and copies pass the limit of an hour of simulated time; time fewer steps");
    struct result *result = diag->status ? NULL : gather(&run, places);
    VEC_EACH (original, run.originals)
        arena_free(&original->arena);
    VEC_FREE(run.originals);
    free(places);
    if (options->progress)
        options->progress("", 1);
    return result;
}
