/* Warps and their control flow. Lanes that part run one path at a time, earliest block first, and so meet again. */
#include <stdarg.h>

#include "sim/team.h"
#include "traces/execute/executor.h"
#include "traces/kernel/shape.h"

enum { PREFETCHED_BYTES = 1536 };

bool warp_fault(struct warp *warp, const struct step *step, uint64_t lane, const char *format, ...)
{
    const struct executor *executor = warp->executor;
    if (warp->failed || warp->diag->status)
        return !(warp->failed = true);
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    warp->failed = true;
    diag_fault(warp->diag, module_locate(executor->kernel->module, step->inst), "%s", "");
    op_name_block(&executor->source.launch, warp->block->index, warp->diag);
    uint32_t(*ids)[WARP_LANES] = executor->thread_ids[warp->index];
    diag_append(warp->diag, ", thread (%u, %u, %u): %s", ids[0][lane], ids[1][lane], ids[2][lane], cause);
    return true;
}

void warp_refuse(struct warp *warp, const struct step *step, const char *cause)
{
    const struct module *module = warp->executor->kernel->module;
    struct where source = module_locate(module, step->inst);
    if (!warp->failed && !warp->diag->status) {
        diag_error(warp->diag, NOWHERE, "%s\n", cause);
        op_name_block(&warp->executor->source.launch, warp->block->index, warp->diag);
        diag_append(warp->diag, " reached it at %s:%d", source.file, source.line);
    }
    warp->failed = true;
}

static ALWAYS_INLINE void visit(struct warp *warp, uint32_t segment, uint32_t records, uint32_t mask)
{
    struct op_batch *batch = warp->batch;
    VEC_RESERVE(batch->accesses, batch->accesses.count + records);
    warp->records = batch->accesses.at + batch->accesses.count;
    batch->accesses.count += records;
    batch->visits[batch->visit_count++] = (struct op_visit){segment, mask};
}

/* Paths are kept latest block first, so the next to run is the last. */
static void merge_path(struct warp *warp, uint32_t block, uint32_t mask)
{
    uint32_t place = warp->path_count;
    const struct compiled_block *target = &warp->executor->blocks[block];
    if (target->block->end == END_EXIT && !target->block->insts.count && mask != warp->alive) {
        warp->alive &= ~mask;
        return;
    }
    while (place && warp->paths[place - 1].block < block)
        place--;
    if (place && warp->paths[place - 1].block == block && !target->lowered->keeps_apart) {
        if (target->lowered->arrival_segment && warp->batch->visit_count < OP_BATCH_ENOUGH + 4)
            visit(warp, target->lowered->arrival_segment, 0, mask);
        warp->paths[place - 1].mask |= mask;
        return;
    }
    for (uint32_t i = warp->path_count++; i > place; i--)
        warp->paths[i] = warp->paths[i - 1];
    warp->paths[place] = (struct path){block, mask};
}

static ALWAYS_INLINE void add_path(struct warp *warp, uint32_t block, uint32_t mask)
{
    if (mask && LIKELY(mask == warp->alive && !warp->path_count)) /* as one word, since it is read back so at once */
        memcpy(&warp->paths[warp->path_count++], &(uint64_t){(uint64_t)mask << 32 | block}, sizeof(struct path));
    else if (mask)
        merge_path(warp, block, mask);
}

static struct path take_path(struct warp *warp)
{
    uint32_t chosen = warp->path_count > 1 ? progress_choose(warp) : 0;
    struct path path = warp->paths[chosen];
    for (warp->path_count--; chosen < warp->path_count; chosen++)
        warp->paths[chosen] = warp->paths[chosen + 1];
    return path;
}

