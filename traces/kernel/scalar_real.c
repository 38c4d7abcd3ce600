/* Floating-point instructions and conversions. Approximate functions are computed exactly and rounded, which lies
 * within the error that PTX allows them. */
#include <fenv.h>
#include <math.h>

#include "traces/kernel/scalar.h"

double real_from_bits(enum ptx_type type, uint64_t bits, bool flush)
{
    if (type == TYPE_F64)
        return flush && !(bits << 1 >> 53) ? copysign(0, f64_from_bits(bits)) : f64_from_bits(bits);
    if (type == TYPE_TF32)
        return f32_from_bits(bits & ~UINT64_C(0x1fff));
    struct float_format format = type_format(type);
    bits &= low_bits(type_bits(type));
    if (flush && !(bits >> format.fraction_bits & low_bits(format.exponent_bits)))
        bits &= ~low_bits(format.fraction_bits);
    return type == TYPE_F32 ? f32_from_bits(bits) : float_decode(format, (uint32_t)bits);
}

uint64_t real_to_bits(const struct ptx_form *form, enum ptx_type type, double value, bool flush)
{
    if (form_has(form, MOD_SAT))
        value = value > 0 ? MIN(value, 1) : 0;
    if (form_has(form, MOD_RELU) && value <= 0)
        value = 0;
    if (type == TYPE_F64)
        return f64_bits(value);
    struct float_format format = type_format(type);
    enum rounding rounding = form_rounding(form);
    uint64_t bits = type == TYPE_F32 && rounding == ROUND_NEAREST && !isnan(value)
                        ? f32_bits((float)value)
                        : float_encode(format, value, rounding, form_has(form, MOD_SATFINITE));
    /* The card flushes what would be subnormal if rounded at full precision, as twice the value is. */
    if (flush && (bits & low_bits(type_bits(type) - 1)) <= UINT64_C(1) << format.fraction_bits &&
        (float_encode(format, 2 * value, rounding, false) & low_bits(type_bits(type) - 1)) <
            UINT64_C(2) << format.fraction_bits)
        bits &= ~low_bits(type_bits(type) - 1);
    return type == TYPE_TF32 ? bits << 13 : bits;
}

static double basic(enum ptx_opcode opcode, double a, double b, double c)
{
    switch (opcode) {
    case PTX_ADD:
        return a + b;
    case PTX_SUB:
        return a - b;
    case PTX_MUL:
        return a * b;
    case PTX_DIV:
        return a / b;
    case PTX_RCP:
        return 1 / a;
    case PTX_SQRT:
        return sqrt(a);
    default:
        return fma(a, b, c);
    }
}

#ifndef __wasm__
static double directed(enum rounding rounding, enum ptx_opcode opcode, double a, double b, double c)
{
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
    volatile double x = a, result; /* keeps the operation between the two calls */
    fesetround(modes[rounding]);
    result = basic(opcode, x, b, c);
    fesetround(FE_TONEAREST);
    return result;
}
#else
/* WebAssembly only rounds to nearest. Its long double holds the product of two doubles exactly, so that tells on which
 * side the exact result lies. */
static double directed(enum rounding rounding, enum ptx_opcode opcode, double a, double b, double c)
{
    double near = basic(opcode, a, b, c);
    bool divides = opcode == PTX_DIV || opcode == PTX_RCP, fuses = opcode == PTX_FMA || opcode == PTX_MAD;
    long double x = opcode == PTX_MUL || fuses ? (long double)a * b : a,
                y = opcode == PTX_ADD   ? b
                    : opcode == PTX_SUB ? -b
                    : fuses             ? c
                                        : 0,
                sum = x + y, share = sum - x;
    long double beyond = opcode == PTX_SQRT ? a - (long double)near * near
                         : divides          ? (opcode == PTX_RCP ? 1.0L / a : x / b) - near
                                            : (sum - near) + ((x - (sum - share)) + (y - share));
    if (sum == 0 && rounding == ROUND_DOWN && (fuses || opcode == PTX_ADD || opcode == PTX_SUB))
        return signbit(x) || signbit(y) ? -0.0 : 0.0;
    bool moves = rounding == ROUND_UP     ? beyond > 0
                 : rounding == ROUND_DOWN ? beyond < 0
                                          : rounding == ROUND_ZERO && beyond * near < 0;
    return moves ? nextafter(near, beyond > 0 ? INFINITY : -INFINITY) : near;
}
#endif

