/* How neighbouring pieces of memory are dealt to slices.
 *
 * A hash of XORs reaches only a power of two of them. So each span of addresses goes to that many, and the next span
 * starts where it left off. A buffer of a few spans loads them unevenly, as on the card. */
#pragma once

#include "sim/base.h"

struct interleave {
    struct divisor count;
    uint32_t hash_shift, span_shift; /* of the places that a span reaches, and of its pieces */
};

/* In a span, each place that it reaches gets `pieces_each`, rounded down to a power of two. */
static inline struct interleave interleave_make(uint32_t count, double pieces_each)
{
    unsigned hash_shift = highest_bit(count);
    return (struct interleave){divisor_make(count), hash_shift,
                               hash_shift + highest_bit((uint64_t)MAX(pieces_each, 1))};
}

static ALWAYS_INLINE uint32_t interleave_place(struct interleave by, uint32_t piece)
{
    uint32_t hash = (piece >> by.hash_shift) * 0x9e3779b1;
    hash = (hash ^ hash >> 15) * 0x85ebca6b >> 16;
    uint32_t place = piece >> by.span_shift << by.hash_shift | ((piece ^ hash) & ((1u << by.hash_shift) - 1));
    return place - divisor_divide(by.count, place) * by.count.value;
}
