#include "run/advice/what_if.h"

#include "traces/ops/wrapper.h"

enum { LINE_BYTES = 128, SEEN_BITS = 1 << 28, PRIVATE_COPIES = 1024, PRIVATE_BYTES = 4096 + 512, FEW_REGISTERS = 32 };

struct what_if_plan {
    struct plan plan, *inner;
    const struct what_if *what_if;
};

struct what_if_source {
    struct wrapper wrapper;
    const struct what_if *what_if;
    const struct plan *plan;
    VEC(bool) chosen; /* for each line of the program */
    uint64_t *seen;   /* a bit for each line of memory that was read */
    uint64_t ops_seen;
    uint64_t loads_seen;
    struct op_program thinned; /* without spills, or some loads; it owns only its ops */
};

static void lay_side_by_side(struct op_access *access, uint64_t base, unsigned width)
{
    *access = (struct op_access){.base = base, .stride = (int32_t)width, .mask = access->mask, .space = access->space};
}

/* Strided lanes become what they would be if each group of 32 rows were transposed, which keeps the footprint and
 * the reuse. Others gather round the first lane. */
static void coalesce(const struct what_if_source *s, struct op_access *access, unsigned width)
{
    uint64_t first = op_lane_address(access, lowest_bit(access->mask)), span = (uint64_t)WARP_LANES * width;
    const struct plan_buffer *buffer = plan_find_buffer(s->plan, first);
    if (!access->list && access->stride >= 0 && access->stride <= (int32_t)width)
        return;
    if (access->list || access->stride < 0 || !buffer) {
        lay_side_by_side(access, first / span * span, width);
        return;
    }
    uint64_t offset = first - buffer->address, stride = (uint64_t)access->stride;
    lay_side_by_side(
        access, buffer->address + offset / stride / WARP_LANES * WARP_LANES * stride + offset % stride / width * span,
        width);
}

static void spread_atomic(const struct what_if_source *s, struct op_access *access, unsigned width)
{
    uint64_t first = op_lane_address(access, lowest_bit(access->mask));
    if (!access->list && !access->stride)
        access->mask &= -access->mask; /* the warp adds up first */
    lay_side_by_side(access,
                     first / LINE_BYTES * LINE_BYTES +
                         (access->space == SPACE_GLOBAL ? s->ops_seen % PRIVATE_COPIES * PRIVATE_BYTES : 0),
                     width);
}

static void keep_near(struct what_if_source *s, struct op_access *access, bool chosen)
{
    bool again = true;
    for (unsigned end = 0; end < 2; end++) {
        uint64_t line =
            op_lane_address(access, end ? highest_bit(access->mask) : lowest_bit(access->mask)) / 32 % SEEN_BITS;
        again &= end || s->seen[line / 64] >> line % 64 & 1;
        s->seen[line / 64] |= UINT64_C(1) << line % 64;
    }
    uint64_t first = op_lane_address(access, lowest_bit(access->mask));
    const struct plan_buffer *buffer = again && chosen ? plan_find_buffer(s->plan, first) : NULL;
    if (buffer)
        access->base -= (first - buffer->address) / s->what_if->near_bytes * s->what_if->near_bytes;
}

static void mend(struct what_if_source *s, const struct op *op, struct op_access *access)
{
    bool chosen = s->chosen.at[op->line], updates = op->kind == OP_ATOMIC || op->kind == OP_REDUCE,
         global = access->space == SPACE_GLOBAL;
    enum cause cause = s->what_if->cause;
    if (cause == CAUSE_REREAD_MISSES && global && (op->kind == OP_LOAD || op->kind == OP_COPY))
        keep_near(s, access, chosen);
    else if (cause == CAUSE_SPILLS && access->space == SPACE_LOCAL)
        access->mask = 0;
    else if (chosen && cause == CAUSE_UNCOALESCED && global && !updates)
        coalesce(s, access, op->width);
    else if (chosen && cause == CAUSE_MISALIGNED && global)
        access->base -= op_lane_address(access, lowest_bit(access->mask)) % LINE_BYTES;
    else if (chosen && cause == CAUSE_BANK_CONFLICTS && access->space == SPACE_SHARED && !updates &&
             (access->list || access->stride))
        lay_side_by_side(access, 0, op->width);
    else if (chosen && cause == CAUSE_CONTENDED_ATOMICS && updates)
        spread_atomic(s, access, op->width);
}

static void choose_lines(struct what_if_source *s)
{
    const struct op_program *program = s->wrapper.inner->program;
    while (s->chosen.count <= program->lines.count) {
        const struct op_line *line =
            s->chosen.count < program->lines.count ? &program->lines.at[s->chosen.count] : NULL;
        bool chosen = false;
        for (unsigned i = 0; line && i < s->what_if->line_count; i++)
            chosen |= line->number == s->what_if->lines[i].number &&
                      !strcmp(line->file ? line->file : "", s->what_if->lines[i].file);
        VEC_PUSH(s->chosen, chosen);
    }
    s->chosen.count--; /* a spare entry stays, for a program without lines */
}

