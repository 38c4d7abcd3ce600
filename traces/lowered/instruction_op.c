/* The ops of the instructions that are not arithmetic. */
#include "traces/kernel/verify.h"
#include "traces/lowered/lowered.h"

static struct op access(const struct inst *inst, enum op_kind kind)
{
    const struct ptx_form *form = &inst->form;
    bool bypasses =
        (inst_is_strong(inst) && !form_has(form, MOD_CTA)) || form_has(form, MOD_CG) || form_has(form, MOD_CV);
    return (struct op){.kind = (uint8_t)kind,
                       .width = (uint8_t)MAX(type_bits(form->types[0]) / 8 * form->vector, 1),
                       .flags = (bypasses ? OP_BYPASS_L1 : 0) | (inst->flags & INST_SPILL ? OP_SPILL : 0)};
}

static struct op atomic(const struct inst *inst)
{
    const struct ptx_form *form = &inst->form;
    struct op op = access(inst, form->opcode == PTX_ATOM ? OP_ATOMIC : OP_REDUCE);
    bool narrow_integer = !type_is_float(form->types[0]) && type_bits(form->types[0]) == 32;
    bool adds_one = narrow_integer && form_has(form, MOD_ADD) && inst->sources[1].kind == OPERAND_CONSTANT &&
                    inst->sources[1].value == 1;
    if (adds_one && form->opcode == PTX_RED)
        op.flags |= OP_COUNTS;
    if (!narrow_integer && form_pick(form, MOD_EXCH, MOD_CAS) == MOD_COUNT)
        op.flags |= OP_EMULATED;
    op.amount = form_has(form, MOD_CAS);
    return op;
}

static struct op product(const struct inst *inst)
{
    struct matrix_shape shape;
    matrix_shape_of(&inst->form, &shape);
    uint32_t products = shape.m * shape.n * shape.k * (shape.by_quad_pairs ? 4 : 1) / (shape.sparse ? 2 : 1);
    if (shape.a == TYPE_F64)
        return (struct op){.kind = OP_MMA_F64, .amount = products};
    products = products * type_bits(shape.a) / 16;
    if (inst->form.opcode != PTX_WGMMA)
        return (struct op){.kind = OP_MMA, .amount = products};
    unsigned in_registers;
    inst_group(inst, 0, &in_registers);
    return (struct op){.kind = OP_GROUP_MMA,
                       .amount = products,
                       .width = (uint8_t)(shape.n / (shape.sparse ? 2 : 4) + (in_registers > 1 ? 0 : 16))};
}

static struct op grouped(enum op_kind kind, enum op_group group, uint64_t amount)
{
    return (struct op){.kind = (uint8_t)kind, .width = (uint8_t)group, .amount = (uint32_t)MIN(amount, 64)};
}

