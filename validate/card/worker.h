/* The process that touches the card. It is a process of its own so that Nsight Compute can start it, and because a
 * kernel's fault ruins the context. It takes a job and reports in a journal, both in JSON.
 *
 *   job:     {pass, small, cold, repeats, seconds, dump, cases: [{id, workload, name, params, read}]}
 *   journal: a line {id} as a case starts, and a line {id, done, ...} as it ends, with `error` and `status`, or
 *            `kernels` and what the pass gives; or with `later` if the case is for the pass that flushes. */
#pragma once

#include "sim/alloc.h"
#include "sim/diag.h"

#define WORKER_JOB "job.json"
#define WORKER_JOURNAL "journal"

enum worker_pass {
    PASS_SINGLE,  /* workloads of one launch, or any if `cold`, under a profiler that empties the caches */
    PASS_FLUSHED, /* any workload, under a profiler that leaves them alone */
    PASS_EVENTS,  /* timed here */
    PASS_ENERGY,
};

/* Does the job in `folder`. It stops at the first fault on the card. */
bool worker_run(const char *folder, struct diag *diag);

/* Where --dump puts a buffer. */
char *worker_dump_path(struct arena *arena, const char *folder, const char *workload, const char *buffer);
