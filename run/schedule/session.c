#include "models/metrics.h"
#include "run/schedule/job.h"

static void add_totals(void *context, uint64_t *row)
{
    const struct session *session = context;
    counters_add(row, session->totals);
    VEC_EACH (job, session->jobs)
        if ((*job)->profile && !(*job)->flows)
            profile_sum((*job)->profile, row);
}

static uint64_t *charge_write_back(void *context, uint64_t *evictor, uint32_t line)
{
    const struct session *session = context;
    VEC_EACH (job, session->jobs)
        if ((*job)->profile && (evictor == (*job)->launch.counters || profile_has_row((*job)->profile, evictor)))
            return profile_writer((*job)->profile, line);
    return evictor;
}

struct session *session_create(const struct machine *machine, const struct run_options *options, struct diag *diag)
{
    if (!metrics_check(options->metrics, options->metric_count, diag))
        return NULL;
    struct gpu *gpu = machine->kind == FOR_GPU ? gpu_create(machine, options->max_cycles, diag) : NULL;
    if (!gpu) {
        diag_error(diag, NOWHERE, "%s is not a GPU, so it cannot run CUDA kernels", machine->name);
        return NULL;
    }
    struct session *session = NEW(struct session);
    *session = (struct session){machine, options, .gpu = gpu, .progress_span = 1};
    if (options->lines)
        gpu_memory(gpu)->backing.charger = (struct write_back_charger){charge_write_back, session};
    if (options->detail || options->timeline)
        session->recorder = recorder_create(machine, options->timeline, add_totals, session);
    return session;
}

void session_destroy(struct session *session)
{
    if (!session)
        return;
    gpu_destroy(session->gpu);
    units_destroy(session->units);
    recorder_destroy(session->recorder);
    rounds_forget(&session->rounds);
    VEC_FREE(session->jobs);
    free(session);
}

bool session_launch(struct session *session, struct op_source *source, double start_ns, double *end_ns,
                    struct diag *diag)
{
    struct arena arena = {0};
    struct job job = {.name = source->launch.kernel,
                      .arena = &arena,
                      .latency_fs = fs_from_seconds(session->machine->launch_latency)};
    bool ok = session->gpu &&
              job_start_launch(session, &job, source, MAX((uint64_t)(start_ns * FS_PER_NS), session->end_fs), diag);
    if (ok && !job_await_any(session, diag)) { /* as on the card, nothing runs after a fault */
        gpu_destroy(session->gpu);
        session->gpu = NULL;
        session->jobs.count = 0;
    }
    job_free(&job);
    arena_free(&arena);
    *end_ns = fs_to_ns(session->end_fs);
    return session->gpu ? ok : diag_fault(diag, NOWHERE, "an earlier launch faulted");
}
