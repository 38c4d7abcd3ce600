/* Runs launches. One that is not timed takes the time of the last launch like it, in proportion to its instructions.
 * The first of its kind is sampled, as with --fast. */
#include <math.h>

#include "app/cudart/fixed_points.h"
#include "app/cudart/gemm.h"
#include "app/cudart/job.h"
#include "app/cudart/separation.h"
#include "models/gpu/access.h"
#include "sim/team.h"
#include "traces/ops/untimed.h"

enum { WORKSPACE_BYTES = 256, MOST_SAMPLED = 8, MOST_ADVISED = 32 };
#define LIKE_TIME 0.1 /* within which a launch takes the advice that was found for other arguments */

/* What is known of the last launch that was simulated. */
struct precedent {
    uint64_t arguments;  /* their hash */
    double body_fs;      /* its time after the launch's latency; 0 if none has run */
    double instructions; /* for each place that the card has for a block, or each block if there are fewer */
    double read_bytes, write_bytes;
    double card_share; /* that it needs to itself */
    struct advice_list advice;
    double advised_fs; /* the body of the launch that the advice was found for */
};

/* Launches of one kernel, with one kind of block and about as many. */
struct family {
    size_t count;
    struct precedent members[MOST_ADVISED];
};

struct kernel_run {
    struct job job;
    struct operation *operation;
    struct op_source *source, *streams; /* streams: what is timed, if the source is computed apart at the end */
    struct fixed_point *point;          /* NULL unless it runs alone */
    struct precedent *precedent;
    struct region *workspace;
    struct arena arena;
    uint64_t instructions; /* once it is computed */
    bool is_known, is_computed, is_alone, has_own_precedent;
};

static struct map families;
static uint64_t matches, timed, card_free_fs; /* free: of launches that are not simulated */
static struct operation *all_timed;           /* with --kill: ends after them */

/* A plain name is the function's own, with or without its namespace and template arguments. */
static bool is_named(const char *name, const char *wanted)
{
    size_t end = strcspn(name, "<"), length = strlen(wanted);
    if (text_starts_with(wanted, JOB_REGEX))
        return !regexec(&runtime.pattern, name, 0, NULL, 0);
    return !strcmp(wanted, name) || (length <= end && !strncmp(name + end - length, wanted, length) &&
                                     (length == end || name[end - length - 1] == ':'));
}

static bool has_name(const struct work *work, const char *wanted)
{
    return is_named(work->kernel->lowered->name, wanted) || !strcmp(wanted, work->kernel->name) ||
           (work->gemm && is_named(work->gemm->call, wanted));
}

void kernel_choose(struct operation *operation)
{
    const char *wanted = runtime.timed.kernel;
    runtime.launches++;
    if (runtime.profiler_off || (wanted && !has_name(&operation->work, wanted)) || ++matches <= runtime.timed.skip ||
        timed == runtime.timed.count)
        return;
    operation->place = (int64_t)timed++;
    if (!runtime.timed.kills)
        return;
    all_timed = all_timed ? all_timed : operation_create((struct work){.kind = WORK_NOTHING}, 0);
    operation_follow(all_timed, operation);
}

void kernel_kill_if_done(void)
{
    struct operation *awaited = all_timed;
    if (!awaited || timed != runtime.timed.count)
        return;
    all_timed = NULL;
    operation_submit(awaited);
    queue_wait(awaited);
    runtime.is_killed = true;
    runtime_give_up(&runtime.fault);
}

/* As on a card, the launch succeeds and the next wait reports the fault. A kernel that hangs ends the program. */
void kernel_fault(const struct diag *diag)
{
    const char *cause = strstr(diag->message, ", thread (");
    if (diag->status != DIAG_FAULT || !cause)
        runtime_give_up(diag);
    runtime.fault_status = strstr(cause, "Assertion")             ? ASSERTED
                           : strstr(cause, "illegal instruction") ? ILLEGAL_INSTRUCTION
                           : strstr(cause, "misaligned")          ? MISALIGNED
                           : strstr(cause, "trap")                ? LAUNCH_FAILED
                                                                  : ILLEGAL_ADDRESS;
    runtime_flush_printed();
    fflush(stdout);
    fprintf(stderr, "strata: %s\n", diag->message);
    diag_fault(&runtime.fault, NOWHERE, "a kernel faulted%s",
               runtime.fault_status == ILLEGAL_ADDRESS && !runtime.slack_bytes
                   ? "; a card lets a small overrun pass unnoticed, and so does --slack BYTES"
                   : "");
}

static const struct allocation *next_argument(const struct work *work, size_t *offset)
{
    return allocation_next(work->owned, work->kernel->lowered->kernel->parameter_bytes, offset);
}

