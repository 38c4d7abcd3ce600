/* Finds the loop of a pattern's streams, and moves warps on by whole rounds of it, for a sampler.
 *
 * Words repeat with a period if each differs from the one a period before by as much as that did: steps and counts not
 * at all, and lines by a stride. So a warp can move on by periods from any word of the loop. */
#include "models/gpu/parts.h"

enum { FEWEST_ROUNDS = 16, MOST_CANDIDATES = 1024 };

static const struct compiled_segment *segment_at(const struct running_launch *running, union word word)
{
    VEC_EACH (segment, running->segments)
        if (segment->steps && segment->steps == word.step)
            return segment;
    return NULL;
}

static bool repeats(const union word *word, size_t period)
{
    return word[2 * period].number - word[period].number == word[period].number - word->number;
}

/* A loop that holds the middle half of the words, with the shortest period that it has; else one of no period. */
static struct warp_loop find_loop(const struct running_launch *running, const union word *words, size_t count)
{
    const union word *first = words + count / 4, *end = words + count;
    while (first < words + count / 2 && !segment_at(running, *first))
        first++;
    for (size_t period = 1, tried = 0;
         period <= count / FEWEST_ROUNDS && first < words + count / 2 && tried < MOST_CANDIDATES; period++) {
        if (first[period].number != first->number)
            continue;
        const union word *start = first, *last = first;
        tried++;
        while (last + 2 * period < end && repeats(last, period))
            last++;
        if (last < first + period || last + 2 * period < end - count / 4)
            continue;
        while (start > words && repeats(start - 1, period))
            start--;
        start = first - (size_t)(first - start) / period * period;
        return (struct warp_loop){start, (uint32_t)period, (uint32_t)(((size_t)(last - start) + 2 * period) / period)};
    }
    return (struct warp_loop){0};
}

/* Ops at which warps wait for each other. */
static unsigned meetings_in(const struct running_launch *running, struct warp_loop loop)
{
    unsigned count = 0;
    for (const union word *word = loop.first; word < loop.first + loop.period; word++) {
        const struct compiled_segment *segment = segment_at(running, *word);
        for (const struct step *step = segment ? segment->steps : NULL; step; step = step->last ? NULL : step + 1)
            count += step->kind == OP_BARRIER || step->kind == OP_BARRIER_ARRIVE ||
                     (step->kind == OP_COMMIT && step->width == GROUP_MMA);
    }
    return count;
}

/* Unless the rounds of all warps pass as many barriers, a block has no loop. */
static void find_loops(struct running_launch *running, struct shared_streams *pattern)
{
    unsigned warps = running->launch->occupancy.warps_per_block;
    bool agree = pattern->words.count;
    pattern->loops = ARENA_ARRAY(&running->arena, struct warp_loop, warps);
    for (unsigned i = 0; i < warps && agree; i++) {
        pattern->loops[i] =
            find_loop(running, pattern->words.at + pattern->ends[i], pattern->ends[i + 1] - pattern->ends[i]);
        agree = pattern->loops[i].period &&
                meetings_in(running, pattern->loops[i]) == meetings_in(running, pattern->loops[0]);
    }
    pattern->has_loops = agree;
}

static bool read_block(struct thread_block *block, struct block_loop *out)
{
    struct shared_streams *pattern = block->pattern;
    const struct sm *sm = block->sm;
    if (pattern && !pattern->loops)
        find_loops(block->running, pattern);
    if (!pattern || !pattern->has_loops)
        return false;
    *out = (struct block_loop){block, .warps = block->running->launch->occupancy.warps_per_block, .left = UINT32_MAX};
    for (unsigned i = 0; i < out->warps; i++) {
        struct warp_loop loop = pattern->loops[i];
        const union word *next = block->warps[i]->next;
        uint32_t done = next > loop.first ? (uint32_t)(next - 1 - loop.first) / loop.period : UINT32_MAX;
        if (done >= loop.rounds)
            return false;
        out->done += (double)done / out->warps;
        out->left = MIN(out->left, loop.rounds - 1 - done);
    }
    uint64_t older = count_bits(sm->residents->older[block->warps[0]->place]),
             kind[] = {l2_group_of(sm->gpu->machine, sm->index), older, count_bits(sm->used_places),
                       pattern->loops->period};
    out->kind = hash_bytes(kind, sizeof kind, 0);
    return true;
}

bool gpu_read_loops(const struct gpu_launch *launch, block_loops *blocks)
{
    const struct running_launch *running = launch->running;
    blocks->count = 0;
    VEC_EACH (block, running->gpu->all_blocks) {
        struct block_loop found;
        if (!(*block)->state)
            continue;
        if ((*block)->running != running || !read_block(*block, &found))
            return false;
        VEC_PUSH(*blocks, found);
    }
    return blocks->count;
}

void gpu_skip_rounds(const block_loops *blocks)
{
    VEC_EACH (each, *blocks)
        for (unsigned i = 0; i < each->warps; i++)
            each->block->warps[i]->next += (size_t)MIN(each->skip, each->left) * each->block->pattern->loops[i].period;
}
