#include "traces/workload/survey.h"

#include <math.h>

#include "traces/ops/part.h"
#include "traces/workload/workload.h"

enum { CORNERS = 8, MOST_BLOCKS = 24, MOST_PULLS = 1 << 20 };
#define STEP_TOLERANCE 0.02

struct probe {
    struct untimed_observer observer;
    const struct step_data *step;
    const struct unit_program *program;
    const struct op_program *ops;
    struct survey *survey;
    struct span *reached; /* by the block that runs, for each use */
    bool writes_elsewhere;
};

static struct span buffer_span(const struct pointer_argument *pointer)
{
    return (struct span){pointer->buffer->region->address, pointer->buffer->region->bytes};
}

/* A texture is reached through a descriptor. */
static uint64_t pointer_value(const struct step_data *step, uint32_t index)
{
    const struct pointer_argument *pointer = &step->pointers[index];
    uint64_t value = buffer_span(pointer).address;
    if (pointer->kind != POINTS_BY_TEXTURE)
        memcpy(&value, step->parameters + pointer->offset, sizeof value);
    return value;
}

/* The nearest pointer into the address's buffer, if possible one below it; or -1. */
static int owner_of(const struct probe *p, uint64_t address)
{
    int owner = -1;
    for (uint32_t i = 0; i < p->survey->use_count; i++)
        if (span_overlaps(buffer_span(&p->step->pointers[i]), (struct span){address, 1}) &&
            (owner < 0 || address - p->survey->uses[i].pointer < address - p->survey->uses[owner].pointer))
            owner = (int)i;
    return owner;
}

static void note_access(struct probe *p, enum op_kind kind, const struct op_access *access, uint32_t width)
{
    bool updates = kind == OP_ATOMIC || kind == OP_REDUCE,
         writes = updates || kind == OP_STORE || kind == OP_BULK_STORE;
    double bytes = (double)width * (access->list || access->stride ? count_bits(access->mask) : 1);
    if (!access->mask || kind == OP_PREFETCH)
        return;
    p->survey->shared_read_bytes += access->space == SPACE_SHARED && kind == OP_LOAD ? bytes : 0;
    if (access->space != SPACE_GLOBAL)
        return;
    int owner = owner_of(p, op_lane_address(access, lowest_bit(access->mask)));
    p->writes_elsewhere |= owner < 0 && writes;
    if (owner < 0)
        return;
    struct operand_use *use = &p->survey->uses[owner];
    for (uint32_t lanes = access->mask; lanes; lanes &= lanes - 1)
        p->reached[owner] =
            span_join(p->reached[owner], (struct span){op_lane_address(access, lowest_bit(lanes)), width});
    *(writes ? &use->written_bytes : &use->read_bytes) += bytes;
    use->reads |= updates || !writes;
    use->writes |= writes;
    use->updates |= updates;
}

/* Returns the record after the op's. */
static const struct op_access *note_op(struct probe *p, const struct op *op, const struct op_access *access)
{
    uint32_t rows = (op_is(op->kind, KIND_BULK)) && !(op->flags & OP_ONLY_TO_L2) ? access->value : 0;
    p->survey->multiply_adds += op->kind == OP_MMA || op->kind == OP_GROUP_MMA ? op->amount : 0;
    if (op_is(op->kind, KIND_HAS_LANES))
        note_access(p, op->kind, access, op->width);
    for (uint32_t i = 1; i <= rows; i++)
        note_access(p, op->kind, &access[i], access[i].value);
    return access + op_record_count(op, access);
}

static bool note_batch(struct untimed_observer *observer, uint64_t block, unsigned warp, const struct op_batch *batch,
                       struct diag *diag)
{
    (void)block, (void)warp, (void)diag;
    struct probe *p = (struct probe *)observer;
    const struct op_access *access = batch->accesses.at;
    for (const struct op_visit *visit = batch->visits; visit < batch->visits + batch->visit_count; visit++) {
        struct op_segment segment = p->ops->segments.at[visit->segment];
        p->survey->warp_instructions += segment.count;
        for (int pass = 0; pass < UNIT_PASSES; pass++)
            p->survey->work_bytes[pass] += count_bits(visit->mask) * p->program->work_bytes[visit->segment][pass];
        for (uint32_t i = 0; i < segment.count; i++)
            access = note_op(p, &p->ops->ops.at[segment.first + i], access);
    }
    return true;
}

/* The corners of the grid bound the addresses. Blocks between them show whether the tensors keep in step. */
static size_t choose_blocks(const struct op_launch *launch, size_t tries, uint64_t blocks[MOST_BLOCKS])
{
    const uint32_t *grid = launch->grid;
    size_t count = 0;
    for (size_t i = 0; i < tries; i++) {
        uint64_t x = i & 1 ? grid[0] - 1 : 0, y = i & 2 ? grid[1] - 1 : 0, z = i & 4 ? grid[2] - 1 : 0;
        blocks[count] = i < CORNERS ? x + grid[0] * (y + grid[1] * z) : mix64(i) % op_product(grid);
        size_t same = 0;
        while (blocks[same] != blocks[count])
            same++;
        count += same == count;
    }
    return count;
}

static double place_in(struct span whole, struct span part)
{
    return ((double)(part.address - whole.address) + (double)part.bytes / 2) / (double)whole.bytes;
}