/* For a narrower type, a double that rounds to it as the exact result would. */
static double rounded(const struct ptx_form *form, enum ptx_type type, double a, double b, double c)
{
    enum rounding rounding = form_rounding(form);
    if (rounding != ROUND_NEAREST)
        return directed(rounding, form->opcode, a, b, c);
    if (type == TYPE_F64 || (form->opcode != PTX_FMA && form->opcode != PTX_MAD))
        return basic(form->opcode, a, b, c);
    double exact = a * b, total = exact + c, share = total - exact, lost = (exact - (total - share)) + (c - share);
    return isfinite(total) && lost != 0 && !(f64_bits(total) & 1) ? nextafter(total, lost * INFINITY)
                                                                  : total; /* round to odd */
}

static double extreme(const struct ptx_form *form, double a, double b)
{
    bool flips = form_has(form, MOD_XORSIGN), negative = !signbit(a) != !signbit(b);
    if (flips) {
        a = fabs(a);
        b = fabs(b);
    }
    if (isnan(a) || isnan(b))
        a = form_has(form, MOD_NAN) ? NAN : isnan(a) ? b : a;
    else if ((a < b || (a == b && signbit(a))) != (form->opcode == PTX_MIN))
        a = b;
    return flips && negative ? -a : a;
}

static bool has_class(const struct ptx_form *form, double value)
{
    bool tiny = value != 0 && fabs(value) < (form->types[0] == TYPE_F32 ? 0x1p-126 : 0x1p-1022);
    switch (form_pick(form, MOD_FINITE, MOD_SUBNORMAL)) {
    case MOD_FINITE:
        return isfinite(value);
    case MOD_INFINITE:
        return isinf(value);
    case MOD_NUMBER:
        return !isnan(value);
    case MOD_NOTANUMBER:
        return isnan(value);
    case MOD_NORMAL:
        return isfinite(value) && !tiny;
    default:
        return tiny;
    }
}

static uint64_t element(const struct ptx_form *form, enum ptx_type type, uint64_t x, uint64_t y, uint64_t z)
{
    bool flush = form_has(form, MOD_FTZ);
    double a = real_from_bits(type, x, flush), b = real_from_bits(type, y, flush), result;
    uint64_t sign = UINT64_C(1) << (type_bits(type) - 1);
    switch (form->opcode) {
    case PTX_COPYSIGN:
        return (x & sign) | (y & (sign - 1));
    case PTX_TESTP:
        return has_class(form, a);
    case PTX_ABS:
        result = isnan(a) ? a + a : fabs(a);
        break;
    case PTX_NEG:
        result = isnan(a) ? a + a : -a;
        break;
    case PTX_MIN:
    case PTX_MAX:
        result = extreme(form, a, b);
        break;
    case PTX_RSQRT:
        result = 1 / sqrt(a);
        break;
    case PTX_SIN:
        result = sin(a);
        break;
    case PTX_COS:
        result = cos(a);
        break;
    case PTX_LG2:
        result = log2(a);
        break;
    case PTX_EX2:
        result = exp2(a);
        break;
    case PTX_TANH:
        result = tanh(a);
        break;
    case PTX_DIV:
        if (form_has(form, MOD_APPROX) && fabs(b) > 0x1p126)
            b *= INFINITY; /* its reciprocal is flushed */
        result = rounded(form, type, a, b, 0);
        break;
    default:
        result = rounded(form, type, a, b, real_from_bits(type, z, flush));
    }
    return real_to_bits(form, type, result, flush);
}

uint64_t scalar_real(const struct ptx_form *form, const uint64_t *in)
{
    enum ptx_type type = type_element(form->types[0]);
    uint64_t low = element(form, type, in[0], in[1], in[2]);
    return type == form->types[0] ? low : low | element(form, type, in[0] >> 16, in[1] >> 16, in[2] >> 16) << 16;
}

