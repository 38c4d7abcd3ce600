/* The distinct bytes that a launch reads and writes, estimated from one line in 64. They tell how much of what HBM
 * moved was of use. */
#pragma once

#include "models/memory/l2.h"
#include "sim/map.h"

enum { FOOTPRINT_SHIFT = 6 };

void footprint_add(struct map *lines, const struct l2 *l2, struct line_access access, enum request_kind kind,
                   uint64_t *counters);

static ALWAYS_INLINE bool footprint_samples(uint32_t line)
{
    return !(line * 0x9e3779b1 >> (32 - FOOTPRINT_SHIFT));
}
