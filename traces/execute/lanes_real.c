/* The less common instructions on floats, in three stages over all lanes: widen to doubles, operate, and round.
 * They give the bits that scalar_real.c defines. */
#include "traces/execute/lanes.h"
#include "traces/kernel/scalar.h"

typedef double reals[WARP_LANES];

/* `shift` picks one of a pair. */
static void widen(enum ptx_type type, const void *lanes, unsigned shift, bool flush, double *restrict out)
{
    const uint32_t *words = lanes;
    const uint64_t *doubles = lanes;
    uint32_t kept = flush ? 0x80000000 : UINT32_MAX, spare = 32 - MIN(type_bits(type), 32);
    if (type == TYPE_F32 || type == TYPE_BF16) {
        EACH_LANE (i) {
            uint32_t bits = words[i] >> shift << spare;
            out[i] = f32_from_bits(bits & 0x7f800000 ? bits : bits & kept);
        }
    } else if (type == TYPE_F64) {
        uint64_t tiny = flush ? UINT64_C(1) << 63 : UINT64_MAX;
        EACH_LANE (i)
            out[i] = f64_from_bits(doubles[i] << 1 >> 53 ? doubles[i] : doubles[i] & tiny);
    } else if (type == TYPE_F16) {
        EACH_LANE (i) {
            uint32_t bits = words[i] >> shift;
            out[i] = f16_to_f32(bits & 0x7c00 ? bits : bits & kept >> 16);
        }
    } else if (type_class(type) == 's') {
        EACH_LANE (i)
            out[i] = (int32_t)(words[i] << spare) >> spare;
    } else if (!type_is_float(type)) {
        EACH_LANE (i)
            out[i] = (int32_t)((words[i] << spare >> spare) ^ 0x80000000) + 0x1p31;
    } else {
        for (unsigned i = 0; i < WARP_LANES; i++)
            out[i] = real_from_bits(type, words[i] >> shift, flush);
    }
}

/* 1 if the value lies further from zero than the float nearest to it, -1 if nearer. */
static ALWAYS_INLINE int32_t side_of(double value)
{
    double size = fabs(value), nearest = (float)size;
    return (int32_t)((size > nearest ? 1.0 : 0.0) - (size < nearest ? 1.0 : 0.0));
}

/* A float that rounds to a narrower type as the value does. */
static ALWAYS_INLINE float rounded_to_odd(double value)
{
    uint32_t bits = f32_bits((float)value);
    return f32_from_bits(bits + ((uint32_t)side_of(value) & ((bits & 1) - 1)));
}

/* `outward` is the sign bit of the numbers that round away from zero, if any do. */
static ALWAYS_INLINE float rounded_directly(double value, uint32_t outward)
{
    uint32_t bits = f32_bits((float)value);
    int32_t side = side_of(value);
    return f32_from_bits(bits + (uint32_t)(bits >> 31 == outward ? MAX(side, 0) : MIN(side, 0)));
}

static void saturate(const struct ptx_form *form, double *values)
{
    if (form_has(form, MOD_SAT))
        EACH_LANE (i) {
            double positive = values[i] > 0 ? values[i] : 0;
            values[i] = positive < 1 ? positive : 1;
        }
    if (form_has(form, MOD_RELU))
        EACH_LANE (i)
            values[i] = values[i] <= 0 ? 0 : values[i];
}

static void narrow(const struct ptx_form *form, enum ptx_type type, const double *in, bool flush,
                   uint32_t *restrict out)
{
    enum rounding rounding = form_rounding(form);
    bool overflows = !form_has(form, MOD_SATFINITE), is_plain = overflows && rounding == ROUND_NEAREST;
    uint32_t outward = rounding == ROUND_UP ? 0 : rounding == ROUND_DOWN ? 1 : 2;
    if (type == TYPE_F32 && is_plain && !flush)
        EACH_LANE (i)
            out[i] = canonical((float)in[i]);
    else if (type == TYPE_F32 && is_plain)
        EACH_LANE (i)
            out[i] = flushed_product((float)in[i], (float)(2 * in[i]));
    else if (type == TYPE_F32 && overflows && rounding != ROUND_AWAY && !flush)
        EACH_LANE (i)
            out[i] = canonical(rounded_directly(in[i], outward));
    else if (type == TYPE_F32 && overflows && rounding != ROUND_AWAY)
        EACH_LANE (i)
            out[i] = flushed_product(rounded_directly(in[i], outward), rounded_directly(2 * in[i], outward));
    else if (type == TYPE_F16 && is_plain && !flush)
        EACH_LANE (i)
            out[i] = f32_to_f16(rounded_to_odd(in[i]));
    else if (type == TYPE_BF16 && is_plain && !flush)
        EACH_LANE (i)
            out[i] = f32_to_bf16(rounded_to_odd(in[i]));
    else
        for (unsigned i = 0; i < WARP_LANES; i++)
            out[i] = i && f64_bits(in[i]) == f64_bits(in[i - 1]) ? out[i - 1]
                                                                 : (uint32_t)real_to_bits(form, type, in[i], flush);
}

