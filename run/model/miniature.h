/* --fast for a model's large launches: a few SMs, with their share of the memory, run their share of the blocks. Their
 * L2 starts with its share of what the launches before have left. */
#pragma once

#include "run/model/recency.h"
#include "run/model/scale_model.h"
#include "run/result/result.h"

struct miniature {
    struct work_profile work_profile;
    struct scale_model model;
};

/* False if the launch is small, or its blocks are uneven or share much data. Free it either way. */
bool miniature_make(struct miniature *miniature, struct op_source *source, const struct machine *machine);
void miniature_free(struct miniature *miniature);

/* Keeps of each range the lines that the miniature's blocks touch, and fills up its share with others. */
void miniature_thin_out(const struct miniature *miniature, struct recency *recency);

/* Makes the miniature's facts those of the whole launch. */
void miniature_enlarge(const struct miniature *miniature, struct launch_facts *facts);
