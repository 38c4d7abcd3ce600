/* Measures workloads on the card in this machine. The calling program must be strata itself: the work is done by
 * copies of it, most of them under Nsight Compute. */
#pragma once

#include "sim/file.h"
#include "validate/card/driver.h"
#include "validate/table/table.h"

#define MEASURE_TIME "gpu__time_duration.sum"

struct measure_case {
    const char *workload;      /* a built-in name or a file */
    const char *name;          /* for the `workload` column; NULL for the file's stem */
    const char *const *params; /* NAME=VALUE, ended by NULL; may be NULL */
    const char *read;          /* a buffer to read back after the last timed run; may be NULL */

    /* Filled in. `launches` has one row for each, with the columns of docs/measuring.md; none if the case failed. */
    struct table launches;
    struct blob contents;
    struct diag failure;
};

/* Zeroed options take time alone, three times, under Nsight Compute if it can be used. */
struct measure_options {
    bool small;
    bool cold; /* the caches are emptied before each launch, and not only before the first */
    bool counters;
    const char *const *metrics; /* further counters, ended by NULL; may be NULL */
    bool events;                /* time with CUDA events, which is quicker but adds the cost of a launch */
    unsigned repeats;
    double energy_seconds;  /* 0 for no energy */
    const char *csv;        /* rewritten as results arrive; may be NULL */
    bool dumps_are_scratch; /* this process reads them back, and they are no output of its own */
    const char *dump;       /* a folder for each buffer that a case changed, as NAME.BUFFER.npy; may be NULL */
    bool verbose;
};

/* Describes the card, or says that there is none. */
bool measure_card(struct card_facts *facts, struct diag *diag);

/* A case that fails does not stop the others: it is named on standard error, and the call then returns false. */
bool measure_run(struct measure_case *cases, size_t count, const struct measure_options *options, struct diag *diag);

/* A figure of one launch, or NaN. */
double measure_value(const struct measure_case *measured, size_t launch, const char *column);
void measure_free(struct measure_case *cases, size_t count);
