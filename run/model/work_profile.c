#include "run/model/work_profile.h"

#include <math.h>

#include "traces/ops/part.h"

enum { MOST_BLOCKS = 1 << 21, MOST_TOUCHES = 1 << 20, OPS_A_REQUEST = 16 };

struct tracker {
    struct op_learner learner;
    struct work_profile *work_profile;
    struct geometry geometry;
    struct trail *trail;
    double warp_work;
    size_t touches;
};

static void track_access(struct tracker *t, const struct op *op, const struct op_access *record)
{
    struct line_access lines[MAX_ACCESS_LINES];
    bool updates = op->kind == OP_ATOMIC || op->kind == OP_REDUCE;
    uint8_t kind = updates ? REQUEST_REDUCE : op->kind == OP_STORE ? REQUEST_WRITE : REQUEST_READ;
    unsigned count = coalesce_global(&t->geometry, record, op->width, updates, lines).count;
    for (unsigned i = 0; i < count; i++)
        VEC_PUSH(t->trail->touches, (struct touch){lines[i], (uint32_t)t->warp_work, record->shift, kind});
    t->touches += count;
    t->warp_work += count;
}

static bool take(struct op_learner *learner, unsigned warp)
{
    struct tracker *t = (struct tracker *)learner;
    const struct op_program *program = t->work_profile->source->program;
    const struct op_batch *batch = learner->batch;
    const struct op_access *record = batch->accesses.at;
    (void)warp;
    for (const struct op_visit *visit = batch->visits; visit < batch->visits + batch->visit_count; visit++) {
        struct op_segment segment = program->segments.at[visit->segment];
        t->warp_work += (segment.count + 1.0) / OPS_A_REQUEST;
        for (uint32_t i = 0; i < segment.count; i++) {
            const struct op *op = &program->ops.at[segment.first + i];
            if (op_is(op->kind, KIND_HAS_LANES) && record->mask && record->space == SPACE_GLOBAL)
                track_access(t, op, record);
            else if (op_kinds[op->kind].records)
                t->warp_work += record->space == SPACE_LOCAL ? 1 : 0.5;
            record += op_kinds[op->kind].records;
        }
    }
    bool is_short = t->touches < MOST_TOUCHES && t->warp_work < MOST_TOUCHES;
    if (batch->exits) {
        t->work_profile->longest = MAX(t->work_profile->longest, (uint32_t)t->warp_work);
        t->trail->work += t->warp_work;
        t->warp_work = 0;
    }
    return is_short;
}

/* A block that starts a pattern, or follows none, is also run with its barriers, to see whether it faults or hangs. */
static const struct trail *find_trail(struct tracker *t, uint64_t block)
{
    struct work_profile *o = t->work_profile;
    struct op_shifts shifts;
    int number = o->source->match_block(o->source, block, &shifts);
    if (number >= 0)
        return o->trails.at[number];
    t->trail = NEW(struct trail);
    bool learned = o->source->learn_block(o->source, block, &t->learner) >= 0;
    VEC_PUSH(o->trails, t->trail);
    return learned && part_run(o->source, block, 1, MOST_TOUCHES, NULL, &(struct diag){0}) ? t->trail : NULL;
}

static bool weigh_blocks(struct work_profile *o, struct tracker *t, double least_work)
{
    enum { UNEVENNESS = 8 }; /* how much more than the first block the others may do */
    const struct trail *first = find_trail(t, 0);
    double squares = 0;
    if (!first || first->work * UNEVENNESS * (double)o->blocks < least_work)
        return false;
    o->work = xcalloc(o->blocks, sizeof *o->work);
    for (uint64_t block = 0; block < o->blocks; block++) {
        const struct trail *trail = find_trail(t, block);
        if (!trail)
            return false;
        o->all_work += o->work[block] = (float)trail->work;
        o->lines += (double)trail->touches.count;
        squares += trail->work * trail->work;
    }
    double mean = o->all_work / (double)o->blocks;
    o->work_spread = sqrt(fmax(squares / (double)o->blocks - mean * mean, 0)) / mean;
    return o->all_work >= least_work;
}

bool work_profile_make(struct work_profile *o, struct op_source *source, const struct machine *machine,
                       double least_work)
{
    *o = (struct work_profile){source, op_product(source->launch.grid), .longest = 1};
    if (!source->start_patterns || !machine_shares_blocks(machine) || o->blocks > MOST_BLOCKS)
        return false;
    struct tracker t = {{op_batch_create(0), take}, o, .geometry = geometry_make(machine)};
    source->start_patterns(source, (uint64_t)machine->line_size);
    bool made = weigh_blocks(o, &t, least_work);
    op_batch_destroy(t.learner.batch);
    return made;
}

void work_profile_free(struct work_profile *o)
{
    VEC_EACH (trail, o->trails) {
        VEC_FREE((*trail)->touches);
        free(*trail);
    }
    VEC_FREE(o->trails);
    free(o->work);
}