static void leave_block(struct warp *warp, const struct compiled_block *compiled, uint32_t mask)
{
    const struct basic_block *block = compiled->block;
    if (compiled->bypass) {
        add_path(warp, compiled->bypass, mask);
    } else if (block->end == END_BRANCH) {
        uint32_t taken = mask & (*(uint32_t *)at(warp, compiled->condition.ref) ^ compiled->condition_flip);
        if (taken && compiled->lowered->taken_segment)
            visit(warp, compiled->lowered->taken_segment, 0, taken);
        add_path(warp, block->next.at[0], taken);
        add_path(warp, block->next.at[1], mask & ~taken);
    } else if (block->end == END_JUMP) {
        add_path(warp, block->next.at[0], mask);
    } else if (block->end == END_EXIT) {
        warp->alive &= ~mask;
    } else {
        if (warp->executor->learns)
            patterns_note_choice(warp->executor->patterns, &compiled->condition, mask);
        EACH_BIT (lane, mask) {
            uint32_t choice = (uint32_t)lane_get(warp, &compiled->condition, lane);
            if (choice < block->next.count)
                add_path(warp, block->next.at[choice], 1u << lane);
            else
                warp_fault(warp, &(struct step){.inst = &block->jump}, lane, "brx.idx has no target %u", choice);
        }
    }
}

static inline uint32_t guarded(const struct warp *warp, const struct step *step, uint32_t mask)
{
    return mask & (*(const uint32_t *)at(warp, step->guard) ^ step->guard_flip);
}

static void run_block(struct warp *warp, const struct compiled_block *block, uint32_t mask)
{
    if (!block->lowered->untimed)
        visit(warp, block->lowered->segment, block->lowered->records, mask);
    bool learns = warp->executor->learns;
    const struct step *step = block->first, *end = block->end;
    for (; !learns && !block->has_loop && step < end; step++)
        step->run(warp, step, step->is_guarded ? guarded(warp, step, mask) : mask);
    for (; step < end; step++) {
        (learns ? patterns_run_step : step->run)(warp, step, guarded(warp, step, mask));
        if (UNLIKELY(warp->resume)) {
            step = warp->resume - 1;
            warp->resume = NULL;
        }
    }
    leave_block(warp, block, mask);
}

/* Runs rounds of a loop that ptxas unrolls. Four with the same lanes become one visit. */
static void run_unrolled(struct warp *warp, const struct compiled_block *block, struct path path)
{
    const struct lowered_block *lowered = block->lowered;
    struct op_batch *batch = warp->batch;
    run_block(warp, block, path.mask);
    for (unsigned round = 1; round < UNROLL_FACTOR; round++) {
        if (!warp->path_count || memcmp(&warp->paths[warp->path_count - 1], &path, sizeof path) != 0)
            return;
        warp->path_count--;
        run_block(warp, block, path.mask);
    }
    struct op_access in_rounds[OP_SEGMENT_MAX_RECORDS];
    uint32_t count = lowered->records * UNROLL_FACTOR;
    struct op_access *records = batch->accesses.at + batch->accesses.count - count;
    memcpy(in_rounds, records, count * sizeof *records);
    for (uint32_t i = 0; i < count; i++)
        records[lowered->unrolled_places[i]] = in_rounds[i];
    batch->visit_count -= UNROLL_FACTOR - 1;
    batch->visits[batch->visit_count - 1].segment = lowered->unrolled_segment;
}

/* Lanes at several barrier instructions arrive as one warp. */
static void gather_at_barrier(struct warp *warp)
{
    struct path waiting[WARP_LANES];
    uint32_t count = warp->path_count;
    memcpy(waiting, warp->paths, count * sizeof *waiting);
    warp->path_count = 0;
    for (uint32_t i = 0; i < count; i++)
        add_path(warp, waiting[i].block + warp->executor->blocks[waiting[i].block].is_barrier, waiting[i].mask);
}

/* The paths that this one names go through their exchanges with it, as one op. */
static void run_reconverged(struct warp *warp, const struct compiled_block *block, struct path path)
{
    struct path all[WARP_LANES] = {path};
    struct party parties[WARP_LANES];
    uint32_t count = 1, kept = 0, members = reconvergence_members(warp, path), lanes = 0;
    if (warp->executor->learns)
        patterns_give_up(warp->executor->patterns);
    for (uint32_t i = 0; i < warp->path_count; i++)
        if (warp->paths[i].mask & members && reconvergence_joins(warp, warp->paths[i], block->first))
            all[count++] = warp->paths[i];
        else
            warp->paths[kept++] = warp->paths[i];
    warp->path_count = kept;
    for (uint32_t i = 0; i < count; i++) {
        const struct step *step = warp->executor->blocks[all[i].block].first;
        parties[i] = (struct party){step, guarded(warp, step, all[i].mask)};
        lanes |= all[i].mask;
        add_path(warp, all[i].block + 1, all[i].mask);
    }
    visit(warp, block->lowered->segment, block->lowered->records, lanes);
    if (count == 1)
        parties->step->run(warp, parties->step, parties->mask);
    else
        exchange_among(warp, parties, count);
}

