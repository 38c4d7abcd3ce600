#include "models/gpu/steps.h"

#include <math.h>

enum { OP_BYTES = 16, LONGEST_STEP_FS = 1 << 30, ROUNDING_FS = 512 };

void timing_make(struct timing *t, const struct machine *m, double clock_hz)
{
    double cycle = 1e15 / clock_hz, shared = m->shared_ideal != 0 ? 0 : cycle, l1 = m->l1_ideal != 0 ? 0 : cycle,
           wire = m->crossbar_ideal != 0 ? 0 : cycle;
#define FS(value) ((uint64_t)llrint(value))
    *t = (struct timing){.machine = m,
                         .cycle_fs = FS(cycle),
                         .run_fs = FS(m->run_cycles * cycle),
                         .slack_fs = FS(m->run_cycles / 4 * cycle),
                         .shared_fs = FS((m->shared_latency - 1) * cycle),
                         .wavefront_fs = FS(shared),
                         .atomic_wavefront_fs = FS(m->shared_atomic_interval * shared),
                         .shuffle_fs = FS((m->shuffle_latency - 1) * cycle),
                         .operands_fs = FS(m->operand_latency * cycle),
                         .l1_fs = FS((m->l1_latency - 1) * cycle),
                         .queue_fs = FS(m->l1_queue * cycle),
                         .backlog_fs = FS(m->l1_backlog * cycle),
                         .l1_wavefront_fs = FS(l1 * m->line_size / m->l1_bandwidth),
                         .combining_fs = FS(m->combining_time * cycle),
                         .combining_lines = (uint32_t)m->combining_lines,
                         .copy_fs = FS(m->l1_copy_cycles * l1),
                         .waiting = (uint32_t)m->l1_waiting,
                         .tag_fs = FS(l1 * 4 / m->l1_tag_rate),
                         .request_fs = FS(m->request_interval * wire),
                         .write_sector_fs = FS(wire * m->sector_size / m->sm_write_bandwidth),
                         .constant_fs = FS(m->constant_latency * cycle),
                         .constant_interval_fs = FS(m->constant_interval * cycle),
                         .texture_fs = FS(m->texture_latency * cycle),
                         .texture_lane_fs = FS(cycle / m->texture_lanes),
                         .tma_fs = FS(m->tma_latency * cycle),
                         .remote_fs = FS(m->remote_latency * cycle),
                         .remote_byte_fs = FS(cycle / m->remote_bandwidth),
                         .barrier_fs = FS(m->barrier_latency * cycle),
                         .barrier_interval_fs = FS(m->barrier_interval * cycle),
                         .mbarrier_fs = FS(m->mbarrier_latency * cycle),
                         .wgmma_fs = FS(m->wgmma_latency * cycle),
                         .fetch_op_fs = FS(cycle * OP_BYTES / m->fetch_bandwidth),
                         .warp_start_fs = FS(m->warp_interval * cycle),
                         .block_fs = FS(m->block_interval * cycle),
                         .turnover_fs = FS(m->block_turnover * cycle),
                         .patience_fs = FS(m->mbarrier_patience * cycle),
                         .swap_loop_fs = FS(m->swap_loop_latency * cycle),
                         .tma_interval_fs = FS(m->tma_interval * cycle),
                         .multiply_add_fs = cycle * m->schedulers / m->tensor_rate};
#undef FS
}

static bool varies(const struct op *op)
{
    return !op_is(op->kind, KIND_FIXED_LATENCY) || op->slot != OP_NO_SLOT;
}

static uint64_t *row_of(struct gpu_launch *launch, const struct op *op)
{
    return launch->observer && launch->observer->row ? launch->observer->row(launch->observer, op, 0)
                                                     : launch->counters;
}

static int32_t to_fs(double cycles, const struct timing *timing)
{
    return (int32_t)MIN(MAX(cycles * (double)timing->cycle_fs, -LONGEST_STEP_FS), LONGEST_STEP_FS);
}

/* What a run of ops takes of each pipe, and when the last of them leaves it. */
struct load {
    double use[PIPE_COUNT], free_at[PIPE_COUNT];
    double products, product_cycles; /* of mma.sync, at the tensor core's full rate */
};

