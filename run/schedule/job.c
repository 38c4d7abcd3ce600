#include "run/schedule/job.h"

#include <math.h>

#include "sim/process.h"

#define CACHES_SHARE 0.1 /* of a launch's time, in which HBM could fill the caches */

static void add_job(struct session *session, struct job *job, uint64_t start_fs)
{
    job->facts.start_fs = start_fs;
    if (!session->jobs.count)
        session->power = (struct power_account){start_fs, 0};
    VEC_EACH (other, session->jobs)
        (*other)->identity = 0;
    VEC_PUSH(session->jobs, job);
    if (job->flows)
        gpu_add_agent(session->gpu, &job->flow.agent);
}

static void register_filters(struct session *session, struct job *job, uint64_t start_fs)
{
    session->units = session->units ? session->units : units_create(session->machine);
    job->registration = NEW(struct registration);
    units_register(session->units, job->registration, job->placement->filters, start_fs, job->launch.counters);
    gpu_add_agent(session->gpu, &job->registration->agent);
}

static void start_flow(struct session *session, struct job *job, const struct launch_facts *facts, uint64_t start_fs)
{
    job->facts = *facts;
    job->flows = true;
    flow_start(&job->flow, start_fs, facts->time_fs, facts->counters[DRAM_READ_BYTES],
               facts->counters[DRAM_WRITE_BYTES], false);
    add_job(session, job, start_fs);
}

static void age_caches(struct session *session, uint64_t bytes)
{
    if ((double)bytes > session->machine->l2_size)
        gpu_empty_caches(session->gpu);
    else if (bytes)
        l2_age(gpu_memory(session->gpu), (double)bytes / session->machine->l2_size);
}

void jobs_end_loop(struct session *session)
{
    age_caches(session, rounds_unseen_bytes(&session->rounds));
    rounds_forget(&session->rounds);
}

void job_start_known(struct session *session, struct job *job, const struct launch_facts *facts, uint64_t start_fs)
{
    if ((double)(facts->counters[DRAM_READ_BYTES] + facts->counters[DRAM_WRITE_BYTES]) > session->machine->l2_size &&
        !session->overlaps)
        gpu_empty_caches(session->gpu); /* it would have left nothing of what they hold */
    jobs_end_loop(session);
    job->identity = 0;
    start_flow(session, job, facts, start_fs);
}

bool job_start_repeated(struct session *session, struct job *job, uint64_t start_fs)
{
    if (session->jobs.count || session->overlaps || session->machine->share_rounds == 0)
        job->identity = 0;
    uint64_t unseen_bytes = rounds_unseen_bytes(&session->rounds);
    const struct round_member *original = rounds_find(&session->rounds, job->identity, job->latency_fs);
    if (!original) {
        age_caches(session, unseen_bytes);
        return false;
    }
    job->details = original->details;
    start_flow(session, job, &original->facts, start_fs);
    job->facts.is_copy = true;
    job->facts.original = original->place;
    return true;
}

bool job_start_launch(struct session *session, struct job *job, struct op_source *source, uint64_t start_fs,
                      struct diag *diag)
{
    const struct run_options *options = session->options;
    if (!options->max_cycles && !time_limit_check_grid(&source->launch, diag))
        return false;
    if (!job->is_estimate && (options->lines || session->recorder))
        job->profile =
            profile_create(source->program, session->buffers, session->machine, session->recorder, options->detail);
    job->launch = (struct gpu_launch){.source = source,
                                      .observer = profile_observer(job->profile),
                                      .priority = job->priority,
                                      .latency_fs = job->latency_fs};
    if (options->cold && !job->is_estimate)
        gpu_empty_caches(session->gpu);
    if (!gpu_start(session->gpu, &job->launch, start_fs, diag))
        return false;
    if (job->placement && job->placement->filters)
        register_filters(session, job, start_fs);
    /* What is left out would hold no SMs against other launches. */
    if ((options->fast || job->is_estimate) && machine_can_sample(session->machine) && !session->overlaps)
        job->sample = sample_create(&job->launch, gpu_memory(session->gpu), session->machine, job->profile,
                                    (job->is_last || options->cold ? SAMPLE_IS_LAST : 0) |
                                        (job->is_estimate ? SAMPLE_IS_ROUGH : 0));
    add_job(session, job, job->launch.start_fs);
    if (source->launch.code)
        job->details.code = arena_printf(job->arena, "%s", source->launch.code);
    if (source->launch.ptx_reason)
        job->details.ptx_because = arena_printf(job->arena, "%s", source->launch.ptx_reason);
    if (source->evaluated_because)
        job->details.evaluated_because = arena_printf(job->arena, "%s", source->evaluated_because);
    return true;
}

