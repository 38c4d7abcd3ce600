/* The work of every wave of a launch, found without timing it, so that no block is left out unseen. */
#pragma once

#include "models/gpu/access.h"
#include "run/sampling/locality.h"

struct effort {
    uint64_t instructions, lines; /* of warps; that their global and local accesses touch */
    uint64_t wavefronts;          /* in shared memory */
};

static inline void effort_add(struct effort *sum, struct effort more)
{
    *sum = (struct effort){sum->instructions + more.instructions, sum->lines + more.lines,
                           sum->wavefronts + more.wavefronts};
}

/* In instructions. */
static inline double effort_weight(struct effort work)
{
    enum { INSTRUCTIONS_A_LINE = 16, INSTRUCTIONS_A_WAVEFRONT = 4 };
    return (double)work.instructions + INSTRUCTIONS_A_LINE * (double)work.lines +
           INSTRUCTIONS_A_WAVEFRONT * (double)work.wavefronts;
}

struct survey {
    struct op_source *source;
    struct geometry geometry;
    struct resolved_access (*banks_count)(const struct geometry *, const struct op_access *, unsigned, enum bank_rule);
    uint64_t blocks, wave, wave_count;
    double cache_lines, lines_a_second; /* the second of HBM */
    struct effort *waves;
    struct wave_locality *localities;
    double longest; /* the longest warp of all, against a block's longest on average */
    enum { SURVEY_OPEN, SURVEY_DONE, SURVEY_FAULTED } state;
};

/* Completes it at once if all blocks follow patterns, and leaves the source knowing none. */
void survey_start(struct survey *survey, struct op_source *source, const struct machine *machine, uint64_t wave,
                  double cache_bytes);

/* Otherwise this runs all blocks untimed, which must have no effects; or the other takes them to be equal. */
void survey_run_blocks(struct survey *survey);
void survey_assume_equal(struct survey *survey);

struct effort survey_effort(const struct survey *survey, uint64_t first, uint64_t count);

/* The mean of some waves. */
struct wave_kind {
    double instructions, lines, wavefronts, fresh, hottest;
    double most_fresh; /* that HBM could bring in a wave's time */
};

struct wave_kind survey_kind(const struct survey *survey, uint64_t first, uint64_t count, double wave_fs);

/* Whether these waves should take as long, for their effort, as those of that kind. */
bool survey_is_like(const struct survey *survey, uint64_t first, uint64_t count, const struct wave_kind *kind);

void survey_free(struct survey *survey);
