/* Turns the slice of a kernel into steps, and gives its registers their places. */
#include "sim/queue.h"
#include "traces/execute/executor.h"
#include "traces/kernel/liveness.h"
#include "traces/kernel/scalar.h"

enum { MASK_BYTES = 4, UNPLACED = UINT32_MAX };

struct span {
    uint32_t first, last; /* positions, from 1 */
};

struct compiler {
    struct executor *executor;
    const struct kernel *kernel;
    struct span *spans;
    uint32_t position;
    uint32_t *refs;
    VEC(uint8_t) pool;
    struct map constants;
    VEC(struct step) steps;
    struct {
        uint32_t reg, guard, flip, lanes;
        uint8_t space;
        bool valid;
    } analysed[ANALYSES];
    unsigned next_analysis;
};

static void touch(void *compiler, uint32_t reg)
{
    struct compiler *c = compiler;
    struct span *span = &c->spans[reg];
    span->first = span->first ? MIN(span->first, c->position) : c->position;
    span->last = MAX(span->last, c->position);
}

static void touch_inst(struct compiler *c, const struct inst *inst)
{
    uint32_t reads[MAX_READS];
    bool evaluated;
    for (unsigned i = slice_reads(&c->executor->slice, inst, reads, &evaluated); i--;)
        touch(c, reads[i]);
    EACH_RESULT (result, inst)
        if (evaluated && result->kind == OPERAND_REGISTER)
            touch(c, result->index);
}

static void find_spans(struct compiler *c)
{
    struct liveness liveness;
    liveness_find(&liveness, c->kernel, &(struct liveness_view){slice_reads, &c->executor->slice, false});
    for (size_t index = 0; index < c->kernel->blocks.count; index++) {
        const struct basic_block *block = &c->kernel->blocks.at[index];
        bool in_loop = false; /* all of an inner loop is one position */
        c->position++;
        liveness_each(&liveness, liveness.in, index, touch, c);
        VEC_EACH (inst, block->insts) {
            c->position += !in_loop;
            in_loop = inst->form.opcode == PTX_LABEL || (in_loop && inst->form.opcode != PTX_AGAIN);
            touch_inst(c, inst);
        }
        c->position++;
        touch_inst(c, &block->jump);
        liveness_each(&liveness, liveness.out, index, touch, c);
    }
    liveness_free(&liveness);
}

static unsigned lane_bytes(const struct compiler *c, uint32_t reg)
{
    unsigned bytes = c->kernel->registers.at[reg];
    return bytes ? MAX(bytes, 4) : 0;
}

/* Registers whose spans do not meet share a place, which keeps a warp's state in the host's cache. */
static void place_registers(struct compiler *c)
{
    struct event_queue starts = {0}, ends = {0};
    VEC(uint32_t) idle[3] = {{0}};
    uint32_t size = 0, masks = 0;
    for (uint32_t reg = 0; reg < c->kernel->registers.count; reg++) {
        if (c->spans[reg].first && c->refs[reg] == UNPLACED)
            queue_push(&starts, (struct event){.time_fs = c->spans[reg].first, .target = reg});
    }
    while (starts.heap.count) {
        uint32_t reg = queue_pop(&starts).target, kind = lane_bytes(c, reg) / 4;
        while (queue_next_fs(&ends) < c->spans[reg].first) {
            uint32_t over = queue_pop(&ends).target;
            VEC_PUSH(idle[lane_bytes(c, over) / 4], c->refs[over]);
        }
        if (idle[kind].count) {
            c->refs[reg] = idle[kind].at[--idle[kind].count];
        } else if (kind) {
            c->refs[reg] = size;
            size += kind * 4 * WARP_LANES;
        } else {
            if (masks % 64 == 0) {
                masks = size;
                size += 64;
            }
            c->refs[reg] = masks;
            masks += MASK_BYTES;
        }
        queue_push(&ends, (struct event){.time_fs = c->spans[reg].last, .target = reg});
    }
    c->executor->register_bytes = size;
    for (size_t i = 0; i < COUNT(idle); i++)
        VEC_FREE(idle[i]);
    queue_free(&starts);
    queue_free(&ends);
}

