/* What each pure instruction computes for one lane, on bit patterns. */
#pragma once

#include "traces/kernel/module.h"

enum { SCALAR_MAX_SOURCES = 6, SCALAR_MAX_RESULTS = 4 };

/* Predicates are 0 or 1. Bits of a source beyond its type are ignored. */
void scalar_evaluate(const struct inst *inst, const uint64_t *in, uint64_t *out);

uint64_t scalar_real(const struct ptx_form *form, const uint64_t *in);
uint64_t scalar_convert(const struct ptx_form *form, const uint64_t *in);
bool scalar_compare_reals(const struct ptx_form *form, enum ptx_type type, uint64_t a, uint64_t b);

/* What an atomic leaves in memory. `flushes` is for subnormals of f32. */
uint64_t scalar_reduce(const struct ptx_form *form, enum ptx_type type, uint64_t old, uint64_t value, uint64_t other,
                       bool flushes);

double real_from_bits(enum ptx_type type, uint64_t bits, bool flush);
uint64_t real_to_bits(const struct ptx_form *form, enum ptx_type type, double value,
                      bool flush); /* as the form rounds */

/* The lane that a shuffle reads, or -1 if that is out of range. Without a mode, it goes by index. */
static ALWAYS_INLINE int32_t shuffle_source(enum ptx_modifier mode, int32_t lane, uint32_t distance, uint32_t bounds)
{
    int32_t b = (int32_t)(distance & 31), segment = (int32_t)(bounds >> 8 & 31),
            last = (lane & segment) | ((int32_t)(bounds & 31) & ~segment),
            from = mode == MOD_UP     ? lane - b
                   : mode == MOD_DOWN ? lane + b
                   : mode == MOD_BFLY ? lane ^ b
                                      : (lane & segment) | (b & ~segment);
    return (mode == MOD_UP ? from >= last : from <= last) ? from : -1;
}

static inline uint32_t vote_result(const struct ptx_form *form, uint32_t yes, uint32_t members)
{
    yes &= members;
    return form_has(form, MOD_BALLOT) ? yes
           : form_has(form, MOD_ALL)  ? yes == members
           : form_has(form, MOD_ANY)  ? yes != 0
                                      : !yes || yes == members;
}

/* The value of a type's bits as 64: sign-extended if the type is signed. */
static inline uint64_t type_extend(enum ptx_type type, uint64_t value)
{
    unsigned spare = 64 - MAX(MIN(type_bits(type), 64), 1);
    return type_class(type) == 's' ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}
