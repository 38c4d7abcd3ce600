/* --fast: the whole card runs a launch until it repeats itself at a steady rate. Then repetitions are left out, and
 * charged at that rate: waves of blocks (waves.c), and rounds of the loop that all resident blocks are in (loops.c). */
#pragma once

#include "run/profile/profile.h"

enum sample_flag {
    SAMPLE_IS_LAST = 1 << 0,  /* what stays in L2 does not matter to a later launch */
    SAMPLE_IS_ROUGH = 1 << 1, /* no bound is wanted, so blocks may be left out unseen */
};

/* Attaches itself to a launch that has just started. NULL if the launch has to run in full. */
struct sample *sample_create(struct gpu_launch *launch, struct l2 *l2, const struct machine *machine,
                             const struct profile *profile, unsigned flags);
void sample_destroy(struct sample *sample);

/* What was left out adds. */
struct extrapolation {
    uint64_t time_fs;
    double error_ns;
    double factors[COUNTER_COUNT];
};

/* False if nothing was left out. `counters` are those of what was simulated. */
bool sample_extrapolate(const struct sample *sample, const uint64_t *counters, struct extrapolation *out);
