/* Leaves out rounds of a loop, while all resident blocks are in one. */
#pragma once

#include "run/sampling/account.h"

struct loops {
    struct account *account;
    block_loops blocks, first_blocks;  /* now, and when measuring began */
    VEC(struct reading) readings;      /* since then, with the rounds of all blocks in place of COUNT_NONE */
    uint64_t ended_blocks, entered_fs; /* when all were first seen in a loop, or 0 */
    double entered_rounds;
    double slope, bytes_a_round; /* of the last rounds left out, if it was easily found; the most new bytes of any */
    unsigned tries;              /* at measuring, each twice as long as the last */
};

/* Call it between windows. Returns when it is to be called again. */
uint64_t loops_look(struct loops *loops, uint64_t now_fs);

void loops_free(struct loops *loops);
