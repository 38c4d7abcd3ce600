#include "validate/card/measure.h"

#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "sim/ledger.h"
#include "sim/process.h"
#include "traces/toolkit/tools.h"
#include "validate/card/card.h"
#include "validate/card/worker.h"

/* These need one pass, so the profiler replays nothing while it takes them. */
#define TIME_METRICS MEASURE_TIME ",sm__cycles_elapsed.max,launch__registers_per_thread,launch__shared_mem_config_size"
#define COUNTER_METRICS \
    "smsp__inst_executed.sum,l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_" \
    "ld.sum," \
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum," \
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum,l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum," \
    "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum,l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum," \
    "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum,l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum," \
    "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum,l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum," \
    "smsp__inst_executed_op_shared_ld.sum,smsp__inst_executed_op_shared_st.sum," \
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum,l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st." \
    "sum," \
    "lts__t_sectors_srcunit_tex_op_read.sum,lts__t_sectors_srcunit_tex_op_write.sum,lts__t_sectors_srcunit_tex_op_" \
    "read_lookup_hit.sum," \
    "lts__t_sectors_op_read.sum,lts__t_sectors_op_write.sum,dram__bytes_read.sum,dram__bytes_write.sum,lts__t_" \
    "sectors_srcunit_ltcfabric.sum"

enum { DEFAULT_REPEATS = 3, BATCH_LAUNCHES = 64, FILE_LIMIT = 1 << 30 };

struct measuring {
    struct arena arena;
    struct measure_case *cases;
    size_t count;
    const struct measure_options *options;
    struct driver driver;
    const char *folder, *ncu; /* no ncu: time by events */
    char self[PATH_MAX];
    enum worker_pass *due; /* for each case, which pass of this stage it waits for */
    bool *finished;
};

/* One trip through all cases. */
struct stage {
    const char *name, *metrics;
    unsigned repeats;
    size_t batch; /* launches to a process, as far as they are known; the file is rewritten after each */
    bool timed;
};

/* What one process gave. */
struct yield {
    struct table table;
    size_t next_row;
    struct text log;
};

double measure_value(const struct measure_case *measured, size_t launch, const char *column)
{
    double value = NAN;
    if (launch < measured->launches.rows.count)
        table_number(&measured->launches, launch, column, &value);
    return value;
}

void measure_free(struct measure_case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        table_free(&cases[i].launches);
        blob_free(&cases[i].contents);
    }
}

bool measure_card(struct card_facts *facts, struct diag *diag)
{
    struct driver driver;
    bool ok = driver_open(&driver, diag);
    *facts = driver.facts;
    return ok;
}

static const char *in_folder(struct measuring *m, const char *name)
{
    return arena_printf(&m->arena, "%s/%s", m->folder, name);
}

static const char *name_of(struct measuring *m, const struct measure_case *c)
{
    return c->name ? c->name : path_stem(&m->arena, c->workload);
}

static bool save(const struct measuring *m, struct diag *diag)
{
    struct table all = {0};
    for (const struct measure_case *c = m->cases; m->options->csv && c < m->cases + m->count; c++)
        for (size_t launch = 0, row = all.rows.count; launch < c->launches.rows.count; launch++, row++)
            VEC_EACH (column, c->launches.columns)
                table_set(&all, row, *column, table_text(&c->launches, launch, *column));
    bool ok = !all.rows.count || table_write(&all, m->options->csv, diag);
    table_free(&all);
    return ok;
}

