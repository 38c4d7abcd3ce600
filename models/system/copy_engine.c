#include "models/system/copy_engine.h"

#include "models/gpu/access.h"

enum { PIECE_LINES = 256, LONG_PIECE_BYTES = 1 << 20 };
#define AHEAD_FS (UINT64_C(2500) * FS_PER_NS) /* how far the engine runs ahead of its answers */

static uint64_t total_bytes(const struct copy *copy)
{
    return copy->extent[0] * copy->extent[1] * copy->extent[2];
}

static bool is_host(struct copy_side side)
{
    return side.kind >= SIDE_PINNED;
}

/* A copy on the card is a kernel on all SMs. One from the link enters the crossbar at one place. */
static uint32_t entry_sm(struct copy *copy)
{
    uint32_t count = (uint32_t)copy->machine->sm_count;
    return is_host(copy->from) || is_host(copy->to) ? count - 1 : copy->next_sm++ * 17 % count;
}

/* Sends one side's lines of the next bytes to L2; returns when the last is answered. */
static uint64_t pass_lines(struct copy *copy, struct l2 *l2, struct copy_side side, enum request_kind kind,
                           uint64_t bytes, uint64_t now_fs)
{
    struct geometry geometry = geometry_make(copy->machine);
    uint64_t line_bytes = (uint64_t)copy->machine->line_size, width = copy->extent[0], answer_fs = now_fs;
    struct request requests[PIECE_LINES];
    struct l2_ticket tickets[PIECE_LINES];
    for (uint64_t at = copy->done_bytes, end = at + bytes; at < end;) {
        size_t count = 0;
        for (uint64_t taken; at < end && count < PIECE_LINES; at += taken, count++) {
            uint64_t row = at / width, address = side.address + at % width + row % copy->extent[1] * side.pitch +
                                                 row / copy->extent[1] * side.slice_pitch;
            taken = MIN(MIN(line_bytes - address % line_bytes, width - at % width), end - at);
            uint32_t granules = granules_of(&geometry, address, taken), sm = entry_sm(copy);
            requests[count] = (struct request){now_fs,
                                               copy->row,
                                               line_of(&geometry, address),
                                               kind == REQUEST_READ ? pieces_widen(l2->sectors, granules) : granules,
                                               {{.sm = sm, .kind = kind}}};
            struct l2_ticket from = l2_ticket_from(l2, sm);
            tickets[count] = (struct l2_ticket){&requests[count], requests[count].line, 0,
                                                from.near,        from.group,           kind == REQUEST_READ};
        }
        l2->serve(l2, tickets, count);
        while (count--)
            answer_fs = MAX(answer_fs, requests[count].time_fs);
    }
    return answer_fs;
}

static uint64_t use_side(struct copy *copy, struct l2 *l2, bool writes, uint64_t bytes, uint64_t now_fs)
{
    struct copy_side side = writes ? copy->to : copy->from;
    if (side.kind == SIDE_CARD && copy->is_small_enough)
        return pass_lines(copy, l2, side, writes ? REQUEST_WRITE : REQUEST_READ, bytes, now_fs);
    if (side.kind == SIDE_CARD) {
        copy->row[writes ? DRAM_WRITE_BYTES : DRAM_READ_BYTES] += bytes;
        return dram_range(&l2->backing.dram, bytes, writes, now_fs);
    }
    uint64_t done_fs = now_fs;
    if (is_host(side) && !is_host(writes ? copy->from : copy->to))
        done_fs =
            host_send(l2->host, writes ? TO_HOST : TO_CARD, bytes, ceil_div(bytes, copy->extent[0]), now_fs, copy->row);
    if (side.kind == SIDE_PAGEABLE || (writes && is_host(side) && copy->from.kind == SIDE_PINNED)) {
        port_reserve(&l2->host->staging, now_fs,
                     fs_from_seconds((double)bytes / copy->machine->host_pageable_bandwidth));
        done_fs = MAX(done_fs, l2->host->staging.free_fs);
    }
    return done_fs;
}

/* The start of a long copy would be evicted by its end, so it goes straight to HBM. */
static void act(struct gpu_agent *agent, struct l2 *l2)
{
    struct copy *copy = (struct copy *)agent;
    const struct machine *m = copy->machine;
    uint64_t now_fs = agent->next_fs, left = total_bytes(copy) - copy->done_bytes;
    if (!left) {
        agent->next_fs = NEVER;
        return;
    }
    copy->is_small_enough = (double)left < 1.25 * (m->l2_size + m->l3_size) + LONG_PIECE_BYTES || m->tier_size > 0;
    uint64_t bytes = copy->is_small_enough ? MIN(left, PIECE_LINES * MIN((uint64_t)m->line_size, copy->extent[0]))
                                           : LONG_PIECE_BYTES;
    uint64_t read_fs = use_side(copy, l2, false, bytes, now_fs), written_fs = use_side(copy, l2, true, bytes, now_fs);
    copy->end_fs = MAX(copy->end_fs, MAX(read_fs, written_fs));
    copy->done_bytes += bytes;
    uint64_t issued_fs = now_fs + fs_from_seconds((double)bytes / (m->sm_count * m->sm_write_bandwidth * m->sm_clock));
    agent->next_fs = bytes == left ? copy->end_fs : MAX(issued_fs, copy->end_fs - MIN(copy->end_fs, AHEAD_FS));
}

void copy_start(struct copy *copy, uint64_t start_fs)
{
    if (is_host(copy->from)) /* its first read has to get there and back */
        start_fs += fs_from_seconds(copy->machine->host_latency);
    copy->agent = (struct gpu_agent){start_fs, act};
    copy->end_fs = start_fs;
}
