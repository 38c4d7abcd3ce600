/* The one way in which work is shared among the host's threads. */
#pragma once

#include <stdatomic.h>

#include "sim/base.h"

enum { TEAM_MAX = 16 }; /* for callers that keep something for each member */

/* Calls the job on `size` threads at once, and returns when all are done. The caller is member 0. If the host refuses
 * threads the team is smaller, and the job is told its real size. A member's lack of memory becomes the caller's. */
void team_run(unsigned size, void (*job)(void *context, unsigned member, unsigned size), void *context);

/* The threads that the caller may use: the process's, or for a member its share of them. At most TEAM_MAX. */
unsigned team_threads(void);

/* Sets the process's threads; 0 is one for each core. */
void team_limit(unsigned threads);

/* For a member: spins until the count is at least that, and returns it. If another member lacks memory, so does it. */
unsigned team_await(const atomic_uint *count, unsigned least);
