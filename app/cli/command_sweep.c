/* strata sweep: one run for each combination of some values. */
#include <strings.h>
#include <sys/stat.h>

#include "app/cli/cli.h"
#include "report/sweep.h"
#include "sim/json.h"

/* KEY=V1,V2,... Commas within parentheses belong to an expression. */
static bool add_axis(struct cli_line *line, struct sweep *sweep, const char *given, struct diag *diag)
{
    const char *at = strchr(given, '='), *key = arena_string(&sweep->arena, given, strcspn(given, " ="));
    if (!at)
        return diag_error(diag, NOWHERE, "--vary takes KEY=V1,V2,... or KEY=FIRST:LAST:STEP, not '%s'", given);
    VEC_EACH (axis, sweep->axes)
        if (text_word_index(axis->key, key) == 0)
            return diag_error(diag, NOWHERE, "%s is varied twice; give all its values at once", key);
    VEC_EACH (other, line->given) {
        const char *fixed = !strcmp(other->name, "--machine") ? "machine"
                            : text_word_index("--set --param", other->name) >= 0
                                ? arena_string(&line->arena, other->value, strcspn(other->value, " ="))
                                : "";
        if (*fixed && !strcasecmp(fixed, key) && (!strcmp(fixed, key) || strcmp(other->name, "--param") != 0))
            return diag_error(diag, NOWHERE, "%s %s has no effect, since %s is varied; leave it out", other->name,
                              other->value, key);
    }
    while (*at++) {
        size_t length = 0;
        for (int depth = 0; at[length] && (depth || at[length] != ','); length++)
            depth += (at[length] == '(') - (at[length] == ')');
        if (!sweep_add_values(sweep, key, arena_string(&sweep->arena, at, length), NOWHERE, diag))
            return false;
        at += length;
    }
    return true;
}

static bool read_subjects(struct cli_line *line, struct sweep *sweep, struct sweep_outputs *outputs, struct diag *diag)
{
    size_t count;
    const char **machines = cli_values(line, "--machine", true, &count),
               *first = line->operands.count ? line->operands.at[0] : NULL;
    sweep->options.machine = machines[0];
    if (line->operands.count == 1 &&
        !(study_is(first) ? study_load(sweep, first, outputs, diag) : sweep_add_workload(sweep, first, diag)))
        return false;
    for (size_t i = 0; line->operands.count > 1 && i < line->operands.count; i++)
        if (!sweep_add_values(sweep, "workload", line->operands.at[i], NOWHERE, diag))
            return false;
    for (size_t i = 0; count > 1 && i < count; i++)
        if (!sweep_add_values(sweep, "machine", machines[i], NOWHERE, diag))
            return false;
    for (const char **axis = cli_values(line, "--vary", false, &count); *axis; axis++)
        if (!add_axis(line, sweep, *axis, diag))
            return false;
    return sweep->axes.count || diag_error(diag, NOWHERE, "there is nothing to vary; add --vary KEY=V1,V2,...");
}

static bool check_effects(const struct cli_line *line, const struct sweep_outputs *outputs, struct diag *diag)
{
    if (!outputs->csv && !cli_refuse(line, "--metrics", "without a CSV; add --csv FILE, or draw one with --y", diag))
        return false;
    if (outputs->style == STYLE_FRONT)
        return cli_refuse(line, "--x --y --relative", "on the front, which is of time against energy; leave it out",
                          diag) &&
               (!cli_value(line, "--front") || cli_refuse(line, "--style", "beside --front; leave out one", diag));
    return outputs->plot || cli_refuse(line, "--style --x --y --relative", "without a plot; add --plot FILE.svg", diag);
}

static bool read_outputs(const struct cli_line *line, struct sweep_outputs *outputs, struct diag *diag)
{
    static const char *const names[] = {"--csv", "--plot", "--x", "--y"};
    const char **places[] = {&outputs->csv, &outputs->plot, &outputs->x, &outputs->y},
               *style = cli_value(line, "--front") ? "front" : cli_value(line, "--style");
    int choice =
        style ? doc_choice(&(struct doc){.text = style}, "--style", SWEEP_STYLE_NAMES, diag) : (int)outputs->style;
    for (size_t i = 0; i < COUNT(names); i++)
        *places[i] = cli_value(line, names[i]) ? cli_value(line, names[i]) : *places[i];
    outputs->style = (enum sweep_style)MAX(choice, 0);
    outputs->relative |= cli_value(line, "--relative") != NULL;
    return choice >= 0 && check_effects(line, outputs, diag);
}

