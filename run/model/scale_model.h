/* A card cut down to a few SMs, with their share of a launch's blocks and of the memory's size and bandwidth. */
#pragma once

#include "run/model/work_profile.h"
#include "traces/ops/wrapper.h"

struct scale_model {
    struct machine machine;
    struct wrapper picked;
    double scale;       /* from the picked blocks' work to that of all */
    double more_reads;  /* from HBM for each block, than on the whole card */
    double slower_tags; /* than those of the whole card */
};

bool scale_model_suits(const struct machine *full, const struct op_launch *launch);

/* `resident` is the blocks that an SM holds. If the blocks do equal work, they are picked in so many `runs` of
 * neighbours; else one by one. */
void scale_model_make(struct scale_model *model, const struct work_profile *work_profile, const struct machine *full,
                      unsigned sm_count, unsigned resident, unsigned runs);

void scale_model_free(struct scale_model *model);
