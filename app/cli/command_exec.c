/* strata exec: a whole CUDA program, run against our runtime library. */
#include <errno.h>
#include <limits.h>
#include <regex.h>
#include <signal.h>
#include <unistd.h>

#include "app/cli/cli.h"
#include "app/cli/exec_log.h"
#include "app/cli/exec_script.h"
#include "app/cli/interrupt.h"
#include "app/cli/program.h"
#include "app/cudart/job.h"
#include "models/metrics.h"
#include "report/text.h"
#include "run/input/idle.h"
#include "run/result/json.h"
#include "sim/file.h"
#include "sim/process.h"
#include "traces/toolkit/libraries.h"
#include "traces/toolkit/toolkit.h"

enum { SIGNALLED = 128, SLACK_ALIGN = 512 };

struct execution_job {
    struct cli_line *line;
    struct run_options options;
    struct machine machine;
    const char *folder, *runtime;
};

static bool is_source(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot && text_word_index(".cu .cpp .cc .cxx .c", dot) >= 0;
}

/* -I and -D in their order, then the words of each --nvcc. The runtime takes the place of closed libraries. */
static const char **compiler_flags(struct cli_line *line)
{
    VEC(const char *) flags = {0};
    VEC_EACH (given, line->given) {
        if (!strcmp(given->name, "--include") || !strcmp(given->name, "--define"))
            VEC_PUSH(flags, arena_printf(&line->arena, "-%c%s", given->name[2] == 'i' ? 'I' : 'D', given->value));
        char *words = arena_printf(&line->arena, "%s", strcmp(given->name, "--nvcc") ? "" : given->value), *state;
        for (char *word = strtok_r(words, " ", &state); word; word = strtok_r(NULL, " ", &state))
            if (!text_starts_with(word, "-l") || !library_is_closed(word + 2))
                VEC_PUSH(flags, word);
    }
    VEC_PUSH(flags, NULL);
    const char **kept = arena_copy(&line->arena, (const void *)flags.at, flags.count * sizeof *flags.at);
    VEC_FREE(flags);
    return kept;
}

static const char *build(const struct execution_job *job, const char *const *flags, struct diag *diag)
{
    struct cli_line *line = job->line;
    VEC_PUSH(line->operands, NULL);
    line->operands.count--;
    return toolkit_build(&line->arena, line->operands.at, flags, (uint32_t)job->machine.arch, job->runtime, job->folder,
                         diag);
}

static const char *find_program(const struct execution_job *job, struct diag *diag)
{
    struct cli_line *line = job->line;
    const char *first = line->operands.at[0], **flags = compiler_flags(line);
    for (size_t i = 1; i < line->operands.count; i++)
        if (!is_source(first) || !is_source(line->operands.at[i])) {
            diag_error(diag, NOWHERE,
                       "'%s' is not a source file; the program's own arguments follow --, as in `strata exec %s -- %s`",
                       line->operands.at[i], first, line->operands.at[i]);
            return NULL;
        }
    if (is_source(first))
        return build(job, flags, diag);
    if (*flags) {
        diag_error(diag, NOWHERE, "%s is compiled already, so it takes no compiler flags", first);
        return NULL;
    }
    const char *on_path = strchr(first, '/') || file_exists(first) ? NULL : program_find(&line->arena, first);
    return on_path                                     ? on_path
           : strchr(first, '/') || !file_exists(first) ? first
                                                       : arena_printf(&line->arena, "./%s", first);
}

static bool check_pattern(const char *kernel, struct diag *diag)
{
    regex_t pattern;
    char why[200];
    if (!kernel || !text_starts_with(kernel, JOB_REGEX))
        return true;
    int error = regcomp(&pattern, kernel + strlen(JOB_REGEX), REG_EXTENDED | REG_NOSUB);
    if (error) {
        regerror(error, &pattern, why, sizeof why);
        return diag_error(diag, NOWHERE, "--kernel-name %s: %s", kernel, why);
    }
    regfree(&pattern);
    return true;
}

static const char *in_folder(const struct execution_job *job, const char *name)
{
    return arena_printf(&job->line->arena, "%s/%s", job->folder, name);
}