static struct op single_op(const struct inst *inst)
{
    const struct ptx_form *form = &inst->form;
    struct op op = {0};
    switch (form->opcode) {
    case PTX_LD:
    case PTX_LDU:
        return inst_has_record(inst) ? access(inst, OP_LOAD) : op;
    case PTX_ST:
        return access(inst, OP_STORE);
    case PTX_ATOM:
    case PTX_RED:
        return atomic(inst);
    case PTX_MMA:
    case PTX_MMA_SPARSE:
    case PTX_WMMA:
    case PTX_WGMMA:
        return product(inst);
    case PTX_PREFETCH:
        return inst_has_record(inst) ? access(inst, OP_PREFETCH) : op;
    case PTX_TEX:
        return (struct op){.kind = OP_TEXTURE, .width = 4};
    case PTX_LDMATRIX:
    case PTX_STMATRIX:
        return (struct op){.kind = form->opcode == PTX_LDMATRIX ? OP_LOAD : OP_STORE, .width = 16, .flags = OP_MATRIX};
    case PTX_COPY:
        op = access(inst, OP_COPY);
        op.width = (uint8_t)inst->sources[2].value;
        return op;
    case PTX_TENSOR_COPY:
    case PTX_BULK_COPY:
    case PTX_TENSOR_REDUCE:
    case PTX_BULK_REDUCE:
        return (struct op){.kind = form->spaces[0] == PTX_SHARED ? OP_BULK_LOAD : OP_BULK_STORE};
    case PTX_TENSOR_PREFETCH:
    case PTX_BULK_PREFETCH:
        return (struct op){.kind = OP_BULK_STORE, .flags = OP_ONLY_TO_L2};
    case PTX_COPY_COMMIT:
        return grouped(OP_COMMIT, GROUP_COPY, 0);
    case PTX_BULK_COMMIT:
        return grouped(OP_COMMIT, GROUP_BULK, 0);
    case PTX_WGMMA_COMMIT:
        return grouped(OP_COMMIT, GROUP_MMA, 0);
    case PTX_COPY_WAIT:
        return grouped(OP_WAIT, GROUP_COPY, inst->sources[0].value);
    case PTX_COPY_WAIT_ALL:
        return grouped(OP_WAIT, GROUP_COPY, 0);
    case PTX_BULK_WAIT:
        return grouped(OP_WAIT, GROUP_BULK, inst->sources[0].value);
    case PTX_WGMMA_WAIT:
        return grouped(OP_WAIT, GROUP_MMA, inst->sources[0].value);
    case PTX_FENCE:
    case PTX_MEMBAR:
        return inst->flags & INST_PAUSES
                   ? (struct op){.kind = OP_FENCE, .flags = form_has(form, MOD_CTA) ? 0 : OP_DEVICE_WIDE}
                   : (struct op){.kind = OP_UNIFORM};
    case PTX_CLOCK:
        return (struct op){.kind = OP_CLOCK};
    case PTX_NANOSLEEP:
        return (struct op){.kind = OP_SLEEP};
    case PTX_BAR:
    case PTX_BAR_RED:
        return (struct op){.kind = OP_BARRIER};
    case PTX_BAR_ARRIVE:
        return (struct op){.kind = OP_BARRIER_ARRIVE};
    case PTX_CLUSTER_ARRIVE:
        return (struct op){.kind = OP_CLUSTER_ARRIVE};
    case PTX_CLUSTER_WAIT:
        return (struct op){.kind = OP_CLUSTER_WAIT};
    case PTX_MBARRIER_INIT:
        return (struct op){.kind = OP_MBARRIER_INIT};
    case PTX_MBARRIER_TEST:
    case PTX_MBARRIER_TRY:
        return (struct op){.kind = OP_MBARRIER_WAIT};
    case PTX_MBARRIER_EXPECT:
    case PTX_MBARRIER_COMPLETE:
    case PTX_MBARRIER_ARRIVE:
    case PTX_MBARRIER_DROP:
    case PTX_ST_ASYNC:
    case PTX_RED_ASYNC:
        return (struct op){.kind = OP_MBARRIER_ARRIVE, .flags = form->opcode == PTX_MBARRIER_DROP ? OP_DROPS : 0};
    case PTX_COPY_ARRIVE:
        return (struct op){.kind = OP_MBARRIER_ARRIVE,
                           .flags = OP_AFTER_COPIES | (form_has(form, MOD_NOINC) ? 0 : OP_KEEPS_COUNT)};
    case PTX_SHFL:
    case PTX_MOVMATRIX:
    case PTX_REDUX:
    case PTX_MATCH:
        return (struct op){.kind = OP_SHUFFLE, .width = 4};
    case PTX_VOTE:
    case PTX_ACTIVEMASK:
    case PTX_ELECT:
        return (struct op){.kind = OP_ALU};
    case PTX_LABEL:
    case PTX_AGAIN:
    case PTX_NO_UNROLL:
    case PTX_REFUSE:
        return op;
    default:
        return (struct op){.kind = OP_UNIFORM};
    }
}

struct op op_of_instruction(const struct inst *inst, const struct usage *usage)
{
    struct op op = single_op(inst);
    return op_is(op.kind, KIND_HAS_LANES | KIND_BULK) ? hints_add(op, inst, usage) : op;
}
