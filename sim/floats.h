/* The narrow floating-point formats of accelerators, and the bits of the wide ones. */
#pragma once

#include "sim/base.h"

enum rounding { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP, ROUND_AWAY /* nearest, ties away from zero */ };

struct float_format {
    _Alignas(4) uint8_t exponent_bits; /* aligned, so that the host passes it as one word */
    uint8_t fraction_bits;
    bool has_infinity; /* without, the top exponent holds numbers too and only all ones is NaN */
};

#define FORMAT_F16 ((struct float_format){5, 10, true})
#define FORMAT_BF16 ((struct float_format){8, 7, true})
#define FORMAT_TF32 ((struct float_format){8, 10, true})
#define FORMAT_F32 ((struct float_format){8, 23, true})
#define FORMAT_E4M3 ((struct float_format){4, 3, false})
#define FORMAT_E5M2 ((struct float_format){5, 2, true})

/* Rounds once. NaN becomes all ones without the sign, as on the card. With `finite`, what would overflow becomes
 * the largest number. */
uint32_t float_encode(struct float_format format, double value, enum rounding rounding, bool finite);
float float_decode(struct float_format format, uint32_t bits);

static inline float f32_from_bits(uint64_t bits)
{
    uint32_t narrow = (uint32_t)bits;
    float value;
    memcpy(&value, &narrow, sizeof value);
    return value;
}

static inline uint32_t f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double f64_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t f64_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Branch-free forms for loops that the compiler vectorises. */
static inline float f16_to_f32(uint32_t half)
{
    uint32_t rest = (half & 0x7fff) << 13, normal = rest + (112 << 23);
    uint32_t tiny = f32_bits(f32_from_bits(normal + (1 << 23)) - 0x1p-14f);
    uint32_t size = rest >= 0x7c00 << 13 ? rest | 0x7f800000 : rest < 0x400 << 13 ? tiny : normal;
    return f32_from_bits(size | (half & 0x8000) << 16);
}

static inline uint32_t f32_to_bf16(float value)
{
    uint32_t bits = f32_bits(value);
    return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static inline uint32_t f32_to_f16(float value)
{
    uint32_t bits = f32_bits(value), size = bits & 0x7fffffff;
    uint32_t tiny = f32_bits(f32_from_bits(size) + 0.5f) - f32_bits(0.5f);
    uint32_t normal = (size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
    uint32_t half = size >= 0x47800000 ? 0x7c00 : size < 0x38800000 ? tiny : normal;
    return size > 0x7f800000 ? 0x7fff : half | (bits >> 16 & 0x8000);
}
