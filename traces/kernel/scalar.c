/* Integer, bit and comparison instructions. */
#include "traces/kernel/scalar.h"

#include <math.h>

#include "traces/kernel/kernel.h"

static __int128_t widen(enum ptx_type type, uint64_t value)
{
    value = type_extend(type, value);
    return type_class(type) == 's' ? (__int128_t)(int64_t)value : (__int128_t)value;
}

static uint64_t clamp(__int128_t value, __int128_t low, __int128_t high)
{
    return (uint64_t)MIN(MAX(value, low), high);
}

static uint64_t product(const struct ptx_form *form, uint64_t a, uint64_t b)
{
    enum ptx_type type = form->types[0];
    unsigned shift = form_has(form, MOD_HI) ? type_bits(type) : 0;
    if (form->opcode == PTX_MUL24 || form->opcode == PTX_MAD24) {
        a = (uint64_t)((int64_t)type_extend(type, a << 8) >> 8);
        b = (uint64_t)((int64_t)type_extend(type, b << 8) >> 8);
        shift /= 2;
    }
    return (uint64_t)((__uint128_t)widen(type, a) * (__uint128_t)widen(type, b) >> shift);
}

/* add, sub and mad, with their carries and saturation. */
static void sum(const struct inst *inst, const uint64_t *in, uint64_t *out)
{
    const struct ptx_form *form = &inst->form;
    enum ptx_opcode opcode = form->opcode;
    enum ptx_type type = form->types[0];
    bool multiplies = opcode == PTX_MAD || opcode == PTX_MADC || opcode == PTX_MAD24,
         subtracts = opcode == PTX_SUB || opcode == PTX_SUBC;
    uint64_t a = multiplies ? product(form, in[0], in[1]) : in[0], b = in[1 + multiplies];
    uint64_t carry = opcode == PTX_ADDC || opcode == PTX_SUBC || opcode == PTX_MADC ? in[2 + multiplies] : subtracts;
    uint64_t mask = low_bits(type_bits(type) << form_has(form, MOD_WIDE));
    /* As on the card, a subtraction sets the flag if it does not borrow. nvcc's 128-bit division adds it up. */
    __uint128_t total = (__uint128_t)(a & mask) + ((subtracts ? ~b : b) & mask) + carry;
    out[0] = (uint64_t)total;
    out[1] = total > mask;
    if (form_has(form, MOD_SAT))
        out[0] = clamp(widen(type, a) + (subtracts ? -widen(type, b) : widen(type, b)), INT32_MIN, INT32_MAX);
}

static uint64_t extreme(const struct ptx_form *form, enum ptx_type type, uint64_t a, uint64_t b, bool least)
{
    uint64_t chosen = (widen(type, a) < widen(type, b)) == least ? a : b;
    return form_has(form, MOD_RELU) && widen(type, chosen) < 0 ? 0 : chosen;
}

static uint64_t packed_pair(const struct ptx_form *form, uint64_t a, uint64_t b)
{
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        uint64_t x = a >> shift, y = b >> shift;
        result |=
            ((form->opcode == PTX_ADD ? x + y
                                      : extreme(form, type_element(form->types[0]), x, y, form->opcode == PTX_MIN)) &
             0xffff)
            << shift;
    }
    return result;
}

static int64_t part(uint64_t value, unsigned index, unsigned bits, enum ptx_type type)
{
    int64_t top = (int64_t)(value >> index * bits << (64 - bits));
    return type_class(type) == 's' ? top >> (64 - bits) : (int64_t)((uint64_t)top >> (64 - bits));
}

static uint64_t dot(const struct ptx_form *form, const uint64_t *in)
{
    unsigned count = form->opcode == PTX_DP4A ? 4 : 2, skip = count == 2 && form_has(form, MOD_HI) ? 2 : 0;
    uint64_t total = in[2];
    for (unsigned i = 0; i < count; i++)
        total += (uint64_t)(part(in[0], i, 32 / count, form->types[0]) * part(in[1], i + skip, 8, form->types[1]));
    return total;
}

static uint64_t differences(const struct ptx_form *form, const uint64_t *in)
{
    unsigned bits = form->opcode == PTX_VABSDIFF4 ? 8 : 16;
    uint64_t result = form_has(form, MOD_ADD) ? in[2] : 0;
    for (unsigned i = 0; i < 32 / bits; i++) {
        uint64_t gap = (uint64_t)llabs(part(in[0], i, bits, form->types[1]) - part(in[1], i, bits, form->types[2]));
        if (form_has(form, MOD_SAT))
            gap = MIN(gap, low_bits(bits - (type_class(form->types[0]) == 's')));
        result += form_has(form, MOD_ADD) ? gap : (gap & low_bits(bits)) << i * bits;
    }
    return result;
}

