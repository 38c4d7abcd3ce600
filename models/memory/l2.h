/* The crossbar and L2, as the SMs see them.
 *
 * Requests come in order of time, and each queues at once at every port on its way. It is then delayed by the
 * longest of those queues. That keeps each port's order and rate exact without an event for each stage. */
#pragma once

#include "models/memory/backing.h"
#include "models/memory/host.h"
#include "models/memory/interleave.h"
#include "models/memory/prefetch.h"
#include "models/memory/tlb.h"
#include "sim/simd.h"

/* Lines that take a hint whatever their requests say. A hash of the line chooses between the two. */
struct l2_window {
    uint32_t first_line, lines;
    uint32_t share_of_first; /* of 2^16 */
    uint8_t hints[2];
};

/* What the ports of one SM lead to. */
struct l2_client {
    struct port *read, own; /* the first SM of those that share a port owns it */
    struct l2_group *ports;
    struct l2_partition *near;
    uint32_t group;
    struct l1_tlb tlb;
};

struct l2_slice {
    struct port tags, input, output, atomics; /* input and output: from the crossbar and to it */
    struct port bridge;                       /* from the other partitions */
    uint32_t atomic_line, atomic_granules;    /* of the last one */
};

/* A recent read that other SMs of its group may share. */
struct l2_shared_read {
    uint64_t arrival_fs;
    uint32_t line;
    uint8_t eighths, readers;
};

enum { L2_MAX_PARTITIONS = 8, L2_SHARED_READS_SHIFT = 10 };

struct l2_partition {
    struct cache cache;
    struct l2_slice *slices;
    struct prefetch prefetch; /* for the lines whose home this is; the first partition's has the state of all */
};

struct l2_group {
    struct port read, write;
    uint64_t blocked_fs; /* until when a full queue holds up its requests */
    struct l2_shared_read reads[1 << L2_SHARED_READS_SHIFT];
};

struct l2 {
    struct l2_partition partitions[L2_MAX_PARTITIONS];
    struct l2_client *clients;
    struct l2_group *groups;
    struct interleave slices; /* of a partition */
    struct divisor homes;     /* the partitions */
    struct pieces sectors, bursts;
    uint32_t group_count, partition_count, slice_shift, home_shift, coalescer_reads;
    uint32_t most_dirty, most_incomplete; /* lines of a set's bank, in 256ths */
    uint32_t most_persisting;             /* likewise, whole */
    struct l2_window window;
    uint32_t prefetches; /* 1 if it has a prefetcher */
    uint64_t latency_fs, far_fs, cycle_fs, write_cycle_fs, atomic_latency_fs, coalescer_fs, spread_fs, longest_stall_fs,
        fill_backlog_fs, merge_fs, copy_stall_fs, queue_fs, miss_queue_fs, atomic_fs, bridge_request_fs, line_atomic_fs,
        slow_atomic_fs;
    uint64_t sm_read_fs, group_read_fs, group_write_fs, bridge_fs, slice_read_fs, slice_write_fs; /* for a sector */
    bool ideal, writes_through, has_host_pages;
    bool writes_in_part; /* the last write was partial: only a hint for software prefetches */
    uint64_t (*serve)(struct l2 *, const struct l2_ticket *, size_t); /* the host's l2_serve */
    struct host *host; /* NULL unless a program may use the host's memory */
    struct backing backing;
    struct tlb tlb;
};

/* False if the host has no room; destroy it either way. */
bool l2_create(struct l2 *l2, const struct machine *machine);
void l2_destroy(struct l2 *l2);

/* Drops all that L2 and L3 hold. */
void l2_empty(struct l2 *l2);

/* Writes back the dirty sectors of some lines, drops the lines, or both. Returns how long the last write waits. */
enum { L2_WRITE_BACK = 1, L2_INVALIDATE = 2 };
uint64_t l2_flush_range(struct l2 *l2, uint32_t first_line, uint32_t last_line, unsigned how, uint64_t now_fs,
                        uint64_t *counters);

/* Pushes lines out, as if this share of L2 had been filled with others. Returns the bytes that would be written back.
 */
uint64_t l2_age(struct l2 *l2, double share);

/* Lets all persisting lines leave as others do. */
void l2_release_persisting(struct l2 *l2);

/* Serves requests that are sorted by time; a read asks for whole sectors. Returns the earliest answer's time. */
SIMD_DECLARE(uint64_t, l2_serve, (struct l2 * l2, const struct l2_ticket *tickets, size_t count));

static inline struct l2_ticket l2_ticket_from(const struct l2 *l2, unsigned sm)
{
    return (struct l2_ticket){.near = (uint8_t)(l2->clients[sm].near - l2->partitions),
                              .group = (uint8_t)l2->clients[sm].group};
}

/* SMs are numbered group by group. They come in pairs, or TPCs, so groups differ in size by two. */
static inline unsigned l2_group_of(const struct machine *machine, unsigned sm)
{
    unsigned count = (unsigned)machine->sm_count, groups = MIN((unsigned)machine->sm_groups, count);
    return (count >= 2 * groups ? sm & ~1u : sm) * groups / count;
}
