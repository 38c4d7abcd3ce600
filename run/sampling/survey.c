#include "run/sampling/survey.h"

#include <math.h>

#include "sim/map.h"
#include "traces/ops/part.h"

#define LIKENESS 0.1
enum { MOST_PULLS = 1 << 20 };

struct touch {
    uint32_t line, shift, writes;
};

typedef VEC(struct touch) touch_list; /* the distinct lines of a pattern */

/* Weighs one block at a time. */
struct scales {
    _Alignas(64) struct effort warps[OP_MAX_WARPS];
    unsigned ended;
    uint64_t longest, spans; /* of all its blocks: the longest warp, and the sum of each one's longest */
    struct sightings *seen;
    touch_list *touches; /* if not NULL, lines go here instead */
    struct map places;   /* 1 more than each one's there */
};

struct weight {
    struct effort effort;
    uint64_t span;
};

static void note_line(struct scales *scales, uint32_t line, uint32_t shift, bool writes)
{
    touch_list *touches = scales->touches;
    if (!touches) {
        locality_note(scales->seen, line, writes);
        return;
    }
    uint64_t *place = map_at(&scales->places, (uint32_t[]){line, shift}, 2 * sizeof line);
    if (!*place) {
        VEC_PUSH(*touches, ((struct touch){line, shift, 0}));
        *place = touches->count;
    }
    touches->at[*place - 1].writes += writes;
}

static void weigh_access(const struct survey *s, struct scales *scales, const struct op *op,
                         const struct op_access *record, struct effort *effort)
{
    struct line_access lines[WARP_LANES + 1];
    bool updates = op->kind == OP_ATOMIC || op->kind == OP_REDUCE;
    if (!op_is(op->kind, KIND_HAS_LANES) || !record->mask) {
        effort->lines += op_is(op->kind, KIND_BULK) ? record->value : 0;
    } else if (record->space == SPACE_SHARED) {
        enum bank_rule rule = updates ? BANKS_ATOMIC : op->kind == OP_LOAD ? BANKS_LOAD : BANKS_STORE;
        effort->wavefronts += s->banks_count(&s->geometry, record, op->width, rule).cycles;
    } else if (record->space == SPACE_GLOBAL) {
        unsigned count = coalesce_global(&s->geometry, record, op->width, updates, lines).count;
        effort->lines += count;
        for (unsigned i = 0; i < count; i++)
            note_line(scales, lines[i].line, record->shift, updates || op->kind == OP_STORE);
    } else {
        effort->lines += record->space == SPACE_LOCAL;
    }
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
            weigh_access(s, scales, op, record, &scales->warps[warp]);
            record += op_record_count(op, record);
        }
    }
    if ((scales->ended += batch->exits) < op_launch_warps(&s->source->launch))
        return false;
    *out = (struct weight){0};
    for (; scales->ended; scales->warps[scales->ended] = (struct effort){0}) {
        struct effort effort = scales->warps[--scales->ended];
        effort_add(&out->effort, effort);
        out->span = MAX(out->span, (uint64_t)effort_weight(effort));
    }
    return true;
}

static void add_block(struct survey *s, struct scales *scales, uint64_t block, struct weight weight)
{
    struct effort *wave = &s->waves[block / s->wave];
    __atomic_fetch_add(&wave->instructions, weight.effort.instructions, __ATOMIC_RELAXED);
    __atomic_fetch_add(&wave->lines, weight.effort.lines, __ATOMIC_RELAXED);
    __atomic_fetch_add(&wave->wavefronts, weight.effort.wavefronts, __ATOMIC_RELAXED);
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
    locality_conclude(scales->seen, count, s->localities, s->wave_count, s->cache_lines);
}

struct pattern_scales {
    struct op_learner learner;
    struct survey *survey;
    struct weight weights[OP_MAX_PATTERNS], latest;
    touch_list touches[OP_MAX_PATTERNS], latest_touches;
    unsigned pulls;
    struct scales scales;
    struct sightings seen;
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
    struct survey *s = p->survey;
    struct op_shifts shifts;
    int number = s->source->match_block(s->source, block, &shifts);
    if (number < 0) {
        if ((number = s->source->learn_block(s->source, block, &p->learner)) < 0 ||
            !part_run(s->source, block, 1, MOST_PULLS, NULL, &(struct diag){0}))
            return false;
        p->weights[number] = p->latest;
        map_free(&p->scales.places);
        p->touches[number] = p->latest_touches;
        p->latest_touches = (touch_list){0};
        shifts = (struct op_shifts){0};
    }
    add_block(s, &p->scales, block, p->weights[number]);
    locality_enter(&p->seen, s->localities, block / s->wave);
    VEC_EACH (touch, p->touches[number])
        locality_note(&p->seen,
                      touch->line + (uint32_t)((uint64_t)shifts.bytes[touch->shift] >> s->geometry.line_shift),
                      touch->writes);
    return true;
}