static uint64_t divide(const struct ptx_form *form, uint64_t a, uint64_t b)
{
    __int128_t x = widen(form->types[0], a), y = widen(form->types[0], b);
    if (!y)
        return UINT64_MAX;
    return (uint64_t)(form->opcode == PTX_DIV ? x / y : x % y);
}

static uint64_t extract(enum ptx_type type, uint64_t a, unsigned position, unsigned length)
{
    unsigned bits = type_bits(type), inside = position < bits ? MIN(length, bits - position) : 0;
    bool sign = type_class(type) == 's' && length && a >> MIN(position + length - 1, bits - 1) & 1;
    return (inside ? a >> position & low_bits(inside) : 0) | (sign ? ~low_bits(inside) : 0);
}

static uint64_t permute(const struct ptx_form *form, const uint64_t *in)
{
    static const uint16_t modes[][4] = {{0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
                                        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
                                        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};
    enum ptx_modifier mode = form_pick(form, MOD_F4E, MOD_RC16);
    uint64_t bytes = in[1] << 32 | (uint32_t)in[0],
             selectors = mode == MOD_COUNT ? in[2] : modes[mode - MOD_F4E][in[2] & 3], result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> (selectors & 7) * 8 & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return result;
}

static uint64_t nth_set_bit(uint32_t mask, uint32_t base, int64_t offset)
{
    int64_t left = offset ? llabs(offset) : 1;
    for (uint32_t position = base; position < 32; position += offset < 0 ? UINT32_MAX : 1) {
        if (mask >> position & 1 && !--left)
            return position;
        if (!offset)
            break;
    }
    return UINT32_MAX;
}

static uint64_t lookup_logic(const uint64_t *in)
{
    uint64_t result = 0;
    EACH_BIT (row, in[3] & 0xff)
        result |= (row & 4 ? in[0] : ~in[0]) & (row & 2 ? in[1] : ~in[1]) & (row & 1 ? in[2] : ~in[2]);
    return result & UINT32_MAX;
}

static bool combine(const struct ptx_form *form, bool a, bool b)
{
    return form_has(form, MOD_AND) ? a && b : form_has(form, MOD_OR) ? a || b : form_has(form, MOD_XOR) ? a != b : a;
}

static bool compare(const struct ptx_form *form, enum ptx_type type, uint64_t a, uint64_t b)
{
    if (type_is_float(type))
        return scalar_compare_reals(form, type, a, b);
    __int128_t x = widen(type, a), y = widen(type, b);
    switch (form_pick(form, MOD_EQ, MOD_HS)) {
    case MOD_EQ:
        return x == y;
    case MOD_LT:
    case MOD_LO:
        return x < y;
    case MOD_LE:
    case MOD_LS:
        return x <= y;
    case MOD_GT:
    case MOD_HI:
        return x > y;
    case MOD_GE:
    case MOD_HS:
        return x >= y;
    default:
        return x != y;
    }
}

static void comparison(const struct ptx_form *form, const uint64_t *in, uint64_t *out)
{
    enum ptx_type type = form_last_type(form), element = type_element(type), result = type_element(form->types[0]);
    bool pair = element != type, first = compare(form, element, in[0], in[1]);
    out[0] = combine(form, first, in[2]);
    out[1] = combine(form, pair ? compare(form, element, in[0] >> 16, in[1] >> 16) : !first, in[2]);
    if (form->opcode == PTX_SETP)
        return;
    uint64_t yes = type_is_float(result) ? float_encode(type_format(result), 1, ROUND_NEAREST, false)
                   : pair                ? 0xffff
                                         : UINT64_MAX;
    out[0] = out[0] * yes | (pair ? out[1] * yes << 16 : 0);
}

static void move(const struct inst *inst, const uint64_t *in, uint64_t *out)
{
    unsigned bits = MIN(type_bits(inst->form.types[0]), 64),
             part_bits = bits / MAX(inst->source_count, inst->result_count);
    uint64_t whole = 0;
    for (unsigned i = 0; i < inst->source_count; i++)
        whole |= (in[i] & low_bits(bits / inst->source_count)) << i * part_bits;
    for (unsigned i = 0; i < inst->result_count; i++)
        out[i] = inst->result_count > 1 ? whole >> i * part_bits & low_bits(part_bits) : whole;
}

static uint64_t window_of(enum ptx_space space)
{
    return space == PTX_SHARED  ? WINDOW_SHARED
           : space == PTX_LOCAL ? WINDOW_LOCAL
           : space == PTX_PARAM ? WINDOW_PARAM
                                : 0;
}

static uint64_t address_operation(const struct ptx_form *form, const uint64_t *in)
{
    uint64_t window = window_of(form->spaces[0]), rank_bits = UINT64_C(0xff) << OP_RANK_SHIFT;
    if (form->opcode == PTX_CVTA)
        return !window ? in[0] : (uint32_t)in[0] + (form_has(form, MOD_TO) ? 0 : window);
    return (in[0] & ~rank_bits) | ((in[1] + 1) << OP_RANK_SHIFT & rank_bits);
}

static uint64_t bit_operation(const struct ptx_form *form, const uint64_t *in)
{
    enum ptx_type type = form->types[0];
    unsigned bits = type_bits(type);
    uint64_t a = in[0] & low_bits(bits), result = 0;
    uint32_t b = (uint32_t)in[1], c = (uint32_t)in[2];
    bool clamps = form_has(form, MOD_CLAMP);
    switch (form->opcode) {
    case PTX_AND:
        return a & in[1];
    case PTX_OR:
        return a | in[1];
    case PTX_XOR:
        return a ^ in[1];
    case PTX_NOT:
        return ~a;
    case PTX_CNOT:
        return !a;
    case PTX_SHL:
        return b < bits ? a << b : 0;
    case PTX_SHR:
        return (uint64_t)(widen(type, a) >> MIN(b, bits));
    case PTX_SHF:
        c = clamps ? MIN(c, 32) : c & 31;
        return form_has(form, MOD_L) ? ((uint64_t)b << 32 | a) << c >> 32 : ((uint64_t)b << 32 | a) >> c;
    case PTX_POPC:
        return count_bits(a);
    case PTX_CLZ:
        return a ? bits - 1 - highest_bit(a) : bits;
    case PTX_BFIND:
        a = widen(type, a) < 0 ? ~a & low_bits(bits) : a;
        return !a ? UINT32_MAX : form_has(form, MOD_SHIFTAMT) ? bits - 1 - highest_bit(a) : highest_bit(a);
    case PTX_FNS:
        return nth_set_bit((uint32_t)a, b, (int32_t)c);
    case PTX_BREV:
        EACH_BIT (bit, a)
            result |= UINT64_C(1) << (bits - 1 - bit);
        return result;
    case PTX_BFE:
        return extract(type, a, b & 0xff, c & 0xff);
    case PTX_BFI:
        result = (c &= 0xff) < bits ? low_bits(in[3] & 0xff) << c : 0;
        return (in[1] & ~result) | (a << c % 64 & result);
    case PTX_SZEXT:
        return clamps && b >= 32 ? a : extract(type, a, 0, b & 31);
    case PTX_BMSK:
        return clamps && a >= 32 ? 0 : low_bits(clamps ? MIN(b, 32) : b & 31) << (a & 31);
    default:
        return permute(form, in);
    }
}

static uint64_t pack(const struct ptx_form *form, const uint64_t *in)
{
    unsigned bits = type_bits(form->types[0]);
    bool sign = type_class(form->types[0]) == 's';
    __int128_t high = (__int128_t)low_bits(bits - sign), low = sign ? -high - 1 : 0;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): a packed type has at most 16 bits
    return (bits < 16 ? in[2] << 2 * bits : 0) | (clamp((int32_t)in[0], low, high) & low_bits(bits)) << bits |
           (clamp((int32_t)in[1], low, high) & low_bits(bits));
}