static bool write_job(const struct execution_job *job, struct diag *diag)
{
    struct cli_line *line = job->line;
    const struct run_options *options = &job->options;
    int64_t skip = 0, count = INT64_MAX, slack = 0;
    if (!cli_integer(line, "--launch-skip", 0, INT64_MAX, &skip, diag) ||
        !cli_integer(line, "--launch-count", 0, INT64_MAX, &count, diag) ||
        !cli_integer(line, "--slack", 0, 1 << 30, &slack, diag) ||
        !check_pattern(cli_value(line, "--kernel-name"), diag))
        return false;
    size_t names = 0;
    cli_values(line, "--kernel-name", false, &names);
    if (names > 1)
        return diag_error(diag, NOWHERE,
                          "--kernel-name is given twice; for several kernels write -k 'regex:first|second'");
    if (cli_value(line, "--kill") && (!count || count == INT64_MAX))
        return diag_error(diag, NOWHERE, "--kill ends the program after its timed launches; say how many, as in -c 1");
    if (!count && !cli_refuse(line, "--kernel-name --launch-skip --lines --advise --html --cold --fast --metrics",
                              "with -c 0, which times nothing; leave one of them out", diag))
        return false;
    json_t *all =
        json_pack("{si ss* sI sI sI sI si si sb sb sb sb sb sb}", "parent", (int)getpid(), "kernel",
                  cli_value(line, "--kernel-name"), "skip", (json_int_t)skip, "count", (json_int_t)count, "slack",
                  (json_int_t)round_up((uint64_t)slack, SLACK_ALIGN), "max_cycles", (json_int_t)options->max_cycles,
                  "code", (int)options->plan.code, "jobs", (int)options->jobs, "kill",
                  cli_value(line, "--kill") != NULL, "cold", options->cold, "fast", options->fast, "lines",
                  options->lines, "advise", options->advise, "detail", options->detail);
    json_t *settings = json_array();
    for (size_t i = 0; i < options->setting_count; i++)
        json_array_append_new(settings, json_string(options->settings[i]));
    json_object_set_new(all, "settings", settings);
    json_object_set_new(all, "machine", json_string(options->machine ? options->machine : job->machine.name));
    bool ok = all && !json_dump_file(all, in_folder(job, JOB_OPTIONS), 0);
    json_decref(all);
    return (ok || diag_error(diag, NOWHERE, "cannot write in %s; free some space or set TMPDIR", job->folder)) &&
           file_write(in_folder(job, JOB_MACHINE), &job->machine, sizeof job->machine, diag);
}

static void prepend_to_variable(struct command *command, struct arena *arena, const char *name, const char *value)
{
    const char *old = getenv(name);
    VEC_PUSH(command->environment,
             arena_printf(arena, "%s=%s%s%s", name, value, old && *old ? ":" : "", old ? old : ""));
}

static bool start(const struct execution_job *job, const char *program, int *status, struct diag *diag)
{
    struct arena *arena = &job->line->arena;
    struct command command = {0};
    struct program prepared = {program, job->line->operands.at[0], job->runtime, .folder = job->folder};
    if (!program_prepare(arena, &prepared, diag))
        return false;
    command_add(&command, program);
    command_add_all(&command, job->line->rest);
    VEC_PUSH(command.environment, arena_printf(arena, JOB_VARIABLE "=%s", job->folder));
    prepend_to_variable(&command, arena, "LD_LIBRARY_PATH",
                        arena_printf(arena, "%s:%s", job->folder, path_beside(arena, job->runtime, ".")));
    prepend_to_variable(&command, arena, "LD_PRELOAD", prepared.preloads);
#ifdef __SANITIZE_ADDRESS__
    prepend_to_variable(&command, arena, "ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0");
#endif
    *status = interrupt_run(&command);
    return *status != COMMAND_NOT_STARTED ||
           diag_error(diag, NOWHERE, "cannot start %s: %s; name a program or a .cu file", job->line->operands.at[0],
                      strerror(errno));
}

