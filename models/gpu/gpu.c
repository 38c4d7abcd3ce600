/* The windows of time, and launches from start to end. */
#include "models/gpu/parts.h"

#define DEFAULT_MAX_CYCLES UINT64_C(20000000000)
enum { TURNS_ALONE = 1 << 14, TURNS_A_WINDOW = 64 }; /* before threads are started, and for them to be */
enum { WINDOWS_A_CHECK = 256, TURNS_A_CALL = 1 << 20, WINDOWS_A_CALL = 1 << 16 };

struct gpu *gpu_create(const struct machine *m, uint64_t max_cycles, struct diag *diag)
{
    struct gpu *gpu = xaligned(sizeof *gpu);
    gpu->machine = m;
    gpu->geometry = geometry_make(m);
    gpu->banks_count = SIMD_PICK(banks_count, simd_level());
    gpu->run_sm = SIMD_PICK(sm_run, simd_level());
    gpu->sm_count = (uint32_t)m->sm_count;
    gpu->sms = xaligned(gpu->sm_count * sizeof *gpu->sms);
    gpu->busy_sms = xcalloc(gpu->sm_count + 1, sizeof(void *));
    gpu->next_fs = xcalloc(gpu->sm_count, sizeof *gpu->next_fs);
    gpu->has_answers = xcalloc(gpu->sm_count, sizeof *gpu->has_answers);
    gpu->l1_write_policy = (enum l1_write_policy)m->l1_write_policy;
    gpu->warp_scheduler = POLICY(WARP_SCHEDULERS, m->warp_scheduler);
    gpu->block_scheduler = POLICY(BLOCK_SCHEDULERS, m->block_scheduler);
    gpu->schedulers = (uint32_t)m->schedulers;
    gpu->shares_blocks = machine_shares_blocks(m);
    gpu->has_slow_turns = gpu->limits_warps = m->active_warps < m->max_warps;
    gpu->window_fs = MIN(fs_from_seconds(m->l2_latency * (1 - m->l2_latency_spread)), WHEEL_SPAN_FS);
    gpu->max_cycles = max_cycles ? max_cycles : DEFAULT_MAX_CYCLES;
    gpu->write_epoch = 1;
    gpu->next_request_fs = NEVER;
    gpu->worker = worker_create(&gpu->output);
    struct residents *residents = pages_try(gpu->sm_count * sizeof *residents);
    for (uint32_t i = 0; residents && i < gpu->sm_count; i++) {
        gpu->sms[i].gpu = gpu;
        gpu->sms[i].residents = &residents[i];
        gpu->sms[i].worker = gpu->worker;
        gpu->sms[i].index = i;
        gpu->sms[i].share = i * SM_SHARES / gpu->sm_count;
        gpu->next_fs[i] = NEVER;
    }
    if (l2_create(&gpu->l2, m) && residents)
        return gpu;
    diag_error(diag, NOWHERE,
               "the tags of l2.size, l3.size and tlb.entries pass the limit of the host memory that is available");
    gpu_destroy(gpu);
    return NULL;
}

static void running_destroy(struct running_launch *running)
{
    running->launch->running = NULL;
    arena_free(&running->arena);
    patterns_free(running);
    map_free(&running->footprint);
    constant_source_destroy(&running->constants);
    VEC_FREE(running->ports.busy_fs);
    VEC_FREE(running->segments);
    for (unsigned i = 0; i < SM_SHARES; i++)
        VEC_FREE(running->shares[i].tallies);
    free(running);
}