static void run_solo(struct warp *warp, const struct compiled_block *block, struct path path)
{
    const struct step *step = block->first;
    uint32_t wanted = guarded(warp, step, path.mask);
    wanted &= step->inst->flags & INST_ONCE ? -wanted : ALL_LANES;
    uint32_t lanes = wanted ? pause_lanes(warp, step, wanted) : 0;
    if (lanes && warp->path_count && block->is_barrier)
        gather_at_barrier(warp);
    add_path(warp, path.block, wanted & ~lanes);
    add_path(warp, path.block + 1, path.mask & ~(wanted & ~lanes));
    if (!lanes && block->lowered->skipped_segment)
        visit(warp, block->lowered->skipped_segment, 0, path.mask);
    if (!lanes)
        return;
    visit(warp, block->lowered->segment, block->lowered->records, lanes);
    (warp->executor->learns ? patterns_run_step : step->run)(warp, step, lanes);
    if (step->inst->flags & INST_PAUSES) {
        warp->paused = step;
        warp->paused_mask = lanes;
    }
}

/* Large frames cost nothing until they are touched. */
static struct warp *make_warp(struct executor *executor, struct warp_pool *pool, struct diag *diag)
{
    size_t head = round_up(sizeof(struct warp), 64),
           frames = executor->keeps_frames ? (size_t)executor->kernel->frame_bytes * WARP_LANES : 0;
    size_t size = head + executor->register_bytes + frames;
    uint8_t *storage = calloc(1, size + 64);
    if (!storage || (size >> 16 && size * pool->storage.count >> 30 && host_available_bytes() < 128 * size)) {
        free(storage);
        diag_error(diag, NOWHERE, "the threads of kernel '%s' pass the limit of the host memory that is available",
                   executor->source.launch.kernel);
        return NULL;
    }
    VEC_PUSH(pool->storage, storage);
    storage += -(uintptr_t)storage % 64;
    *(struct warp *)storage = (struct warp){.bases = {storage + head, executor->pool - 1},
                                            .executor = executor,
                                            .frames = frames ? storage + head + executor->register_bytes : NULL};
    return (struct warp *)storage;
}

static struct warp *start_warp(struct executor *executor, struct warp_pool *pool, struct thread_block *block,
                               unsigned index, struct diag *diag)
{
    struct warp *warp = pool->free ? pool->free : make_warp(executor, pool, diag);
    if (!warp)
        return NULL;
    pool->free = warp->next_free;
    warp->block = block;
    warp->index = index;
    warp->alive =
        (uint32_t)low_bits(MIN((uint32_t)op_product(executor->source.launch.block) - index * WARP_LANES, WARP_LANES));
    warp->paths[0] = (struct path){0, warp->alive};
    warp->path_count = 1;
    warp->failed = false;
    warp->pulls = warp->watch.pulls = warp->watch.period = 0;
    return block->warps[index] = warp;
}