static uint32_t pooled(struct compiler *c, uint64_t value, unsigned bytes)
{
    uint64_t key[2] = {bytes   ? value & low_bits(8 * bytes)
                       : value ? UINT32_MAX
                               : 0,
                       bytes},
             *ref = map_at(&c->constants, key, sizeof key);
    if (!*ref) {
        size_t size = bytes ? bytes * WARP_LANES : 64, unit = MAX(bytes, MASK_BYTES);
        *ref = c->pool.count + 1;
        VEC_RESERVE(c->pool, c->pool.count + size);
        for (size_t done = 0; done < size; done += unit, c->pool.count += unit)
            memcpy(c->pool.at + c->pool.count, key, unit);
    }
    return (uint32_t)*ref;
}

static uint64_t special_constant(const struct executor *executor, enum ptx_special special)
{
    const struct op_launch *launch = &executor->source.launch;
    unsigned axis = (special - SPECIAL_NTID_X) % 3;
    switch (special - (special < SPECIAL_CLUSTER_NCTARANK ? axis : 0)) {
    case SPECIAL_NTID_X:
        return launch->block[axis];
    case SPECIAL_NCTAID_X:
        return launch->grid[axis];
    case SPECIAL_NCLUSTERID_X:
        return launch->grid[axis] / launch->cluster[axis];
    case SPECIAL_CLUSTER_NCTAID_X:
        return launch->cluster[axis];
    case SPECIAL_CLUSTER_NCTARANK:
        return executor->cluster_size;
    case SPECIAL_IS_EXPLICIT_CLUSTER:
        return executor->cluster_size > 1 || op_product(executor->kernel->function->required_cluster);
    case SPECIAL_NWARPID:
        return 64;
    case SPECIAL_NSMID:
        return executor->given.sm_count;
    case SPECIAL_GRIDID:
        return executor->grid_id;
    case SPECIAL_DYNAMIC_SMEM_SIZE:
        return executor->given.launch.shared_bytes;
    case SPECIAL_TOTAL_SMEM_SIZE:
        return round_up(launch->shared_bytes, SHARED_UNIT);
    case SPECIAL_AGGR_SMEM_SIZE:
        return SHARED_START + executor->kernel->static_shared_bytes + executor->given.launch.shared_bytes;
    case SPECIAL_RESERVED_END:
        return RESERVED_SHARED_USED;
    case SPECIAL_RESERVED_CAP:
        return SHARED_START;
    case SPECIAL_ENVREG1:
        return executor->given.workspace >> 32;
    case SPECIAL_ENVREG2:
        return (uint32_t)executor->given.workspace;
    default:
        return 0;
    }
}

/* References into the pool of constants are odd. */
static bool is_folded(const struct compiler *c, const struct operand *operand)
{
    return operand->kind == OPERAND_REGISTER && c->refs[operand->index] != UNPLACED && c->refs[operand->index] & 1;
}

/* `bytes` is the lane size for a constant. */
static struct slot slot_of(struct compiler *c, const struct operand *operand, unsigned bytes)
{
    uint64_t value = 0;
    if (operand->kind == OPERAND_REGISTER && c->refs[operand->index] != UNPLACED)
        return (struct slot){operand->value, c->refs[operand->index], (uint8_t)lane_bytes(c, operand->index),
                             operand->negated, !is_folded(c, operand)};
    if (operand->kind == OPERAND_PARAMETER)
        memcpy(&value, c->executor->given.parameters + PARAMETER_OFFSET(operand->index),
               PARAMETER_BYTES(operand->index));
    if (operand->kind == OPERAND_SPECIAL && operand->index >= SPECIAL_FIRST_CONSTANT)
        value = special_constant(c->executor, operand->index);
    value += operand->value;
    return (struct slot){0, pooled(c, operand->negated ? !value : value, bytes), (uint8_t)bytes, false, false};
}

/* Works out an instruction whose sources are the same throughout the launch, and makes a constant of its result. */
static void fold(struct compiler *c, const struct inst *inst)
{
    uint64_t in[SCALAR_MAX_SOURCES] = {0}, out[SCALAR_MAX_RESULTS];
    if (!inst_is_pure(inst) || inst->guard.kind != OPERAND_SINK || inst->source_count > SCALAR_MAX_SOURCES ||
        inst->form.opcode == PTX_ISSPACEP || inst->form.opcode == PTX_GETCTARANK ||
        !slice_evaluates(&c->executor->slice, inst))
        return;
    for (unsigned i = 0; i < inst->source_count; i++) {
        const struct operand *source = &inst->sources[i];
        if (source->kind == OPERAND_REGISTER
                ? !is_folded(c, source)
                : source->kind == OPERAND_SPECIAL && source->index < SPECIAL_FIRST_CONSTANT)
            return;
        struct slot slot = slot_of(c, source, 8);
        in[i] = lane_get(&(struct warp){.bases = {NULL, c->pool.at - 1}}, &slot, 0);
    }
    scalar_evaluate(inst, in, out);
    c->refs[inst->results->index] =
        pooled(c, lane_bytes(c, inst->results->index) ? *out : *out & 1, lane_bytes(c, inst->results->index));
}