void gpu_destroy(struct gpu *gpu)
{
    if (!gpu)
        return;
    dispatch_abandon(gpu);
    VEC_EACH (running, gpu->running)
        running_destroy(*running);
    VEC_EACH (block, gpu->all_blocks) {
        sync_free(&(*block)->sync);
        free(*block);
    }
    for (struct sm *sm = gpu->sms; sm < gpu->sms + gpu->sm_count; sm++) {
        for (unsigned place = 0; sm->timing && place < SM_MAX_WARPS; place++)
            VEC_FREE(sm->residents->words[place]);
        VEC_FREE(sm->transfers);
        l1_destroy(&sm->l1);
        constant_cache_destroy(&sm->constants);
    }
    l2_destroy(&gpu->l2);
    worker_destroy(gpu->worker);
    crew_destroy(gpu->crew);
    window_output_free(&gpu->output);
    VEC_FREE(gpu->running);
    VEC_FREE(gpu->agents);
    VEC_FREE(gpu->all_blocks);
    VEC_FREE(gpu->sorted);
    VEC_FREE(gpu->waiting);
    pages_free(gpu->sms->residents, gpu->sm_count * sizeof(struct residents));
    free(gpu->sms);
    free(gpu->busy_sms);
    free(gpu->next_fs);
    free(gpu->has_answers);
    free(gpu);
}

void gpu_empty_caches(struct gpu *gpu)
{
    l2_empty(&gpu->l2);
}

/* The card lowers the clock of SMs that use their tensor cores. */
static double clock_of(const struct op_source *source, const struct machine *m)
{
    double share = 1;
    VEC_EACH (op, source->program->ops)
        share = MIN(share, op->kind == OP_MMA         ? m->mma_clock_share
                           : op->kind == OP_GROUP_MMA ? m->wgmma_clock_share
                                                      : 1);
    return m->sm_clock * share;
}

bool gpu_start(struct gpu *gpu, struct gpu_launch *launch, uint64_t start_fs, struct diag *diag)
{
    const struct machine *m = gpu->machine;
    const struct op_launch *shape = &launch->source->launch;
    if (!occupancy_find(&launch->occupancy, m, shape, diag))
        return false;
    struct running_launch *running = launch->running = xaligned(sizeof *running);
    launch->clock_hz = clock_of(launch->source, m);
    launch->start_fs = start_fs = MAX(start_fs, gpu->start_fs - MIN(gpu->start_fs, launch->latency_fs));
    *running = (struct running_launch){.gpu = gpu,
                                       .launch = launch,
                                       .source = launch->source,
                                       .serial = ++gpu->serials,
                                       .blocks = op_product(shape->grid),
                                       .ready_fs = start_fs + launch->latency_fs,
                                       .cluster_size = (uint32_t)op_product(shape->cluster),
                                       .observed = launch->observer};
    running->frame_lines =
        (uint32_t)ceil_div(round_up(MAX(shape->local_bytes, 4), 4) * WARP_LANES, (uint64_t)m->line_size);
    while (running->segments.count < launch->source->program->segments.count)
        VEC_PUSH(running->segments, (struct compiled_segment){0});
    running->fetch_fs = running->ready_fs;
    running->departures = ARENA_ARRAY(&running->arena, struct departure, gpu->sm_count);
    running->scheduler_state = ARENA_ARRAY(&running->arena, uint64_t, gpu->sm_count + 1);
    running->limit_fs = running->ready_fs + (uint64_t)MIN((double)gpu->max_cycles / launch->clock_hz * 1e15, 0x1p61);
    timing_make(&running->timing, m, launch->clock_hz);
    constant_source_create(&running->constants, m, launch->clock_hz);
    VEC_EACH (op, launch->source->program->ops) {
        running->timing.uses_mma |= op->kind == OP_MMA;
        running->timing.uses_tensor |= op->kind == OP_MMA || op->kind == OP_GROUP_MMA;
    }
    if (launch->source->start_patterns)
        launch->source->start_patterns(launch->source, (uint64_t)m->line_size);
    ports_read(&gpu->l2, &running->ports, launch->peaks_fs);
    VEC_PUSH(gpu->running, running);
    for (struct running_launch **at = &VEC_LAST(gpu->running);
         at > gpu->running.at && at[-1]->launch->priority > launch->priority; at--) {
        at[0] = at[-1];
        at[-1] = running;
    }
    gpu->observed |= running->observed;
    gpu->has_slow_turns |= running->observed;
    gpu->has_clusters = running->cluster_size > 1 || (gpu->has_clusters && gpu->running.count > 1);
    return true;
}

