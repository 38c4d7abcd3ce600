/* Gives blocks to SMs that have room for them: the oldest launch first, and a cluster within one group of SMs. */
#include <assert.h>
#include <limits.h>

#include "models/gpu/parts.h"

static bool has_room(const struct sm *sm, const struct running_launch *running, unsigned blocks)
{
    const struct machine *m = sm->gpu->machine;
    const struct occupancy *o = &running->launch->occupancy;
    unsigned resident = count_bits(sm->used_block_places);
    if ((!resident || sm->launch_serial == running->serial) && resident + blocks > o->blocks)
        return false;
    return !resident || (resident + blocks <= m->max_blocks &&
                         count_bits(sm->used_places) + blocks * o->warps_per_block <= m->max_warps &&
                         sm->registers + blocks * o->registers_per_block <= m->registers &&
                         sm->shared_bytes + blocks * o->shared_per_block <= sm->carveout_bytes);
}

static bool prepare_sm(struct sm *sm, const struct running_launch *running)
{
    const struct machine *m = sm->gpu->machine;
    if (!sm->l1.data.sets &&
        !(constant_cache_create(&sm->constants, m) && l1_create(&sm->l1, m, sm->index, &sm->gpu->l2.backing.charger)))
        return diag_error(sm->gpu->diag, NOWHERE,
                          "the tags of l1.size pass the limit of the host memory that is available");
    sm_set_timing(sm, &running->timing);
    if (sm->used_block_places || sm->launch_serial == running->serial)
        return true;
    sm->launch_serial = running->serial;
    sm->next_block = 0;
    sm->carveout_bytes = running->launch->occupancy.carveout_bytes;
    l1_reset(&sm->l1, m, sm->carveout_bytes);
    constant_cache_reset(&sm->constants);
    return true;
}

/* Warps go to the schedulers in turn, starting with the one that has the fewest. */
static unsigned choose_scheduler(const struct sm *sm, unsigned schedulers)
{
    unsigned best = 0;
    for (unsigned i = 1; i < schedulers; i++)
        best = sm->scheduler_warps[i] < sm->scheduler_warps[best] ? i : best;
    return best;
}

static void start_warps(struct thread_block *block, uint64_t time_fs)
{
    struct sm *sm = block->sm;
    unsigned schedulers = (unsigned)sm->gpu->machine->schedulers, scheduler = choose_scheduler(sm, schedulers);
    const struct shared_streams *pattern = block->pattern;
    sm->start_fs = MAX(sm->start_fs, time_fs);
    block->first_scheduler = (uint8_t)scheduler;
    block->places = 0;
    for (unsigned i = 0; i < block->running->launch->occupancy.warps_per_block; i++) {
        unsigned place = lowest_bit(~sm->used_places);
        struct warp *warp = block->warps[i] = &sm->residents->warps[place];
        sm->residents->older[place] = sm->used_places;
        sm->used_places |= block->places |= UINT64_C(1) << place;
        sm->scheduler_warps[scheduler]++;
        warp->step = NULL;
        warp->next = pattern && pattern->words.count ? pattern->words.at + pattern->ends[i] : NULL;
        warp->end = warp->next ? pattern->words.at + pattern->ends[i + 1] : NULL;
        warp->block = block;
        warp->row = block->running->shares[sm->share].row;
        warp->timing = &block->running->timing;
        warp->time_fs = sm->residents->start_fs[place] = sm->start_fs;
        warp->state = WARP_READY;
        warp->place = (uint8_t)place;
        warp->index = (uint8_t)i;
        warp->scheduler = (uint8_t)scheduler;
        warp->exits = pattern;
        warp->in_step = false;
        warp->unread_slots = 0;
        warp->spin_epoch = 0;
        warp_schedule(sm, warp, sm->start_fs);
        sm->start_fs += block->running->timing.warp_start_fs;
        scheduler = scheduler + 1 == schedulers ? 0 : scheduler + 1;
    }
}

static bool open_streams(struct gpu *gpu, struct running_launch *running, struct thread_block *block)
{
    block->state = block->pattern = pattern_find(gpu, running, block->index, block->shifts);
    if (!block->pattern)
        return (block->state = running->source->open_block(running->source, block->index, gpu->diag));
    block->pattern->uses++;
    return true;
}

static void close_streams(struct thread_block *block, struct diag *diag)
{
    if (block->state && !block->pattern)
        block->running->source->close_block(block->running->source, block->state, diag);
    block->state = NULL;
}