static void add_load(struct load *load, const struct op *op, const struct cost *cost, const struct lone_issue *alone,
                     const struct machine *m)
{
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++) {
        load->use[pipe] += cost->use[pipe];
        load->free_at[pipe] = cost->use[pipe] > 0 ? alone->cycle + cost->use[pipe] : load->free_at[pipe];
    }
    load->use[PIPE_ISSUE] += alone->for_banks + alone->for_dispatch;
    load->use[PIPE_ALU] += alone->for_dispatch;
    load->free_at[PIPE_ALU] =
        alone->for_dispatch > 0 ? MAX(load->free_at[PIPE_ALU] + alone->for_dispatch, alone->cycle + alone->for_dispatch)
                                : load->free_at[PIPE_ALU];
    load->products += op->kind == OP_MMA;
    load->product_cycles += op->kind == OP_MMA ? cost->use[PIPE_TENSOR] * m->mma_share : 0;
}

/* An mma.sync may need the register ports throughout. */
static double issue_cycles(const struct load *load, const struct timing *timing)
{
    double share = timing->uses_mma ? timing->machine->mma_port_share : 0;
    double others = load->use[PIPE_ISSUE] - load->products;
    return MAX(others, share * load->use[PIPE_ALU]) + MAX(load->products, share * load->product_cycles);
}

/* Takes ops from `first` on into one step; returns the cycle at which it ends. */
static double fill_step(struct step *step, const struct op *ops, uint32_t first, uint32_t count,
                        const struct lone_issue *alone, const struct timing *timing)
{
    const struct machine *m = timing->machine;
    struct load load = {0};
    double end, most = 0;
    uint32_t i = first;
    do {
        struct cost cost = cost_of(&ops[i], m);
        add_load(&load, &ops[i], &cost, &alone[i], m);
        for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
            most = MAX(most, load.use[pipe]);
        end = alone[i++].cycle + cost.hold;
    } while (i < count && !varies(&ops[i]) && !ops[i].wait && most < m->run_cycles &&
             end - alone[first].cycle < 4 * m->run_cycles);
    load.use[PIPE_ISSUE] = issue_cycles(&load, timing);
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++) {
        step->uses[pipe].lag_fs = NO_LAG;
        if (load.use[pipe] == 0 && pipe != PIPE_ISSUE)
            continue;
        step->busiest_pipe = load.use[pipe] > load.use[step->busiest_pipe] ? (uint8_t)pipe : step->busiest_pipe;
        step->pipes[step->pipe_count] = (uint8_t)pipe;
        step->uses[step->pipe_count++] =
            (struct pipe_use){(uint32_t)to_fs(load.use[pipe], timing),
                              load.use[pipe] > 0 ? to_fs(end - load.free_at[pipe], timing) - ROUNDING_FS : NO_LAG};
    }
    step->busiest_pipe = load.use[PIPE_LSU] > 0 ? PIPE_LSU : step->busiest_pipe;
    step->multiplies = load.use[PIPE_TENSOR] > 0;
    step->duration_fs = (uint32_t)to_fs(end - alone[first].cycle, timing);
    step->op_count = (uint16_t)(i - first);
    return end;
}

static void describe_access(struct step *step, const struct machine *m)
{
    bool stores = step->kind == OP_STORE, updates = step->kind == OP_ATOMIC || step->kind == OP_REDUCE;
    step->l1_path = updates                                      ? PATH_UPDATE
                    : m->l1_ideal != 0                           ? PATH_IDEAL
                    : stores                                     ? PATH_STORE
                    : step->flags & OP_BYPASS_L1                 ? PATH_BYPASS
                    : m->l1_bypass != 0 && step->kind == OP_LOAD ? PATH_BYPASS_IF_GLOBAL
                                                                 : PATH_LOAD;
    uint32_t reach_bytes = step->kind == OP_LOAD || step->kind == OP_COPY ? step->amount : 0;
    step->hints =
        (step->flags & OP_EVICT_FIRST ? HINT_EVICT_FIRST : 0) | (step->flags & OP_EVICT_LAST ? HINT_EVICT_LAST : 0) |
        (step->flags & OP_ONLY_TO_L2 && !stores && !updates ? HINT_ONLY_FETCH : 0) |
        (reach_bytes >= m->line_size ? HINT_WHOLE_LINE : 0) | (reach_bytes >= 2 * m->line_size ? HINT_NEIGHBOUR : 0);
    step->shared_counter = updates ? SHARED_ATOMIC : stores ? SHARED_STORE : SHARED_LOAD;
    step->shared_counter += step->flags & OP_MATRIX ? MATRIX_LOAD - SHARED_LOAD : 0;
    for (int local = 0; local < 2; local++)
        step->l1_counters[local] = step->kind == OP_ATOMIC    ? GLOBAL_ATOMIC
                                   : step->kind == OP_REDUCE  ? GLOBAL_REDUCE
                                   : step->kind == OP_TEXTURE ? TEXTURE_LOAD
                                   : stores                   ? (local ? LOCAL_STORE : GLOBAL_STORE)
                                                              : (local ? LOCAL_LOAD : GLOBAL_LOAD);
}