static bool points_off_card(const struct work *work)
{
    const struct allocation *allocation;
    for (size_t at = 0; (allocation = next_argument(work, &at));)
        if (allocation->kind == ALLOCATED_PINNED || allocation->kind == ALLOCATED_REGISTERED)
            return true;
    return false;
}

/* The first few sets of arguments of a kernel and shape each have their own. Later ones go by the last of those. */
static struct precedent *precedent_of(const struct work *work, bool *is_own)
{
    const struct op_launch *launch = &work->launch;
    uint64_t sizes = work->gemm ? hash_bytes(&work->gemm->m, 4 * sizeof work->gemm->m, 0) : 0;
    uint64_t key[] = {sizes,
                      (uintptr_t)work->kernel,
                      op_product(launch->block),
                      launch->shared_bytes,
                      highest_bit(op_product(launch->grid)),
                      points_off_card(work)};
    uint64_t *place = map_at(&families, key, sizeof key),
             arguments = work->gemm ? 0 : hash_bytes(work->owned, work->kernel->lowered->kernel->parameter_bytes, 0);
    if (!*place)
        *place = (uintptr_t)ARENA_ARRAY(&runtime.arena, struct family, 1);
    struct family *family = (struct family *)(uintptr_t)*place; // NOLINT(performance-no-int-to-ptr)
    size_t i = 0;
    while (i < family->count && family->members[i].arguments != arguments)
        i++;
    *is_own = i < (runtime.options.advise ? MOST_ADVISED : MOST_SAMPLED);
    if (*is_own && i == family->count)
        family->members[family->count++].arguments = arguments;
    return &family->members[MIN(i, family->count - 1)];
}

static double places_of(const struct occupancy *occupancy)
{
    return occupancy->blocks * runtime.machine.sm_count;
}

/* A launch that is not simulated in full is taken to touch all the managed memory that its arguments point into. */
static uint64_t fault_arguments_in(const struct work *work, uint64_t now_fs)
{
    uint64_t done_fs = now_fs;
    const struct allocation *allocation;
    for (size_t at = 0; (allocation = next_argument(work, &at));) {
        uint64_t moved_fs = allocation->managed ? managed_fault_in(allocation, now_fs) : 0;
        done_fs = MAX(done_fs, moved_fs);
    }
    return done_fs;
}

/* Computes the launch's results without timing it, unless they are there already. */
static bool compute(struct kernel_run *run, unsigned threads, struct diag *diag)
{
    if (run->is_computed || run->operation->work.gemm)
        return true;
    run->is_computed = true;
    if (!untimed_compute(run->source, threads, runtime.options.max_cycles, &run->instructions, diag))
        return false;
    if (run->point)
        fixed_point_learn(run->point, runtime.memory, run->instructions);
    return true;
}

static bool start_known(struct kernel_run *run, uint64_t start_fs, struct diag *diag)
{
    const struct precedent *like = run->precedent;
    struct launch_facts facts = {0};
    bool is_stand_in = run->operation->work.gemm; /* its precedent has the same sizes */
    if (!occupancy_find(&facts.occupancy, &runtime.machine, &run->source->launch, diag) ||
        !compute(run, team_threads(), diag))
        return false;
    double each =
        (double)run->instructions / MIN((double)op_product(run->source->launch.grid), places_of(&facts.occupancy));
    double scale = is_stand_in ? 1 : each / MAX(like->instructions, 1), body_fs = like->body_fs * scale;
    uint64_t body_start_fs = MAX(start_fs + run->job.latency_fs, card_free_fs);
    card_free_fs = body_start_fs + (uint64_t)(body_fs * like->card_share);
    facts.time_fs = body_start_fs + (uint64_t)body_fs - start_fs;
    facts.counters[DRAM_READ_BYTES] = (uint64_t)(like->read_bytes * scale);
    facts.counters[DRAM_WRITE_BYTES] = (uint64_t)(like->write_bytes * scale);
    job_start_known(runtime.session, &run->job, &facts, start_fs);
    return true;
}

static uint64_t make_workspace(struct kernel_run *run)
{
    struct diag diag = {0};
    if (!(run->workspace = memory_allocate(runtime.memory, "grid barrier", WORKSPACE_BYTES, NOWHERE, &diag)) ||
        !memory_back(runtime.memory, run->workspace, false, NOWHERE, &diag))
        runtime_give_up(&diag);
    return run->workspace->address;
}

