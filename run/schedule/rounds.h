/* Notices a loop of equal launches, such as a benchmark's, and tells when its rounds need no more simulating.
 *
 * Once a loop has gone round, each launch finds the caches as one round leaves them. When two such rounds in a row also
 * agree, later ones copy the last. Copies leave the caches alone, which stay as they are at the end of a round. */
#pragma once

#include "run/result/result.h"

struct round_member {
    uint64_t identity;
    size_t place; /* in the result's launches */
    struct launch_facts facts;
    struct launch_details details;
};

/* Zeroed, it knows of no launch. */
struct rounds {
    VEC(struct round_member) body;
    size_t next;        /* in the body */
    unsigned completed; /* rounds; 0 until a launch has come again */
    bool agrees;        /* the present round has agreed so far with the one before */
    bool is_settled;
};

/* Launches have one identity if they run the same code on the same arguments, and the same data steers them. 0 is the
 * identity of none. Returns the launch that this one copies, or NULL if it is to be simulated and then noted. */
const struct round_member *rounds_find(struct rounds *rounds, uint64_t identity, uint64_t latency_fs);
void rounds_note(struct rounds *rounds, struct round_member launch);

/* What HBM has moved for the copies of the present round, of which the caches know nothing. */
uint64_t rounds_unseen_bytes(const struct rounds *rounds);

/* Something else has used the card. */
void rounds_forget(struct rounds *rounds);
