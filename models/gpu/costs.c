#include "models/gpu/costs.h"

enum { WIDE_RECOVERY = 2, SFU_WRITE_BACK = 4, WORD_BYTES = 4 };

static void use_half_pipes(struct cost *cost, const struct op *op, const struct machine *m)
{
    double lanes = WARP_LANES * m->schedulers, each = lanes / m->half_lanes;
    cost->latency = m->half_latency;
    if (op->amount == HALF_ON_MMA) { /* it is dispatched as integer instructions are */
        cost->use[PIPE_ALU] = 2 * each;
    } else if (op->amount == HALF_ON_IMAD) {
        cost->use[PIPE_IMAD] = 2 * each;
        cost->use[PIPE_FMA] = lanes / m->fp32_lanes;
    } else {
        cost->use[PIPE_FMA] = each;
    }
}

/* A stall count covers a branch that falls through. One that jumps then takes as long again as half of the whole. */
static void branch(struct cost *cost, const struct op *op, const struct machine *m)
{
    double half = m->branch_latency / 2;
    cost->redirect = op->amount ? m->gather_latency : op->flags & OP_TAKEN ? half : 0;
    cost->hold = cost->redirect + (op->stall || op->flags & OP_IMPLIED ? op->stall : MAX(half, 1));
    cost->use[PIPE_ISSUE] *= 2;
}

static void use_pipes(struct cost *cost, const struct op *op, const struct machine *m)
{
    double lanes = WARP_LANES * m->schedulers, products = op->amount * m->schedulers;
    switch (op->kind) {
    case OP_ALU:
        cost->use[PIPE_ALU] = lanes / m->alu_lanes;
        break;
    case OP_FP32:
        cost->use[PIPE_FMA] = lanes / m->fp32_lanes;
        break;
    case OP_IMAD:
        cost->use[PIPE_IMAD] = lanes / m->imad_lanes * (1 + (op->amount > 0));
        cost->use[PIPE_FMA] = lanes / m->fp32_lanes;
        if (op->amount && op->stall) { /* a 64-bit product holds up the other pipes too */
            cost->use[PIPE_ALU] = lanes / m->alu_lanes;
            cost->use[PIPE_FMA] = cost->use[PIPE_IMAD];
            cost->recovery = WIDE_RECOVERY;
        }
        break;
    case OP_SPECIAL:
        cost->use[PIPE_SPECIAL] = m->special_interval;
        cost->latency = m->special_latency;
        break;
    case OP_HALF:
        use_half_pipes(cost, op, m);
        break;
    case OP_FP64:
        cost->use[PIPE_FP64] = lanes / m->fp64_lanes;
        cost->latency = m->fp64_latency;
        break;
    case OP_SFU:
    case OP_CONVERT:
        cost->use[PIPE_SFU] = lanes / m->sfu_lanes;
        cost->latency = m->sfu_latency;
        break;
    case OP_MMA:
    case OP_MMA_F64:
        cost->use[PIPE_TENSOR] = products / (op->kind == OP_MMA ? m->tensor_rate * m->mma_share : m->tensor_fp64_rate);
        cost->latency = MAX(m->mma_latency, cost->use[PIPE_TENSOR]);
        break;
    case OP_BRANCH:
        branch(cost, op, m);
        break;
    default:
        cost->use[PIPE_LSU] = op->kind == OP_SHUFFLE || op_is(op->kind, KIND_HAS_LANES) ? m->lsu_interval : 0;
    }
}

/* Operands that leave the scheduler's own pipes, and results that come back, take their cycles from the FP32 pipe. */
static void use_registers(struct cost *cost, const struct op *op, const struct machine *m)
{
    unsigned even = op->reads & 15, odd = op->reads >> 4;
    unsigned written = op->kind == OP_LOAD && op->slot != OP_NO_SLOT ? op->width / WORD_BYTES : 0;
    if (cost->use[PIPE_LSU] > 0)
        cost->use[PIPE_FMA] = MAX(even + odd, written);
    else if (cost->use[PIPE_SFU] > 0)
        cost->use[PIPE_FMA] = SFU_WRITE_BACK;
    if (cost->use[PIPE_LSU] == 0 && cost->use[PIPE_TENSOR] == 0 && op->kind != OP_GROUP_MMA) {
        cost->reads[0] = even * m->register_read_cycles;
        cost->reads[1] = odd * m->register_read_cycles;
    }
}

