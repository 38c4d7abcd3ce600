#include "run/sampling/survey.h"

#include "sim/team.h"
#include "traces/ops/part.h"

enum { MOST_PULLS = 1 << 20 };

/* Weighs one block at a time. */
struct scales {
    _Alignas(64) struct work warps[OP_MAX_WARPS];
    unsigned ended;
    uint64_t longest, spans; /* of all its blocks: the longest warp, and the sum of each one's longest */
};

struct weight {
    struct work work;
    uint64_t span;
};

static uint64_t lines_of(const struct geometry *geometry, const struct op *op, const struct op_access *record)
{
    struct line_access lines[WARP_LANES + 1];
    if (!op_is(op->kind, KIND_HAS_LANES) || !record->mask ||
        (record->space != SPACE_GLOBAL && record->space != SPACE_LOCAL))
        return op_is(op->kind, KIND_BULK) ? record->value : 0;
    return record->space == SPACE_LOCAL
               ? 1
               : coalesce_global(geometry, record, op->width, op->kind == OP_ATOMIC || op->kind == OP_REDUCE, lines)
                     .count;
}

/* Returns whether the batch ends its block, and then gives the block's weight. */
static bool weigh(const struct survey *s, struct scales *scales, unsigned warp, const struct op_batch *batch,
                  struct weight *out)
{
    const struct op_program *program = s->source->program;
    const struct op_access *record = batch->accesses.at;
    for (const struct op_visit *visit = batch->visits; visit < batch->visits + batch->visit_count; visit++) {
        struct op_segment segment = program->segments.at[visit->segment];
        scales->warps[warp].instructions += segment.count;
        for (uint32_t i = 0; i < segment.count; i++) {
            const struct op *op = &program->ops.at[segment.first + i];
            if (op_is(op->kind, KIND_COMPUTES) || !op_kinds[op->kind].records)
                continue;
            scales->warps[warp].lines += lines_of(&s->geometry, op, record);
            record += op_record_count(op, record);
        }
    }
    if ((scales->ended += batch->exits) < op_launch_warps(&s->source->launch))
        return false;
    *out = (struct weight){0};
    for (; scales->ended; scales->warps[scales->ended] = (struct work){0}) {
        struct work work = scales->warps[--scales->ended];
        out->work.instructions += work.instructions;
        out->work.lines += work.lines;
        out->span = MAX(out->span, (uint64_t)work_weight(work));
    }
    return true;
}

static void add_block(struct survey *s, struct scales *scales, uint64_t block, struct weight weight)
{
    __atomic_fetch_add(&s->waves[block / s->wave].instructions, weight.work.instructions, __ATOMIC_RELAXED);
    __atomic_fetch_add(&s->waves[block / s->wave].lines, weight.work.lines, __ATOMIC_RELAXED);
    scales->longest = MAX(scales->longest, weight.span);
    scales->spans += weight.span;
}

static void conclude(struct survey *s, const struct scales *scales, size_t count)
{
    double longest = 0, spans = 0;
    for (size_t i = 0; i < count; i++) {
        longest = MAX(longest, (double)scales[i].longest);
        spans += (double)scales[i].spans;
    }
    s->longest = longest * (double)s->blocks / MAX(spans, 1);
    s->state = SURVEY_DONE;
}

struct pattern_scales {
    struct op_learner learner;
    struct survey *survey;
    struct weight weights[OP_MAX_PATTERNS], latest;
    unsigned pulls;
    struct scales scales;
};

static bool take(struct op_learner *learner, unsigned warp)
{
    struct pattern_scales *p = (struct pattern_scales *)learner;
    weigh(p->survey, &p->scales, warp, learner->batch, &p->latest);
    return ++p->pulls < MOST_PULLS;
}

/* A block that starts a pattern is also run with its barriers, to see whether it hangs. */
static bool weigh_by_pattern(struct pattern_scales *p, uint64_t block)
{
    struct op_source *source = p->survey->source;
    struct op_shifts shifts;
    int number = source->match_block(source, block, &shifts);
    if (number < 0) {
        if ((number = source->learn_block(source, block, &p->learner)) < 0 ||
            !part_run(source, block, 1, MOST_PULLS, NULL, &(struct diag){0}))
            return false;
        p->weights[number] = p->latest;
    }
    add_block(p->survey, &p->scales, block, p->weights[number]);
    return true;
}

void survey_start(struct survey *s, struct op_source *source, const struct machine *m, uint64_t wave)
{
    uint64_t blocks = op_product(source->launch.grid), block = 0;
    *s = (struct survey){source, geometry_make(m), blocks, wave, .wave_count = ceil_div(blocks, wave)};
    s->waves = xcalloc(s->wave_count, sizeof *s->waves);
    if (!source->start_patterns || !machine_shares_blocks(m))
        return;
    struct pattern_scales p = {{op_batch_create(0), take}, .survey = s};
    while (block < blocks && weigh_by_pattern(&p, block))
        block++;
    op_batch_destroy(p.learner.batch);
    source->start_patterns(source, (uint64_t)m->line_size);
    if (block == blocks)
        conclude(s, &p.scales, 1);
    else
        memset(s->waves, 0, s->wave_count * sizeof *s->waves);
}

struct block_scales {
    struct untimed_observer observer;
    struct survey *survey;
    struct scales scales[TEAM_MAX];
};

static bool observe(struct untimed_observer *observer, uint64_t block, unsigned warp, const struct op_batch *batch,
                    struct diag *diag)
{
    struct block_scales *b = (struct block_scales *)observer;
    struct weight weight;
    (void)diag;
    if (weigh(b->survey, &b->scales[batch->worker], warp, batch, &weight))
        add_block(b->survey, &b->scales[batch->worker], block, weight);
    return true;
}

/* A fault is left for the timed run to report. */
void survey_run_blocks(struct survey *s)
{
    struct block_scales b = {{observe, .is_reentrant = s->source->pulls_commute}, .survey = s};
    if (untimed_run(s->source, team_threads(), 0, &b.observer, &(struct diag){0}))
        conclude(s, b.scales, TEAM_MAX);
    else
        s->state = SURVEY_FAULTED;
}

void survey_assume_equal(struct survey *s)
{
    for (uint64_t i = 0; i < s->wave_count; i++)
        s->waves[i].instructions = MIN(s->wave, s->blocks - i * s->wave);
    s->longest = 1;
    s->state = SURVEY_DONE;
}

void survey_free(struct survey *s)
{
    free(s->waves);
}