void job_start_exchange(struct session *session, struct job *job, uint32_t devices, uint64_t bytes, uint64_t start_fs)
{
    job->flows = true;
    job->facts.clock_hz = session->machine->sm_clock;
    flow_start_ring(&job->flow, session->machine, devices, bytes, start_fs, job->facts.counters);
    add_job(session, job, start_fs);
}

/* The work of a program that rides on a launch is counted there. Only its setup takes time here. */
void job_start_offloaded(struct session *session, struct job *job, uint32_t devices, uint64_t start_fs)
{
    const struct machine *m = session->machine;
    const struct placement *placement = job->placement;
    job->flows = true;
    job->facts.site = placement->site == SITE_EXPANDERS ? ON_EXPANDERS : ON_UNITS;
    job->facts.clock_hz = m->sm_clock;
    if (placement->site == SITE_EXPANDERS) {
        expanders_start(&session->expanders, m, devices, &placement->work, &job->flow, start_fs, job->facts.counters);
        expanders_seconds(m, devices, &placement->work, job->facts.expander_s);
    } else {
        flow_start(&job->flow, start_fs, fs_from_seconds(m->unit_setup * (placement->site == SITE_BOTH ? 2 : 1)), 0, 0,
                   false);
    }
    add_job(session, job, start_fs);
}

void job_start_copy(struct session *session, struct job *job, const struct job *original, uint64_t start_fs)
{
    job->ignores_caches = original->ignores_caches;
    job->details = original->details;
    job_start_known(session, job, &original->facts, start_fs);
    job->facts.is_copy = true;
    job->facts.original = original->facts.is_copy ? original->facts.original : original->place;
}

enum { MOST_SERVED = 4 };

/* A port's time grows with what it serves. */
static void scale_peaks(struct launch_facts *facts, const double *factors)
{
    static const enum counter served[PORT_KINDS][MOST_SERVED] = {
        [PORT_GROUP] = {L2_READ_SECTORS, L2_WRITE_SECTORS, L2_ATOMIC_SECTORS, L2_REDUCE_SECTORS},
        [PORT_BRIDGE] = {BRIDGE_BUSY},
        [PORT_SLICE] = {L2_BUSY},
        [PORT_ATOMICS] = {L2_ATOMIC_SECTORS, L2_REDUCE_SECTORS, L2_WRITE_SECTORS},
        [PORT_CHANNEL] = {DRAM_READ_BYTES, DRAM_WRITE_BYTES},
        [PORT_HOST_LINK] = {HOST_READ_BYTES, HOST_WRITE_BYTES},
        [PORT_DRIVER] = {PAGE_FAULTS}};
    for (int kind = 0; kind < PORT_KINDS; kind++) {
        double before = 0, after = 0;
        for (const enum counter *each = served[kind]; each < served[kind] + MOST_SERVED && *each; each++) {
            before += (double)facts->counters[*each];
            after += (double)facts->counters[*each] * factors[*each];
        }
        facts->peaks_fs[kind] = (uint64_t)((double)facts->peaks_fs[kind] * after / MAX(before, 1));
    }
}

/* What was left out takes its time now, as a flow. */
static void extrapolate(struct session *session, struct job *job)
{
    const struct machine *m = session->machine;
    struct launch_facts *facts = &job->facts;
    uint64_t *counters = facts->counters, read_bytes = counters[DRAM_READ_BYTES],
             write_bytes = counters[DRAM_WRITE_BYTES];
    struct extrapolation more;
    if (!sample_extrapolate(job->sample, counters, &more))
        return;
    scale_peaks(facts, more.factors);
    for (int i = 0; i < COUNTER_COUNT; i++)
        counters[i] = (uint64_t)rint((double)counters[i] * more.factors[i]);
    if (job->profile)
        profile_scale(job->profile, more.factors);
    /* What is written back for that part may need more time than was measured. */
    double bytes = (double)(counters[DRAM_READ_BYTES] + counters[DRAM_WRITE_BYTES]), caches = m->l2_size + m->l3_size;
    uint64_t simulated_fs = job->launch.end_fs - facts->start_fs,
             time_fs =
                 MAX(simulated_fs + more.time_fs, m->dram_ideal != 0 ? 0 : fs_from_seconds(bytes / m->dram_bandwidth));
    facts->error_ns = more.error_ns;
    facts->is_sampled = job->flows = true;
    facts->simulated_blocks = job->launch.ended_blocks;
    job->ignores_caches = bytes > caches && caches / m->dram_bandwidth < CACHES_SHARE * (double)time_fs * 1e-15;
    flow_start(&job->flow, job->launch.end_fs, time_fs - simulated_fs, counters[DRAM_READ_BYTES] - read_bytes,
               counters[DRAM_WRITE_BYTES] - write_bytes, false);
    gpu_add_agent(session->gpu, &job->flow.agent);
}