static uint64_t one_result(const struct ptx_form *form, const uint64_t *in)
{
    enum ptx_type type = form->types[0];
    switch (form->opcode) {
    case PTX_MUL:
    case PTX_MUL24:
        return product(form, in[0], in[1]);
    case PTX_DIV:
    case PTX_REM:
        return divide(form, in[0], in[1]);
    case PTX_ABS:
        return widen(type, in[0]) < 0 ? -in[0] : in[0];
    case PTX_NEG:
        return -in[0];
    case PTX_MIN:
    case PTX_MAX:
        return extreme(form, type, in[0], in[1], form->opcode == PTX_MIN);
    case PTX_SAD:
        return in[2] + (widen(type, in[0]) < widen(type, in[1]) ? in[1] - in[0] : in[0] - in[1]);
    case PTX_DP4A:
    case PTX_DP2A:
        return dot(form, in);
    case PTX_VABSDIFF4:
    case PTX_VABSDIFF2:
        return differences(form, in);
    case PTX_SELP:
        return in[2] & 1 ? in[0] : in[1];
    case PTX_SLCT:
        return (form->types[1] == TYPE_F32 ? real_from_bits(TYPE_F32, in[2], form_has(form, MOD_FTZ)) >= 0
                                           : (int32_t)in[2] >= 0)
                   ? in[0]
                   : in[1];
    case PTX_HIGH:
        return in[0] >> 32;
    case PTX_CVT_PACK:
        return pack(form, in);
    case PTX_CVT:
        return scalar_convert(form, in);
    case PTX_CVTA:
    case PTX_MAPA:
        return address_operation(form, in);
    case PTX_ISSPACEP: /* only a running warp can tell: see run_scalar */
    case PTX_CREATEPOLICY:
        return 0;
    default:
        return bit_operation(form, in);
    }
}