static bool save_result(const char *path, const struct result *result, struct diag *diag)
{
    struct output output;
    if (!output_open(&output, path, diag))
        return false;
    result_write(result, output.file);
    fputc('\n', output.file);
    return output_commit(&output, diag);
}

static void show_notes(const struct exec_outcome *outcome)
{
    uint64_t timed = result_launch_count(outcome->result);
    if (outcome->launching > 1)
        printf("%zu processes launched kernels. Each had the card to itself, and they are shown in turn.\n",
               outcome->launching);
    if (timed && outcome->copies)
        printf("Copies and fills (%" PRIu64 ") took %s.\n", outcome->copies, show_time(outcome->copy_ns).text);
    if (outcome->unfinished && outcome->processes > 1)
        printf("%zu of %zu processes were cut short.\n", outcome->unfinished, outcome->processes);
    else if (outcome->unfinished)
        printf("The program was cut short. %s\n",
               timed ? "These are the launches that had been timed." : "No launch had been timed.");
    else if (!outcome->launches)
        puts("The program launched no kernel.");
    else if (timed < outcome->launches && !outcome->noted.status)
        printf("%" PRIu64 " of %" PRIu64
               " launches ran without timing; the program's own timers show estimates for them.\n",
               outcome->launches - timed, outcome->launches);
    if (outcome->killed)
        puts("--kill ended the program.");
}

/* A program that failed before it timed anything leaves no files. */
static bool report(const struct execution_job *job, const struct exec_outcome *outcome, struct diag *diag)
{
    struct cli_line *line = job->line;
    struct result *result = outcome->result;
    const char *json_out = cli_value(line, "--json-out");
    result_sum_up(result, path_stem(&line->arena, line->operands.at[0]), job->options.metrics,
                  job->options.metric_count);
    if (!outcome->processes || (!result_launch_count(result) && outcome->noted.status))
        return true;
    if (!result_launch_count(result) && outcome->launches && !outcome->unfinished &&
        (cli_value(line, "--kernel-name") || cli_value(line, "--launch-skip")))
        return diag_error(diag, NOWHERE,
                          "none of the program's %" PRIu64 " launches was timed; check --kernel-name and --launch-skip",
                          outcome->launches);
    result->head.untimed_launches = outcome->launches - MIN(outcome->launches, result_launch_count(result));
    result->head.cut_short = outcome->unfinished || outcome->killed;
    putchar('\n');
    if (!ledger_check_output(cli_value(line, "--html"), diag) ||
        (result_launch_count(result) && !cli_show_result(line, result, diag)))
        return false;
    show_notes(outcome);
    return !json_out || (outcome->unfinished && !result_launch_count(result)) ||
           (ledger_check_output(json_out, diag) && save_result(json_out, result, diag));
}

static bool judge(const struct execution_job *job, int status, struct diag *diag)
{
    struct exec_outcome outcome;
    exec_log_read(in_folder(job, JOB_LOG), &job->machine, &outcome);
    bool reported = report(job, &outcome, diag);
    result_destroy(outcome.result);
    if (!reported)
        return false;
    if (outcome.noted.status)
        *diag = outcome.noted;
    else if (status > SIGNALLED && status < SIGNALLED + 32)
        diag_fault(diag, NOWHERE, "the program was ended by a signal (%s)%s", strsignal(status - SIGNALLED),
                   status == SIGNALLED + SIGSEGV ? "; as with a card, the host cannot touch memory from cudaMalloc"
                                                 : "");
    else if (status)
        diag_fault(diag, NOWHERE, "the program exited with status %d", status);
    else if (!outcome.processes)
        diag_error(diag, NOWHERE,
                   "the program made no call of the CUDA runtime; is it built with `nvcc -cudart shared`?");
    return !diag->status;
}

static bool run_script(const struct execution_job *job, struct diag *diag)
{
    struct cli_line *line = job->line;
    const char *json_out = cli_value(line, "--json-out");
    struct result *result = NULL;
    struct diag failure = {0};
    exec_script(line, job->folder, &job->options, &result, &failure);
    if (result) {
        result->head.workload = path_stem(&line->arena, line->operands.at[0]);
        putchar('\n');
    }
    bool ok = !result || (ledger_check_output(cli_value(line, "--html"), diag) && cli_show_result(line, result, diag) &&
                          (!json_out || (ledger_check_output(json_out, diag) && save_result(json_out, result, diag))));
    result_destroy(result);
    if (ok)
        *diag = failure;
    return !diag->status;
}

