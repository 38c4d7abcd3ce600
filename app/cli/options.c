/* Options that several commands share, and reading what was given. */
#include "app/cli/cli.h"

#include "sim/expr.h"
#include "sim/team.h"

const struct cli_option cli_run_options[] = {
    {"--machine", "M", "A built-in machine or a machine file (default a100)", "-m"},
    {"--param", "NAME=VALUE", "Set a workload parameter", "-p"},
    {"--set", "KEY=VALUE", "Change a machine setting; see `strata list settings`", NULL},
    {"--small", NULL, "Use the workload's small size", NULL},
    {"--check", NULL, "Evaluate every instruction and compare the outputs with `expect`", NULL},
    {"--cold", NULL, "Empty the caches before each launch", NULL},
    {"--fast", NULL, "Sample large launches, and extrapolate", NULL},
    CLI_CODE_OPTION,
    {"--metrics", "NAME,...", "Also report these Nsight Compute metrics; see `strata list metrics`", NULL},
    {"--max-cycles", "N", "Stop a launch that runs longer (default 2e10)", NULL},
    CLI_JOBS_OPTION,
    {0},
};

const char *cli_value(const struct cli_line *line, const char *name)
{
    const char *value = NULL;
    VEC_EACH (given, line->given)
        value = strcmp(given->name, name) ? value : given->value;
    return value;
}

const char **cli_values(struct cli_line *line, const char *name, bool split, size_t *count)
{
    VEC(const char *) values = {0};
    VEC_EACH (given, line->given)
        for (const char *at = given->value; at && !strcmp(given->name, name);) {
            size_t length = strcspn(at, split ? ",\r\n" : ""), start = split ? strspn(at, " \t") : 0, end = length;
            while (split && end > start && (at[end - 1] == ' ' || at[end - 1] == '\t'))
                end--;
            if (end > start || !*given->value)
                VEC_PUSH(values, arena_string(&line->arena, at + start, end - start));
            at = at[length] ? at + length + 1 : NULL;
        }
    *count = values.count;
    VEC_PUSH(values, NULL);
    const char **kept = arena_copy(&line->arena, values.at, values.count * sizeof *values.at);
    VEC_FREE(values);
    return kept;
}

bool cli_integer(const struct cli_line *line, const char *name, int64_t min, int64_t max, int64_t *out,
                 struct diag *diag)
{
    const char *text = cli_value(line, name);
    return !text || expr_integer(&(struct doc){.text = text}, &(struct scope){0}, name, min, max, out, diag);
}

json_t *cli_read_json(const char *path, struct diag *diag)
{
    struct blob blob;
    json_error_t error;
    if (!file_read_text(path, (size_t)1 << 30, &blob, NOWHERE, diag))
        return NULL;
    json_t *document = json_loadb(blob.data, blob.size, JSON_REJECT_DUPLICATES, &error);
    blob_free(&blob);
    if (!document)
        diag_error(diag, (struct where){path, error.line},
                   "this is not JSON: %s; save what --json prints, and nothing else", error.text);
    return document;
}

bool cli_declare_output(const struct cli_line *line, const char *name, struct diag *diag)
{
    const char *path = cli_value(line, name);
    VEC_EACH (given, line->given)
        if (!strcmp(given->name, name) && strcmp(given->value, path) != 0)
            return diag_error(diag, NOWHERE, "%s is given twice, and writes one file; leave out %s or %s", name,
                              given->value, path);
    return ledger_output(name, path, diag);
}

bool cli_refuse(const struct cli_line *line, const char *names, const char *why, struct diag *diag)
{
    VEC_EACH (given, line->given)
        if (text_word_index(names, given->name) >= 0)
            return diag_error(diag, NOWHERE, "%s has no effect %s", given->name, why);
    return true;
}

bool cli_code(const struct cli_line *line, enum code_choice *choice, struct diag *diag)
{
    const char *code = cli_value(line, "--code");
    int place = code ? text_word_index(CODE_CHOICE_NAMES, code) : -1;
    *choice = (enum code_choice)(CODE_SASS + place);
    return !code || place >= 0 || diag_error(diag, NOWHERE, "--code is sass or ptx, not '%s'", code);
}

bool cli_read_run_options(struct cli_line *line, struct run_options *options, struct diag *diag)
{
    int64_t max_cycles = 0, jobs = 0;
    *options = (struct run_options){.machine = cli_value(line, "--machine"),
                                    .cold = cli_value(line, "--cold"),
                                    .fast = cli_value(line, "--fast"),
                                    .plan = {.small = cli_value(line, "--small"), .check = cli_value(line, "--check")},
                                    .progress = cli_progress};
    options->plan.params = cli_values(line, "--param", false, &options->plan.param_count);
    options->settings = cli_values(line, "--set", false, &options->setting_count);
    options->metrics = cli_values(line, "--metrics", true, &options->metric_count);
    bool ok = cli_code(line, &options->plan.code, diag) &&
              cli_integer(line, "--max-cycles", 1, INT64_MAX, &max_cycles, diag) &&
              cli_integer(line, "--jobs", 0, 4096, &jobs, diag);
    team_limit(options->jobs = (unsigned)jobs);
    options->max_cycles = (uint64_t)max_cycles;
    return ok;
}
