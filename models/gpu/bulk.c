/* Bulk copies, which bypass L1 and the registers, and other work that ends in an arrival at an mbarrier. */
#include "models/gpu/parts.h"

/* The transfer starts with one part open, which its maker closes. */
static uint32_t transfer_create(struct sm *sm, struct transfer transfer)
{
    size_t index = 0;
    while (index < sm->transfers.count && sm->transfers.at[index].open)
        index++;
    if (index == sm->transfers.count)
        VEC_PUSH(sm->transfers, transfer);
    transfer.open = 1;
    transfer.block_index = transfer.block->index;
    sm->transfers.at[index] = transfer;
    return (uint32_t)index;
}

void transfer_progress(struct sm *sm, uint32_t index, uint64_t time_fs)
{
    struct transfer *transfer = &sm->transfers.at[index];
    struct thread_block *block = transfer->block;
    transfer->done_fs = MAX(transfer->done_fs, time_fs);
    if (--transfer->open || !block->state || block->index != transfer->block_index)
        return;
    if (!transfer->ranks)
        mbarrier_arrive(block, transfer->mbarrier, transfer->arrivals, transfer->bytes, transfer->done_fs);
    EACH_BIT (rank, transfer->ranks & low_bits(block->running->cluster_size))
        mbarrier_arrive(block->peers[rank], OP_SHARED_OFFSET(transfer->mbarrier), 0, transfer->bytes,
                        transfer->done_fs + block->running->timing.remote_fs / 2);
}

void transfer_after_copies(struct warp *warp, uint32_t mbarrier, uint32_t arrivals, uint64_t now_fs)
{
    struct sm *sm = warp->block->sm;
    uint32_t index =
        transfer_create(sm, (struct transfer){.block = warp->block, .mbarrier = mbarrier, .arrivals = arrivals});
    for (unsigned slot = 0; slot < GROUP_SLOTS; slot++)
        now_fs = MAX(now_fs, READY_FS(sm, warp, FIRST_GROUP_SLOT + GROUP_COPY * GROUP_SLOTS + slot));
    if (warp->last_request && !miss_queue_follow(&sm->l1.misses, warp->last_request - 1, WAITER_TRANSFER | index))
        sm->transfers.at[index].open++;
    transfer_progress(sm, index, now_fs);
}

uint64_t bulk_start(struct warp *warp, const struct step *step, uint64_t now_fs)
{
    enum { OPERAND_WORDS = 4 };
    struct sm *sm = warp->block->sm;
    const struct timing *timing = &warp->block->running->timing;
    const union word *words = warp->next;
    uint32_t bytes = words[1].high, lines = words[2].low, slot = group_slot(warp, GROUP_BULK), index = 0;
    bool loads = step->kind == OP_BULK_LOAD, stores = !loads && !(step->flags & OP_ONLY_TO_L2);
    uint64_t done_fs = now_fs + timing->tma_fs;
    uint64_t leaves_fs = done_fs, *row = warp->block->running->observed ? words[3].row : warp->row;
    warp->next += OPERAND_WORDS + lines;
    warp->block->sent = true;
    row[SHARED_COPY + WAVEFRONTS] += bytes >> sm->gpu->geometry.bank_shift >> highest_bit(sm->gpu->geometry.banks);
    row[loads ? SHARED_WRITE_BYTES : SHARED_READ_BYTES] += bytes;
    if (words[2].high == SPACE_SHARED) {
        sm->remote_fs = MAX(sm->remote_fs, now_fs) + bytes * timing->remote_byte_fs;
        row[REMOTE_BUSY] += bytes * timing->remote_byte_fs;
        done_fs = sm->remote_fs + timing->tma_fs;
    }
    if (loads) {
        index = transfer_create(
            sm, (struct transfer){
                    .block = warp->block, .mbarrier = words[0].low, .ranks = words[0].high, .bytes = -(int32_t)bytes});
        sm->transfers.at[index].open += lines;
    }
    for (uint32_t i = 0; i < lines; i++) {
        struct line_access line = words[OPERAND_WORDS + i].line;
        /* A store is waited for only to have been read, so its last line stands for all. */
        uint32_t waiter = loads                      ? WAITER_TRANSFER | index
                          : i + 1 < lines || !stores ? WAITER_NONE
                                                     : waiter_slot(warp, slot);
        footprint_note(warp->block, line, stores ? REQUEST_WRITE : REQUEST_READ, row);
        line.granules = loads ? pieces_widen(sm->l1.misses.sectors, line.granules) : line.granules;
        miss_queue_send(&sm->l1.misses, leaves_fs, row, line,
                        sender_of(sm, stores ? REQUEST_WRITE : REQUEST_READ, step, waiter), !stores);
    }
    if (loads) {
        transfer_progress(sm, index, done_fs);
    } else if (lines && stores) {
        OPEN(sm, warp, slot)++;
        warp->pending |= UINT64_C(1) << slot;
    }
    return now_fs + timing->tma_interval_fs;
}
