/* What the vector handlers share. Their loops have no branches, so that the compiler makes vector code of them. */
#pragma once

#include <math.h>

#include "traces/execute/executor.h"

#define EACH_LANE(i) SIMD_LOOP for (unsigned i = 0; i < WARP_LANES; i++)

#define LANES_STORE(name, T) \
    static ALWAYS_INLINE void name(void *lanes, const void *values, uint32_t mask) \
    { \
        const T *in = values; \
        __typeof__(T) *out = lanes; \
        if (LIKELY(mask == ALL_LANES)) \
            EACH_LANE (i) \
                out[i] = in[i]; \
        else \
            EACH_LANE (i) { \
                T fresh = in[i], old = out[i]; \
                out[i] = mask & lane_bits[i] ? fresh : old; \
            } \
    }

LANES_STORE(store_words, uint32_t)
LANES_STORE(store_doubles, uint64_t)

static ALWAYS_INLINE void store_predicate(void *predicate, uint32_t bits, uint32_t mask)
{
    *(uint32_t *)predicate = (*(uint32_t *)predicate & ~mask) | (bits & mask);
}

static inline uint32_t canonical(float value)
{
    return value != value ? 0x7fffffff : f32_bits(value);
}

static inline float flushed(float value)
{
    uint32_t bits = f32_bits(value);
    return f32_from_bits(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

/* `twice` tells whether the least normal number was reached only by rounding as a subnormal one. */
static inline uint32_t flushed_product(float value, float twice)
{
    return ((fabsf(twice) < 0x1p-125f) & (fabsf(value) <= 0x1p-126f)) ? f32_bits(value) & 0x80000000 : canonical(value);
}

/* lanes_real.c: the handler of any other instruction on floats, or NULL. */
handler *SIMD_NAME(reals_pick)(const struct inst *inst);