static bool run_program(const struct execution_job *job, struct diag *diag)
{
    int status = 0;
    const char *program = find_program(job, diag);
    return program && start(job, program, &status, diag) && judge(job, status, diag);
}

static bool run(struct cli_line *line, struct diag *diag)
{
    struct execution_job job = {.line = line, .runtime = program_find_companion(&line->arena, "cudart/" JOB_RUNTIME)};
    bool is_script = text_ends_with(line->operands.at[0], ".py");
    if (!cli_read_run_options(line, &job.options, diag) || !cli_read_output_options(line, &job.options, diag) ||
        !machine_load(&job.machine, job.options.machine, job.options.settings, job.options.setting_count, diag) ||
        !metrics_check(job.options.metrics, job.options.metric_count, diag) ||
        !idle_check_for_program(&job.machine, diag) || !cli_declare_output(line, "--json-out", diag))
        return false;
    if (job.machine.kind != FOR_GPU)
        return diag_error(diag, NOWHERE, "a CUDA program needs a GPU, and %s is not one; try --machine h100",
                          job.machine.name);
    if (!job.runtime)
        return diag_error(diag, NOWHERE,
                          "cudart/" JOB_RUNTIME
                          " is not beside this program or in its library folder; install strata again");
    for (const char *const *word = line->rest; *word; word++)
        if (file_exists(*word) && !ledger_input(*word, diag))
            return false;
    if (!(job.folder = scratch_make(&line->arena, diag)))
        return false;
    bool ok = write_job(&job, diag) && (is_script ? run_script : run_program)(&job, diag);
    scratch_remove(job.folder);
    return ok;
}

static const struct cli_option options[] = {
    {"--machine", "M", "A built-in machine or a machine file (default a100)", "-m"},
    {"--set", "KEY=VALUE", "Change a machine setting; see `strata list settings`", NULL},
    {"--json-out", "FILE", "Also write the result as JSON", NULL},
    {"--kernel-name", "NAME", "Time only this kernel, or those that regex:PATTERN matches", "-k"},
    {"--launch-skip", "N", "Do not time the first N launches that match", "-s"},
    {"--launch-count", "N", "Time at most N launches; the others only compute", "-c"},
    {"--kill", NULL, "End the program once those have been timed", NULL},
    {"--include", "FOLDER", "Search this folder for headers", "-I"},
    {"--define", "NAME=VALUE", "Define a macro", "-D"},
    {"--nvcc", "FLAGS", "Pass these to nvcc, as in --nvcc '--use_fast_math -lm'", NULL},
    {"--slack", "BYTES", "Let kernels stray this far outside an allocation", NULL},
    {"--lines", NULL, "Report by source line and by buffer", NULL},
    {"--advise", NULL, "Rank what slows each kernel, by simulating it without that cause", NULL},
    {"--html", "FILE", "Write a self-contained page", NULL},
    {"--cold", NULL, "Empty the caches before each launch", NULL},
    CLI_CODE_OPTION,
    CLI_JOBS_OPTION,
    {"--fast", NULL, "Time a sample of each large launch, and extrapolate", NULL},
    {"--metrics", "NAME,...", "Also report these Nsight Compute metrics; see `strata list metrics`", NULL},
    {"--max-cycles", "N", "Stop a launch that runs longer (default 2e10)", NULL},
    {0},
};

const struct cli_command cli_exec = {.name = "exec",
                                     .order = 20,
                                     .operands = "PROGRAM.cu...|PROGRAM|SCRIPT.py [-- ARGS...]",
                                     .summary = "Run a whole CUDA program or PyTorch script on a simulated GPU",
                                     .example = "strata exec --machine h100 transpose.cu -- 4096",
                                     .min_operands = 1,
                                     .max_operands = SIZE_MAX,
                                     .options = {options},
                                     .run = run};