static void find_steps(struct survey *s, const struct span *reached, size_t blocks)
{
    uint32_t lead = 0;
    for (uint32_t i = 0; i < s->use_count; i++)
        if (s->uses[i].reads && (!s->uses[lead].reads || s->uses[i].span.bytes > s->uses[lead].span.bytes))
            lead = i;
    for (uint32_t i = 0; i < s->use_count; i++) {
        s->uses[i].in_step = true;
        for (const struct span *row = reached; row < reached + blocks * s->use_count; row += s->use_count)
            if (row[i].bytes && row[lead].bytes &&
                fabs(place_in(s->uses[i].span, row[i]) - place_in(s->uses[lead].span, row[lead])) > STEP_TOLERANCE)
                s->uses[i].in_step = false;
    }
}

static void scale(struct survey *s, double factor)
{
    for (struct operand_use *use = s->uses; use < s->uses + s->use_count; use++) {
        use->read_bytes *= factor;
        use->written_bytes *= factor;
    }
    for (int pass = 0; pass < UNIT_PASSES; pass++)
        s->work_bytes[pass] *= factor;
    s->shared_read_bytes *= factor;
    s->warp_instructions *= factor;
    s->multiply_adds *= factor;
}

/* Nothing steers, so these blocks compute addresses alone and change no memory. */
static bool run_blocks(const struct workload *w, struct probe *p, struct arena *arena)
{
    const struct step_data *step = p->step;
    struct survey *s = p->survey;
    struct diag ignored = {0}; /* the launch itself reports a fault */
    struct op_source *source = execute_open(&(struct execution){.lowered = workload_as_ptx(step->kernel),
                                                                .memory = w->memory,
                                                                .launch = step->launch,
                                                                .parameters = step->parameters,
                                                                .sm_count = w->options.sm_count,
                                                                .printed = stderr},
                                            &ignored);
    if (!source)
        return false;
    uint64_t blocks[MOST_BLOCKS];
    size_t count = choose_blocks(&step->launch, s->flaw ? CORNERS : MOST_BLOCKS, blocks);
    struct span *reached = ARENA_ARRAY(arena, struct span, count * s->use_count);
    bool ok = true;
    p->ops = source->program;
    for (size_t i = 0; ok && i < count; i++) {
        p->reached = reached + i * s->use_count;
        ok = part_run(source, blocks[i], 1, MOST_PULLS, &p->observer, &ignored);
        for (uint32_t use = 0; use < s->use_count; use++)
            s->uses[use].span =
                p->reached[use].bytes ? span_join(s->uses[use].span, p->reached[use]) : s->uses[use].span;
    }
    source->destroy(source);
    find_steps(s, reached, count);
    scale(s, (double)op_product(step->launch.grid) / (double)count);
    return ok;
}

static void assume_the_most(struct survey *s, const struct step_data *step, const struct unit_program *program)
{
    for (uint32_t i = 0; i < s->use_count; i++) {
        uint64_t pointer = s->uses[i].pointer, pointee = target_of_word(step->pointers[i].offset);
        s->uses[i] = (struct operand_use){pointer,
                                          {pointer, span_end(buffer_span(&step->pointers[i])) - pointer},
                                          .reads = program->reads & pointee,
                                          .writes = program->writes & pointee};
    }
    s->flaw = s->flaw ? s->flaw : "its blocks cannot be examined one by one";
}

static struct survey survey_launch(const struct workload *w, const struct step_data *step, struct arena *arena)
{
    struct unit_program program = unit_program_derive(workload_as_ptx(step->kernel));
    struct survey s = {program.flaw, program.combines, ARENA_ARRAY(arena, struct operand_use, step->pointer_count),
                       .use_count = step->pointer_count};
    struct probe probe = {{.batch = note_batch}, step, &program, .survey = &s};
    for (uint32_t i = 0; i < s.use_count; i++)
        s.uses[i].pointer = pointer_value(step, i);
    if (program.steered || step->launch.cooperative || op_product(step->launch.cluster) > 1 ||
        !run_blocks(w, &probe, arena))
        assume_the_most(&s, step, &program);
    if (probe.writes_elsewhere && !s.flaw)
        s.flaw = "it writes a variable of its module";
    free(program.work_bytes);
    return s;
}

/* An identical round does the same at other addresses. */
static struct survey survey_twin(struct survey s, const struct step_data *step, struct arena *arena)
{
    s.uses = s.use_count ? arena_copy(arena, s.uses, s.use_count * sizeof *s.uses) : NULL;
    for (uint32_t i = 0; i < s.use_count; i++) {
        s.uses[i].span.address += pointer_value(step, i) - s.uses[i].pointer;
        s.uses[i].pointer = pointer_value(step, i);
    }
    return s;
}

static struct survey survey_exchange(const struct task *task, struct arena *arena)
{
    double bytes = (double)task->bytes;
    struct operand_use use = {task->address, {task->address, task->bytes}, bytes, bytes, .reads = true, .writes = true};
    return (struct survey){"it is an exchange", .uses = arena_copy(arena, &use, sizeof use), .use_count = 1};
}

struct survey *workload_survey(const struct workload *w, struct arena *arena)
{
    struct survey *surveys = ARENA_ARRAY(arena, struct survey, w->steps.count);
    for (size_t i = 0; i < w->steps.count; i++) {
        const struct step_data *step = &w->steps.at[i];
        const struct task *task = &w->plan.tasks.at[i];
        if (!step->kernel)
            surveys[i] = survey_exchange(task, arena);
        else if (task->twin && surveys[task->twin - 1].use_count == step->pointer_count)
            surveys[i] = survey_twin(surveys[task->twin - 1], step, arena);
        else
            surveys[i] = survey_launch(w, step, arena);
    }
    return surveys;
}
