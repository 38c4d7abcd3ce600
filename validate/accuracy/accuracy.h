/* Predictions against measurements. An accuracy is a JSON document: `cases`, and a `summary` for each set of them. */
#pragma once

#include "run/options.h"
#include "run/result/result.h"
#include "validate/table/table.h"

struct accuracy_options {
    const struct machine *machine;
    const struct run_options *run;
    const char *only; /* a shell pattern for the cases, or NULL */
    const char *set;  /* tuning or held-out; NULL for all */
};

/* The stored suite, as measured on a card such as "h100". */
json_t *accuracy_of_suite(const char *card, const struct accuracy_options *options, struct diag *diag);

/* A user's file. `workload` is the one that an ncu export is of, and may be NULL for a file that names its own. */
json_t *accuracy_of_file(const char *path, const char *workload, const struct accuracy_options *options,
                         struct diag *diag);

/* The published curves of a card such as "a100". */
json_t *accuracy_of_curves(const char *card, const struct accuracy_options *options, struct diag *diag);

/* Energy over long loops on "h100" or "h200". `best_fit` has the settings that fit the tuning set best, together with
 * that of another such accuracy, which may be NULL. */
json_t *accuracy_of_energy(const char *card, const json_t *other_card, const struct accuracy_options *options,
                           struct diag *diag);

/* A cell of the suite's index. */
const char *accuracy_indexed(const struct table *index, const char *workload, const char *column);

/* Sets `summary` from `cases`. With a baseline, it also says how well each case's change from there is predicted. */
void accuracy_summarise(json_t *accuracy, const json_t *baseline);

void accuracy_print(FILE *out, const json_t *accuracy, bool each_counter);
bool accuracy_plot(const json_t *accuracy, const char *folder, const char *extension, struct diag *diag);

/* What is compared: time first, then sums of counters. Those measured below `least` are noise. */
struct quantity {
    const char *key, *title, *metrics[6];
    double least;
};
enum { QUANTITY_COUNT = 8 };
extern const struct quantity quantities[QUANTITY_COUNT];

/* Calls `predict` for each index, on several threads, and gathers what it returns in order. */
json_t *accuracy_gather(size_t count, json_t *(*predict)(const void *context, size_t index, struct diag *diag),
                        const void *context, const struct accuracy_options *options, struct diag *diag);
