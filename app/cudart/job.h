/* How `strata exec` and the runtime library talk: through files in the folder that a variable names. */
#pragma once

#define JOB_VARIABLE "STRATA_EXEC"
#define JOB_RUNTIME "libstrata_cudart.so"
#define JOB_CLOCKS "libstrata_clocks.so"

/* The bytes of a struct machine. */
#define JOB_MACHINE "machine"

/* {parent, kernel, skip, count, kill, cold, fast, lines, advise, detail, max_cycles, jobs, slack, machine, settings} */
#define JOB_OPTIONS "options.json"

/* A result log. Every note has {process, launches, copies, copy_ns}. A process's first has {starts}, that of a timed
 * launch {place}, and its last {ends, status, error, ignored, head}. */
#define JOB_LOG "log"

#define JOB_REGEX "regex:"
