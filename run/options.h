/* How a workload is to be run. */
#pragma once

#include "traces/ops/plan.h"

/* Zeroed options run on the default machine. */
struct run_options {
    const char *machine;
    const char *const *settings; /* KEY=VALUE */
    size_t setting_count;
    struct plan_options plan; /* the machine fills in arch, sm_count and memory_bytes */
    const char *const *metrics;
    size_t metric_count;
    bool cold, fast, lines, advise;
    bool detail;   /* add what the HTML page draws */
    bool timeline; /* add "timeline" */
    uint64_t max_cycles;
    unsigned jobs; /* as given to team_limit */
    void (*progress)(const char *what, double fraction);
};
