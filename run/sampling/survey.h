/* The work of every wave of a launch, found without timing it, so that no block is left out unseen. */
#pragma once

#include "models/gpu/access.h"

struct work {
    uint64_t instructions, lines; /* of warps; that their global and local accesses touch */
};

/* In instructions. */
static inline double work_weight(struct work work)
{
    enum { INSTRUCTIONS_A_LINE = 16 };
    return (double)work.instructions + INSTRUCTIONS_A_LINE * (double)work.lines;
}

struct survey {
    struct op_source *source;
    struct geometry geometry;
    uint64_t blocks, wave, wave_count;
    struct work *waves;
    double longest; /* the longest warp of all, against a block's longest on average */
    enum { SURVEY_OPEN, SURVEY_DONE, SURVEY_FAULTED } state;
};

/* Completes it at once if all blocks follow patterns, and leaves the source knowing none. */
void survey_start(struct survey *survey, struct op_source *source, const struct machine *machine, uint64_t wave);

/* Otherwise this runs all blocks untimed, which must have no effects; or the other takes them to be equal. */
void survey_run_blocks(struct survey *survey);
void survey_assume_equal(struct survey *survey);

void survey_free(struct survey *survey);
