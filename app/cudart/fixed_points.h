/* Spares computing a launch that would change nothing, as the later rounds of a benchmark's loop mostly do.
 *
 * A launch that has left all the memory which it touched as it found it does so again whenever it finds it so. */
#pragma once

#include "traces/ops/memory.h"

/* What is known of the launches that have one kernel, shape and set of arguments. */
struct fixed_point {
    VEC(uint64_t) regions;  /* the addresses of those that the last one touched */
    uint64_t instructions;  /* likewise; 0 if none has run */
    uint64_t contents;      /* their hash before the present launch, or 0 if it was not taken */
    uint64_t fixed;         /* a hash that is known to stay, or 0 */
    unsigned misses, pause; /* in a row; launches for which no hash will be taken */
};

struct fixed_point *fixed_point_of(uint64_t key);

/* Before a launch: whether it would change nothing. If it would, call fixed_point_learn once it has been computed.
 * Between the two, nothing else may use the memory. */
bool fixed_point_holds(struct fixed_point *point, struct memory *memory);
void fixed_point_learn(struct fixed_point *point, const struct memory *memory, uint64_t instructions);
