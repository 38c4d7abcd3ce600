/* Where HBM's peak bandwidth went during a launch. */
#pragma once

#include "run/result/facts.h"
#include "run/result/figures.h"

/* Shares that add up to 1, under the keys of docs/results.md. */
struct figures dram_split_of(struct arena *arena, const struct launch_facts *facts, const struct machine *machine);
