/* Counts what an empty L2 misses and writes back, by passing a sample of lines through as small a share of its sets. */
#pragma once

#include "run/model/work_profile.h"

/* The blocks are `picks`, or all if that is NULL; those of a wave keep in step. */
void set_sampled_traffic(const struct work_profile *work_profile, const struct machine *machine, const uint64_t *picks,
                         uint64_t count, uint64_t wave, uint64_t row[COUNTER_COUNT]);