/* Adds exactly, and rounds to odd, so that any rounding to a narrower type can follow. */
static void add_to_odd(double *restrict x, const double *y, bool rounds_down)
{
    double flip = rounds_down ? -1 : 1; /* which gives a sum of 0 its sign */
    EACH_LANE (i) {
        double total = (x[i] * flip + y[i] * flip) * flip, share = total - x[i],
               lost = (x[i] - (total - share)) + (y[i] - share), side = total < 0 ? -lost : lost;
        uint64_t bits = f64_bits(total), step = (side > 0 ? UINT64_C(1) : 0) - (side < 0 ? UINT64_C(1) : 0);
        x[i] = f64_from_bits(bits + (step & ((bits & 1) - 1)));
    }
}

static void choose_extreme(double *restrict a, const double *b, bool least)
{
    double flip = least ? 1 : -1;
    uint64_t sign = (uint64_t)!least << 63;
    EACH_LANE (i) {
        double x = a[i], y = b[i], chosen = x * flip < y * flip ? x : y,
               zero = f64_from_bits(((f64_bits(x) ^ sign) | (f64_bits(y) ^ sign)) ^ sign);
        chosen = x == y ? zero : chosen;
        chosen = y != y ? x : chosen;
        a[i] = x != x ? y : chosen;
    }
}

static void apply(double (*function)(double), double *values, uint32_t mask)
{
    EACH_BIT (lane, mask)
        values[lane] = function(values[lane]);
}

/* Leaves the result in `a`. */
static void operate(const struct ptx_form *form, double *restrict a, double *restrict b, const double *c, uint32_t mask)
{
    bool rounds_down = form_has(form, MOD_RM);
    switch (form->opcode) {
    case PTX_SUB:
        EACH_LANE (i)
            b[i] = -b[i];
        /* fall through */
    case PTX_ADD:
        add_to_odd(a, b, rounds_down);
        break;
    case PTX_MUL:
    case PTX_MAD:
    case PTX_FMA:
        EACH_LANE (i)
            a[i] *= b[i];
        if (form->opcode != PTX_MUL)
            add_to_odd(a, c, rounds_down);
        break;
    case PTX_DIV: {
        double largest = form_has(form, MOD_APPROX) ? 0x1p126 : INFINITY;
        EACH_LANE (i)
            a[i] /= b[i] * (fabs(b[i]) > largest ? INFINITY : 1);
        break;
    }
    case PTX_SQRT:
    case PTX_RSQRT:
        EACH_LANE (i)
            a[i] = sqrt(a[i]);
        if (form->opcode == PTX_SQRT)
            break;
        /* fall through */
    case PTX_RCP:
        EACH_LANE (i)
            a[i] = 1 / a[i];
        break;
    case PTX_ABS:
    case PTX_NEG: {
        uint64_t sign = UINT64_C(1) << 63, set = form->opcode == PTX_ABS ? sign : 0;
        EACH_LANE (i) {
            double quiet = a[i] + a[i], turned = f64_from_bits((f64_bits(a[i]) | set) ^ sign);
            a[i] = a[i] != a[i] ? quiet : turned;
        }
        break;
    }
    case PTX_MIN:
    case PTX_MAX:
        choose_extreme(a, b, form->opcode == PTX_MIN);
        break;
    default:
        apply(form->opcode == PTX_EX2   ? exp2
              : form->opcode == PTX_LG2 ? log2
              : form->opcode == PTX_SIN ? sin
              : form->opcode == PTX_COS ? cos
                                        : tanh,
              a, mask);
    }
}

/* Rounds one element of each lane, or the two of a pair, into the result. */
static void finish(struct warp *warp, const struct step *step, uint32_t mask, reals values[2], bool flush)
{
    const struct ptx_form *form = &step->inst->form;
    enum ptx_type type = type_element(form->types[0]);
    uint32_t low[WARP_LANES], high[WARP_LANES];
    saturate(form, values[0]);
    if (type == TYPE_F64) {
        store_doubles(at(warp, step->d), values[0], mask);
        return;
    }
    narrow(form, type, values[0], flush, low);
    if (type != form->types[0]) {
        unsigned shift = type_bits(type);
        saturate(form, values[1]);
        narrow(form, type, values[1], flush, high);
        EACH_LANE (i)
            low[i] |= high[i] << shift;
    }
    store_words(at(warp, step->d), low, mask);
}

static void run_arithmetic(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct ptx_form *form = &step->inst->form;
    enum ptx_type type = type_element(form->types[0]);
    bool flush = form_has(form, MOD_FTZ);
    reals a[2], b = {0}, c = {0};
    for (unsigned half = 0; half < 1u + (type != form->types[0]); half++) {
        widen(type, at(warp, step->a), 16 * half, flush, a[half]);
        if (step->inst->source_count > 1)
            widen(type, at(warp, step->b), 16 * half, flush, b);
        if (step->inst->source_count > 2)
            widen(type, at(warp, step->c), 16 * half, flush, c);
        operate(form, a[half], b, c, mask);
    }
    finish(warp, step, mask, a, flush);
}

