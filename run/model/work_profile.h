/* What can be told of a launch from its blocks' patterns, without timing it: the work of each block, and the lines that
 * it touches. Work is counted in about the host's time for one request. */
#pragma once

#include "models/gpu/access.h"
#include "models/gpu/gpu.h"

struct touch {
    struct line_access line;
    uint32_t work_before; /* in its warp */
    uint8_t shift, kind;
};

/* The lines of one pattern. */
struct trail {
    VEC(struct touch) touches;
    double work;
};

struct work_profile {
    struct op_source *source;
    uint64_t blocks;
    float *work; /* of each block */
    double all_work;
    double work_spread;         /* the standard deviation over the mean */
    double lines;               /* that all blocks' global accesses touch */
    VEC(struct trail *) trails; /* for each pattern */
    uint32_t longest;           /* the most work of one warp */
};

/* False if the launch has less work than `least_work`, or if a block follows no pattern. Free it either way. */
bool work_profile_make(struct work_profile *work_profile, struct op_source *source, const struct machine *machine,
                       double least_work);
void work_profile_free(struct work_profile *work_profile);
