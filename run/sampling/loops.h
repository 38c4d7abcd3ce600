/* Leaves out rounds of a loop, while all resident blocks are in one. */
#pragma once

#include "run/sampling/account.h"

struct round_count {
    double time_fs, rounds;
};

struct loops {
    struct account *account;
    block_loops blocks, first_blocks; /* now, and when measuring began */
    VEC(struct round_count) counts;   /* of all blocks together, since then */
    struct reading from;
    uint64_t ended_blocks, entered_fs; /* when all were first seen in a loop, or 0 */
    double entered_rounds;
    double slope, bytes_a_round; /* of the last rounds left out, if it was easily found; the most new bytes of any */
    unsigned tries;              /* at measuring, each twice as long as the last */
};

/* Call it between windows. Returns when it is to be called again. */
uint64_t loops_look(struct loops *loops, uint64_t now_fs);

void loops_free(struct loops *loops);