static void link_steps(struct step *step, struct step *next)
{
    next->keeps_turn = next->kind == OP_NONE ? next->multiplies && step->multiplies
                                             : next->flags & step->flags & OP_MATRIX && !next->wait;
    step->joins_next = next->kind == step->kind && step->kind != OP_COPY && !next->wait;
}

/* A scheduler stays with its warp from one store to the next, if that comes soon. */
static void link_stores(struct step *first, struct step *last, const struct lone_issue *alone, const struct machine *m)
{
    struct step *before = last;
    while (last->kind == OP_STORE && before > first && (--before)->kind == OP_NONE)
        continue;
    if (before == last || before->kind != OP_STORE ||
        alone[last->op - first->op].cycle - alone[before->op - first->op].cycle > m->combining_time + m->lsu_interval)
        return;
    last->follows_store = true;
    while (before++ < last)
        before->keeps_turn = true;
}

static uint8_t name_slot(struct slot_names *names, uint64_t slot)
{
    if (slot >= OP_SLOTS)
        return OP_NO_SLOT;
    if (!names->names[slot])
        names->names[slot] = ++names->count;
    return names->names[slot] - 1;
}

void steps_compile(struct compiled_segment *out, struct gpu_launch *launch, const struct timing *timing, uint32_t index,
                   struct slot_names *names, struct arena *arena)
{
    const struct op_program *program = launch->source->program;
    struct op_segment segment = program->segments.at[index];
    if (!segment.count)
        return;
    const struct op *ops = program->ops.at + segment.first;
    struct lone_issue *alone = schedule_alone(ops, segment.count, timing->machine);
    double end = 0;
    VEC(struct step) steps = {0};
    for (uint32_t i = 0; i < segment.count; i += VEC_LAST(steps).op_count) {
        const struct op *op = &ops[i];
        VEC_PUSH(steps, (struct step){.fetched_fs = NEVER,
                                      .row = row_of(launch, op),
                                      .lead_fs = (uint32_t)to_fs(alone[i].cycle - end, timing),
                                      .kind = varies(op) ? op->kind : OP_NONE,
                                      .slot = name_slot(names, op->slot),
                                      .read_slot = name_slot(names, op->read_slot - UINT64_C(1)),
                                      .latency_fs = (uint32_t)to_fs(cost_of(op, timing->machine).latency, timing),
                                      .width = op->width,
                                      .flags = op->flags,
                                      .op = segment.first + i,
                                      .amount = op->amount});
        end = fill_step(&VEC_LAST(steps), ops, i, segment.count, alone, timing);
        EACH_BIT (slot, op->wait)
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a slot that is waited for has a name
            VEC_LAST(steps).wait |= 1u << name_slot(names, slot);
        describe_access(&VEC_LAST(steps), timing->machine);
        if (steps.count > 1)
            link_steps(&VEC_LAST(steps) - 1, &VEC_LAST(steps));
        link_stores(steps.at, &VEC_LAST(steps), alone, timing->machine);
    }
    VEC_LAST(steps).last = true;
    const struct op *last = &ops[segment.count - 1];
    out->takes_effect = last->flags & OP_PAUSES && last->kind != OP_BARRIER && last->kind != OP_BARRIER_ARRIVE;
    out->steps = arena_copy(arena, steps.at, steps.count * sizeof *steps.at);
    out->users = ARENA_ARRAY(arena, struct step *, steps.count);
    for (struct step *step = out->steps; step < out->steps + steps.count; step++)
        if (op_kinds[step->kind].records)
            out->users[out->user_count++] = step;
    VEC_FREE(steps);
    free(alone);
}

