/* A launch is timed far faster if only what steers it is computed meanwhile, and its results apart. */
#pragma once

#include "traces/execute/execute.h"

/* A source of the launch's streams that changes no memory, or NULL if what the launch writes may steer it. Unless it is
 * alone with the memory, no data at all may steer it. */
struct op_source *separation_open_streams(struct execution execution, bool is_alone);