void gpu_add_agent(struct gpu *gpu, struct gpu_agent *agent)
{
    VEC_PUSH(gpu->agents, agent);
}

struct l2 *gpu_memory(struct gpu *gpu)
{
    return &gpu->l2;
}

uint64_t gpu_note_write(struct gpu *gpu)
{
    return ++gpu->write_epoch;
}

uint64_t gpu_now_fs(const struct gpu *gpu)
{
    return gpu->start_fs;
}

void gpu_update_counters(struct gpu_launch *launch)
{
    struct running_launch *running = launch->running;
    tally_list *totals = &running->shares->tallies;
    while (totals->count < running->segments.count)
        VEC_PUSH(*totals, (struct tally){0});
    for (struct share_counts *share = running->shares; share < running->shares + SM_SHARES; share++) {
        counters_add(launch->counters, share->row);
        memset(share->row, 0, sizeof share->row);
        for (size_t i = 0; share > running->shares && i < share->tallies.count; i++) {
            totals->at[i].visits += share->tallies.at[i].visits;
            totals->at[i].lanes += share->tallies.at[i].lanes;
            share->tallies.at[i] = (struct tally){0};
        }
    }
    patterns_count(running, totals);
    for (uint32_t i = 0; i < totals->count; i++)
        steps_count(&totals->at[i], launch, &running->timing, i);
}

/* The time of the next thing to happen anywhere. */
static uint64_t next_event(const struct gpu *gpu)
{
    uint64_t next_fs = gpu->next_request_fs;
    for (uint32_t i = 0; i < gpu->sm_count; i++)
        next_fs = MIN(next_fs, gpu->next_fs[i]);
    VEC_EACH (running, gpu->running)
        next_fs = (*running)->dealt ? next_fs
                                    : MIN(next_fs, (*running)->ready_fs - MIN((*running)->ready_fs, gpu->window_fs));
    VEC_EACH (agent, gpu->agents)
        next_fs = MIN(next_fs, (*agent)->next_fs);
    VEC_EACH (block, gpu->output.ended)
        next_fs = MIN(next_fs, (*block)->end_fs);
    return next_fs;
}

static void note_departures(const struct gpu *gpu, struct running_launch *running)
{
    for (const struct sm *sm = gpu->sms; sm < gpu->sms + gpu->sm_count; sm++) {
        struct departure *departure = &running->departures[sm->index];
        if (departure->open && (int32_t)(departure->request - sm->l1.misses.served) <= 0)
            *departure = (struct departure){.written_fs = sm->l1.misses.written_fs -
                                                          MIN(sm->l1.misses.written_fs, gpu->l2.latency_fs / 2)};
    }
}

/* A launch ends when its blocks have, and what they sent has reached L2. */
static bool try_to_end(struct gpu *gpu, struct running_launch *running)
{
    struct gpu_launch *launch = running->launch;
    bool blocks_left = running->resident || launch->next_block < running->blocks;
    if (!blocks_left || gpu->running.count > 1)
        note_departures(gpu, running);
    if (blocks_left)
        return false;
    uint64_t end_fs = running->last_fs;
    for (struct sm *sm = gpu->sms; sm < gpu->sms + gpu->sm_count; sm++) {
        if (running->departures[sm->index].open)
            return false;
        end_fs = MAX(end_fs, running->departures[sm->index].written_fs);
    }
    VEC_EACH (other, gpu->running)
        for (struct sm *sm = gpu->sms; *other != running && sm < gpu->sms + gpu->sm_count; sm++)
            if (sm->timing == &running->timing)
                sm_set_timing(sm, &(*other)->timing);
    gpu_update_counters(launch);
    launch->end_fs = end_fs;
    launch->ended = true;
    ports_read(&gpu->l2, &running->ports, launch->peaks_fs);
    return true;
}