/* Only registers that one instruction writes can be constants. */
static void fold_constants(struct compiler *c)
{
    uint32_t *writers = xcalloc(c->kernel->registers.count + 1, sizeof *writers);
    memset(c->refs, 0xff, c->kernel->registers.count * sizeof *c->refs);
    VEC_EACH (block, c->kernel->blocks)
        VEC_EACH (inst, block->insts)
            EACH_RESULT (result, inst)
                if (result->kind == OPERAND_REGISTER)
                    writers[result->index]++;
    VEC_EACH (block, c->kernel->blocks)
        VEC_EACH (inst, block->insts)
            if (inst->result_count == 1 && inst->results->kind == OPERAND_REGISTER &&
                writers[inst->results->index] == 1)
                fold(c, inst);
    free(writers);
}

static bool use_vector_handler(struct compiler *c, struct step *step)
{
    const struct inst *inst = step->inst;
    uint8_t sizes[4] = {0}; /* of the result, then of each source */
    uint32_t *refs[] = {&step->a, &step->b, &step->c};
    handler *run =
        inst->result_count == 1 && inst->source_count <= 3 ? SIMD_PICK(lanes_pick, simd_level())(inst, sizes) : NULL;
    if (!run || !step->results[0].varies || step->results[0].bytes != sizes[0])
        return false;
    step->d = step->results[0].ref;
    step->a = step->b = step->c = pooled(c, 0, 8);
    step->offset = 0; /* a bit for each negated predicate */
    for (unsigned i = 0; i < inst->source_count; i++) {
        struct slot slot = slot_of(c, &inst->sources[i], sizes[i + 1]);
        if (slot.bytes != sizes[i + 1] || slot.offset)
            return false;
        *refs[i] = slot.ref;
        step->offset |= (int64_t)slot.negated << i;
    }
    step->run = run;
    return true;
}

/* Accesses at several offsets from one register look at its lanes once. */
static void share_analysis(struct compiler *c, struct step *step)
{
    const struct operand *address = step->inst->sources;
    for (unsigned i = 0; i < ANALYSES && address->kind == OPERAND_REGISTER; i++)
        if (c->analysed[i].valid && c->analysed[i].reg == address->index && c->analysed[i].guard == step->guard &&
            c->analysed[i].flip == step->guard_flip && c->analysed[i].space == step->space &&
            c->analysed[i].lanes == step->d) {
            step->analysis = (uint8_t)i;
            step->reuses = true;
            return;
        }
    step->analysis = (uint8_t)(c->next_analysis++ % ANALYSES);
    c->analysed[step->analysis] = (__typeof__(*c->analysed)){
        address->index, step->guard, step->guard_flip, step->d, step->space, address->kind == OPERAND_REGISTER};
}

static void forget_written(struct compiler *c, const struct step *step)
{
    for (unsigned r = 0; r < step->inst->result_count && step->evaluated; r++)
        for (unsigned i = 0; i < ANALYSES; i++)
            c->analysed[i].valid &=
                c->analysed[i].reg != step->inst->results[r].index && c->analysed[i].guard != step->results[r].ref;
}

static void run_again(struct warp *warp, const struct step *step, uint32_t mask)
{
    if (mask && ++warp->rounds < 1 << 20)
        warp->resume = step - step->offset;
    else
        warp->rounds = 0;
}

static handler *access_handler(struct compiler *c, struct step *step)
{
    const struct ptx_form *form = &step->inst->form;
    bool rows = form->opcode == PTX_LDMATRIX || form->opcode == PTX_STMATRIX;
    step->width = rows ? 16 : (uint8_t)MAX(type_bits(form->types[0]) / 8 * form->vector, 1);
    step->address = step->sources[0].ref;
    step->offset = (int64_t)step->sources[0].offset;
    if (form->opcode == PTX_COPY)
        step->width = (uint8_t)step->inst->sources[2].value;
    if (step->inst->flags & INST_PAUSES)
        return run_pause;
    handler *run = SIMD_PICK(access_pick, simd_level())(step);
    if (run)
        share_analysis(c, step);
    return run ? run : form->opcode == PTX_COPY ? run_copy : run_access;
}

