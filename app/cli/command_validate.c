/* strata validate: predictions against measurements, with no GPU. */
#include "app/cli/cli.h"
#include "traces/ops/architecture.h"
#include "validate/accuracy/accuracy.h"
#include "validate/accuracy/tpu.h"

#define MEASURED_CARDS "h100 h200"
#define PUBLISHED_CARDS "a100 v100 a40 l40"
#define RUN_OPTIONS "--param --small --check --cold --fast --max-cycles"

static bool validate_tpu(const struct cli_line *line, const struct machine *machine, struct diag *diag)
{
    json_t *accuracy = accuracy_tpu(machine, diag);
    if (accuracy && cli_value(line, "--json"))
        cli_print_json(accuracy);
    else if (accuracy)
        accuracy_tpu_print(stdout, accuracy);
    json_decref(accuracy);
    return accuracy;
}

static json_t *compare(const struct cli_line *line, const struct accuracy_options *options, const json_t *baseline,
                       struct diag *diag)
{
    const struct machine *machine = options->machine;
    const char *card = cli_value(line, "--card");
    if (cli_value(line, "--energy"))
        return accuracy_of_energy(strstr(machine->name, "h200") ? "h200" : "h100", baseline, options, diag);
    if (line->operands.count)
        return accuracy_of_file(line->operands.at[0], cli_value(line, "--workload"), options, diag);
    if (!card && text_word_index("a100-40gb rtx-4090", machine->name) >= 0)
        fprintf(stderr, "strata: no curves are stored for %s; these are the %s's\n", machine->name,
                architecture_of(machine->arch)->machine);
    card = card ? card : strstr(machine->name, "h200") ? "h200" : architecture_of(machine->arch)->machine;
    int measured = text_word_index(MEASURED_CARDS, card), published = text_word_index(PUBLISHED_CARDS, card);
    if (measured >= 0)
        return accuracy_of_suite(show_word(MEASURED_CARDS, measured).text, options, diag);
    if (published >= 0)
        return cli_refuse(line, RUN_OPTIONS " --set-of --counters", "on published curves; add --machine h100", diag)
                   ? accuracy_of_curves(show_word(PUBLISHED_CARDS, published).text, options, diag)
                   : NULL;
    diag_error(diag, NOWHERE, "--card is one of " MEASURED_CARDS " " PUBLISHED_CARDS ", not '%s'", card);
    return NULL;
}

static bool check_effects(const struct cli_line *line, const struct machine *machine, struct diag *diag)
{
    bool energy = cli_value(line, "--energy"), own = line->operands.count, tpu = machine->kind == FOR_TPU;
    if (own && (tpu || energy))
        return diag_error(diag, NOWHERE, "%s compares only with stored measurements; leave out %s",
                          tpu ? "a TPU" : "--energy", line->operands.at[0]);
    return cli_refuse(line, "--metrics", "here, since a fixed set of counters is compared; --counters prints them",
                      diag) &&
           (!tpu || cli_refuse(line,
                               RUN_OPTIONS " --counters --energy --only --set-of "
                                           "--card --workload --baseline --plots --png",
                               "on a TPU's comparison; leave it out", diag)) &&
           (own ? cli_refuse(line, "--card --set-of", "on measurements of your own; leave it out", diag)
                : cli_refuse(line, "--workload", "without an export of ncu to compare with; name the file", diag)) &&
           (!energy ||
            cli_refuse(line, RUN_OPTIONS " --card --counters --only", "with --energy; leave it out", diag)) &&
           (!cli_value(line, "--json") ||
            cli_refuse(line, "--counters", "with --json, which has them all; leave it out", diag)) &&
           (cli_value(line, "--plots") || cli_refuse(line, "--png", "without --plots FOLDER; add that", diag));
}

static bool run(struct cli_line *line, struct diag *diag)
{
    struct run_options run;
    struct machine machine;
    const char *baseline_path = cli_value(line, "--baseline"), *folder = cli_value(line, "--plots");
    if (!cli_read_run_options(line, &run, diag) ||
        !machine_load(&machine, run.machine, run.settings, run.setting_count, diag) ||
        !check_effects(line, &machine, diag))
        return false;
    if (machine.kind == FOR_TPU)
        return validate_tpu(line, &machine, diag);
    if (folder && !output_make_folder(folder, diag))
        return false;
    json_t *baseline = baseline_path ? cli_read_json(baseline_path, diag) : NULL;
    if (baseline_path && !json_object_get(baseline, "cases"))
        diag_error(diag, NOWHERE, "%s is not what `strata validate --json` prints", baseline_path);
    json_t *accuracy = diag->status ? NULL
                                    : compare(line,
                                              &(struct accuracy_options){&machine, &run, cli_value(line, "--only"),
                                                                         cli_value(line, "--set-of")},
                                              baseline, diag);
    cli_progress("", 1);
    if (accuracy) {
        accuracy_summarise(accuracy, baseline);
        if (cli_value(line, "--json"))
            cli_print_json(accuracy);
        else
            accuracy_print(stdout, accuracy, cli_value(line, "--counters"));
    }
    bool ok = accuracy && (!folder || accuracy_plot(accuracy, folder, cli_value(line, "--png") ? "png" : "svg", diag));
    json_decref(accuracy);
    json_decref(baseline);
    return ok;
}

static const struct cli_option options[] = {
    {"--json", NULL, "Print the comparison as JSON", NULL},
    {"--counters", NULL, "Print each counter's values, not only its error", NULL},
    {"--energy", NULL, "Compare energy with an H100's or an H200's instead", NULL},
    {"--only", "PATTERN", "The cases whose names match, such as 'triton-*'", NULL},
    {"--set-of", "SET", "The cases of one set: tuning or held-out", NULL},
    {"--card", "NAME", "Whose stored measurements: h100, h200, a100, v100, a40 or l40 (default: the nearest)", NULL},
    {"--workload", "WORKLOAD", "What an ncu export is of", NULL},
    {"--baseline", "FILE.json",
     "Another card's comparison; adds the error of each speed-up over it, or joins the fit of --energy", NULL},
    {"--plots", "FOLDER", "Write a scatter plot for time and for each counter", NULL},
    {"--png", NULL, "Make those PNG instead of SVG", NULL},
    {0},
};

const struct cli_command cli_validate = {.name = "validate",
                                         .order = 60,
                                         .operands = "[MEASURED.csv]",
                                         .summary = "Compare predictions with stored measurements, or with your own",
                                         .example = "strata validate --machine h100 --set-of held-out --plots plots",
                                         .max_operands = 1,
                                         .options = {cli_run_options, options},
                                         .run = run};
