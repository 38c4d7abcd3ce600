/* Where the accesses of each wave go, as far as that can change its time: to lines that L2 lacks, or all to a few. */
#pragma once

#include "models/gpu/footprint.h"
#include "sim/alloc.h"
#include "sim/team.h"

enum { LINES_A_SAMPLE = 1 << FOOTPRINT_SHIFT, WRITE_BINS = 64 };

/* What one thread has seen. */
struct sightings {
    _Alignas(64) uint64_t wave;
    uint32_t writes[WRITE_BINS]; /* of that wave */
    uint64_t recent[1024];       /* some of `samples`, to spare repeats */
    VEC(uint64_t) samples;       /* each a wave above a line */
};

struct wave_locality {
    uint32_t writes[WRITE_BINS]; /* stores and atomics, by a hash of their line */
    uint32_t hottest;            /* the most of those */
    uint32_t fresh;              /* sampled lines that have not been used lately */
};

/* Call it before each block's lines, and at the end. */
void locality_enter(struct sightings *seen, struct wave_locality *waves, uint64_t wave);

static inline void locality_note(struct sightings *seen, uint32_t line, uint32_t writes)
{
    uint32_t hash = line * 0x9e3779b1u;
    seen->writes[hash / (UINT32_MAX / WRITE_BINS + 1)] += writes;
    if (!footprint_samples(line))
        return;
    uint64_t sample = seen->wave << 32 | line, *recent = &seen->recent[(hash >> 16) % COUNT(seen->recent)];
    if (*recent != sample)
        VEC_PUSH(seen->samples, *recent = sample);
}

/* Sets `hottest` and `fresh`, whichever thread saw what. It frees the samples. */
void locality_conclude(struct sightings *seen, size_t threads, struct wave_locality *waves, uint64_t wave_count,
                       double cache_lines);
