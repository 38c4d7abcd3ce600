/* Runs copies, fills and prefetches. Each way of the link has one engine, which takes its copies in turn. */
#include "app/cudart/queue.h"
#include "models/system/copy_engine.h"
#include "sim/queue.h"

struct transfer {
    struct copy copy;
    struct operation *operation;
    uint64_t start_fs;
    int way; /* below 0 if it takes no engine of the link */
};

static VEC(struct transfer *) running;
static struct link_engine {
    struct event_queue waiting;
    uint64_t free_fs; /* NEVER while it works */
} engines[2];

static struct copy_side side_of(struct rows rows)
{
    const struct allocation *allocation = allocation_at(rows.pointer);
    bool is_pinned = allocation && (allocation->kind == ALLOCATED_PINNED || allocation->kind == ALLOCATED_REGISTERED);
    return (struct copy_side){is_pinned                                      ? SIDE_PINNED
                              : memory_find(runtime.memory, rows.pointer, 1) ? SIDE_CARD
                                                                             : SIDE_PAGEABLE,
                              rows.pointer, rows.pitch, rows.slice_pitch};
}

enum engine transfer_engine(const struct work *work)
{
    if (work->kind != WORK_COPY && work->kind != WORK_SET)
        return work->kind == WORK_PREFETCH ? ENGINE_LINK : ENGINE_NONE;
    return side_of(work->to).kind == SIDE_CARD && (work->kind == WORK_SET || side_of(work->from).kind == SIDE_CARD)
               ? ENGINE_SMS
               : ENGINE_LINK;
}

static void fill_row(const struct work *work, uint8_t *row)
{
    if (work->value_bytes == 1)
        memset(row, (int)work->value, work->extent[0]);
    for (uint64_t i = 0; work->value_bytes > 1 && i < work->extent[0]; i += work->value_bytes)
        memcpy(row + i, &work->value, work->value_bytes);
}

static void move_bytes(const struct work *work)
{
    uint8_t *to = rows_reach(work->to, work->extent),
            *from = work->kind == WORK_COPY ? rows_reach(work->from, work->extent) : NULL;
    struct diag diag = {0};
    if (!to || (work->kind == WORK_COPY && !from)) {
        diag_fault(&diag, NOWHERE, "a copy or a fill reaches memory that was freed before its turn came");
        runtime_give_up(&diag);
    }
    for (uint64_t slice = 0; slice < work->extent[2]; slice++)
        for (uint64_t y = 0; y < work->extent[1]; y++) {
            uint8_t *row = to + slice * work->to.slice_pitch + y * work->to.pitch;
            if (from)
                memmove(row, from + slice * work->from.slice_pitch + y * work->from.pitch, work->extent[0]);
            else
                fill_row(work, row);
        }
}

/* Managed pages come to the card first. Returns when they have. */
static uint64_t fetch_pages(struct copy_side side, const uint64_t extent[3], uint64_t now_fs)
{
    uint64_t bytes = (extent[2] - 1) * side.slice_pitch + (extent[1] - 1) * side.pitch + extent[0];
    return side.kind == SIDE_CARD ? managed_prefetch(side.address, bytes, TO_CARD, now_fs) : now_fs;
}

static void begin(struct transfer *transfer, uint64_t start_fs)
{
    const struct work *work = &transfer->operation->work;
    struct copy *copy = &transfer->copy;
    uint64_t now_fs = start_fs + operation_latency(transfer->operation, start_fs);
    transfer->start_fs = start_fs;
    jobs_end_loop(runtime.session);
    if (work->kind == WORK_PREFETCH) {
        now_fs = managed_prefetch(work->to.pointer, work->extent[0], work->way, now_fs);
    } else {
        move_bytes(work);
        memcpy(copy->extent, work->extent, sizeof copy->extent);
        now_fs = fetch_pages(copy->to, copy->extent, fetch_pages(copy->from, copy->extent, now_fs));
    }
    copy_start(copy, now_fs);
    gpu_note_write(runtime.session->gpu);
    gpu_add_agent(runtime.session->gpu, &copy->agent);
    VEC_PUSH(running, transfer);
}

static void serve(struct link_engine *engine)
{
    if (engine->free_fs == NEVER || !engine->waiting.heap.count)
        return;
    struct event next = queue_pop(&engine->waiting);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    begin((struct transfer *)(uintptr_t)next.data, MAX(next.time_fs, engine->free_fs));
    engine->free_fs = NEVER;
}

void transfer_start(struct operation *operation, uint64_t start_fs)
{
    const struct work *work = &operation->work;
    struct transfer *transfer = NEW(struct transfer);
    *transfer = (struct transfer){
        {.machine = &runtime.machine, .to = side_of(work->to), .row = runtime.session->totals}, operation, .way = -1};
    if (work->kind == WORK_COPY)
        transfer->copy.from = side_of(work->from);
    if (operation->engine != ENGINE_LINK) {
        begin(transfer, start_fs);
        return;
    }
    host_link();
    transfer->way = work->kind == WORK_PREFETCH           ? (int)work->way
                    : transfer->copy.to.kind == SIDE_CARD ? TO_CARD
                                                          : TO_HOST;
    queue_push(&engines[transfer->way].waiting, (struct event){.time_fs = start_fs, .data = (uintptr_t)transfer});
    serve(&engines[transfer->way]);
}

struct operation *transfer_take_ended(void)
{
    for (size_t i = 0; i < running.count; i++) {
        struct transfer ended = *running.at[i];
        if (ended.copy.agent.next_fs != NEVER)
            continue;
        free(running.at[i]);
        memmove((void *)&running.at[i], (const void *)&running.at[i + 1], (--running.count - i) * sizeof(void *));
        runtime.copies++;
        runtime.copy_fs += ended.copy.end_fs - ended.start_fs;
        ended.operation->end_fs = ended.copy.end_fs;
        if (ended.way >= 0) {
            engines[ended.way].free_fs = ended.copy.end_fs;
            serve(&engines[ended.way]);
        }
        return ended.operation;
    }
    return NULL;
}