/* L2 has one window, so where launches overlap it is that of the latest that has one. */
static void open_window(const struct access_window *given, bool is_alone)
{
    static const uint8_t hints[] = {[ACCESS_STREAMING] = HINT_EVICT_FIRST, [ACCESS_PERSISTING] = HINT_EVICT_LAST};
    struct geometry geometry = geometry_make(&runtime.machine);
    if (given->bytes || is_alone)
        gpu_memory(runtime.session->gpu)->window =
            (struct l2_window){line_of(&geometry, given->address),
                               (uint32_t)ceil_div(given->bytes, (uint64_t)runtime.machine.line_size),
                               (uint32_t)(fminf(fmaxf(given->hit_ratio, 0), 1) * (1 << 16)),
                               {hints[given->hit % COUNT(hints)], hints[given->miss % COUNT(hints)]}};
}

static bool points_only_to_card(const struct work *work)
{
    const struct allocation *allocation;
    for (size_t at = 0; (allocation = next_argument(work, &at));)
        if (allocation->kind != ALLOCATED_DEVICE)
            return false;
    return true;
}

/* Details of launches that may be copied outlive them. A loop that has not settled after so many starts again. */
static struct arena *arena_for_loops(void)
{
    enum { MOST_KEPT = 1024 };
    static struct arena arena;
    static unsigned kept;
    if ((kept += !runtime.session->rounds.is_settled) > MOST_KEPT && !runtime.session->jobs.count) {
        jobs_end_loop(runtime.session);
        arena_free(&arena);
        kept = 0;
    }
    return &arena;
}

/* Whether nothing that the launch does depends on when it does it, so that it may be computed at any time. */
static bool is_free(const struct kernel_run *run)
{
    return run->source->is_timeless && !run->operation->work.gemm && !run->operation->work.launch.cooperative;
}

static void find_fixed_point(struct kernel_run *run, uint64_t key)
{
    VEC_EACH (other, runtime.session->jobs) /* they are no longer alone with the memory */
        ((struct kernel_run *)*other)->point = NULL;
    if (!is_free(run) || runtime.session->overlaps ||
        (runtime.host_visible && !points_only_to_card(&run->operation->work)))
        return;
    run->point = fixed_point_of(key);
    run->is_computed = fixed_point_holds(run->point, runtime.memory);
    run->instructions = run->is_computed ? run->point->instructions : 0;
}

/* Equal launches are known by their key, and by the memory's contents if data steers them. */
static void find_identity(struct kernel_run *run, uint64_t key)
{
    const struct work *work = &run->operation->work;
    bool ignores_data = run->streams && !run->streams->evaluated_because;
    if (run->job.is_estimate || work->window.bytes || !points_only_to_card(work) || !(ignores_data || run->is_computed))
        return;
    run->job.identity = mix64(key + (ignores_data ? 0 : run->point->fixed)) | 1;
    run->job.arena = arena_for_loops();
}

static bool start(struct kernel_run *run, const struct execution *execution, uint64_t start_fs, struct diag *diag)
{
    const struct work *work = &run->operation->work;
    struct job *job = &run->job;
    uint64_t key = hash_bytes(work->owned, execution->lowered->kernel->parameter_bytes,
                              op_launch_hash(&work->launch) + (uintptr_t)execution->lowered);
    run->source->start_ns = start_fs / FS_PER_NS;
    run->source->start_cycle = (uint64_t)((double)start_fs * 1e-15 * runtime.machine.sm_clock);
    find_fixed_point(run, key);
    /* A launch that is computed untimed runs to its end at once, so it must not be one that waits for others. */
    bool is_watched = runtime.session->overlaps || runtime.host_visible;
    run->is_known =
        job->is_estimate && run->precedent->body_fs > 0 && (run->source->independent || work->gemm || !is_watched);
    if (run->is_known)
        return start_known(run, start_fs, diag);
    if (is_free(run) && (run->point || run->source->independent))
        run->streams = separation_open_streams(*execution, run->point);
    find_identity(run, key);
    if (job_start_repeated(runtime.session, job, start_fs))
        return compute(run, 1, diag);
    return job_start_launch(runtime.session, job, run->streams ? run->streams : run->source, start_fs, diag);
}

