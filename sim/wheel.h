/* A timing wheel for up to 64 actors over one short window of time.
 *
 * A tick is about one cycle and holds a bit for each actor due in it, so adding and taking cost a few
 * instructions. The actors of one tick come out together, to be served lowest first. A zeroed wheel is empty,
 * and so is one that has been drained. */
#pragma once

#include "sim/base.h"

enum { WHEEL_TICK_SHIFT = 19, WHEEL_TICKS = 256 };
#define WHEEL_SPAN_FS ((uint64_t)WHEEL_TICKS << WHEEL_TICK_SHIFT)

struct wheel {
    uint64_t start_fs; /* of the window */
    uint64_t occupied[WHEEL_TICKS / 64];
    uint64_t actors[WHEEL_TICKS];
};

/* The time lies in [start_fs, start_fs + WHEEL_SPAN_FS). */
static inline void wheel_add(struct wheel *wheel, unsigned actor, uint64_t time_fs)
{
    uint64_t tick = (time_fs - wheel->start_fs) >> WHEEL_TICK_SHIFT;
    wheel->actors[tick] |= UINT64_C(1) << actor;
    wheel->occupied[tick / 64] |= UINT64_C(1) << tick % 64;
}

static inline void wheel_remove(struct wheel *wheel, unsigned actor, uint64_t time_fs)
{
    uint64_t tick = (time_fs - wheel->start_fs) >> WHEEL_TICK_SHIFT;
    wheel->actors[tick] &= ~(UINT64_C(1) << actor);
    wheel->occupied[tick / 64] &= ~((uint64_t)!wheel->actors[tick] << tick % 64);
}

/* The earliest tick that holds anyone, or WHEEL_TICKS. */
static inline unsigned wheel_first(const struct wheel *wheel)
{
    for (unsigned word = 0; word < COUNT(wheel->occupied); word++)
        if (wheel->occupied[word])
            return word * 64 + lowest_bit(wheel->occupied[word]);
    return WHEEL_TICKS;
}

static inline uint64_t wheel_take(struct wheel *wheel, unsigned tick)
{
    uint64_t actors = wheel->actors[tick];
    wheel->actors[tick] = 0;
    wheel->occupied[tick / 64] &= ~(UINT64_C(1) << tick % 64);
    return actors;
}
