/* strata sensitivity: which settings a workload's time depends on. */
#include "run/sweep/sensitivity.h"

#include "app/cli/cli.h"
#include "report/plot.h"
#include "report/sweep.h"
#include "sim/expr.h"

static bool read_factor(const struct cli_line *line, double *factor, struct diag *diag)
{
    const char *text = cli_value(line, "--factor");
    if (text && !expr_real(&(struct doc){.text = text}, &(struct scope){0}, "--factor", factor, diag))
        return false;
    return (*factor > 1 && *factor <= 1000) ||
           diag_error(diag, NOWHERE, "--factor is above 1 and at most 1000, such as 1.5");
}

static void write_outputs(const struct cli_line *line, const struct sweep *sweep, struct diag *diag)
{
    json_t *ranking = sensitivity_rank(sweep, diag);
    if (ranking && (!cli_value(line, "--plot") || report_sensitivity_plot(ranking, cli_value(line, "--plot"), diag))) {
        if (cli_value(line, "--json"))
            cli_print_json(ranking);
        else
            report_sensitivity(stdout, ranking);
    }
    json_decref(ranking);
}

static bool run(struct cli_line *line, struct diag *diag)
{
    struct sweep sweep = {0};
    const char *plot = cli_value(line, "--plot");
    double factor = 2;
    bool ok = cli_read_run_options(line, &sweep.options, diag) &&
              cli_refuse(line, "--metrics", "here, since only the time is ranked; use `strata sweep`", diag) &&
              read_factor(line, &factor, diag) && (!plot || plot_declare(plot, diag)) &&
              sweep_add_workload(&sweep, line->operands.at[0], diag) &&
              sensitivity_plan(&sweep, factor, cli_value(line, "--all"), diag);
    if (sweep_run(ok ? &sweep : NULL, NULL, sweep.options.jobs, diag))
        write_outputs(line, &sweep, diag);
    sweep_free(&sweep);
    return !diag->status;
}

static const struct cli_option options[] = {
    {"--factor", "F", "Divide and multiply each setting by this (default 2)", NULL},
    {"--all", NULL, "Try every setting, not only the main capacities, rates and latencies", NULL},
    {"--json", NULL, "Print the ranking as JSON", NULL},
    {"--plot", "FILE", "Draw the first ten, as .svg or .png", NULL},
    {0},
};

const struct cli_command cli_sensitivity = {
    .name = "sensitivity",
    .order = 31,
    .operands = "WORKLOAD",
    .summary = "Rank the machine's settings by how much each changes a workload's time",
    .example = "strata sensitivity transpose-tiled -p n=2048 --machine h100",
    .min_operands = 1,
    .max_operands = 1,
    .options = {cli_run_options, options},
    .run = run};