/* Returns whether anything ended. */
static bool retire(struct gpu *gpu)
{
    size_t launches = gpu->running.count, agents = gpu->agents.count, kept = 0;
    for (size_t i = 0; i < gpu->running.count; i++)
        if (try_to_end(gpu, gpu->running.at[i])) {
            running_destroy(gpu->running.at[i]);
            memmove(gpu->running.at + i, gpu->running.at + i + 1, (--gpu->running.count - i) * sizeof(void *));
            break;
        }
    VEC_EACH (agent, gpu->agents) {
        while ((*agent)->next_fs < gpu->end_fs)
            (*agent)->act(*agent, &gpu->l2);
        if ((*agent)->next_fs != NEVER)
            gpu->agents.at[kept++] = *agent;
    }
    gpu->agents.count = kept;
    return gpu->running.count != launches || kept != agents;
}

static void run_window(struct gpu *gpu)
{
    size_t count = 0;
    struct sm **busy = gpu->busy_sms;
    for (uint32_t i = 0; i < gpu->sm_count; i++) {
        busy[count] = &gpu->sms[i];
        count += gpu->next_fs[i] < gpu->end_fs || gpu->has_answers[i];
        gpu->has_answers[i] = false;
    }
    workers_run_window(gpu, busy, count);
    for (size_t i = 0; i < count; i++)
        requests_list(busy[i]);
    VEC_EACH (touch, gpu->output.touches)
        footprint_add(&touch->running->footprint, &gpu->l2, touch->line, touch->kind, touch->row);
    gpu->output.touches.count = 0;
    requests_serve(gpu);
    gpu->write_epoch += gpu->output.writes;
    gpu->output.writes = 0;
    dispatch_blocks(gpu);
    VEC_EACH (running, gpu->running) {
        struct gpu_sampler *sampler = (*running)->launch->sampler;
        if (sampler && sampler->look_fs <= gpu->end_fs)
            sampler->look(sampler, gpu->end_fs);
    }
}

/* Runs windows up to the call's limits. Sets `stop` if anything else ends them. */
static void run_windows(struct gpu *gpu)
{
    while (gpu->windows < gpu->last_window && gpu->output.turns < gpu->most_turns && !gpu->diag->status) {
        if (retire(gpu)) {
            gpu->last_window = 0;
            return;
        }
        uint64_t next_fs = next_event(gpu);
        if (next_fs > gpu->until_fs || next_fs == NEVER) {
            gpu->stop = next_fs <= gpu->until_fs && hang_check(gpu, true) ? GPU_IS_STUCK : GPU_REACHED;
            return;
        }
        gpu->start_fs = MAX(next_fs, gpu->end_fs);
        gpu->end_fs = gpu->start_fs + gpu->window_fs;
        run_window(gpu);
        bool checks = ++gpu->windows % WINDOWS_A_CHECK == 0;
        if (checks || gpu->start_fs > (gpu->running.count ? gpu->running.at[0]->limit_fs : NEVER))
            hang_check_limits(gpu);
        if (checks && gpu->until_fs == NEVER && hang_check(gpu, false)) {
            gpu->stop = GPU_IS_STUCK;
            return;
        }
    }
}

enum gpu_stop gpu_advance(struct gpu *gpu, uint64_t until_fs, struct diag *diag)
{
    uint64_t first_window = gpu->windows;
    gpu->worker->diag = gpu->diag = diag;
    gpu->until_fs = until_fs;
    gpu->last_window = first_window + WINDOWS_A_CALL;
    gpu->output.turns = 0;
    gpu->most_turns = TURNS_ALONE;
    gpu->stop = GPU_GOES_ON;
    run_windows(gpu);
    gpu->most_turns = TURNS_A_CALL;
    if (gpu->stop == GPU_GOES_ON && gpu->windows < gpu->last_window &&
        gpu->output.turns >= TURNS_A_WINDOW * (gpu->windows - first_window))
        workers_lead(gpu, run_windows);
    else if (gpu->stop == GPU_GOES_ON)
        run_windows(gpu);
    if (gpu->stop != GPU_GOES_ON)
        return gpu->stop;
    return diag->status ? GPU_FAULTED : GPU_GOES_ON;
}