/* Follows the inner program as it grows. */
static void remove_ops(struct what_if_source *s)
{
    const struct op_program *program = s->wrapper.inner->program;
    s->thinned.segments = program->segments;
    s->thinned.lines = program->lines;
    for (size_t i = s->thinned.ops.count; i < program->ops.count; i++) {
        struct op op = program->ops.at[i];
        bool goes = s->what_if->cause == CAUSE_SPILLS
                        ? op.flags & OP_SPILL
                        : op.kind == OP_LOAD && s->chosen.at[op.line] && s->loads_seen++ % WHAT_IF_REUSE;
        VEC_PUSH(s->thinned.ops, goes ? (struct op){.slot = OP_NO_SLOT, .wait = op.wait, .line = op.line} : op);
    }
    s->wrapper.source.program = &s->thinned;
}

static bool pull(struct op_source *source, void *block, unsigned warp, const struct op_reply *reply,
                 struct op_batch *batch, struct diag *diag)
{
    struct what_if_source *s = (struct what_if_source *)source;
    const struct op_program *program = s->wrapper.inner->program;
    if (!s->wrapper.inner->pull(s->wrapper.inner, block, warp, reply, batch, diag))
        return false;
    struct op_access *access = batch->accesses.at, *kept = access;
    bool thins = s->what_if->cause == CAUSE_SPILLS || s->what_if->cause == CAUSE_POOR_REUSE;
    choose_lines(s);
    if (thins)
        remove_ops(s);
    for (uint32_t i = 0; i < batch->visit_count; i++) {
        struct op_segment segment = program->segments.at[batch->visits[i].segment];
        for (const struct op *op = program->ops.at + segment.first;
             op < program->ops.at + segment.first + segment.count; op++) {
            s->ops_seen++;
            for (unsigned j = 0; op_is(op->kind, KIND_HAS_LANES) && j < op_kinds[op->kind].records; j++)
                if (access[j].mask)
                    mend(s, op, &access[j]);
            for (size_t left = op_record_count(op, access); left--; access++)
                if (!thins || s->thinned.ops.at[op - program->ops.at].kind == op->kind)
                    *kept++ = *access;
        }
    }
    batch->accesses.count -= (size_t)(access - kept);
    return true;
}

static void destroy_source(struct op_source *source)
{
    struct what_if_source *s = (struct what_if_source *)source;
    s->wrapper.inner->destroy(s->wrapper.inner);
    VEC_FREE(s->chosen);
    VEC_FREE(s->thinned.ops);
    free(s->seen);
    free(s);
}

static struct op_source *open_task(struct plan *plan, size_t task, struct diag *diag)
{
    struct what_if_plan *p = (struct what_if_plan *)plan;
    const struct what_if *what_if = p->what_if;
    struct op_source *inner = p->inner->open(p->inner, task, diag);
    if (!inner || strcmp(plan->tasks.at[task].name, what_if->kernel) != 0)
        return inner;
    struct what_if_source *s = NEW(struct what_if_source);
    *s = (struct what_if_source){wrapper_make(inner, 0), what_if, p->inner,
                                 .seen = what_if->cause == CAUSE_REREAD_MISSES ? xcalloc(SEEN_BITS / 8, 1) : NULL};
    s->wrapper.source.pull = pull;
    s->wrapper.source.pulls_commute = false;
    s->wrapper.source.destroy = destroy_source;
    struct op_launch *launch = &s->wrapper.source.launch;
    if (what_if->cause == CAUSE_LOW_OCCUPANCY) {
        launch->registers = MIN(launch->registers, FEW_REGISTERS);
        launch->shared_bytes = 0;
    }
    if (what_if->cause == CAUSE_TAIL_WAVE && what_if->whole_waves < MIN(op_product(launch->grid), INT32_MAX))
        memcpy(launch->grid, (uint32_t[]){(uint32_t)what_if->whole_waves, 1, 1}, sizeof launch->grid);
    return &s->wrapper.source;
}

static void exchange(struct plan *plan, size_t task)
{
    struct plan *inner = ((struct what_if_plan *)plan)->inner;
    if (inner->exchange)
        inner->exchange(inner, task);
}

static void destroy_plan(struct plan *plan)
{
    struct plan *inner = ((struct what_if_plan *)plan)->inner;
    inner->destroy(inner);
    free(plan);
}

struct plan *what_if_apply(struct plan *plan, const struct what_if *what_if)
{
    struct what_if_plan *p = NEW(struct what_if_plan);
    *p = (struct what_if_plan){*plan, plan, what_if};
    p->plan.open = open_task;
    p->plan.exchange = exchange;
    p->plan.finish = NULL;
    p->plan.destroy = destroy_plan;
    return &p->plan;
}
