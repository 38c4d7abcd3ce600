/* Simulates measured workloads and sets the two side by side. */
#include "validate/accuracy/accuracy.h"

#include <fnmatch.h>
#include <math.h>
#include <stdatomic.h>

#include "run/input/open.h"
#include "run/workload.h"
#include "sim/file.h"
#include "sim/json.h"
#include "sim/team.h"

#define L1(what, op) "l1tex__t_" what "_pipe_lsu_mem_global_op_" op ".sum"
#define SHARED(op) "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_" op ".sum"
const struct quantity quantities[QUANTITY_COUNT] = {
    {"time", "Time", {"gpu__time_duration.sum"}, 1e4},
    {"requests", "Global requests", {L1("requests", "ld"), L1("requests", "st")}, 1},
    {"sectors",
     "Global sectors",
     {L1("sectors", "ld"), L1("sectors", "st"), L1("sectors", "atom"), L1("sectors", "red")},
     1},
    {"wavefronts", "Shared wavefronts", {SHARED("ld"), SHARED("st"), SHARED("atom")}, 1},
    {"l2",
     "L2 sectors from the SMs",
     {"lts__t_sectors_srcunit_tex_op_read.sum", "lts__t_sectors_srcunit_tex_op_write.sum"},
     1},
    {"dram", "HBM bytes read", {"dram__bytes_read.sum"}, 1e6},
    {"inst", "Warp instructions", {"smsp__inst_executed.sum"}, 1},
    {"local",
     "Local sectors",
     {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"},
     1},
};

struct gathering {
    json_t *(*predict)(const void *context, size_t index, struct diag *diag);
    const void *context;
    const struct accuracy_options *options;
    size_t count;
    atomic_size_t next;
    json_t **results;
    struct diag diags[TEAM_MAX];
};

static void gather_some(void *context, unsigned member, unsigned size)
{
    (void)size;
    struct gathering *g = context;
    for (size_t index; !g->diags[member].status && (index = atomic_fetch_add(&g->next, 1)) < g->count;) {
        if (!member && g->options->run->progress)
            g->options->run->progress("validating", (double)index / (double)g->count);
        g->results[index] = g->predict(g->context, index, &g->diags[member]);
    }
}

json_t *accuracy_gather(size_t count, json_t *(*predict)(const void *context, size_t index, struct diag *diag),
                        const void *context, const struct accuracy_options *options, struct diag *diag)
{
    struct gathering g = {predict, context, options, count, 0, xcalloc(count + 1, sizeof(void *)), {{0}}};
    json_t *cases = json_array();
    team_run(team_threads(), gather_some, &g);
    for (size_t i = 0; i < count; i++)
        if (g.results[i])
            json_array_append_new(cases, g.results[i]);
    free(g.results);
    for (size_t member = 0; member < TEAM_MAX; member++)
        if (g.diags[member].status)
            diag_set(diag, g.diags[member].status, NOWHERE, "%s", g.diags[member].message);
    if (!diag->status && json_array_size(cases))
        return json_pack("{sisoso}", "format", RESULT_FORMAT, "machine", text_to_json(options->machine->name), "cases",
                         cases);
    diag_error(diag, NOWHERE, "no measured case matches; check --only and --set-of");
    json_decref(cases);
    return NULL;
}

struct comparison {
    struct table measured, index;
    const char *workload;
    const struct accuracy_options *options;
};

static bool same_case(const struct table *table, size_t a, size_t b)
{
    return !strcmp(table_text(table, a, "workload"), table_text(table, b, "workload")) &&
           !strcmp(table_text(table, a, "params"), table_text(table, b, "params"));
}

const char *accuracy_indexed(const struct table *index, const char *name, const char *column)
{
    for (size_t row = 0; row < index->rows.count; row++)
        if (!strcmp(table_text(index, row, "workload"), name))
            return table_text(index, row, column);
    return "";
}

/* The file that the row names; else one of that name beside the table; else a built-in. */
static const char *workload_of(const struct comparison *c, size_t row, struct arena *arena)
{
    const char *name = table_text(&c->measured, row, "workload"), *file = table_text(&c->measured, row, "file");
    if (c->workload || c->index.rows.count)
        return c->workload ? c->workload : arena_printf(arena, "builtin:validate/suite/%s.yaml", name);
    const char *places[] = {file, path_beside(arena, c->measured.path, file),
                            path_beside(arena, c->measured.path, arena_printf(arena, "%s.yaml", name)),
                            path_beside(arena, c->measured.path, arena_printf(arena, "cases/%s.yaml", name))};
    for (size_t i = 0; i < COUNT(places); i++)
        if (file_exists(places[i]))
            return places[i];
    return *file ? file : name;
}

static struct result *simulate(const struct comparison *c, size_t row, struct arena *arena, struct diag *diag)
{
    struct run_options run = *c->options->run;
    char *words = arena_printf(arena, "%s", table_text(&c->measured, row, "params")), *state;
    const char **params = ARENA_ARRAY(arena, const char *, strlen(words) + run.plan.param_count + 1);
    size_t count = 0;
    for (char *word = strtok_r(words, " ;", &state); word; word = strtok_r(NULL, " ;", &state))
        params[count++] = word;
    for (size_t i = 0; i < run.plan.param_count; i++)
        params[count++] = run.plan.params[i];
    run.plan.params = params;
    run.plan.param_count = count;
    double small = 0, cold = 0;
    table_number(&c->measured, row, "cold", &cold);
    run.cold |= cold != 0;
    table_number(&c->measured, row, "small", &small);
    const char *workload = workload_of(c, row, arena);
    struct workload_outline outline;
    struct diag refusal = {0};
    if (!run_outline(arena, workload, &outline, &refusal)) {
        diag_error(diag, c->workload ? NOWHERE : (struct where){c->measured.path, c->measured.rows.at[row].line}, "%s",
                   refusal.message);
        return NULL;
    }
    run.plan.small |= small != 0 && doc_get(outline.root, "small"); /* it may have been measured beside others */
    run.progress = NULL;
    return run_workload_on(workload, c->options->machine, &run, diag);
}

/* Where a row names its launch or its kernel, that must be the one that it is compared with. An export spells names
 * and counts launches in its own way. */
static bool is_row_of(const struct table *table, size_t row, size_t place, const char *own)
{
    const char *named = table_text(table, row, "kernel");
    double number = (double)place;
    table_number(table, row, "launch", &number);
    return table->from_ncu ||
           ((number == (double)place || number == (double)place + 1) && (strstr(named, own) || strstr(own, named)));
}

/* Adds up the rows from `first` and the launches that they are of. False if their numbers differ. */
static bool add_quantities(const struct table *table, size_t first, const struct result *result, struct arena *arena,
                           json_t *entry)
{
    double measured[QUANTITY_COUNT] = {0}, predicted[QUANTITY_COUNT] = {0}, roofline_ns = 0;
    size_t row = first;
    for (size_t i = 0; i < result_launch_count(result); i++) {
        struct launch launch = result_launch(result, i, arena);
        const struct figure *bytes = figures_find(&launch.metrics, "dram__bytes.sum");
        if (!launch.grid.count)
            continue;
        if (row == table->rows.count || !same_case(table, first, row) ||
            !is_row_of(table, row, row - first, launch.kernel))
            return false;
        for (size_t q = 0; q < QUANTITY_COUNT; q++)
            for (const char *const *name = quantities[q].metrics; *name; name++) {
                double value;
                if (table_number(table, row, *name, &value)) {
                    measured[q] += value;
                    predicted[q] += result_metric(result, i, *name, &value) ? value : 0;
                }
            }
        roofline_ns += 1e9 * fmax((bytes ? bytes->value : 0) / launch.roofline.peak_bytes_per_second,
                                  launch.roofline.flops / launch.roofline.peak_flops);
        row++;
    }
    for (size_t q = 0; q < QUANTITY_COUNT; q++)
        if (measured[q] > 0)
            json_object_set_new(entry, quantities[q].key,
                                json_pack("{sososf}", "predicted", number_to_json(predicted[q]), "measured",
                                          number_to_json(measured[q]), "error", predicted[q] / measured[q] - 1));
    json_object_set_new(entry, "roofline_ns", number_to_json(rint(roofline_ns)));
    return row == table->rows.count || !same_case(table, first, row);
}

static json_t *predict(const void *context, size_t row, struct diag *diag)
{
    const struct comparison *c = context;
    const char *name = c->workload ? c->workload : table_text(&c->measured, row, "workload"),
               *set = accuracy_indexed(&c->index, name, "set");
    if ((row && same_case(&c->measured, row - 1, row)) ||
        (c->options->only && fnmatch(c->options->only, name, FNM_EXTMATCH)) ||
        (c->options->set && strcmp(c->options->set, set) != 0))
        return NULL;
    struct arena arena = {0};
    struct result *result = simulate(c, row, &arena, diag);
    json_t *entry =
        json_pack("{sossssss}", "workload", text_to_json(name), "set", *set ? set : "all", "kind",
                  accuracy_indexed(&c->index, name, "kind"), "family", accuracy_indexed(&c->index, name, "family"));
    if (result && !add_quantities(&c->measured, row, result, &arena, entry))
        diag_error(diag, (struct where){c->measured.path, c->measured.rows.at[row].line},
                   "the rows of '%s' are not one for each of its launches, in order and by name; measure the whole "
                   "workload, once",
                   name);
    result_destroy(result);
    arena_free(&arena);
    return entry;
}

static bool check_table(const struct table *table, const char *workload, struct diag *diag)
{
    struct where whole = {table->path, 0};
    bool has_quantity = false;
    if (!table->rows.count)
        return diag_error(diag, whole, "there are no measurements under the header; measure again");
    for (size_t q = 0; q < QUANTITY_COUNT; q++)
        for (const char *const *name = quantities[q].metrics; *name; name++) {
            has_quantity |= table_column(table, *name) >= 0;
            if (!table_check_numbers(table, *name, diag))
                return false;
        }
    if (!table->from_ncu && (table_column(table, "unit") >= 0 || table_column(table, "units") >= 0))
        return diag_error(diag, whole,
                          "a column of units is not read; put each unit in its metric's heading, as in %s (us)",
                          quantities[0].metrics[0]);
    if (!has_quantity)
        return diag_error(diag, whole,
                          "no metric here is one that strata compares, such as %s; the first row must name the columns",
                          quantities[0].metrics[0]);
    for (size_t row = 0; row < table->rows.count && table_column(table, quantities[0].metrics[0]) >= 0; row++) {
        double time_ns = 0;
        table_number(table, row, quantities[0].metrics[0], &time_ns);
        if (time_ns == 0)
            return diag_error(diag, (struct where){table->path, table->rows.at[row].line},
                              "this launch has no time: %s is '%s'; measure it again, or remove its workload's rows",
                              quantities[0].metrics[0], table_text(table, row, quantities[0].metrics[0]));
    }
    if (!workload && table_column(table, "workload") < 0)
        return diag_error(diag, whole, "this export does not say which workload it is of; name it with --workload");
    return table_check_numbers(table, "small", diag) && table_check_numbers(table, "cold", diag);
}

static json_t *compare(struct comparison *c, const char *path, struct diag *diag)
{
    bool ok = !diag->status && table_read(&c->measured, path, diag) && check_table(&c->measured, c->workload, diag);
    json_t *accuracy = ok ? accuracy_gather(c->measured.rows.count, predict, c, c->options, diag) : NULL;
    if (accuracy)
        json_object_set_new(accuracy, "card", text_to_json(table_text(&c->measured, 0, "card")));
    table_free(&c->measured);
    table_free(&c->index);
    return accuracy;
}

json_t *accuracy_of_suite(const char *card, const struct accuracy_options *options, struct diag *diag)
{
    struct comparison c = {.options = options};
    char path[96];
    snprintf(path, sizeof path, "builtin:validate/measured/%.32s.csv", card);
    table_read(&c.index, "builtin:validate/suite/index.csv", diag);
    return compare(&c, path, diag);
}

json_t *accuracy_of_file(const char *path, const char *workload, const struct accuracy_options *options,
                         struct diag *diag)
{
    return compare(&(struct comparison){.workload = workload, .options = options}, path, diag);
}