/* NULL for an instruction that leaves the executor nothing to do. */
static handler *handler_of(struct compiler *c, struct step *step)
{
    const struct inst *inst = step->inst;
    switch (inst->form.opcode) {
    case PTX_LD:
    case PTX_LDU:
    case PTX_ST:
    case PTX_ATOM:
    case PTX_RED:
    case PTX_LDMATRIX:
    case PTX_STMATRIX:
    case PTX_COPY:
        return access_handler(c, step);
    case PTX_PREFETCH:
        return inst_has_record(inst) ? run_access : NULL;
    case PTX_SHFL:
    case PTX_VOTE:
    case PTX_MATCH:
    case PTX_REDUX:
    case PTX_ACTIVEMASK:
    case PTX_ELECT:
    case PTX_MOVMATRIX:
        return SIMD_PICK(exchange_pick, simd_level())(step);
    case PTX_DIVERGED:
        return run_diverged;
    case PTX_MMA:
    case PTX_MMA_SPARSE:
    case PTX_WGMMA:
        return SIMD_PICK(matrix_pick, simd_level())(inst);
    case PTX_TENSOR_PREFETCH:
    case PTX_BULK_PREFETCH:
    case PTX_TENSOR_COPY:
    case PTX_BULK_COPY:
    case PTX_TENSOR_REDUCE:
    case PTX_BULK_REDUCE:
        return run_bulk;
    case PTX_TENSORMAP_REPLACE:
    case PTX_TENSORMAP_COPY:
        return run_tensor_map;
    case PTX_TEX:
        return run_texture;
    case PTX_PRINTF:
    case PTX_ASSERT:
    case PTX_MALLOC:
    case PTX_FREE:
    case PTX_TRAP:
    case PTX_BRKPT:
    case PTX_REFUSE:
    case PTX_MBARRIER_PENDING:
        return run_service;
    case PTX_AGAIN:
        return run_again;
    default:
        break;
    }
    if (inst->flags & (INST_PAUSES | INST_RECONVERGES))
        return inst->flags & INST_PAUSES ? run_pause : run_exchange;
    if (!inst_is_pure(inst))
        return NULL;
    if (inst->form.opcode == PTX_GETCTARANK || (inst->source_count && inst->sources[0].kind == OPERAND_SPECIAL &&
                                                inst->sources[0].index < SPECIAL_FIRST_CONSTANT))
        return run_special;
    return use_vector_handler(c, step) ? step->run : run_scalar;
}

/* The size of the lanes that a constant gets: that of the registers which its handler expects. */
static unsigned constant_bytes(const struct inst *inst, const struct operand *source)
{
    enum ptx_opcode opcode = inst->form.opcode;
    bool holds_elements = opcode == PTX_MMA_SPARSE || opcode == PTX_MMA || (opcode == PTX_ST && source->group == 1);
    return opcode == PTX_SHFL || (holds_elements && type_bits(inst->form.types[0]) <= 32) ? 4 : 8;
}

static void compile_inst(struct compiler *c, const struct inst *inst, size_t loop_start)
{
    struct executor *executor = c->executor;
    struct step step = {.inst = inst,
                        .record = inst->record,
                        .space = inst->form.spaces[0],
                        .evaluated = slice_evaluates(&executor->slice, inst)};
    if (!step.evaluated && !inst_has_record(inst) && !(inst->flags & (INST_PAUSES | INST_RECONVERGES)))
        return;
    if (inst->result_count && is_folded(c, inst->results))
        return;
    struct slot *slots = ARENA_ARRAY(&executor->arena, struct slot, inst->result_count + inst->source_count + 1);
    for (unsigned i = 0; i < inst->result_count && step.evaluated; i++)
        if (inst->results[i].kind == OPERAND_REGISTER)
            slots[i] = slot_of(c, &inst->results[i], 8);
    for (unsigned i = 0; i < inst->source_count; i++)
        slots[inst->result_count + i] = slot_of(c, &inst->sources[i], constant_bytes(inst, &inst->sources[i]));
    step.results = slots;
    step.sources = slots + inst->result_count;
    bool guarded = inst->guard.kind == OPERAND_REGISTER && c->refs[inst->guard.index] != UNPLACED;
    step.guard = guarded ? c->refs[inst->guard.index] : pooled(c, inst->guard.kind != OPERAND_CONSTANT, 0);
    step.guard_flip = guarded && inst->guard.negated ? ALL_LANES : 0;
    step.is_guarded = guarded || inst->guard.kind == OPERAND_CONSTANT;
    step.offset = (int64_t)(c->steps.count - loop_start);
    step.run = handler_of(c, &step);
    if (step.run)
        VEC_PUSH(c->steps, step);
    forget_written(c, &step);
}

