/* The common instructions, on all 32 lanes at once. Other forms go through lanes_real.c, or else through scalar.c,
 * which defines them all. */
#include "traces/execute/lanes.h"

#define U32 uint32_t
#define U64 uint64_t
#define S32 int32_t
#define S64 int64_t

static inline U32 ones_in(U32 a)
{
    a -= a >> 1 & 0x55555555;
    a = (a & 0x33333333) + (a >> 2 & 0x33333333);
    return ((a + (a >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* The bits up to the highest that is set. */
static inline U32 length_of(U32 a)
{
    a |= a >> 1;
    a |= a >> 2;
    a |= a >> 4;
    a |= a >> 8;
    return ones_in(a | a >> 16);
}

static inline U32 reversed(U32 a)
{
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    return __builtin_bswap32((a & 0x0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f));
}

#define BYTE_PRODUCT(T, n) (U32)(((T)(a << 8 * (n)) >> 24) * ((T)(b << 8 * (n)) >> 24))
#define BYTE_PRODUCTS(T) (BYTE_PRODUCT(T, 0) + BYTE_PRODUCT(T, 1) + BYTE_PRODUCT(T, 2) + BYTE_PRODUCT(T, 3))

/* One byte of a prmt. */
static inline U32 permuted(U32 a, U32 b, U32 selector)
{
    U32 byte = (selector & 4 ? b : a) >> (selector & 3) * 8 & 0xff;
    return selector & 8 ? (byte >> 7) * 0xff : byte;
}

#define SOURCES(A, B, C) \
    const A *va = at(warp, step->a); \
    const B *vb = at(warp, step->b); \
    const C *vc = at(warp, step->c)
#define LANE_VALUES(A, B, C) \
    __attribute__((unused)) A a = va[i]; \
    __attribute__((unused)) B b = vb[i]; \
    __attribute__((unused)) C c = vc[i]

/* Computes all lanes, and puts back those that do not run. */
static __attribute__((noinline)) void run_masked(struct warp *warp, const struct step *step, uint32_t mask,
                                                 void (*all)(struct warp *, const struct step *), size_t lane_bytes)
{
    uint64_t kept[WARP_LANES];
    void *out = at(warp, step->d);
    if (!mask)
        return;
    if (lane_bytes == 4) {
        store_words(kept, out, ALL_LANES);
        all(warp, step);
        store_words(out, kept, ~mask);
    } else {
        store_doubles(kept, out, ALL_LANES);
        all(warp, step);
        store_doubles(out, kept, ~mask);
    }
}

/* A result may be in the place of a source only if their lanes are of one size. */
#define VECTOR(name, D, A, B, C, expression) \
    static __attribute__((noinline)) void name##_all(struct warp *warp, const struct step *step) \
    { \
        SOURCES(A, B, C); \
        D *out = at(warp, step->d); \
        EACH_LANE (i) { \
            LANE_VALUES(A, B, C); \
            out[i] = (D)(expression); \
        } \
    } \
    static void name(struct warp *warp, const struct step *step, uint32_t mask) \
    { \
        if (LIKELY(mask == ALL_LANES)) \
            name##_all(warp, step); \
        else \
            run_masked(warp, step, mask, name##_all, sizeof(D)); \
    }

#define TEST(name, A, expression) \
    static void name(struct warp *warp, const struct step *step, uint32_t mask) \
    { \
        SOURCES(A, A, A); \
        U32 bits = 0; \
        for (unsigned i = 0; i < WARP_LANES; i++) { \
            LANE_VALUES(A, A, A); \
            bits |= lane_bits[i] & -(U32)(expression); \
        } \
        store_predicate(at(warp, step->d), bits, mask); \
    }

#define LOGIC(name, expression) \
    static void name(struct warp *warp, const struct step *step, uint32_t mask) \
    { \
        U32 a = *(U32 *)at(warp, step->a) ^ -(U32)(step->offset & 1); \
        __attribute__((unused)) U32 b = *(U32 *)at(warp, step->b) ^ -(U32)(step->offset >> 1 & 1); \
        store_predicate(at(warp, step->d), expression, mask); \
    }

#define SELECT(name, D) \
    static void name(struct warp *warp, const struct step *step, uint32_t mask) \
    { \
        const D *va = at(warp, step->a), *vb = at(warp, step->b); \
        D *out = at(warp, step->d); \
        U32 first = *(U32 *)at(warp, step->c) ^ -(U32)(step->offset >> 2 & 1); \
        if (LIKELY(mask == ALL_LANES)) { \
            EACH_LANE (i) { \
                D a = va[i], b = vb[i]; \
                out[i] = first & lane_bits[i] ? a : b; \
            } \
            return; \
        } \
        EACH_LANE (i) { \
            D a = va[i], b = vb[i], old = out[i], chosen = first & lane_bits[i] ? a : b; \
            out[i] = mask & lane_bits[i] ? chosen : old; \
        } \
    }

#define SAME(name, T, expression) VECTOR(name, T, T, T, T, expression)
#define BOTH(name, expression) SAME(name##32, U32, expression) SAME(name##64, U64, expression)
#define REAL(name, expression) \
    VECTOR(name##_f32, U32, float, float, float, canonical(expression)) SAME(name##_f64, double, expression)
#define FLUSHING(name, expression) \
    static inline U32 name##_lane(__attribute__((unused)) float a, __attribute__((unused)) float b, \
                                  __attribute__((unused)) float c) \
    { \
        return expression; \
    } \
    VECTOR(name##_ftz, U32, float, float, float, name##_lane(flushed(a), flushed(b), flushed(c)))
#define ORDERED(name, operator) \
    TEST(name##_u32, U32, a operator b) \
    TEST(name##_s32, S32, a operator b) \
    TEST(name##_u64, U64, a operator b) \
    TEST(name##_s64, S64, a operator b) TEST(name##_f32, float, a operator b) TEST(name##_f64, double, a operator b)
#define UNORDERED(name, expression) TEST(name##_f32, float, expression) TEST(name##_f64, double, expression)

// clang-format off
BOTH(mov, a) BOTH(add, a + b) BOTH(sub, a - b) BOTH(mul, a * b) BOTH(mad, a * b + c) BOTH(neg, -a)
BOTH(and, a & b) BOTH(or, a | b) BOTH(xor, a ^ b) BOTH(not, ~a)
SAME(min_u32, U32, MIN(a, b)) SAME(max_u32, U32, MAX(a, b)) SAME(min_s32, S32, MIN(a, b)) SAME(max_s32, S32, MAX(a, b))
SAME(min_u64, U64, MIN(a, b)) SAME(max_u64, U64, MAX(a, b)) SAME(min_s64, S64, MIN(a, b)) SAME(max_s64, S64, MAX(a, b))
SAME(shl32, U32, b < 32 ? a << (b & 31) : 0) SAME(shr_u32, U32, b < 32 ? a >> (b & 31) : 0)
VECTOR(shr_s32, S32, S32, U32, U32, a >> MIN(b, 31))
VECTOR(shl64, U64, U64, U32, U32, b < 64 ? a << (b & 63) : 0) VECTOR(shr_u64, U64, U64, U32, U32, b < 64 ? a >> (b & 63) : 0)
VECTOR(shr_s64, S64, S64, U32, U32, a >> MIN(b, 63))
VECTOR(wide_u32, U64, U32, U32, U64, (U64)a * b + c) VECTOR(wide_s32, U64, S32, S32, U64, (U64)((S64)a * b) + c)
SAME(high_u32, U32, (U64)a * b >> 32) SAME(high_s32, S32, (S64)a * b >> 32)
SAME(div_u32, U32, b ? (U32)((double)a / (b + !b)) : UINT32_MAX) SAME(rem_u32, U32, b ? a - (U32)((double)a / (b + !b)) * b : UINT32_MAX)
SAME(div_s32, S32, b ? (S32)(S64)((double)a / (b + !b)) : -1)
SAME(rem_s32, S32, b ? (S32)((U32)a - (U32)(S64)((double)a / (b + !b)) * (U32)b) : -1)
SAME(bfe_u32, U32, (b & 0xff) < 32 ? a >> (b & 31) & ((c & 0xff) < 32 ? (1u << (c & 31)) - 1 : UINT32_MAX) : 0)
VECTOR(extend_u32, U64, U32, U32, U32, a) VECTOR(extend_s32, S64, S32, U32, U32, a) VECTOR(narrow, U32, U64, U32, U32, a)
VECTOR(upper, U32, U64, U32, U32, a >> 32)
SAME(funnel_left, U32, ((U64)b << 32 | a) << (c & 31) >> 32) SAME(funnel_right, U32, ((U64)b << 32 | a) >> MIN(c, 32))
SAME(permute, U32, permuted(a, b, c) | permuted(a, b, c >> 4) << 8 | permuted(a, b, c >> 8) << 16 | permuted(a, b, c >> 12) << 24)
VECTOR(join, U64, U32, U32, U32, (U64)b << 32 | a) SAME(join_halves, U32, b << 16 | (a & 0xffff))
SAME(low_half, U32, a & 0xffff) SAME(low_byte, U32, a & 0xff)
VECTOR(real_of_s32, float, S32, U32, U32, a) VECTOR(real_of_u32, float, U32, U32, U32, a)
SAME(real_of_bf16, U32, a << 16) SAME(real_of_f16, U32, canonical(f16_to_f32(a)))
VECTOR(to_bf16, U32, float, U32, U32, f32_to_bf16(a)) VECTOR(to_f16, U32, float, U32, U32, f32_to_f16(a))
VECTOR(to_bf16x2, U32, float, float, U32, f32_to_bf16(a) << 16 | f32_to_bf16(b))
VECTOR(to_f16x2, U32, float, float, U32, f32_to_f16(a) << 16 | f32_to_f16(b))
REAL(add, a + b) REAL(sub, a - b) REAL(mul, a * b) REAL(div, a / b)
VECTOR(fma_f32, U32, float, float, float, canonical(fmaf(a, b, c))) SAME(fma_f64, double, fma(a, b, c))
VECTOR(neg_f32, U32, float, U32, U32, canonical(-a)) VECTOR(abs_f32, U32, float, U32, U32, canonical(fabsf(a)))
VECTOR(min_f32, U32, float, float, U32, a == b ? f32_bits(a) | f32_bits(b) : canonical(a < b || b != b ? a : b))
VECTOR(max_f32, U32, float, float, U32, a == b ? f32_bits(a) & f32_bits(b) : canonical(a > b || b != b ? a : b))
FLUSHING(add, canonical(flushed(a + b))) FLUSHING(sub, canonical(flushed(a - b)))
FLUSHING(mul, flushed_product(a * b, 2 * a * b)) FLUSHING(fma, flushed_product(fmaf(a, b, c), fmaf(2 * a, b, 2 * c)))
FLUSHING(rcp, canonical(flushed(1 / a)))
VECTOR(f32_of_s64, float, S64, U32, U32, a) VECTOR(f32_of_u64, float, U64, U32, U32, a)
VECTOR(f64_of_s64, double, S64, U32, U32, a) VECTOR(f64_of_u64, double, U64, U32, U32, a)
SAME(abs_s32, U32, a >> 31 ? -a : a) SAME(popc32, U32, ones_in(a)) SAME(clz32, U32, 32 - length_of(a)) SAME(brev32, U32, reversed(a))
SAME(bfind_u32, U32, length_of(a) - 1) SAME(bfind_shift, U32, a ? 32 - length_of(a) : UINT32_MAX)
SAME(dot_u32, U32, BYTE_PRODUCTS(U32) + c) SAME(dot_s32, U32, BYTE_PRODUCTS(S32) + c)
ORDERED(eq, ==) ORDERED(neu, !=) ORDERED(lt, <) ORDERED(le, <=) ORDERED(gt, >) ORDERED(ge, >=)
UNORDERED(ltu, !(a >= b)) UNORDERED(leu, !(a > b)) UNORDERED(gtu, !(a <= b)) UNORDERED(geu, !(a < b))
LOGIC(pred_mov, a) LOGIC(pred_not, ~a) LOGIC(pred_and, a & b) LOGIC(pred_or, a | b) LOGIC(pred_xor, a ^ b)
SELECT(select32, U32) SELECT(select64, U64)
// clang-format on

enum { AS_U32, AS_S32, AS_U64, AS_S64, AS_F32, AS_F64, AS_OTHER };

static unsigned column_of(enum ptx_type type)
{
    switch (type) {
    case TYPE_B32:
    case TYPE_U32:
        return AS_U32;
    case TYPE_S32:
        return AS_S32;
    case TYPE_B64:
    case TYPE_U64:
        return AS_U64;
    case TYPE_S64:
        return AS_S64;
    case TYPE_F32:
        return AS_F32;
    case TYPE_F64:
        return AS_F64;
    default:
        return AS_OTHER;
    }
}

#define INTEGERS(name) name##32, name##32, name##64, name##64
#define SIGNED(name) name##_u32, name##_s32, name##_u64, name##_s64
#define REALS(name) name##_f32, name##_f64

static handler *const by_opcode[PTX_OPCODE_COUNT][AS_OTHER + 1] = {
    [PTX_MOV] = {INTEGERS(mov), mov32, mov64, mov32},
    [PTX_ADD] = {INTEGERS(add), REALS(add)},
    [PTX_SUB] = {INTEGERS(sub), REALS(sub)},
    [PTX_MUL] = {INTEGERS(mul), REALS(mul)},
    [PTX_MAD] = {INTEGERS(mad), REALS(fma)},
    [PTX_FMA] = {[AS_F32] = REALS(fma)},
    [PTX_DIV] = {div_u32, div_s32, [AS_F32] = REALS(div)},
    [PTX_REM] = {rem_u32, rem_s32},
    [PTX_NEG] = {INTEGERS(neg), neg_f32},
    [PTX_ABS] = {[AS_S32] = abs_s32, [AS_F32] = abs_f32},
    [PTX_POPC] = {popc32},
    [PTX_CLZ] = {clz32},
    [PTX_BREV] = {brev32},
    [PTX_BFIND] = {bfind_u32},
    [PTX_MIN] = {SIGNED(min), min_f32},
    [PTX_MAX] = {SIGNED(max), max_f32},
    [PTX_AND] = {INTEGERS(and)},
    [PTX_OR] = {INTEGERS(or)},
    [PTX_XOR] = {INTEGERS(xor)},
    [PTX_NOT] = {INTEGERS(not )},
    [PTX_SHL] = {INTEGERS(shl)},
    [PTX_SHR] = {SIGNED(shr)},
    [PTX_BFE] = {bfe_u32},
    [PTX_PRMT] = {permute},
    [PTX_SELP] = {INTEGERS(select), select32, select64, select32},
};

static handler *const by_test[MOD_GEU - MOD_EQ + 1][AS_OTHER + 1] = {
    {SIGNED(eq), REALS(eq)},
    {SIGNED(neu)},
    {SIGNED(lt), REALS(lt)},
    {SIGNED(le), REALS(le)},
    {SIGNED(gt), REALS(gt)},
    {SIGNED(ge), REALS(ge)},
    {0},
    {[AS_F32] = REALS(neu)},
    {[AS_F32] = REALS(ltu)},
    {[AS_F32] = REALS(leu)},
    {[AS_F32] = REALS(gtu)},
    {[AS_F32] = REALS(geu)},
};

static bool has_only(const struct ptx_form *form, enum ptx_modifier allowed)
{
    struct ptx_form wanted = {0};
    form_set(&wanted, allowed);
    form_set(&wanted, MOD_RN);
    return !(form->modifiers[0] & ~wanted.modifiers[0]) && !(form->modifiers[1] & ~wanted.modifiers[1]);
}

/* What --use_fast_math makes of 32-bit arithmetic. */
static handler *flushing(const struct ptx_form *form)
{
    static handler *const handlers[PTX_OPCODE_COUNT] = {[PTX_ADD] = add_ftz, [PTX_SUB] = sub_ftz, [PTX_MUL] = mul_ftz,
                                                        [PTX_MAD] = fma_ftz, [PTX_FMA] = fma_ftz, [PTX_RCP] = rcp_ftz};
    const struct ptx_form plain = form_without(*form, MOD_FTZ);
    return has_only(&plain, MOD_APPROX) ? handlers[form->opcode] : NULL;
}

static handler *conversion(enum ptx_type to, enum ptx_type from)
{
    unsigned a = column_of(to), b = column_of(from);
    if (a <= AS_S64 && b <= AS_S64)
        return a / 2 == b / 2 ? (a / 2 ? mov64 : mov32) : a < b ? narrow : b == AS_S32 ? extend_s32 : extend_u32;
    if ((b == AS_U64 || b == AS_S64) && (a == AS_F32 || a == AS_F64))
        return a == AS_F32 ? (b == AS_S64 ? f32_of_s64 : f32_of_u64) : b == AS_S64 ? f64_of_s64 : f64_of_u64;
    if (to == TYPE_F32)
        return from == TYPE_S32    ? real_of_s32
               : from == TYPE_U32  ? real_of_u32
               : from == TYPE_BF16 ? real_of_bf16
               : from == TYPE_F16  ? real_of_f16
                                   : NULL;
    if (from == TYPE_F32)
        return to == TYPE_BF16     ? to_bf16
               : to == TYPE_F16    ? to_f16
               : to == TYPE_BF16X2 ? to_bf16x2
               : to == TYPE_F16X2  ? to_f16x2
                                   : NULL;
    if (a <= AS_S32 || (to == TYPE_U16 && b <= AS_S32))
        return from == TYPE_U16 || to == TYPE_U16 ? low_half : from == TYPE_U8 ? low_byte : NULL;
    return NULL;
}

static handler *pick_common(const struct inst *inst, uint8_t sizes[4])
{
    const struct ptx_form *form = &inst->form;
    enum ptx_opcode opcode = form->opcode;
    enum ptx_type type = form->types[0];
    unsigned column = column_of(type);
    memset(sizes, type == TYPE_PRED ? 0 : type_bits(type) == 64 ? 8 : 4, 4);
    if (type == TYPE_PRED)
        return opcode == PTX_MOV   ? pred_mov
               : opcode == PTX_NOT ? pred_not
               : opcode == PTX_AND ? pred_and
               : opcode == PTX_OR  ? pred_or
                                   : pred_xor;
    if (type == TYPE_F32 && opcode != PTX_CVT && form_has(form, MOD_FTZ)) {
        sizes[0] = opcode == PTX_SETP ? 0 : sizes[0];
        return flushing(form);
    }
    if (opcode == PTX_SETP) {
        enum ptx_modifier test = form_pick(form, MOD_EQ, MOD_GEU);
        sizes[0] = 0;
        return test != MOD_COUNT && has_only(form, test) ? by_test[test - MOD_EQ][column] : NULL;
    }
    if (opcode == PTX_MOV && inst->source_count > 1) {
        sizes[1] = sizes[2] = 4;
        return inst->source_count > 2  ? NULL
               : type_bits(type) == 64 ? join
               : type_bits(type) == 32 ? join_halves
                                       : NULL;
    }
    if (opcode == PTX_HIGH) {
        sizes[0] = 4;
        return upper;
    }
    if (opcode == PTX_SHF)
        return form_has(form, MOD_L) == form_has(form, MOD_CLAMP) ? NULL
               : form_has(form, MOD_L)                            ? funnel_left
                                                                  : funnel_right;
    if (opcode == PTX_DP4A)
        return type != form->types[1] ? NULL : type == TYPE_S32 ? dot_s32 : dot_u32;
    if (opcode == PTX_BFIND && column == AS_U32 && form_has(form, MOD_SHIFTAMT))
        return bfind_shift;
    if (opcode == PTX_CVTA)
        return form->spaces[0] == PTX_GLOBAL ? by_opcode[PTX_MOV][column] : NULL;
    if (opcode == PTX_CVT) {
        sizes[1] = sizes[2] = type_bits(form->types[1]) == 64 ? 8 : 4;
        return has_only(form, MOD_RN) ? conversion(type, form->types[1]) : NULL;
    }
    if ((opcode == PTX_MUL || opcode == PTX_MAD) && column <= AS_S32 && has_only(form, MOD_WIDE) &&
        form_has(form, MOD_WIDE)) {
        sizes[0] = sizes[3] = 8;
        return column == AS_S32 ? wide_s32 : wide_u32;
    }
    if (opcode == PTX_MUL && column <= AS_S32 && form_has(form, MOD_HI))
        return column == AS_S32 ? high_s32 : high_u32;
    sizes[2] = opcode == PTX_SHL || opcode == PTX_SHR ? 4 : sizes[2];
    sizes[3] = opcode == PTX_SELP ? 0 : sizes[3];
    return has_only(form, MOD_LO) ? by_opcode[opcode][column] : NULL;
}

handler *SIMD_NAME(lanes_pick)(const struct inst *inst, uint8_t sizes[4])
{
    handler *common = pick_common(inst, sizes);
    return common ? common : SIMD_NAME(reals_pick)(inst);
}