static bool pull(struct op_source *source, void *state, unsigned index, const struct op_reply *reply,
                 struct op_batch *batch, struct diag *diag)
{
    struct executor *executor = (struct executor *)source;
    struct thread_block *owner = state;
    struct warp_pool *pool = &executor->pools[batch->worker];
    struct warp *warp = owner->warps[index] ? owner->warps[index] : start_warp(executor, pool, owner, index, diag);
    struct analysis analyses[ANALYSES];
    if (!warp)
        return false;
    for (size_t offset = 0; warp != pool->latest && offset < MIN(executor->register_bytes, PREFETCHED_BYTES);
         offset += 64)
        __builtin_prefetch((uint8_t *)warp + round_up(sizeof *warp, 64) + offset);
    pool->latest = warp;
    warp->batch = batch;
    warp->unrepeatable = false;
    warp->diag = diag;
    warp->analyses = analyses;
    warp->block->sm = reply->sm;
    if (warp->paused)
        pause_finish(warp, warp->paused, warp->paused_mask, reply);
    if (warp->path_count > 1)
        progress_note_pull(warp, reply);
    warp->paused = NULL;
    while (warp->path_count && !warp->paused && !warp->failed && !op_batch_is_full(batch)) {
        if (warp->path_count == 1) /* the lanes have met, so none was waiting for another */
            warp->turn = (struct turn){0};
        struct path path = warp->last = take_path(warp);
        const struct compiled_block *block = &executor->blocks[path.block];
        warp->watch.ran |= path.mask;
        if (block->lowered->solo)
            (block->reconverges ? run_reconverged : run_solo)(warp, block, path);
        else if (block->lowered->unrolled_segment)
            run_unrolled(warp, block, path);
        else
            run_block(warp, block, path.mask);
    }
    warp->analyses = NULL;
    batch->exits = !warp->path_count && !warp->paused;
    if (++warp->pulls >= YOUNG_PULLS || executor->blocks[warp->last.block].endless)
        hang_watch(warp, pool);
    pool->writes += batch->wrote;
    if (batch->exits) {
        owner->warps[index] = NULL;
        warp->next_free = pool->free;
        pool->free = warp;
    }
    return !warp->failed;
}

static struct thread_block *make_block(struct executor *executor)
{
    size_t head = round_up(sizeof(struct thread_block), 64);
    struct thread_block *block = xaligned(head + (executor->keeps_shared ? executor->shared_end : 0));
    block->shared = executor->keeps_shared ? (uint8_t *)block + head : NULL;
    VEC_PUSH(executor->all_blocks, block);
    return block;
}

static void *open_block(struct op_source *source, uint64_t index, struct diag *diag)
{
    struct executor *executor = (struct executor *)source;
    struct thread_block *block = executor->free_blocks ? executor->free_blocks : make_block(executor);
    (void)diag;
    executor->free_blocks = block->next_free;
    block->index = index;
    block->rank = executor->cluster_size > 1 ? (uint32_t)(index % executor->cluster_size) : 0;
    op_block_position(&source->launch, index, block->position);
    executor->forming[block->rank] = block;
    for (uint32_t rank = 0; rank <= block->rank; rank++) {
        block->peers[rank] = executor->forming[rank];
        block->peers[rank]->peers[block->rank] = block;
    }
    return block;
}

static bool close_block(struct op_source *source, void *state, struct diag *diag)
{
    struct executor *executor = (struct executor *)source;
    struct thread_block *block = state;
    (void)diag;
    block->next_free = executor->free_blocks;
    executor->free_blocks = block;
    return true;
}

static void destroy(struct op_source *source)
{
    struct executor *executor = (struct executor *)source;
    VEC_EACH (block, executor->all_blocks)
        free(*block);
    VEC_FREE(executor->all_blocks);
    for (struct warp_pool *pool = executor->pools; pool < executor->pools + TEAM_MAX; pool++) {
        VEC_EACH (storage, pool->storage)
            free(*storage);
        VEC_FREE(pool->storage);
    }
    free(executor->pools);
    patterns_destroy(executor->patterns);
    slice_free(&executor->slice);
    arena_free(&executor->arena);
    free(executor->pool);
    free(executor);
}

static void number_threads(struct executor *executor)
{
    const uint32_t *size = executor->source.launch.block;
    executor->thread_ids = arena_alloc(&executor->arena, executor->warp_count * sizeof *executor->thread_ids);
    for (uint32_t thread = 0; thread < executor->warp_count * WARP_LANES; thread++)
        for (uint32_t axis = 0, rest = thread; axis < 3; rest /= size[axis++])
            executor->thread_ids[thread / WARP_LANES][axis][thread % WARP_LANES] = axis < 2 ? rest % size[axis] : rest;
}

