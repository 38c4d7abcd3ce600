/* An SM's open requests to L2, which hardware keeps in miss status holding registers (MSHRs): when each leaves, and who
 * hears of its answer. Only so many can be open at once, and room is given back in order.
 *
 * Its owner sends requests and follows those of others. Then, for each window of time: miss_queue_leave hands over
 * those that leave, L2 writes the time of each answer into them, and miss_queue_answer tells the waiters. */
#pragma once

#include "models/counters.h"
#include "models/memory/cache.h"
#include "models/memory/request.h"
#include "sim/alloc.h"
#include "sim/clock.h"
#include "sim/wheel.h"

enum { WAITER_NONE = 0 }; /* any other number is the owner's */

/* Waits for a request that someone else sent. */
struct miss_follower {
    uint32_t request, waiter;
};

/* Requests are numbered. Those from `served` to `timed` know when they leave; those up to `made` wait for room. */
struct miss_queue {
    struct request *ring;
    uint64_t *answers_fs; /* of the latest that were served */
    uint32_t ring_mask, answer_mask;
    uint32_t limits[2];                    /* for those that hold a line of L1, and for copies, which do not */
    uint32_t served, timed, made, leaving; /* leaving: handed to L2, but their waiters are not told yet */
    struct pieces sectors;
    uint64_t request_fs, write_sector_fs; /* of its port to the crossbar; the owner sets them, and the first limit */
    uint64_t free_fs, written_fs;         /* of that port; when all stores so far have reached L2 */
    VEC(struct miss_follower) followers;
};

/* The first limit may later be anything from 1 to `most_open`. */
void miss_queue_create(struct miss_queue *queue, uint32_t most_open, struct pieces sectors);
void miss_queue_destroy(struct miss_queue *queue);
void miss_queue_grow(struct miss_queue *queue);

/* Lets no request leave before then. */
void miss_queue_hold(struct miss_queue *queue, uint64_t until_fs);

static inline bool miss_queue_is_empty(const struct miss_queue *queue)
{
    return queue->served == queue->made;
}

/* Whether any request is waiting for room. */
static inline bool miss_queue_is_full(const struct miss_queue *queue)
{
    return queue->timed != queue->made;
}

static ALWAYS_INLINE uint64_t miss_queue_write_fs(const struct miss_queue *queue, uint32_t granules, unsigned kind)
{
    return MAX(queue->request_fs, request_flits(queue->sectors, granules, kind) * queue->write_sector_fs);
}

/* When the next request leaves, once there is room for it. */
static ALWAYS_INLINE uint64_t miss_queue_time(struct miss_queue *queue, uint64_t ready_fs, unsigned kind,
                                              uint32_t limit, uint32_t granules, uint64_t *counters)
{
    uint64_t room_fs = queue->answers_fs[(queue->timed++ - limit) & queue->answer_mask], service_fs = queue->request_fs;
    if (kind != REQUEST_READ) {
        service_fs = miss_queue_write_fs(queue, granules, kind);
        counters[CROSSBAR_WRITE_BUSY] += service_fs;
    }
    ready_fs = MAX(MAX(ready_fs, queue->free_fs), room_fs);
    queue->free_fs = ready_fs + service_fs;
    return ready_fs;
}

/* Queues a request that is ready to leave. It comes in fields, which the host keeps in registers. */
static ALWAYS_INLINE void miss_queue_send(struct miss_queue *queue, uint64_t ready_fs, uint64_t *counters,
                                          struct line_access line, uint64_t sender, bool reads)
{
    uint32_t number = queue->made, open = number - queue->served,
             limit = queue->limits[(struct request){.sender = sender}.is_copy];
    unsigned kind = reads ? REQUEST_READ : (struct request){.sender = sender}.kind;
    if (UNLIKELY(open > queue->ring_mask))
        miss_queue_grow(queue);
    struct request *request = &queue->ring[number & queue->ring_mask];
    queue->made = number + 1;
    request->time_fs = LIKELY(queue->timed == number && open < limit)
                           ? miss_queue_time(queue, ready_fs, kind, limit, line.granules, counters)
                           : ready_fs;
    request->counters = counters;
    request->line = line.line;
    request->granules = line.granules;
    request->sender = sender;
}

/* Adds a store to a request, if that is a write of the same line which leaves after `after_fs`. */
static ALWAYS_INLINE bool miss_queue_merge(struct miss_queue *queue, uint32_t number, struct line_access line,
                                           uint64_t after_fs)
{
    uint32_t unsent = queue->served + queue->leaving;
    struct request *old = &queue->ring[number & queue->ring_mask];
    if (number - unsent >= queue->made - unsent || old->line != line.line || old->kind != REQUEST_WRITE ||
        old->time_fs <= after_fs)
        return false;
    if (number - unsent < queue->timed - unsent) {
        uint64_t before_fs = miss_queue_write_fs(queue, old->granules, REQUEST_WRITE),
                 more_fs = MAX(miss_queue_write_fs(queue, old->granules | line.granules, REQUEST_WRITE), before_fs) -
                           before_fs;
        queue->free_fs += more_fs;
        old->counters[CROSSBAR_WRITE_BUSY] += more_fs;
    }
    old->granules |= line.granules;
    return true;
}

