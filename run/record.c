#include "run/record.h"

#include "run/input/open.h"
#include "run/schedule/schedule.h"
#include "traces/file/trace.h"

static struct result *record_plan(struct plan *plan, const struct machine *machine, const struct run_options *options,
                                  const char *path, struct diag *diag)
{
    if (plan->model) {
        diag_error(diag, NOWHERE, "%s is a model's profile, which is a recording already; run or sweep it as it is",
                   plan->name);
        return NULL;
    }
    const struct tile_program *tiles = tile_program_of(plan);
    VEC_EACH (task, plan->tasks) /* a trace does not keep it, and a replay is to give the same result */
        task->identity = 0;
    struct plan *recording = tiles ? plan : trace_record(plan, path, diag);
    struct result *result = recording ? run_plan(recording, machine, options, diag) : NULL;
    if (recording && !tiles)
        recording->destroy(recording);
    if (!result || !tiles || trace_record_tiles(tiles, path, diag))
        return result;
    result_destroy(result);
    return NULL;
}

struct result *run_record(const char *workload, const struct run_options *options, const char *path, struct diag *diag)
{
    struct machine machine;
    struct plan *plan = machine_load(&machine, options->machine, options->settings, options->setting_count, diag)
                            ? run_open(workload, &machine, options, diag)
                            : NULL;
    if (!plan)
        return NULL;
    struct result *result = record_plan(plan, &machine, options, path, diag);
    plan->destroy(plan);
    return result;
}