static bool is_device(const char *path)
{
    struct stat status;
    return text_starts_with(path, "/dev/std") || (!stat(path, &status) && !S_ISREG(status.st_mode));
}

/* A sweep in which no point ran fails as its first point did. */
static bool check_any_ran(const struct sweep *sweep, struct diag *diag)
{
    bool ran = false;
    for (size_t point = 0; point < sweep_size(sweep) && !ran; point++) {
        json_t *row = sweep_row(sweep, point);
        ran = !json_object_get(row, "error");
        json_decref(row);
    }
    json_t *first = sweep_row(sweep, 0);
    if (!ran)
        diag_set(diag, (enum diag_status)member_number(first, "status"), NOWHERE, "every point failed; the first: %s",
                 member_text(first, "error"));
    json_decref(first);
    return ran;
}

static bool write_outputs(struct sweep *sweep, const struct sweep_outputs *outputs, struct diag *diag)
{
    if (!check_any_ran(sweep, diag)) {
        if (outputs->csv && !file_exists(outputs->csv)) /* errors alone are not worth a file that is there */
            report_sweep_csv(sweep, outputs->csv, diag);
        sweep_forget(sweep);
        return false;
    }
    if (outputs->csv && !report_sweep_csv(sweep, outputs->csv, diag))
        return false;
    if (outputs->plot && !report_sweep_plot(sweep, outputs, diag))
        return false;
    report_sweep_text(outputs->csv && is_device(outputs->csv) ? stderr : stdout, sweep, outputs);
    sweep_forget(sweep);
    return true;
}

static bool run(struct cli_line *line, struct diag *diag)
{
    struct sweep sweep = {0};
    struct sweep_outputs outputs = {0};
    bool ok = cli_read_run_options(line, &sweep.options, diag) && read_subjects(line, &sweep, &outputs, diag) &&
              read_outputs(line, &outputs, diag) && sweep_check(&sweep, diag) &&
              report_sweep_check(&sweep, &outputs, diag);
    const char *journal =
        outputs.csv && !is_device(outputs.csv) ? arena_printf(&line->arena, "%s.points", outputs.csv) : NULL;
    if (sweep_run(ok ? &sweep : NULL, journal, sweep.options.jobs, diag))
        write_outputs(&sweep, &outputs, diag);
    sweep_free(&sweep);
    return !diag->status;
}

static const struct cli_option options[] = {
    {"--vary", "KEY=V1,V2,...",
     "A setting, a parameter, `machine` or `workload`; a value may be FIRST:LAST:STEP or FIRST:LAST:xFACTOR", NULL},
    {"--csv", "FILE", "Write a row for each point; finished points wait in FILE.points, so the same command resumes",
     NULL},
    {"--plot", "FILE", "Draw the time, as .svg or .png", NULL},
    {"--style", "STYLE", "Of the plot: lines, bars, heat or front", NULL},
    {"--front", NULL, "List and draw the front of time against energy", NULL},
    {"--x", "KEY", "What runs along the plot (default: the key with most values)", NULL},
    {"--y", "COLUMN", "Draw energy_j or a metric in place of the time", NULL},
    {"--relative", NULL, "Divide each curve by its first point", NULL},
    {0},
};

const struct cli_command cli_sweep = {
    .name = "sweep",
    .order = 30,
    .operands = "WORKLOAD... | STUDY.yaml",
    .summary = "Run over settings, parameters, machines and workloads, and plot the times",
    .example = "strata sweep attention-flash -p seq=1024 --vary l2.size=5MiB:80MiB:x2 --csv l2.csv --plot l2.svg",
    .min_operands = 1,
    .max_operands = 4096,
    .options = {cli_run_options, options},
    .run = run};