static struct thread_block *place_block(struct gpu *gpu, struct running_launch *running, struct sm *sm, uint64_t index,
                                        uint64_t time_fs)
{
    const struct occupancy *o = &running->launch->occupancy;
    if (!gpu->free_blocks) {
        gpu->free_blocks = xaligned(sizeof(struct thread_block));
        VEC_PUSH(gpu->all_blocks, gpu->free_blocks);
    }
    struct thread_block *block = gpu->free_blocks;
    block->index = index;
    running->launch->next_block++;
    if (!prepare_sm(sm, running) || !open_streams(gpu, running, block))
        return NULL;
    gpu->free_blocks = block->next_free;
    gpu->dispatch_fs = MAX(gpu->dispatch_fs, time_fs) + running->timing.block_fs;
    running->launch->counters[BLOCKS_BESIDE_NEIGHBOUR] += index && index == sm->next_block;
    sm->next_block = index + 1;
    block->running = running;
    block->sent = false;
    block->sm = sm;
    block->start_fs = block->end_fs = gpu->dispatch_fs;
    block->place = (uint8_t)lowest_bit(~sm->used_block_places);
    sm->used_block_places |= UINT64_C(1) << block->place;
    sm->registers += o->registers_per_block;
    sm->shared_bytes += o->shared_per_block;
    running->resident++;
    sync_start(&block->sync, o->warps_per_block);
    start_warps(block, block->start_fs);
    return block;
}

/* Looks for room for a cluster in the group of `first`: each block takes the SM that has the fewest. */
static bool find_room(struct gpu *gpu, const struct running_launch *running, unsigned first, struct sm **chosen)
{
    unsigned group = l2_group_of(gpu->machine, first), lowest = first, end = first;
    if (running->cluster_size == 1)
        return has_room(chosen[0] = &gpu->sms[first], running, 1);
    while (lowest && l2_group_of(gpu->machine, lowest - 1) == group)
        lowest--;
    while (end < gpu->sm_count && l2_group_of(gpu->machine, end) == group)
        end++;
    for (unsigned rank = 0; rank < running->cluster_size; rank++) {
        unsigned least = UINT_MAX;
        for (unsigned i = 0; i < end - lowest; i++) {
            struct sm *sm = &gpu->sms[lowest + (first - lowest + i) % (end - lowest)];
            unsigned taken = 0;
            for (unsigned other = 0; other < rank; other++)
                taken += chosen[other] == sm;
            unsigned load = taken * SM_MAX_WARPS + count_bits(sm->used_block_places);
            if (load < least && has_room(sm, running, taken + 1)) {
                least = load;
                chosen[rank] = sm;
            }
        }
        if (least == UINT_MAX)
            return false;
    }
    return true;
}

static bool place_cluster(struct gpu *gpu, struct running_launch *running, unsigned first, uint64_t time_fs)
{
    struct gpu_launch *launch = running->launch;
    struct sm *chosen[OP_MAX_CLUSTER];
    struct thread_block *blocks[OP_MAX_CLUSTER];
    if (launch->next_block >= running->blocks || gpu->diag->status || !find_room(gpu, running, first, chosen))
        return false;
    if (launch->sampler)
        launch->next_block += launch->sampler->skip(launch->sampler, time_fs, gpu->diag);
    uint32_t size = running->cluster_size;
    uint64_t cluster = gpu->block_scheduler->pick(
        &(struct block_choice){running->blocks / size, launch->next_block / size, chosen[0]->index, gpu->sm_count,
                               launch->occupancy.blocks, running->scheduler_state});
    assert(cluster < running->blocks / size || launch->sampler);
    for (unsigned rank = 0; rank < size; rank++)
        if (gpu->diag->status ||
            !(blocks[rank] = place_block(gpu, running, chosen[rank], cluster * size + rank, time_fs)))
            return false;
    for (unsigned rank = 0; rank < size; rank++) {
        for (unsigned other = 0; other < size; other++)
            blocks[rank]->peers[other] = blocks[other];
        blocks[rank]->peers_running = running->cluster_size;
    }
    return true;
}

static void close_block(struct gpu *gpu, struct thread_block *block)
{
    struct running_launch *running = block->running;
    struct gpu_launch *launch = running->launch;
    struct sm *sm = block->sm;
    close_streams(block, gpu->diag);
    for (unsigned i = 0, scheduler = block->first_scheduler; i < launch->occupancy.warps_per_block; i++) {
        sm->scheduler_warps[scheduler]--;
        scheduler = scheduler + 1 == gpu->schedulers ? 0 : scheduler + 1;
    }
    sm->used_places &= ~block->places;
    for (unsigned place = 0; place < SM_MAX_WARPS; place++)
        sm->residents->older[place] &= sm->used_places;
    sm->used_block_places &= ~(UINT64_C(1) << block->place);
    sm->registers -= launch->occupancy.registers_per_block;
    sm->shared_bytes -= launch->occupancy.shared_per_block;
    if (gpu->l1_write_policy == WRITE_BACK && (!sm->used_block_places || launch->next_block >= running->blocks)) {
        l1_flush(&sm->l1, gpu->end_fs, launch->counters);
        requests_list(sm);
        gpu->next_request_fs = MIN(gpu->next_request_fs, gpu->end_fs);
    }
    if (block->sent)
        running->departures[sm->index] = (struct departure){sm->l1.misses.made, true, 0};
    launch->counters[WARP_SWITCHES] += sm->switches;
    sm->switches = 0;
    running->resident--;
    running->last_fs = MAX(running->last_fs, block->end_fs);
    launch->ended_blocks++;
    if (launch->observer && launch->observer->block)
        launch->observer->block(launch->observer, sm->index, block->place, block->index, block->start_fs,
                                block->end_fs);
    block->next_free = gpu->free_blocks;
    gpu->free_blocks = block;
}

