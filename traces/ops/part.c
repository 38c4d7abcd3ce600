#include "traces/ops/part.h"

#include "sim/team.h"
#include "traces/ops/wrapper.h"

bool part_run(struct op_source *whole, uint64_t first, uint32_t count, uint64_t max_pulls,
              struct untimed_observer *observer, struct diag *diag)
{
    struct wrapper part = wrapper_make(whole, first);
    memcpy(part.source.launch.grid, (uint32_t[]){count, 1, 1}, sizeof part.source.launch.grid);
    return untimed_run(&part.source, team_threads(), max_pulls, observer, diag);
}
