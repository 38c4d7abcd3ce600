/* Runs a launch for its effects alone. Warps take turns and barriers hold, but nothing takes time. */
#pragma once

#include "traces/ops/plan.h"

/* Sees every batch as it is pulled. It may be NULL. */
struct untimed_observer {
    bool (*batch)(struct untimed_observer *self, uint64_t block, unsigned warp, const struct op_batch *batch,
                  struct diag *diag);
    bool is_reentrant; /* it may be called on several threads at once, which batch->worker tells apart */
};

/* Independent blocks are shared among `threads`, if the observer allows. A launch that takes more than `max_pulls`
 * batches is stopped; with 0, traces/ops/time_limit.h sets the limit. */
bool untimed_run(struct op_source *source, unsigned threads, uint64_t max_pulls, struct untimed_observer *observer,
                 struct diag *diag);

/* The same within the user's --max-cycles, which may be 0. It counts the warps' instructions. */
bool untimed_compute(struct op_source *source, unsigned threads, uint64_t max_cycles, uint64_t *instructions,
                     struct diag *diag);

/* All tasks in order, then the plan's checks. */
bool untimed_run_plan(struct plan *plan, unsigned threads, struct diag *diag);
