/* Blocks that follow one pattern share its resolved words, and the source runs only the first of them. */
#include "models/gpu/parts.h"

enum { MOST_WORDS = 2 << 20 }; /* for all patterns of a launch */
enum { FEWEST_BLOCKS = 4 };    /* that must be left for a new pattern to pay */

struct learner {
    struct op_learner learner;
    struct running_launch *running;
    struct shared_streams *pattern;
    uint64_t block;
};

static bool take(struct op_learner *self, unsigned warp)
{
    struct learner *learner = (struct learner *)self;
    struct running_launch *running = learner->running;
    struct shared_streams *pattern = learner->pattern;
    size_t before = pattern->words.count;
    resolve_batch(running->gpu->worker, running, learner->block, warp, &pattern->words, &pattern->tallies);
    pattern->ends[warp + 1] = (uint32_t)pattern->words.count;
    running->pattern_words += pattern->words.count - before;
    return running->pattern_words < MOST_WORDS && (pattern->words.count > before || self->batch->exits);
}

static void pattern_free(struct shared_streams *pattern)
{
    VEC_FREE(pattern->words);
    VEC_FREE(pattern->tallies);
    free(pattern);
}

static struct shared_streams *learn(struct gpu *gpu, struct running_launch *running, uint64_t index)
{
    struct learner learner = {{gpu->worker->batch, take}, running, NEW(struct shared_streams), index};
    gpu->worker->batch->worker = 0;
    if (running->source->learn_block(running->source, index, &learner.learner) < 0) {
        pattern_free(learner.pattern);
        return NULL;
    }
    VEC_PUSH(running->patterns, learner.pattern);
    return learner.pattern;
}

struct shared_streams *pattern_find(struct gpu *gpu, struct running_launch *running, uint64_t index, uint32_t *shifts)
{
    struct op_source *source = running->source;
    struct op_shifts found;
    if (!source->start_patterns || !gpu->shares_blocks)
        return NULL;
    int number = source->match_block(source, index, &found);
    if (number < 0) {
        memset(shifts, 0, OP_MAX_SHIFTS * sizeof *shifts);
        return running->blocks - index < FEWEST_BLOCKS ? NULL : learn(gpu, running, index);
    }
    for (unsigned i = 0; i < found.count; i++)
        shifts[i] = (uint32_t)((uint64_t)found.bytes[i] >> gpu->geometry.line_shift);
    return running->patterns.at[number];
}

void patterns_count(struct running_launch *running, tally_list *totals)
{
    VEC_EACH (entry, running->patterns) {
        struct shared_streams *pattern = *entry;
        for (size_t i = 0; i < pattern->tallies.count; i++) {
            totals->at[i].visits += pattern->uses * pattern->tallies.at[i].visits;
            totals->at[i].lanes += pattern->uses * pattern->tallies.at[i].lanes;
        }
        pattern->uses = 0;
    }
}

void patterns_free(struct running_launch *running)
{
    VEC_EACH (pattern, running->patterns)
        pattern_free(*pattern);
    VEC_FREE(running->patterns);
}