static void describe_slice(struct executor *executor)
{
    const struct slice *slice = &executor->slice;
    bool talks = false, maps = false, depends_on_time = false;
    VEC_EACH (block, executor->kernel->blocks)
        VEC_EACH (inst, block->insts) {
            enum ptx_opcode opcode = inst->form.opcode;
            bool global = !inst_is_pure(inst) && points_to_footprint(slice->points_to, inst).writes & TARGETS_GLOBAL;
            EACH_SOURCE (source, inst)
                depends_on_time |= source->kind == OPERAND_SPECIAL &&
                                   (source->index == SPECIAL_SMID || source->index == SPECIAL_GRIDID);
            depends_on_time |= opcode == PTX_CLOCK || ptx_is(opcode, IS_SERVICE) ||
                               (inst->flags & INST_PAUSES && opcode == PTX_LD &&
                                points_to_footprint(slice->points_to, inst).reads & TARGETS_GLOBAL);
            maps |= opcode == PTX_TENSORMAP_REPLACE;
            talks |= ptx_is(opcode, IS_SERVICE) && slice_evaluates(slice, inst);
            talks |=
                global && (inst->flags & INST_PAUSES || ((opcode == PTX_ATOM || opcode == PTX_RED ||
                                                          opcode == PTX_TENSOR_REDUCE || opcode == PTX_BULK_REDUCE) &&
                                                         slice_evaluates(slice, inst)));
        }
    executor->keeps_shared = slice->everything || maps || slice->steering & TARGETS_SHARED;
    executor->keeps_frames = slice->everything || slice->steering & TARGET(TARGET_LOCAL);
    executor->source.independent = !talks && executor->cluster_size == 1;
    executor->source.has_effects = slice->written & TARGETS_GLOBAL;
    executor->source.is_timeless = !depends_on_time;
    executor->source.pulls_commute = executor->source.independent && !executor->source.has_effects;
    if (slice->cause && !slice->everything) {
        struct where where = module_locate(executor->kernel->module, slice->cause);
        snprintf(executor->because, sizeof executor->because,
                 "the data read at %.100s:%d reaches an address or a branch", path_name(where.file), where.line);
        executor->source.evaluated_because = executor->because;
    } else if (slice->written & TARGETS_GLOBAL && !slice->everything) {
        executor->source.evaluated_because = "what it writes steers a launch";
    }
}

struct op_source *execute_open(const struct execution *execution, struct diag *diag)
{
    const struct lowered *lowered = execution->lowered;
    const struct kernel *kernel = lowered->kernel;
    struct op_launch launch = execution->launch;
    uint64_t shared_end = launch.shared_bytes ? (uint64_t)kernel->dynamic_shared_start + launch.shared_bytes
                                              : SHARED_START + kernel->static_shared_bytes;
    launch.kernel = lowered->name;
    launch.registers = lowered->registers;
    launch.barriers = lowered->barriers;
    launch.shared_bytes = (uint32_t)MIN(shared_end - SHARED_START, UINT32_MAX);
    launch.local_bytes = kernel->frame_bytes + lowered->spill_bytes;
    launch.arch = kernel->needs.arch;
    launch.code = lowered->code;
    launch.ptx_reason = lowered->ptx_reason;
    if (kernel->reserved_shared_follows)
        shared_end = round_up(shared_end, SHARED_UNIT) + SHARED_START;
    if (!shape_launch(kernel->function, &launch, diag))
        return NULL;
    struct executor *executor = NEW(struct executor);
    *executor = (struct executor){.source = {.launch = launch,
                                             .program = &lowered->program,
                                             .open_block = open_block,
                                             .pull = pull,
                                             .close_block = close_block,
                                             .destroy = destroy},
                                  .given = *execution,
                                  .kernel = kernel,
                                  .grid_id = ++kernel->module->launches,
                                  .shared_end = (uint32_t)shared_end,
                                  .warp_count = op_launch_warps(&launch),
                                  .cluster_size = (uint32_t)op_product(launch.cluster)};
    executor->pools = xaligned(TEAM_MAX * sizeof *executor->pools);
    executor->given.parameters = arena_copy(&executor->arena, execution->parameters, kernel->parameter_bytes);
    if (kernel->needs.name)
        executor->source.launch.arch_reason = arena_printf(&executor->arena, "%s at %s:%u", kernel->needs.name,
                                                           kernel->module->name, kernel->needs.ptx_line);
    slice_find(&executor->slice, &lowered->points_to, execution->steering, execution->everything);
    describe_slice(executor);
    number_threads(executor);
    executor_compile(executor);
    hang_find_endless(executor);
    patterns_offer(executor);
    return &executor->source;
}