/* The job for the next cases that wait for this pass; NULL if there are none. */
static json_t *make_job(struct measuring *m, const struct stage *stage, enum worker_pass pass)
{
    json_t *cases = json_array();
    for (size_t i = 0, launches = 0; i < m->count && launches < stage->batch; i++) {
        struct measure_case *c = &m->cases[i];
        if (m->finished[i] || m->due[i] != pass)
            continue;
        launches += MAX(c->launches.rows.count, 1);
        json_t *params = json_array();
        for (const char *const *param = c->params; param && *param; param++)
            json_array_append_new(params, json_string(*param));
        if (json_array_append_new(cases,
                                  json_pack("{si ss ss so ss*}", "id", (int)i, "workload", c->workload, "name",
                                            name_of(m, c), "params", params, "read", stage->timed ? c->read : NULL)))
            m->finished[i] = !diag_error(&c->failure, NOWHERE, "its name is not UTF-8; rename it");
    }
    if (json_array_size(cases))
        return json_pack("{si sb sb si sf ss* so}", "pass", pass, "small", m->options->small, "cold", m->options->cold,
                         "repeats", stage->repeats, "seconds", m->options->energy_seconds, "dump",
                         stage->timed ? m->options->dump : NULL, "cases", cases);
    json_decref(cases);
    return NULL;
}

/* Replaying a kernel would disturb the caches, so the whole process is replayed where launches inherit them. */
static void run_worker(struct measuring *m, const struct stage *stage, enum worker_pass pass, struct yield *yield)
{
    struct command command = {0};
    bool profiled = pass <= PASS_FLUSHED;
    if (profiled)
        command_add(&command, m->ncu, "--clock-control", "none", "--cache-control",
                    pass == PASS_SINGLE ? "all" : "none", "--replay-mode",
                    pass == PASS_FLUSHED && !stage->timed ? "application" : "kernel", "--target-processes",
                    "application-only", "--metrics", stage->metrics, "--csv", "--page", "raw", "--print-units", "base");
    command_add(&command, m->self, "measure", "--job", m->folder);
    VEC_PUSH(command.environment, "LC_ALL=C");
    unlink(in_folder(m, WORKER_JOURNAL));
    command_run(&command, &yield->log);
    if (profiled &&
        (!table_parse(&yield->table, "ncu", text_string(&yield->log), &(struct diag){0}) || !yield->table.from_ncu))
        table_free(&yield->table);
}