void scalar_evaluate(const struct inst *inst, const uint64_t *in, uint64_t *out)
{
    const struct ptx_form *form = &inst->form;
    enum ptx_opcode opcode = form->opcode;
    if (ptx_is(opcode, IS_ARITHMETIC) && type_is_float(form->types[0])) {
        out[0] = scalar_real(form, in);
    } else if (ptx_is(opcode, IS_PAIRS) && type_class(form->types[0]) == 'x') {
        out[0] = packed_pair(form, in[0], in[1]);
    } else if (opcode == PTX_ADD || opcode == PTX_SUB || opcode == PTX_MAD || opcode == PTX_MAD24 ||
               ptx_is(opcode, IS_CARRIES)) {
        sum(inst, in, out);
    } else if (opcode == PTX_SETP || opcode == PTX_SET) {
        comparison(form, in, out);
    } else if (opcode == PTX_MOV) {
        move(inst, in, out);
    } else if (opcode == PTX_LOP3) {
        out[0] = lookup_logic(in);
        out[1] = combine(form, out[0], in[4]);
    } else {
        out[0] = one_result(form, in);
    }
}

/* An mbarrier of sm_80. The upper word counts up to its top bit, the phase, and then starts again from the lower. */
static uint64_t arrive(uint64_t state)
{
    state += UINT64_C(1) << 32;
    return state >> 32 & INT32_MAX ? state : state | ((state + (1 << 30)) & INT32_MAX) << 32;
}

uint64_t scalar_reduce(const struct ptx_form *form, enum ptx_type type, uint64_t old, uint64_t value, uint64_t other,
                       bool flushes)
{
    enum ptx_modifier operation = form_pick(form, MOD_ADD, MOD_CAS);
    value &= low_bits(type_bits(type));
    if (type == TYPE_F32 && operation == MOD_ADD) { /* a shortcut, for sums that nothing is special about */
        float a = f32_from_bits(old), b = f32_from_bits(value);
        if (isnormal(a + b) && (isnormal(a) || a == 0) && (isnormal(b) || b == 0))
            return f32_bits(a + b);
    }
    if (type_is_float(type) && operation <= MOD_MAX) {
        struct ptx_form real = form_make(operation == MOD_ADD   ? PTX_ADD
                                         : operation == MOD_MIN ? PTX_MIN
                                                                : PTX_MAX,
                                         type);
        if (type == TYPE_F32 && flushes)
            form_set(&real, MOD_FTZ);
        return scalar_real(&real, (uint64_t[]){old, value, 0});
    }
    switch (operation) {
    case MOD_ADD:
        return old + value;
    case MOD_MIN:
    case MOD_MAX:
        return extreme(form, type, old, value, operation == MOD_MIN);
    case MOD_AND:
        return old & value;
    case MOD_OR:
        return old | value;
    case MOD_XOR:
        return old ^ value;
    case MOD_INC:
        return old >= value ? 0 : old + 1;
    case MOD_DEC:
        return !old || old > value ? value : old - 1;
    case MOD_CAS:
        return old == value ? other : old;
    default:
        return form_has(form, MOD_ARRIVE) ? arrive(old) : value;
    }
}