static int by_end(const void *a, const void *b)
{
    const struct thread_block *x = *(struct thread_block *const *)a, *y = *(struct thread_block *const *)b;
    return x->end_fs != y->end_fs ? (x->end_fs > y->end_fs) - (x->end_fs < y->end_fs)
                                  : (x->index > y->index) - (x->index < y->index);
}

/* Closes a cluster and offers its room again. */
static void replace(struct gpu *gpu, struct thread_block *first)
{
    struct thread_block *peers[OP_MAX_CLUSTER];
    unsigned count = first->running->cluster_size, sms[OP_MAX_CLUSTER];
    uint64_t time_fs = first->end_fs + first->running->timing.turnover_fs;
    for (unsigned rank = 0; rank < count; rank++) {
        peers[rank] = first->peers[rank];
        sms[rank] = peers[rank]->sm->index;
    }
    for (unsigned rank = 0; rank < count; rank++)
        close_block(gpu, peers[rank]);
    VEC_EACH (running, gpu->running)
        for (unsigned rank = 0; (*running)->dealt && rank < count; rank++)
            while (place_cluster(gpu, *running, sms[rank], MAX(time_fs, (*running)->ready_fs)))
                continue;
}

/* Offers a cluster to each of so many SMs, evenly spaced; returns whether any took one. In a full round, the stray SMs
 * come at another place each time, so that an SM's blocks are not evenly spaced. */
static bool offer_round(struct gpu *gpu, struct running_launch *running, uint64_t offers)
{
    if (!offers)
        return false;
    uint64_t strays = offers == gpu->sm_count ? MIN((uint64_t)gpu->machine->stray_sms, offers - 1) : 0,
             round = running->launch->next_block / gpu->sm_count,
             before = (uint32_t)(round * 0x9e3779b1) * (offers - strays) >> 32;
    bool placed = false;
    for (uint64_t turn = 0; turn < offers; turn++) {
        uint64_t offer = turn < before ? turn + strays : turn < before + strays ? turn - before : turn;
        placed |= place_cluster(gpu, running, (unsigned)(offer * gpu->sm_count / offers), running->ready_fs);
    }
    return placed;
}

/* Neighbouring blocks go to neighbouring SMs, as the card's %smid shows; too few for a round are spread evenly. */
static void deal(struct gpu *gpu, struct running_launch *running)
{
    uint64_t places = ceil_div(gpu->sm_count, running->cluster_size), *next = &running->launch->next_block;
    running->dealt = true;
    for (unsigned sm = 0; gpu->running.count > 1 && sm < gpu->sm_count;
         sm++) /* those that others leave idle come first */
        if (!gpu->sms[sm].used_block_places)
            place_cluster(gpu, running, sm, running->ready_fs);
    while (offer_round(gpu, running, MIN((running->blocks - *next) / running->cluster_size, places)))
        continue;
    while (offer_round(gpu, running, places))
        continue;
}

void dispatch_blocks(struct gpu *gpu)
{
    size_t due = 0;
    VEC_EACH (first, gpu->output.ended)
        for (unsigned rank = 1; rank < (*first)->running->cluster_size; rank++)
            (*first)->end_fs = MAX((*first)->end_fs, (*first)->peers[rank]->end_fs);
    if (gpu->output.ended.count > 1)
        qsort(gpu->output.ended.at, gpu->output.ended.count, sizeof(void *), by_end);
    for (; due < gpu->output.ended.count && gpu->output.ended.at[due]->end_fs < gpu->end_fs; due++)
        replace(gpu, gpu->output.ended.at[due]);
    if (due)
        memmove(gpu->output.ended.at, gpu->output.ended.at + due, (gpu->output.ended.count -= due) * sizeof(void *));
    VEC_EACH (running, gpu->running)
        if (!(*running)->dealt && (*running)->ready_fs <= gpu->end_fs + gpu->window_fs)
            deal(gpu, *running);
}

void dispatch_abandon(struct gpu *gpu)
{
    VEC_EACH (block, gpu->all_blocks)
        close_streams(*block, &(struct diag){0});
}