/* The profiler's or the worker's first complaint. */
static const char *complaint(struct measuring *m, const struct yield *yield)
{
    const char *log = text_string(&yield->log), *line = strstr(log, "==ERROR== ");
    line = line ? line + strlen("==ERROR== ") : strstr(log, "strata: ");
    return line ? arena_string(&m->arena, line, strcspn(line, "\n")) : "the process ended early";
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void set_median(struct table *table, size_t launch, const char *metric, double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    double median = (values[count / 2] + values[(count - 1) / 2]) / 2;
    table_set_number(table, launch, metric, median);
    if (!strcmp(metric, MEASURE_TIME))
        table_set_number(table, launch, "time_spread",
                         median ? rint(1e4 * (values[count - 1] - values[0]) / median) / 1e4 : 0);
}

static void describe_launches(struct measuring *m, struct measure_case *c, const json_t *kernels)
{
    const struct card_facts *facts = &m->driver.facts;
    struct text params = {0};
    for (const char *const *param = c->params; param && *param; param++)
        text_printf(&params, "%s%s", params.count ? " " : "", *param);
    for (size_t i = 0; i < json_array_size(kernels); i++) {
        struct table *table = &c->launches;
        table_set_number(table, i, "format", TABLE_FORMAT);
        table_set(table, i, "workload", name_of(m, c));
        table_set_number(table, i, "launch", (double)i);
        table_set(table, i, "kernel", json_string_value(json_array_get(kernels, i)));
        table_set(table, i, "file", c->workload);
        table_set(table, i, "params", text_string(&params));
        table_set_number(table, i, "small", m->options->small);
        if (m->options->cold)
            table_set_number(table, i, "cold", 1);
        table_set(table, i, "card", facts->name);
        table_set(table, i, "driver", facts->driver);
        table_set_number(table, i, "sm_clock_hz", (double)facts->sm_clock_hz);
        table_set_number(table, i, "memory_clock_hz", (double)facts->memory_clock_hz);
        table_set(table, i, "timed_by", m->ncu ? "ncu" : "events");
    }
    text_free(&params);
}

/* The profiler's next rows but for our own kernels, or NULL if it has too few. */
static size_t *take_rows(struct measuring *m, struct yield *yield, size_t count)
{
    size_t *rows = ARENA_ARRAY(&m->arena, size_t, count + 1), taken = 0;
    for (; taken < count && yield->next_row < yield->table.rows.count; yield->next_row++)
        if (!text_starts_with(table_text(&yield->table, yield->next_row, "kernel"), CARD_OWN_KERNELS))
            rows[taken++] = yield->next_row;
    return taken == count ? rows : NULL;
}

static void take_metrics(struct measuring *m, struct measure_case *c, const struct stage *stage,
                         const struct table *table, const size_t *rows)
{
    size_t launches = c->launches.rows.count;
    double *values = ARENA_ARRAY(&m->arena, double, stage->repeats);
    char *names = arena_string(&m->arena, stage->metrics, strlen(stage->metrics)), *state;
    for (char *metric = strtok_r(names, ",", &state); metric; metric = strtok_r(NULL, ",", &state))
        for (size_t launch = 0; launch < launches; launch++) {
            size_t count = 0;
            for (size_t repeat = 0; repeat < stage->repeats; repeat++)
                count += table_number(table, rows[repeat * launches + launch], metric, &values[count]);
            if (count)
                set_median(&c->launches, launch, metric, values, count);
        }
}

static void take_own_figures(struct measuring *m, struct measure_case *c, const json_t *entry)
{
    const json_t *times = json_object_get(entry, "times"), *value;
    size_t launches = c->launches.rows.count, repeats = json_array_size(times) / launches;
    double *values = ARENA_ARRAY(&m->arena, double, repeats + 1);
    const char *key;
    for (size_t launch = 0; launch < launches; launch++) {
        for (size_t repeat = 0; repeat < repeats; repeat++)
            values[repeat] = json_number_value(json_array_get(times, repeat * launches + launch));
        if (repeats)
            set_median(&c->launches, launch, MEASURE_TIME, values, repeats);
        json_object_foreach (json_object_get(entry, "energy"), key, value)
            table_set_number(&c->launches, launch, key, json_number_value(value));
    }
}

/* Takes a case's closing line of the journal. A case that the profiler lost stays due. */
static void take_entry(struct measuring *m, const struct stage *stage, const json_t *entry, struct yield *yield)
{
    size_t id = (size_t)json_integer_value(json_object_get(entry, "id")), *rows = NULL;
    struct measure_case *c = &m->cases[id];
    const json_t *kernels = json_object_get(entry, "kernels");
    enum diag_status status = (enum diag_status)json_integer_value(json_object_get(entry, "status"));
    if (json_object_get(entry, "later")) {
        m->due[id] = PASS_FLUSHED;
        return;
    }
    if (!status && m->due[id] <= PASS_FLUSHED &&
        !(rows = take_rows(m, yield, stage->repeats * json_array_size(kernels))))
        return;
    m->finished[id] = true;
    if (status) {
        diag_set(&c->failure, status, NOWHERE, "%s", json_string_value(json_object_get(entry, "error")));
        return;
    }
    describe_launches(m, c, kernels);
    if (rows)
        take_metrics(m, c, stage, &yield->table, rows);
    take_own_figures(m, c, entry);
    const char *contents = in_folder(m, arena_printf(&m->arena, "%zu", id));
    if (stage->timed && c->read && !file_read_own(contents, FILE_LIMIT, &c->contents))
        diag_error(&c->failure, NOWHERE, "there is no buffer '%s' to read", c->read);
    unlink(contents);
}

/* Returns the case that was running when the process died, or -1. */
static json_int_t take_journal(struct measuring *m, const struct stage *stage, struct yield *yield)
{
    FILE *journal = fopen(in_folder(m, WORKER_JOURNAL), "re");
    json_int_t running = -1;
    for (json_t *entry; journal && (entry = json_loadf(journal, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(entry)) {
        running = json_object_get(entry, "done") ? -1 : json_integer_value(json_object_get(entry, "id"));
        if (running < 0)
            take_entry(m, stage, entry, yield);
    }
    if (journal)
        fclose(journal);
    return running;
}

static size_t count_due(const struct measuring *m, enum worker_pass pass)
{
    size_t count = 0;
    for (size_t i = 0; i < m->count; i++)
        count += !m->finished[i] && m->due[i] == pass;
    return count;
}

/* Every process settles at least one case. False if the profiler or the card cannot be used at all. */
static bool run_batch(struct measuring *m, const struct stage *stage, enum worker_pass pass, const json_t *job,
                      struct diag *diag)
{
    struct yield yield = {0};
    size_t before = count_due(m, pass);
    double start = host_seconds();
    if (json_dump_file(job, in_folder(m, WORKER_JOB), 0))
        return diag_error(diag, NOWHERE, "cannot write in %s; free some space or set TMPDIR", m->folder);
    run_worker(m, stage, pass, &yield);
    bool refused = strstr(text_string(&yield.log), "ERR_NVGPUCTRPERM");
    json_int_t died = refused ? -1 : take_journal(m, stage, &yield);
    if (died >= 0)
        m->finished[died] = !diag_fault(&m->cases[died].failure, NOWHERE, "%s", complaint(m, &yield));
    bool ok = count_due(m, pass) < before || diag_fault(diag, NOWHERE, "%s", complaint(m, &yield));
    if (m->options->verbose)
        fprintf(stderr, "%.3000s\n", text_string(&yield.log));
    if (m->options->verbose || m->count > BATCH_LAUNCHES)
        fprintf(stderr, "%s: %zu workloads in %.1f s\n", stage->name, before - count_due(m, pass),
                host_seconds() - start);
    table_free(&yield.table);
    text_free(&yield.log);
    return ok;
}

/* `trouble` says why the stage could not go on; `diag`, why nothing can. */
static bool run_stage(struct measuring *m, const struct stage *stage, enum worker_pass first, struct diag *trouble,
                      struct diag *diag)
{
    for (size_t i = 0; i < m->count; i++) {
        m->finished[i] = m->cases[i].failure.status;
        m->due[i] =
            first == PASS_SINGLE && !m->options->cold && m->cases[i].launches.rows.count > 1 ? PASS_FLUSHED : first;
    }
    for (enum worker_pass pass = first; pass <= MAX(first, PASS_FLUSHED); pass++)
        for (json_t *job; (job = make_job(m, stage, pass));) {
            bool ok = run_batch(m, stage, pass, job, trouble);
            json_decref(job);
            if (!ok || !save(m, diag))
                return false;
        }
    return true;
}

static bool take_times(struct measuring *m, struct diag *diag)
{
    struct stage stage = {"time", TIME_METRICS, m->options->repeats ? m->options->repeats : DEFAULT_REPEATS,
                          2 * (size_t)BATCH_LAUNCHES, true};
    struct diag trouble = {0};
    if (!m->options->events && !(m->ncu = toolkit_find(&m->arena, "ncu")))
        diag_error(&trouble, NOWHERE, "ncu is not on PATH");
    if (m->ncu && (run_stage(m, &stage, PASS_SINGLE, &trouble, diag) || diag->status))
        return !diag->status;
    if (m->options->cold)
        return diag_error(diag, NOWHERE, "--cold needs Nsight Compute, which cannot be used: %s", trouble.message);
    if (trouble.status)
        fprintf(stderr, "strata: recording time alone, with CUDA events, as Nsight Compute cannot be used: %s\n",
                trouble.message);
    m->ncu = NULL;
    measure_free(m->cases, m->count);
    for (size_t i = 0; i < m->count; i++)
        m->cases[i].failure.status = DIAG_OK;
    return run_stage(m, &stage, PASS_EVENTS, diag, diag);
}

static bool take_counters(struct measuring *m, struct diag *diag)
{
    struct stage stage = {"counters", COUNTER_METRICS, 1, BATCH_LAUNCHES, false};
    for (const char *const *metric = m->options->metrics; metric && *metric; metric++)
        stage.metrics = arena_printf(&m->arena, "%s,%s", stage.metrics, *metric);
    return run_stage(m, &stage, PASS_SINGLE, diag, diag);
}

static bool name_failures(struct measuring *m, struct diag *diag)
{
    size_t failed = 0;
    enum diag_status worst = DIAG_OK;
    for (const struct measure_case *c = m->cases; c < m->cases + m->count; c++)
        if (c->failure.status) {
            fprintf(stderr, "strata: %s: %s\n", name_of(m, c), c->failure.message);
            worst = MAX(worst, c->failure.status);
            failed++;
        }
    if (failed)
        diag_set(diag, worst, NOWHERE, "%zu of %zu workloads could not be measured", failed, m->count);
    return !failed;
}

/* Another process reads the workload and writes its dumps, so the ledger learns of those files here. */
static bool declare_files(struct measuring *m, const struct measure_case *c, struct diag *diag)
{
    const struct card_facts *facts = &m->driver.facts;
    struct plan_options asked = {.params = c->params,
                                 .small = m->options->small,
                                 .arch = facts->arch,
                                 .sm_count = facts->sm_count,
                                 .memory_bytes = facts->memory_bytes};
    while (c->params && c->params[asked.param_count])
        asked.param_count++;
    struct workload *workload = workload_load(c->workload, &asked, &(struct diag){0});
    for (size_t i = 0; workload && m->options->dump && !m->options->dumps_are_scratch && i < workload->buffers.count;
         i++)
        ledger_output("--dump",
                      worker_dump_path(&m->arena, m->options->dump, name_of(m, c), workload->buffers.at[i]->name),
                      diag);
    if (workload)
        workload->plan.destroy(&workload->plan);
    return !diag->status && ledger_check(diag);
}

static bool check_outputs(struct measuring *m, struct diag *diag)
{
    const struct measure_options *options = m->options;
    bool ok = ledger_output("--csv", options->csv, diag) && (!options->dump || output_make_folder(options->dump, diag));
    for (size_t i = 0; ok && i < m->count && (options->dump || (options->csv && file_exists(options->csv))); i++)
        ok = declare_files(m, &m->cases[i], diag);
    return ok;
}

bool measure_run(struct measure_case *cases, size_t count, const struct measure_options *options, struct diag *diag)
{
    struct measuring m = {.cases = cases, .count = count, .options = options};
    m.due = ARENA_ARRAY(&m.arena, enum worker_pass, count + 1);
    m.finished = ARENA_ARRAY(&m.arena, bool, count + 1);
    bool ok =
        driver_open(&m.driver, diag) && check_outputs(&m, diag) &&
        (!options->energy_seconds || m.driver.meter ||
         diag_error(diag, NOWHERE, "energy needs NVML (libnvidia-ml.so.1), which comes with the driver")) &&
        (realpath("/proc/self/exe", m.self) || diag_error(diag, NOWHERE, "cannot find this program through /proc")) &&
        (m.folder = scratch_make(&m.arena, diag));
    ok = ok && take_times(&m, diag) && (!options->counters || !m.ncu || take_counters(&m, diag)) &&
         (!options->energy_seconds ||
          run_stage(&m, &(struct stage){"energy", "", 1, BATCH_LAUNCHES, false}, PASS_ENERGY, diag, diag));
    ok = name_failures(&m, diag) && ok;
    if (m.folder)
        scratch_remove(m.folder);
    arena_free(&m.arena);
    return ok;
}