static void note_members(struct compiler *c, struct compiled_block *out, const struct inst *inst)
{
    const inst_list *insts = &out->block->insts;
    const struct operand *members = inst_members(inst);
    if (ptx_is(inst->form.opcode, IS_ALL_LANES)) {
        out->members = ALL_LANES;
    } else if (members && members->kind == OPERAND_CONSTANT) {
        out->members |= (uint32_t)members->value;
    } else if (members && slice_evaluates(&c->executor->slice, inst) &&
               !insts_write(insts->at, (size_t)(inst - insts->at), members)) {
        if (!out->member_slots)
            out->member_slots = ARENA_ARRAY(&c->executor->arena, struct slot, insts->count);
        out->member_slots[out->member_slot_count++] = slot_of(c, members, 4);
    }
}

/* The ways of a region meet in the last block that any of them goes to. */
static void find_bypasses(struct executor *executor)
{
    const struct kernel *kernel = executor->kernel;
    struct compiled_block **heads = xcalloc(kernel->region_count + 1, sizeof(void *));
    for (size_t i = 0; i < kernel->blocks.count; i++) {
        uint32_t region = kernel->blocks.at[i].jump.region;
        if (!region || executor->slice.everything || executor->slice.entered[region])
            continue;
        heads[region] = heads[region] ? heads[region] : &executor->blocks[i];
        VEC_EACH (next, kernel->blocks.at[i].next)
            heads[region]->bypass = MAX(heads[region]->bypass, *next);
    }
    free((void *)heads);
}

void executor_compile(struct executor *executor)
{
    const struct kernel *kernel = executor->kernel;
    size_t count = kernel->registers.count, *ends = xcalloc(kernel->blocks.count + 1, sizeof *ends);
    struct compiler c = {.executor = executor,
                         .kernel = kernel,
                         .spans = xcalloc(count, sizeof(struct span)),
                         .refs = xcalloc(count, sizeof(uint32_t))};
    fold_constants(&c);
    find_spans(&c);
    place_registers(&c);
    executor->blocks = ARENA_ARRAY(&executor->arena, struct compiled_block, kernel->blocks.count);
    for (size_t i = 0, loop_start = 0; i < kernel->blocks.count; i++) {
        const struct basic_block *block = &kernel->blocks.at[i];
        struct compiled_block *out = &executor->blocks[i];
        *out = (struct compiled_block){.block = block, .lowered = &executor->given.lowered->blocks[i]};
        memset(c.analysed, 0, sizeof c.analysed);
        VEC_EACH (inst, block->insts) {
            loop_start = inst->form.opcode == PTX_LABEL ? c.steps.count : loop_start;
            out->has_loop |= inst->form.opcode == PTX_AGAIN;
            note_members(&c, out, inst);
            out->is_barrier = out->lowered->solo && ptx_is(inst->form.opcode, IS_BARRIER);
            out->reconverges = inst->flags & INST_RECONVERGES && out->lowered->solo;
            compile_inst(&c, inst, loop_start);
        }
        if (block->end == END_BRANCH || block->end == END_SWITCH)
            out->condition = slot_of(&c, block->end == END_BRANCH ? &block->jump.guard : block->jump.sources,
                                     block->end == END_BRANCH ? 0 : 8);
        out->condition_flip = out->condition.negated ? ALL_LANES : 0;
        ends[i + 1] = c.steps.count;
    }
    const struct step *steps = arena_copy(&executor->arena, c.steps.at, c.steps.count * sizeof *steps);
    for (size_t i = 0; i < kernel->blocks.count; i++) {
        executor->blocks[i].first = steps + ends[i];
        executor->blocks[i].end = steps + ends[i + 1];
    }
    find_bypasses(executor);
    pooled(&c, 1, 0);
    executor->pool = memcpy(xaligned(c.pool.count + 64), c.pool.at, c.pool.count);
    map_free(&c.constants);
    VEC_FREE(c.pool);
    VEC_FREE(c.steps);
    free(c.spans);
    free(c.refs);
    free(ends);
}