void survey_start(struct survey *s, struct op_source *source, const struct machine *m, uint64_t wave,
                  double cache_bytes)
{
    uint64_t blocks = op_product(source->launch.grid), block = 0;
    *s = (struct survey){source,
                         geometry_make(m),
                         SIMD_PICK(banks_count, simd_level()),
                         blocks,
                         wave,
                         .wave_count = ceil_div(blocks, wave),
                         .cache_lines = cache_bytes / m->line_size,
                         .lines_a_second = m->dram_bandwidth / m->line_size};
    s->waves = xcalloc(s->wave_count, sizeof *s->waves);
    s->localities = xcalloc(s->wave_count, sizeof *s->localities);
    if (!source->start_patterns || !machine_shares_blocks(m))
        return;
    struct pattern_scales p = {{op_batch_create(0), take}, .survey = s};
    p.scales = (struct scales){.seen = &p.seen, .touches = &p.latest_touches};
    while (block < blocks && weigh_by_pattern(&p, block))
        block++;
    op_batch_destroy(p.learner.batch);
    for (unsigned i = 0; i < OP_MAX_PATTERNS; i++)
        VEC_FREE(p.touches[i]);
    VEC_FREE(p.latest_touches);
    map_free(&p.scales.places);
    source->start_patterns(source, (uint64_t)m->line_size);
    conclude(s, &p.scales, 1);
    if (block == blocks) {
        s->state = SURVEY_DONE;
        return;
    }
    memset(s->waves, 0, s->wave_count * sizeof *s->waves);
    memset(s->localities, 0, s->wave_count * sizeof *s->localities);
}

struct block_scales {
    struct untimed_observer observer;
    struct survey *survey;
    struct scales scales[TEAM_MAX];
    struct sightings seen[TEAM_MAX];
};

static bool observe(struct untimed_observer *observer, uint64_t block, unsigned warp, const struct op_batch *batch,
                    struct diag *diag)
{
    struct block_scales *b = (struct block_scales *)observer;
    struct scales *scales = &b->scales[batch->worker];
    struct weight weight;
    (void)diag;
    locality_enter(scales->seen, b->survey->localities, block / b->survey->wave);
    if (weigh(b->survey, scales, warp, batch, &weight))
        add_block(b->survey, scales, block, weight);
    return true;
}

/* A fault is left for the timed run to report. */
void survey_run_blocks(struct survey *s)
{
    struct block_scales *b = xaligned(sizeof *b);
    b->observer = (struct untimed_observer){observe, s->source->pulls_commute};
    b->survey = s;
    for (unsigned i = 0; i < TEAM_MAX; i++)
        b->scales[i].seen = &b->seen[i];
    s->state =
        untimed_run(s->source, team_threads(), 0, &b->observer, &(struct diag){0}) ? SURVEY_DONE : SURVEY_FAULTED;
    conclude(s, b->scales, TEAM_MAX);
    free(b);
}

void survey_assume_equal(struct survey *s)
{
    for (uint64_t i = 0; i < s->wave_count; i++)
        s->waves[i].instructions = MIN(s->wave, s->blocks - i * s->wave);
    s->longest = 1;
    s->state = SURVEY_DONE;
}

struct effort survey_effort(const struct survey *s, uint64_t first, uint64_t count)
{
    struct effort sum = {0};
    for (uint64_t i = first; i < first + count; i++)
        effort_add(&sum, s->waves[i]);
    return sum;
}

struct wave_kind survey_kind(const struct survey *s, uint64_t first, uint64_t count, double wave_fs)
{
    struct effort sum = survey_effort(s, first, count);
    double n = (double)count;
    struct wave_kind kind = {(double)sum.instructions / n, (double)sum.lines / n, (double)sum.wavefronts / n,
                             .most_fresh = wave_fs * 1e-15 * s->lines_a_second / LINES_A_SAMPLE};
    for (uint64_t i = first; i < first + count; i++) {
        kind.fresh += s->localities[i].fresh / n;
        kind.hottest += s->localities[i].hottest / n;
    }
    return kind;
}

/* For counts that are as noisy as those of random events. */
static bool is_near(double one, double other, double slack)
{
    return fabs(one - other) <= slack + 3 * sqrt(MAX(one, other));
}

bool survey_is_like(const struct survey *s, uint64_t first, uint64_t count, const struct wave_kind *kind)
{
    struct wave_kind own = survey_kind(s, first, count, 0);
    return fabs(own.instructions - kind->instructions) <= LIKENESS * kind->instructions &&
           fabs(own.lines - kind->lines) <= LIKENESS * kind->lines &&
           is_near(own.wavefronts, kind->wavefronts, LIKENESS * kind->wavefronts) &&
           is_near(own.fresh, kind->fresh, LIKENESS * kind->most_fresh) &&
           is_near(own.hottest, kind->hottest, LIKENESS * kind->hottest + kind->lines / WRITE_BINS);
}

void survey_free(struct survey *s)
{
    free(s->waves);
    free(s->localities);
}