struct cost cost_of(const struct op *op, const struct machine *m)
{
    bool issues = op->kind != OP_NONE && !(op->flags & OP_IMPLIED);
    struct cost cost = {.use = {[PIPE_ISSUE] = issues}, .latency = m->alu_latency, .hold = MAX(issues, op->stall)};
    double loop_bytes = 1024.0 * op->loop_kib;
    double fetch = loop_bytes > m->far_code_size ? m->far_code_interval
                   : loop_bytes > m->code_size   ? m->code_interval
                                                 : 0;
    use_pipes(&cost, op, m);
    if (op->stall)
        use_registers(&cost, op, m);
    else /* without registers to go by, such an op is taken to need the dispatch port twice */
        cost.use[PIPE_ISSUE] += cost.use[PIPE_SFU] > 0 || cost.use[PIPE_LSU] > 0;
    if (issues && fetch > cost.hold) {
        cost.redirect += fetch - cost.hold;
        cost.hold = fetch;
    }
    return cost;
}

static double results_ready(const struct op *ops, uint32_t i, uint32_t count, const double *ready,
                            const struct machine *m)
{
    double latest = 0;
    for (unsigned j = 0; j < OP_MAX_AFTER && ops[i].after[j] && ops[i].after[j] <= count; j++) {
        uint32_t from = (i + count - ops[i].after[j]) % count;
        bool decides = ops[i].kind == OP_BRANCH && !ops[i].stall && ops[from].kind != OP_FP64 && ready[from] > 0;
        latest = MAX(latest, ready[from] + (decides ? MAX(m->predicate_latency - m->alu_latency, 0) : 0));
    }
    return latest;
}

/* An instruction issues only if its registers can be read within a few cycles. */
static double wait_for_banks(double unread[REGISTER_BANKS], const struct cost *cost, const struct machine *m)
{
    double wait = 0;
    for (int bank = 0; bank < REGISTER_BANKS; bank++) {
        unread[bank] = MAX(unread[bank] - cost->use[PIPE_ISSUE], 0) + cost->reads[bank];
        wait = MAX(wait, unread[bank] - m->register_window);
    }
    for (int bank = 0; bank < REGISTER_BANKS; bank++)
        unread[bank] = MAX(unread[bank] - wait, 0);
    return wait;
}

static bool is_narrow(const struct op *op)
{
    return op->stall && (op->kind == OP_IMAD || op->kind == OP_HALF || op->kind == OP_SFU || op->kind == OP_CONVERT);
}

/* A narrow pipe takes its instruction over several cycles, and fits beside the integer pipe only if warps offer the two
 * in step. Returns what each such instruction loses. */
static double dispatch_conflict(const struct op *ops, uint32_t count, const struct machine *m)
{
    double narrow = 0, integer = 0;
    for (uint32_t i = 0; i < count; i++) {
        narrow += is_narrow(&ops[i]);
        integer += ops[i].kind == OP_ALU;
    }
    return m->dispatch_conflict * MIN(integer / MAX(narrow, 1), 1);
}

/* The segment runs twice, so that a loop's second round sees the first one's results. */
struct lone_issue *schedule_alone(const struct op *ops, uint32_t count, const struct machine *m)
{
    struct lone_issue *issues = xcalloc(count + 1, sizeof *issues);
    double *ready = xcalloc(count + 1, sizeof *ready), now = 0, unread[REGISTER_BANKS] = {0},
           conflict = dispatch_conflict(ops, count, m);
    for (int round = 0; round < 2; round++) {
        double start = now, free_at[PIPE_COUNT] = {0};
        for (uint32_t i = 0; i < count; i++) {
            struct cost cost = cost_of(&ops[i], m);
            double operands = MAX(now, results_ready(ops, i, count, ready, m)), issue = operands;
            cost.use[PIPE_FMA] *=
                op_is(ops[i].kind, KIND_FIXED_LATENCY) && cost.use[PIPE_SFU] == 0; /* others take theirs later */
            for (int pipe = 1; pipe < PIPE_COUNT; pipe++)
                issue = cost.use[pipe] > 0 ? MAX(issue, free_at[pipe]) : issue;
            for (int pipe = 1; pipe < PIPE_COUNT; pipe++)
                if (cost.use[pipe] > 0)
                    free_at[pipe] = issue + cost.use[pipe] + (pipe == PIPE_IMAD ? cost.recovery : 0);
            issues[i] = (struct lone_issue){issue - start, operands - now, issue - operands,
                                            wait_for_banks(unread, &cost, m), is_narrow(&ops[i]) ? conflict : 0};
            ready[i] = issue + cost.latency;
            now = issue + cost.hold;
        }
        issues[count].cycle = now - start;
    }
    free(ready);
    return issues;
}
