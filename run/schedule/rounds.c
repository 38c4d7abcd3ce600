#include "run/schedule/rounds.h"

#include <math.h>

#define SAME_TIME 0.005
#define SAME_TRAFFIC 0.01
enum { LONGEST_BODY = 256 };

void rounds_forget(struct rounds *rounds)
{
    VEC_FREE(rounds->body);
    *rounds = (struct rounds){0};
}

const struct round_member *rounds_find(struct rounds *rounds, uint64_t identity, uint64_t latency_fs)
{
    if (!rounds->is_settled)
        return NULL;
    const struct round_member *original = &rounds->body.at[rounds->next];
    if (original->identity != identity || original->facts.latency_fs != latency_fs) {
        rounds_forget(rounds);
        return NULL;
    }
    rounds->next = (rounds->next + 1) % rounds->body.count;
    return original;
}

uint64_t rounds_unseen_bytes(const struct rounds *rounds)
{
    uint64_t bytes = 0;
    for (size_t i = 0; rounds->is_settled && i < rounds->next; i++)
        bytes +=
            rounds->body.at[i].facts.counters[DRAM_READ_BYTES] + rounds->body.at[i].facts.counters[DRAM_WRITE_BYTES];
    return bytes;
}

static bool agree(const struct launch_facts *a, const struct launch_facts *b)
{
    static const enum counter sectors[] = {L2_READ_HITS, FAR_READ_SECTORS},
                              bytes[] = {DRAM_READ_BYTES, DRAM_WRITE_BYTES};
    bool same = a->latency_fs == b->latency_fs && !b->counters[PAGE_FAULTS] &&
                fabs((double)a->time_fs - (double)b->time_fs) <= SAME_TIME * (double)b->time_fs;
    for (size_t i = 0; i < COUNT(sectors); i++)
        same &= fabs((double)a->counters[sectors[i]] - (double)b->counters[sectors[i]]) <=
                    SAME_TRAFFIC * (double)b->counters[L2_READ_SECTORS] &&
                fabs((double)a->counters[bytes[i]] - (double)b->counters[bytes[i]]) <=
                    SAME_TRAFFIC * (double)(b->counters[DRAM_READ_BYTES] + b->counters[DRAM_WRITE_BYTES]);
    return same;
}

/* A launch that has come before starts the second round, and what came before it is no part of the loop. */
static void look_for_loop(struct rounds *rounds, uint64_t identity)
{
    for (size_t i = 0; i < rounds->body.count && !rounds->completed; i++)
        if (rounds->body.at[i].identity == identity) {
            memmove(rounds->body.at, rounds->body.at + i, (rounds->body.count -= i) * sizeof *rounds->body.at);
            rounds->completed = 1;
        }
}

void rounds_note(struct rounds *rounds, struct round_member launch)
{
    look_for_loop(rounds, launch.identity);
    if (!launch.identity || (rounds->completed ? rounds->body.at[rounds->next].identity != launch.identity
                                               : rounds->body.count == LONGEST_BODY))
        rounds_forget(rounds);
    if (!rounds->completed) {
        if (launch.identity)
            VEC_PUSH(rounds->body, launch);
        return;
    }
    struct round_member *before = &rounds->body.at[rounds->next];
    rounds->agrees = (rounds->agrees || !rounds->next) && agree(&before->facts, &launch.facts);
    *before = launch;
    if (++rounds->next < rounds->body.count)
        return;
    rounds->next = 0;
    rounds->is_settled = ++rounds->completed > 2 && rounds->agrees;
}
