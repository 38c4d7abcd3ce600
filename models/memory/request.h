/* What an SM or a copy engine asks of L2. */
#pragma once

#include "models/memory/cache.h"

/* Some granules of a line: see cache.h. */
struct line_access {
    uint32_t line, granules;
};

enum request_kind { REQUEST_READ, REQUEST_WRITE, REQUEST_ATOMIC, REQUEST_REDUCE };

enum request_hint {
    HINT_EVICT_FIRST = 1 << 0,
    HINT_EVICT_LAST = 1 << 1,
    HINT_WHOLE_LINE = 1 << 2, /* a read that misses fetches its whole line */
    HINT_NEIGHBOUR = 1 << 3,  /* and the other of its pair */
    HINT_ONLY_FETCH = 1 << 4, /* the line goes to its home, and nothing comes back */
};

struct request {
    uint64_t time_fs;   /* when it leaves its SM; l2_serve makes it the time at which the answer can be used */
    uint64_t *counters; /* where it is counted */
    uint32_t line, granules;
    union {
        struct {
            uint64_t sm : 16, kind : 7;
            uint64_t is_copy : 1;        /* to or from shared memory, past L1 */
            uint64_t hints : 7;          /* enum request_hint */
            uint64_t is_slow_atomic : 1; /* an atomic on floats or on 64 bits */
            uint64_t waiter : 32;        /* the SM's own */
        };
        uint64_t sender; /* the fields above as one word */
    };
};

/* Data crosses the crossbar a sector at a time. A write has a header too if it needs a mask of bytes. An atomic always
 * has one, with room for two words of one sector. */
static ALWAYS_INLINE unsigned request_flits(struct pieces sectors, uint32_t granules, unsigned kind)
{
    unsigned count = pieces_count(sectors, granules);
    return count + (kind == REQUEST_WRITE ? pieces_whole(sectors, granules) != granules
                                          : count > 1 || count_bits(granules) > 2);
}

/* A request in a list, with enough of it to find its sets before the host has fetched the rest. */
struct l2_ticket {
    struct request *request;
    uint32_t line;
    uint8_t tick;        /* when it leaves within its window; tickets are sorted by it */
    uint8_t near, group; /* the partition of its SM, and its GPC */
    bool reads;
};