void kernel_start(struct operation *operation, uint64_t start_fs, bool has_company)
{
    const struct work *work = &operation->work;
    struct session *session = runtime.session;
    struct kernel_run *run = NEW(struct kernel_run);
    struct diag diag = {0};
    bool is_timed = operation->place >= 0;
    *run = (struct kernel_run){{.name = work->kernel->lowered->name,
                                .stream = operation->stream,
                                .latency_fs = operation_latency(
                                    operation, is_timed && runtime.options.cold ? operation->submitted_fs : start_fs),
                                .place = (size_t)operation->place,
                                .priority = work->priority,
                                .is_estimate = !is_timed,
                                .arena = &run->arena},
                               operation,
                               .is_alone = !session->jobs.count};
    run->precedent = precedent_of(work, &run->has_own_precedent);
    struct execution execution = {.lowered = symbol_lowered_for(work->kernel, &work->launch),
                                  .memory = runtime.memory,
                                  .launch = work->launch,
                                  .parameters = work->owned,
                                  .everything = !work->gemm,
                                  .workspace = work->launch.cooperative ? make_workspace(run) : 0,
                                  .sm_count = (uint32_t)runtime.machine.sm_count,
                                  .printed = runtime.printed};
    if (work->gemm && !work->continues && !gemm_compute(work->gemm, &diag))
        runtime_give_up(&diag);
    if (is_timed && runtime.options.advise && !work->gemm && !run->precedent->advice.at)
        run->precedent->advice = replay_advise(&execution);
    start_fs = is_timed ? start_fs : fault_arguments_in(work, start_fs);
    open_window(&work->window, run->is_alone);
    session->overlaps = has_company;
    run->source = execute_open(&execution, &diag);
    if (!run->source || !start(run, &execution, start_fs, &diag))
        kernel_fault(&diag);
} // NOLINT(clang-analyzer-unix.Malloc): the session holds the job

/* A launch that shared the card has paid for that already. One that waited for pages says nothing of the next. */
static void keep_precedent(const struct kernel_run *run)
{
    const struct launch_facts *facts = &run->job.facts;
    double blocks = (double)op_product(facts->shape.grid), places = places_of(&facts->occupancy);
    if (facts->counters[PAGE_FAULTS])
        return;
    *run->precedent = (struct precedent){run->precedent->arguments,
                                         MAX((double)facts->time_fs - (double)facts->latency_fs, 1),
                                         (double)facts->counters[WARP_INSTRUCTIONS] / MIN(blocks, places),
                                         (double)facts->counters[DRAM_READ_BYTES],
                                         (double)facts->counters[DRAM_WRITE_BYTES],
                                         run->is_alone && !runtime.session->jobs.count ? MIN(blocks / places, 1) : 0,
                                         run->precedent->advice,
                                         run->precedent->advised_fs};
}

/* Advice is for a launch on the card's own memory. There is none if it was found for a launch that took another time.
 */
static struct advice_list scaled_advice(struct kernel_run *run)
{
    const struct launch_facts *facts = &run->job.facts;
    bool uses_host =
        facts->counters[HOST_READ_BYTES] + facts->counters[HOST_WRITE_BYTES] + facts->counters[PAGE_FAULTS];
    double body_fs = (double)facts->time_fs - (double)facts->latency_fs, *advised_fs = &run->precedent->advised_fs;
    *advised_fs = *advised_fs > 0 ? *advised_fs : body_fs;
    struct advice_list advice = {0};
    if (!run->has_own_precedent && fabs(body_fs - *advised_fs) > LIKE_TIME * *advised_fs)
        return advice;
    ARENA_RESERVE(&run->arena, advice, 0);
    for (size_t i = 0; !uses_host && i < run->precedent->advice.count; i++) {
        ARENA_PUSH(&run->arena, advice, run->precedent->advice.at[i]);
        advice.at[i].gain_ns = rint(advice.at[i].gain_ns * fs_to_ns(facts->time_fs - facts->latency_fs));
    }
    return advice;
}

struct operation *kernel_take_ended(void)
{
    struct kernel_run *run = (struct kernel_run *)job_take_ended(runtime.session);
    if (!run)
        return NULL;
    struct operation *operation = run->operation;
    operation->end_fs = run->job.facts.start_fs + run->job.facts.time_fs;
    struct diag diag = {0};
    if (run->streams && !compute(run, 1, &diag)) /* on one thread, so that a race always ends the same way */
        kernel_fault(&diag);
    if (run->point && !run->is_computed)
        fixed_point_learn(run->point, runtime.memory, run->job.facts.counters[WARP_INSTRUCTIONS]);
    if (!run->is_known)
        keep_precedent(run);
    if (operation->place >= 0) {
        struct launch_record record = job_record(runtime.session, &run->job);
        if (runtime.options.advise)
            record.details.advice = scaled_advice(run);
        if (operation->work.gemm)
            record.details = (struct launch_details){.code = record.details.code,
                                                     .ptx_because = record.details.ptx_because,
                                                     .advice = record.details.advice,
                                                     .operator= operation->work.gemm->call,
                                                     .module = "",
                                                     .stand_in = true};
        if (run->streams)
            record.details.evaluated_because = NULL;
        runtime_log((struct log_entry){.place = (uint64_t)operation->place, .record = record});
    }
    open_window(&(struct access_window){0}, !runtime.session->jobs.count);
    if (run->workspace)
        memory_release(runtime.memory, run->workspace);
    if (run->streams)
        run->streams->destroy(run->streams);
    run->source->destroy(run->source);
    job_free(&run->job);
    arena_free(&run->arena);
    free(run);
    return operation;
}