/* The waits within a step are the same on each visit. As in Nsight Compute, each counts for the op that comes next. */
static void count_fixed_stalls(struct gpu_launch *launch, const struct op *ops, uint32_t count,
                               const struct lone_issue *alone, uint64_t visits, const struct machine *m)
{
    double scale = (double)visits * STALL_SCALE;
    for (uint32_t i = 0; i < count; i++) {
        struct cost cost = cost_of(&ops[i], m);
        uint64_t *row = row_of(launch, &ops[i]), *next = row_of(launch, &ops[MIN(i + 1, count - 1)]);
        row[ops[i].stall ? STALL_SHORT_SCOREBOARD : STALL_WAIT] += (uint64_t)(scale * alone[i].for_results);
        row[STALL_MATH_PIPE] += (uint64_t)(scale * alone[i].for_pipe);
        next[STALL_WAIT] += (uint64_t)(scale * MAX(cost.hold - cost.redirect - 1, 0));
        next[ops[i].kind == OP_BRANCH ? STALL_BRANCH : STALL_NO_INSTRUCTION] += (uint64_t)(scale * cost.redirect);
    }
}

void steps_count(struct tally *tally, struct gpu_launch *launch, const struct timing *timing, uint32_t index)
{
    const struct op_program *program = launch->source->program;
    struct op_segment segment = program->segments.at[index];
    uint64_t visits = tally->visits;
    struct load load = {0};
    if (!visits)
        return;
    struct lone_issue *alone = schedule_alone(program->ops.at + segment.first, segment.count, timing->machine);
    if (launch->observer && launch->observer->row)
        count_fixed_stalls(launch, program->ops.at + segment.first, segment.count, alone, visits, timing->machine);
    for (uint32_t i = 0; i < segment.count; i++) {
        const struct op *op = &program->ops.at[segment.first + i];
        struct cost cost = cost_of(op, timing->machine);
        uint64_t *row = row_of(launch, op);
        bool multiplies = op->kind == OP_MMA || op->kind == OP_MMA_F64 || op->kind == OP_GROUP_MMA;
        if (op->kind == OP_NONE || op->flags & OP_IMPLIED)
            continue;
        row[WARP_INSTRUCTIONS] += visits;
        row[THREAD_INSTRUCTIONS] += tally->lanes;
        row[FP32_INSTRUCTIONS] +=
            op->kind == OP_FP32 || op->kind == OP_IMAD || op->kind == OP_HALF || cost.use[PIPE_SFU] > 0 ? visits : 0;
        row[FP64_INSTRUCTIONS] += op->kind == OP_FP64 ? visits : 0;
        row[SPILL_INSTRUCTIONS] += op->flags & OP_SPILL ? visits : 0;
        row[TENSOR_MULTIPLY_ADDS] += multiplies ? visits * op->amount : 0;
        row[GROUP_MULTIPLY_ADDS] += op->kind == OP_GROUP_MMA ? visits * op->amount : 0;
        row[FP64_MULTIPLY_ADDS] += op->kind == OP_MMA_F64 ? visits * op->amount : 0;
        row[HALF_INSTRUCTIONS] += op->kind == OP_HALF ? visits : 0;
        row[SFU_INSTRUCTIONS] += cost.use[PIPE_SFU] > 0 ? visits : 0;
        row[VECTOR_OPERATIONS] += tally->lanes * (op->kind == OP_HALF ? 2 : op->kind == OP_FP32 || op->kind == OP_FP64);
        double before = issue_cycles(&load, timing);
        add_load(&load, op, &cost, &alone[i], timing->machine);
        cost.use[PIPE_ISSUE] = issue_cycles(&load, timing) - before;
        for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
            row[BUSY_ISSUE + pipe] += visits * (uint64_t)to_fs(cost.use[pipe], timing);
        if (op->kind == OP_GROUP_MMA)
            row[BUSY_TENSOR] += visits * (uint64_t)(op->amount * timing->multiply_add_fs);
    }
    free(alone);
    tally->visits = tally->lanes = 0;
}