bool scalar_compare_reals(const struct ptx_form *form, enum ptx_type type, uint64_t a, uint64_t b)
{
    double x = real_from_bits(type, a, form_has(form, MOD_FTZ)), y = real_from_bits(type, b, form_has(form, MOD_FTZ));
    enum ptx_modifier test = form_pick(form, MOD_EQ, MOD_HS);
    if (isnan(x) || isnan(y))
        return test >= MOD_EQU && test != MOD_NUM;
    switch (test) {
    case MOD_EQ:
    case MOD_EQU:
        return x == y;
    case MOD_NE:
    case MOD_NEU:
        return x != y;
    case MOD_LT:
    case MOD_LTU:
        return x < y;
    case MOD_LE:
    case MOD_LEU:
        return x <= y;
    case MOD_GT:
    case MOD_GTU:
        return x > y;
    case MOD_GE:
    case MOD_GEU:
        return x >= y;
    default:
        return test == MOD_NUM;
    }
}

static double to_whole(const struct ptx_form *form, double value)
{
    switch (form_pick(form, MOD_RNI, MOD_RPI)) {
    case MOD_RNI:
        return nearbyint(value);
    case MOD_RZI:
        return trunc(value);
    case MOD_RMI:
        return floor(value);
    case MOD_RPI:
        return ceil(value);
    default:
        return value;
    }
}

static uint64_t saturate(enum ptx_type type, __int128_t value)
{
    __int128_t high = (__int128_t)low_bits(type_bits(type) - (type_class(type) == 's')),
               low = type_class(type) == 's' ? -high - 1 : 0;
    return (uint64_t)MIN(MAX(value, low), high);
}

/* An integer as a double: rounded as the form says for f64, and to odd for the types that round again. */
static double from_integer(const struct ptx_form *form, __int128_t value)
{
    uint64_t size = (uint64_t)(value < 0 ? -value : value);
    unsigned excess = size >> 53 ? highest_bit(size) - 52 : 0;
    uint64_t lost = size & low_bits(excess), kept = size >> excess;
    enum rounding rounding = form_rounding(form);
    if (form->types[0] != TYPE_F64)
        kept |= lost != 0;
    else if (lost)
        kept += rounding == ROUND_NEAREST ? 2 * lost + (kept & 1) > UINT64_C(1) << excess
                                          : rounding == (value < 0 ? ROUND_DOWN : ROUND_UP);
    return ldexp(value < 0 ? -(double)kept : (double)kept, (int)excess);
}

static uint64_t convert_one(const struct ptx_form *form, enum ptx_type to, enum ptx_type from, uint64_t bits)
{
    bool flush = form_has(form, MOD_FTZ);
    if (!type_is_float(from)) {
        bits = type_extend(from, bits);
        __int128_t value = type_class(from) == 's' ? (__int128_t)(int64_t)bits : (__int128_t)bits;
        if (type_is_float(to))
            return real_to_bits(form, to, from_integer(form, value), false);
        return form_has(form, MOD_SAT) ? saturate(to, value) : type_extend(to, bits);
    }
    if (from == TYPE_BF16 && to == TYPE_F32 && !flush)
        return (bits & 0xffff) << 16;
    double value =
        to_whole(form, real_from_bits(from, bits, flush && from == TYPE_F32 && to != TYPE_F16)); /* as measured */
    if (type_is_float(to))
        return real_to_bits(form, to, value, flush && to == TYPE_F32);
    if (isnan(value))
        return from == TYPE_F64 || type_bits(to) == 64 ? type_extend(to, UINT64_C(1) << (type_bits(to) - 1)) : 0;
    return saturate(to, (__int128_t)MIN(MAX(value, -0x1p65), 0x1p65));
}

uint64_t scalar_convert(const struct ptx_form *form, const uint64_t *in)
{
    enum ptx_type to = type_element(form->types[0]), from = type_element(form->types[1]);
    if (to == form->types[0])
        return convert_one(form, to, from, in[0]);
    bool two_sources = from == form->types[1];
    return convert_one(form, to, from, two_sources ? in[0] : in[0] >> type_bits(from)) << type_bits(to) |
           convert_one(form, to, from, in[two_sources]);
}