static void make_whole(enum ptx_modifier rounding, double *values)
{
    if (rounding == MOD_RNI)
        EACH_LANE (i)
            values[i] = nearbyint(values[i]);
    else if (rounding == MOD_RZI)
        EACH_LANE (i)
            values[i] = trunc(values[i]);
    else if (rounding == MOD_RMI)
        EACH_LANE (i)
            values[i] = floor(values[i]);
    else if (rounding == MOD_RPI)
        EACH_LANE (i)
            values[i] = ceil(values[i]);
}

static void make_integers(enum ptx_type to, enum ptx_type from, const double *values, uint32_t *restrict out)
{
    bool is_signed = type_class(to) == 's';
    double half = (double)(UINT64_C(1) << (type_bits(to) - 1)), low = is_signed ? -half : 0, high = low + 2 * half - 1,
           for_nan = from != TYPE_F64 ? 0
                     : is_signed      ? -half
                                      : half,
           offset = is_signed ? 0 : 0x1p31;
    uint32_t flip = is_signed ? 0 : 0x80000000;
    EACH_LANE (i) {
        double value = values[i] != values[i] ? for_nan : values[i];
        value = value > low ? value : low;
        out[i] = (uint32_t)(int32_t)((value < high ? value : high) - offset) ^ flip;
    }
}

static void run_conversion(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct ptx_form *form = &step->inst->form;
    enum ptx_type to = type_element(form->types[0]), from = type_element(form->types[1]);
    bool flush = form_has(form, MOD_FTZ), two_sources = step->inst->source_count > 1;
    reals values[2];
    for (unsigned half = 0; half < 1u + (to != form->types[0]); half++) {
        widen(from, at(warp, two_sources && !half ? step->b : step->a), two_sources ? 0 : half * type_bits(from),
              flush && from == TYPE_F32 && to != TYPE_F16, values[half]);
        make_whole(form_pick(form, MOD_RNI, MOD_RPI), values[half]);
    }
    if (type_is_float(to)) {
        finish(warp, step, mask, values, flush && to == TYPE_F32);
        return;
    }
    uint32_t integers[WARP_LANES];
    make_integers(to, from, values[0], integers);
    store_words(at(warp, step->d), integers, mask);
}

static void run_comparison(struct warp *warp, const struct step *step, uint32_t mask)
{
    enum { LESS = 1, EQUAL = 2, MORE = 4, UNORDERED = 8 };
    static const uint8_t ordered[] = {EQUAL, LESS | MORE, LESS, LESS | EQUAL, MORE, MORE | EQUAL};
    const struct ptx_form *form = &step->inst->form;
    enum ptx_modifier test = form_pick(form, MOD_EQ, MOD_UNORDERED);
    uint64_t wanted = test == MOD_NUM ? LESS | EQUAL | MORE
                      : test == MOD_UNORDERED
                          ? UNORDERED
                          : ordered[(test - MOD_EQ) % COUNT(ordered)] | (test >= MOD_EQU) * UNORDERED,
             bits = 0;
    reals a, b;
    widen(form->types[0], at(warp, step->a), 0, form_has(form, MOD_FTZ), a);
    widen(form->types[0], at(warp, step->b), 0, form_has(form, MOD_FTZ), b);
    for (unsigned i = 0; i < WARP_LANES; i++) {
        uint64_t found = a[i] < b[i] ? LESS : UNORDERED, lane = lane_bits[i];
        found = a[i] == b[i] ? EQUAL : found;
        found = a[i] > b[i] ? MORE : found;
        bits |= found & wanted ? lane : 0;
    }
    store_predicate(at(warp, step->d), (uint32_t)bits, mask);
}

/* Doubles do not hold all 64-bit integers. A bfloat16 that is only widened keeps the bits of a NaN. */
static bool converts(const struct ptx_form *form)
{
    enum ptx_type to = form->types[0], from = form->types[1];
    if (!type_is_float(to))
        return type_is_float(from) && type_bits(to) < 64 && form_pick(form, MOD_RNI, MOD_RPI) != MOD_COUNT;
    return type_is_float(from) ? from != TYPE_BF16 || to != TYPE_F32 : type_bits(from) < 64;
}

handler *SIMD_NAME(reals_pick)(const struct inst *inst)
{
    const struct ptx_form *form = &inst->form;
    enum ptx_opcode opcode = form->opcode;
    enum ptx_type type = form->types[0];
    if (opcode == PTX_CVT)
        return converts(form) ? run_conversion : NULL;
    if (!type_is_float(type))
        return NULL;
    if (opcode == PTX_SETP)
        return inst->source_count == 2 && type_element(type) == type ? run_comparison : NULL;
    bool rounds_twice = opcode == PTX_ADD || opcode == PTX_SUB || opcode == PTX_MAD || opcode == PTX_FMA;
    if (!ptx_is(opcode, IS_ARITHMETIC) || opcode == PTX_COPYSIGN || opcode == PTX_TESTP || form_has(form, MOD_NAN) ||
        form_has(form, MOD_XORSIGN) || (type == TYPE_F64 && (rounds_twice || form_rounding(form) != ROUND_NEAREST)))
        return NULL;
    return run_arithmetic;
}