/* Notes that a waiter needs a request; returns its answer's time, or 0 if the waiter will be told. */
static inline uint64_t miss_queue_follow(struct miss_queue *queue, uint32_t request, uint32_t waiter)
{
    if (request - queue->served < queue->made - queue->served) {
        VEC_PUSH(queue->followers, (struct miss_follower){request, waiter});
        return 0;
    }
    /* 1: it was answered too long ago to be on record. */
    return queue->served - request <= queue->answer_mask ? MAX(queue->answers_fs[request & queue->answer_mask], 1) : 1;
}

/* How many know when they leave, and have not left. */
static inline uint32_t miss_queue_due(const struct miss_queue *queue)
{
    return queue->timed - queue->served - queue->leaving;
}

/* When the first of those leaves, or NEVER. */
static inline uint64_t miss_queue_next_fs(const struct miss_queue *queue)
{
    return miss_queue_due(queue) ? queue->ring[(queue->served + queue->leaving) & queue->ring_mask].time_fs : NEVER;
}

/* Makes a ticket for each request that leaves in a window, with the `near` and `group` of another; returns how many. */
static inline size_t miss_queue_leave(struct miss_queue *queue, uint64_t start_fs, uint64_t end_fs,
                                      struct l2_ticket from, struct l2_ticket *tickets)
{
    struct request *ring = queue->ring;
    struct l2_ticket *ticket = tickets;
    uint32_t number = queue->served + queue->leaving, timed = queue->timed, mask = queue->ring_mask;
    for (; number != timed && ring[number & mask].time_fs < end_fs; number++) {
        struct request *request = &ring[number & mask];
        uint64_t time_fs = request->time_fs = MAX(request->time_fs, start_fs);
        *ticket++ = (struct l2_ticket){request,   request->line, (uint8_t)((time_fs - start_fs) >> WHEEL_TICK_SHIFT),
                                       from.near, from.group,    request->kind == REQUEST_READ};
    }
    queue->leaving = number - queue->served;
    return (size_t)(ticket - tickets);
}

/* Tells each waiter of those that left how many of its answers have come, and when the last does. Their room goes to
 * the requests that wait. It is inlined, and `tell` with it. */
static ALWAYS_INLINE void
miss_queue_answer(struct miss_queue *queue,
                  void (*tell)(void *owner, uint32_t waiter, uint32_t count, uint64_t time_fs), void *owner)
{
    const struct request *ring = queue->ring;
    uint64_t *answers_fs = queue->answers_fs, latest_fs = 0;
    uint32_t first = queue->served, end = first + queue->leaving, ring_mask = queue->ring_mask,
             answer_mask = queue->answer_mask, count = 0;
    for (uint32_t number = first; number != end; number++) {
        const struct request *request = &ring[number & ring_mask];
        uint64_t time_fs = answers_fs[number & answer_mask] = request->time_fs;
        if (request->kind != REQUEST_READ)
            queue->written_fs = MAX(queue->written_fs, time_fs);
        latest_fs = MAX(latest_fs, time_fs);
        count++;
        if (number + 1 != end && ring[(number + 1) & ring_mask].waiter == request->waiter)
            continue;
        if (request->waiter != WAITER_NONE)
            tell(owner, request->waiter, count, latest_fs);
        latest_fs = count = 0;
    }
    queue->served = end;
    queue->leaving = 0;
    size_t kept = 0;
    VEC_EACH (follower, queue->followers)
        if (follower->request - first >= end - first)
            queue->followers.at[kept++] = *follower;
        else
            tell(owner, follower->waiter, 1, answers_fs[follower->request & answer_mask]);
    queue->followers.count = kept;
    while (queue->timed != queue->made) {
        struct request *request = &queue->ring[queue->timed & ring_mask];
        uint32_t limit = queue->limits[request->is_copy];
        if (queue->timed - end >= limit)
            break;
        request->time_fs =
            miss_queue_time(queue, request->time_fs, request->kind, limit, request->granules, request->counters);
    }
}

/* Asks the host for what miss_queue_answer and the next sends will touch. */
static ALWAYS_INLINE void miss_queue_warm(const struct miss_queue *queue)
{
    for (uint32_t i = 0; i < MIN(queue->leaving, 32); i += 8) {
        __builtin_prefetch(&queue->answers_fs[(queue->served + i) & queue->answer_mask]);
        __builtin_prefetch(&queue->answers_fs[(queue->timed - queue->limits[0] + i) & queue->answer_mask]);
    }
    for (uint32_t i = 0; i < MIN(queue->leaving, 32); i += 2)
        __builtin_prefetch(&queue->ring[(queue->made + i) & queue->ring_mask]);
}

/* The waiter of one of those that are leaving. */
static inline uint32_t miss_queue_waiter(const struct miss_queue *queue, uint32_t place)
{
    return queue->ring[(queue->served + place) & queue->ring_mask].waiter;
}
