/* strata measure: workloads on the card in this machine. */
#include "app/cli/cli.h"
#include "run/input/idle.h"
#include "sim/expr.h"
#include "validate/card/measure.h"
#include "validate/card/worker.h"

static void print_cases(const struct measure_case *cases, size_t count)
{
    for (const struct measure_case *c = cases; c < cases + count; c++) {
        size_t launches = c->launches.rows.count;
        double time_ns = 0;
        for (size_t i = 0; i < launches; i++)
            time_ns += measure_value(c, i, MEASURE_TIME);
        if (launches)
            printf("%-36s %10s  %zu launch%s\n", table_text(&c->launches, 0, "workload"), show_time(time_ns).text,
                   launches, launches == 1 ? "" : "es");
    }
}

static bool read_options(struct cli_line *line, struct measure_options *options, struct diag *diag)
{
    const char *energy = cli_value(line, "--energy");
    int64_t repeats = 0;
    *options = (struct measure_options){.small = cli_value(line, "--small"),
                                        .cold = cli_value(line, "--cold"),
                                        .counters = !cli_value(line, "--time-only"),
                                        .events = cli_value(line, "--events"),
                                        .metrics = cli_values(line, "--metrics", true, &(size_t){0}),
                                        .csv = cli_value(line, "--csv"),
                                        .dump = cli_value(line, "--dump"),
                                        .verbose = cli_value(line, "--verbose")};
    if (!cli_integer(line, "--repeats", 1, 1000, &repeats, diag) ||
        (energy &&
         !expr_real(&(struct doc){.text = energy}, &(struct scope){0}, "--energy", &options->energy_seconds, diag)))
        return false;
    options->repeats = (unsigned)repeats;
    return !energy || (options->energy_seconds >= 0.1 && options->energy_seconds <= 600) ||
           diag_error(diag, NOWHERE, "--energy takes from 0.1 to 600 seconds");
}

static bool check_effects(struct cli_line *line, struct diag *diag)
{
    struct idle_tally tally = {0};
    struct workload_outline outline;
    VEC_EACH (workload, line->operands)
        if (run_outline(&line->arena, *workload, &outline, &(struct diag){0}))
            idle_note_flags(&tally, &outline, &(struct run_options){.plan.small = cli_value(line, "--small")});
    return idle_check(&tally, diag) &&
           (!cli_value(line, "--events") ||
            cli_refuse(line, "--cold", "with --events, since Nsight Compute empties the caches; leave out one",
                       diag)) &&
           ((!cli_value(line, "--time-only") && !cli_value(line, "--events")) ||
            cli_refuse(line, "--metrics", "with --time-only or --events, which take no counters; leave out one",
                       diag)) &&
           (cli_value(line, "--csv") ||
            cli_refuse(line, "--metrics --energy", "on the times that are printed; add --csv FILE", diag));
}

static bool run(struct cli_line *line, struct diag *diag)
{
    struct measure_options options;
    size_t count = line->operands.count;
    if (cli_value(line, "--job"))
        return worker_run(cli_value(line, "--job"), diag);
    if (!count)
        return diag_error(diag, NOWHERE, "name a workload, for example: strata measure stream --csv card.csv");
    if (!read_options(line, &options, diag) || !check_effects(line, diag))
        return false;
    struct measure_case *cases = ARENA_ARRAY(&line->arena, struct measure_case, count);
    for (size_t i = 0; i < count; i++)
        cases[i] = (struct measure_case){.workload = line->operands.at[i],
                                         .params = cli_values(line, "--param", false, &(size_t){0})};
    bool ok = measure_run(cases, count, &options, diag);
    print_cases(cases, count);
    measure_free(cases, count);
    return ok;
}

static const struct cli_option options[] = {
    {"--csv", "FILE", "Write one row for each launch", NULL},
    {"--param", "NAME=VALUE", "Set a parameter of every workload", "-p"},
    {"--small", NULL, "Use the workloads' small sizes", NULL},
    {"--cold", NULL, "Empty the caches before each launch, and not only before the first", NULL},
    {"--time-only", NULL, "Take no counters", NULL},
    {"--metrics", "NAME,...", "Also take these Nsight Compute metrics", NULL},
    {"--events", NULL, "Time with CUDA events instead of Nsight Compute", NULL},
    {"--repeats", "N", "Time is the median of this many runs (default 3)", NULL},
    {"--energy", "SECONDS", "Also loop each workload this long and read the energy counter", NULL},
    {"--dump", "FOLDER", "Save each buffer that a workload changes, as WORKLOAD.BUFFER.npy", NULL},
    {"--verbose", NULL, "Show what the profiler prints", NULL},
    {"--job", "FOLDER", "Internal: what strata runs under the profiler", NULL},
    {0},
};

const struct cli_command cli_measure = {.name = "measure",
                                        .order = 70,
                                        .operands = "WORKLOAD...",
                                        .summary = "Measure workloads on the card in this machine",
                                        .example = "strata measure stream transpose-tiled --csv card.csv",
                                        .max_operands = SIZE_MAX,
                                        .options = {options},
                                        .run = run};