static void take_launch(struct session *session, struct job *job)
{
    struct gpu_launch *launch = &job->launch;
    if (job->registration)
        launch->end_fs = units_release(job->registration, launch->end_fs);
    job->facts = (struct launch_facts){.shape = launch->source->launch,
                                       .occupancy = launch->occupancy,
                                       .clock_hz = launch->clock_hz,
                                       .start_fs = launch->start_fs,
                                       .latency_fs = launch->latency_fs,
                                       .fetch_busy_fs = launch->fetch_busy_fs};
    memcpy(job->facts.peaks_fs, launch->peaks_fs, sizeof launch->peaks_fs);
    counters_add(job->facts.counters, launch->counters);
    if (job->profile)
        profile_sum(job->profile, job->facts.counters);
    if (job->sample)
        extrapolate(session, job);
    if (job->profile && (session->options->lines || session->options->detail))
        profile_describe(job->profile, &job->details, job->arena);
}

struct launch_record job_record(const struct session *session, const struct job *job)
{
    struct launch_record record = {job->name, job->stream, job->details, job->facts};
    if (job->placement && job->placement->filters)
        record.facts.units_s = (double)job->facts.counters[UNIT_INSTRUCTIONS] / units_rate(session->machine);
    return record;
}

/* The time that a lower clock adds is taken now, as a flow. Returns whether there is any. */
static bool hold_to_power_limit(struct session *session, struct job *job)
{
    uint64_t end_fs = job->flows ? job->flow.end_fs : job->launch.end_fs,
             time_fs = job->facts.time_fs = end_fs - job->facts.start_fs;
    job->is_powered = true;
    power_limit_hold(&session->power, &job->facts, session->machine);
    if (job->facts.time_fs <= time_fs)
        return false;
    job->flows = true;
    flow_start(&job->flow, end_fs, job->facts.time_fs - time_fs, 0, 0, false);
    gpu_add_agent(session->gpu, &job->flow.agent);
    return true;
}

static void end_job(struct session *session, struct job *job)
{
    uint64_t end_fs = job->facts.start_fs + job->facts.time_fs;
    job->ended = true;
    session->end_fs = MAX(session->end_fs, end_fs);
    if (!job->identity || !job->facts.is_copy)
        rounds_note(&session->rounds, (struct round_member){job->identity, job->place, job->facts, job->details});
    counters_add(session->totals, job->facts.counters);
    if (session->recorder) {
        recorder_task(session->recorder, job->name, job->stream, job->facts.start_fs, end_fs);
        recorder_window(session->recorder, end_fs);
    }
}

struct job *job_take_ended(struct session *session)
{
    for (size_t i = 0; i < session->jobs.count; i++) {
        struct job *job = session->jobs.at[i];
        if (!job->flows && job->launch.ended)
            take_launch(session, job);
        if (job->flows ? job->flow.agent.next_fs != NEVER : !job->launch.ended)
            continue;
        if (!job->is_powered && hold_to_power_limit(session, job))
            continue;
        memmove(&session->jobs.at[i], &session->jobs.at[i + 1], (--session->jobs.count - i) * sizeof(void *));
        end_job(session, job);
        return job;
    }
    return NULL;
}

/* The oldest launch that has blocks on the SMs. */
static struct job *leading_job(const struct session *session)
{
    VEC_EACH (job, session->jobs)
        if (!(*job)->flows && (*job)->launch.next_block > (*job)->launch.ended_blocks)
            return *job;
    return NULL;
}

/* The limit counts only the time spent here, since a program may do other work between calls. */
enum gpu_stop jobs_advance(struct session *session, uint64_t until_fs, struct diag *diag)
{
    double before_s = host_seconds();
    enum gpu_stop stop = gpu_advance(session->gpu, until_fs, diag);
    struct job *job = leading_job(session);
    if (!job || diag->status)
        return stop;
    const struct gpu_launch *launch = &job->launch;
    double done =
        (double)(launch->next_block + launch->ended_blocks) / 2 / (double)op_product(launch->source->launch.grid);
    if (session->options->progress && stop == GPU_GOES_ON)
        session->options->progress(job->name, MIN(session->progress_before + done * session->progress_span, 0.999));
    return session->options->max_cycles || time_limit_check(&job->limit, &launch->source->launch, launch->next_block,
                                                            launch->ended_blocks, host_seconds() - before_s, diag)
               ? stop
               : GPU_FAULTED;
}

struct job *job_await_any(struct session *session, struct diag *diag)
{
    struct job *job;
    while (!(job = job_take_ended(session)) && !diag->status)
        jobs_advance(session, NEVER, diag);
    return diag->status ? NULL : job;
}

void job_free(struct job *job)
{
    profile_destroy(job->profile);
    sample_destroy(job->sample);
    free(job->registration);
}
