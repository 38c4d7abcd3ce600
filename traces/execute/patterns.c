/* Finds the blocks that follow one pattern. One is run with each register's offset beside it; that gives the distance
 * by which each global access moves in another block, and the bounds within which nothing else changes. */
#include "traces/execute/affine_rules.h"

enum { REGISTER_UNIT = 64, BLOCKS_A_PATTERN = 16, FIRST_PATTERNS = 2 };

struct pattern {
    struct affine_space *offsets;
    offset shifts[OP_MAX_SHIFTS];
    unsigned shift_count, number;
};

struct shadow {
    uint32_t moving; /* the lanes that have an offset */
    offset lanes[WARP_LANES];
};

struct patterns {
    VEC(struct pattern) known; /* the last to fit comes first */
    struct pattern learning;
    struct shadow *shadows;
    uint64_t align, fitted, unfitted;
    bool hopeless; /* a block could not be learned, so no more are tried */
};

static struct shadow *shadow_of(struct patterns *p, const struct slot *slot)
{
    return slot->varies && slot->bytes ? &p->shadows[slot->ref / REGISTER_UNIT] : NULL;
}

static uint32_t moving_lanes(struct patterns *p, const struct slot *slot)
{
    return shadow_of(p, slot) ? shadow_of(p, slot)->moving : 0;
}

static offset affine_in(struct patterns *p, const struct slot *slot, uint64_t lane)
{
    return moving_lanes(p, slot) >> lane & 1 ? shadow_of(p, slot)->lanes[lane] : 0;
}

static void pin(struct patterns *p, const struct slot *slot, uint32_t lanes)
{
    EACH_BIT (lane, lanes & moving_lanes(p, slot))
        affine_pin(p->learning.offsets, affine_in(p, slot, lane));
}

static void follow_pure(struct patterns *p, const struct warp *warp, const struct step *step, uint32_t mask,
                        offset *result)
{
    const struct inst *inst = step->inst;
    uint32_t left = 0;
    for (unsigned i = 0; i < inst->source_count; i++) {
        const struct operand *source = &inst->sources[i];
        left |= mask & moving_lanes(p, &step->sources[i]);
        if (source->kind == OPERAND_SPECIAL && source->index >= SPECIAL_CTAID_X && source->index <= SPECIAL_CTAID_Z)
            EACH_BIT (lane, mask)
                result[lane] = affine_of_axis(p->learning.offsets, source->index - SPECIAL_CTAID_X);
    }
    while (left) {
        struct affine_lanes in = {p->learning.offsets, warp, step, left, {0}};
        for (unsigned i = 0; i < inst->source_count; i++) {
            in.sources[i] = affine_in(p, &step->sources[i], lowest_bit(left));
            EACH_BIT (lane, left & (moving_lanes(p, &step->sources[i]) ? ALL_LANES : 0))
                in.lanes &= ~((uint32_t)(affine_in(p, &step->sources[i], lane) != in.sources[i]) << lane);
        }
        affine_through(&in, result);
        left &= ~in.lanes;
    }
}

/* All lanes must move together, by whole lines, and stay in their buffer. */
static void follow_address(struct patterns *p, const struct warp *warp, const struct step *step,
                           const struct slot *slot, struct op_access *record)
{
    struct pattern *pattern = &p->learning;
    offset moved = affine_in(p, slot, lowest_bit(record->mask));
    uint64_t low = UINT64_MAX, high = 0;
    EACH_BIT (lane, record->mask) {
        low = MIN(low, op_lane_address(record, (unsigned)lane));
        high = MAX(high, op_lane_address(record, (unsigned)lane) + step->width);
        if (affine_in(p, slot, lane) != moved)
            affine_pin(pattern->offsets, affine_add(pattern->offsets, moved, -1, affine_in(p, slot, lane)));
    }
    const struct region *region = memory_find(warp->executor->given.memory, low, high - low);
    if (!region || slot->bytes != sizeof(uint64_t)) {
        affine_pin(pattern->offsets, moved);
        return;
    }
    affine_bound(pattern->offsets, moved, (__int128)region->address - low, region->address + region->bytes - high);
    affine_align(pattern->offsets, moved, MAX(p->align, step->width));
    while (record->shift < pattern->shift_count && pattern->shifts[record->shift] != moved)
        record->shift++;
    p->hopeless |= record->shift == OP_MAX_SHIFTS;
    record->shift %= OP_MAX_SHIFTS;
    pattern->shifts[record->shift] = moved;
    pattern->shift_count = MAX(pattern->shift_count, record->shift + 1u);
}

/* After the step has run. Only a global address that is not read through may have an offset. */
static void follow_other(struct patterns *p, const struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct inst *inst = step->inst;
    struct op_access *record = inst_has_record(inst) ? &warp->records[step->record] : NULL;
    bool copies = inst->form.opcode == PTX_COPY;
    for (unsigned i = 0; i < inst->source_count; i++) {
        const struct slot *slot = &step->sources[i];
        if (!moving_lanes(p, slot) || (!step->evaluated && slice_is_data(inst, &inst->sources[i])))
            continue;
        if (!record || i != copies || record->space != SPACE_GLOBAL) {
            pin(p, slot, record ? mask : ALL_LANES);
            continue;
        }
        p->hopeless |= step->evaluated;
        pin(p, slot, copies ? 0 : mask & ~record->mask);
        if (record->mask)
            follow_address(p, warp, step, slot, record);
    }
}

void patterns_run_step(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct patterns *p = warp->executor->patterns;
    const struct inst *inst = step->inst;
    offset result[WARP_LANES] = {0};
    bool pure = inst_is_pure(inst) && inst->source_count <= SCALAR_MAX_SOURCES;
    if (pure)
        follow_pure(p, warp, step, mask, result);
    step->run(warp, step, mask);
    if (!pure && mask && !warp->failed)
        follow_other(p, warp, step, mask);
    for (unsigned i = 0; i < inst->result_count; i++) {
        struct shadow *shadow = shadow_of(p, &step->results[i]);
        if (!shadow)
            continue;
        shadow->moving &= ~mask;
        if (memcmp(result, (offset[WARP_LANES]){0}, sizeof result) != 0)
            EACH_BIT (lane, mask) {
                shadow->lanes[lane] = result[lane];
                shadow->moving |= (uint32_t)(result[lane] != 0) << lane;
            }
    }
}

static void forget(struct patterns *p)
{
    VEC_EACH (pattern, p->known)
        affine_destroy(pattern->offsets);
    VEC_FREE(p->known);
}

static void start_patterns(struct op_source *source, uint64_t align)
{
    struct patterns *p = ((struct executor *)source)->patterns;
    forget(p);
    *p = (struct patterns){.shadows = p->shadows, .align = align};
}

static int match_block(struct op_source *source, uint64_t index, struct op_shifts *shifts)
{
    struct patterns *p = ((struct executor *)source)->patterns;
    uint32_t position[3];
    if (p->unfitted / BLOCKS_A_PATTERN > p->fitted + OP_MAX_PATTERNS)
        return -1;
    op_block_position(&source->launch, index, position);
    VEC_EACH (pattern, p->known) {
        if (!affine_fit(pattern->offsets, position))
            continue;
        shifts->count = pattern->shift_count;
        for (unsigned i = 0; i < pattern->shift_count; i++)
            shifts->bytes[i] = affine_value(pattern->offsets, pattern->shifts[i]);
        if (pattern != p->known.at) {
            struct pattern found = *pattern;
            memmove(p->known.at + 1, p->known.at, (size_t)(pattern - p->known.at) * sizeof found);
            p->known.at[0] = found;
        }
        p->fitted++;
        return (int)p->known.at[0].number;
    }
    p->unfitted++;
    return -1;
}

/* A fault is not reported here, but when the block is run in its turn. */
static void run_warps(struct executor *executor, struct thread_block *block, struct op_learner *learner)
{
    struct patterns *p = executor->patterns;
    struct op_source *source = &executor->source;
    struct diag fault = {0};
    for (unsigned warp = 0; warp < executor->warp_count && !p->hopeless; warp++) {
        for (uint32_t i = 0; i < executor->register_bytes / REGISTER_UNIT; i++)
            p->shadows[i].moving = 0;
        do {
            op_batch_clear(learner->batch);
            bool ran = source->pull(source, block, warp, &(struct op_reply){0}, learner->batch, &fault);
            p->hopeless |= !ran || learner->batch->repeats || affine_overflowed(p->learning.offsets) ||
                           !learner->take(learner, warp);
        } while (!learner->batch->exits && !p->hopeless);
        block->warps[warp] = NULL;
    }
}

static int learn_block(struct op_source *source, uint64_t index, struct op_learner *learner)
{
    struct executor *executor = (struct executor *)source;
    struct patterns *p = executor->patterns;
    uint64_t blocks = op_product(source->launch.grid);
    if (p->hopeless || p->known.count >= MIN(FIRST_PATTERNS + blocks / BLOCKS_A_PATTERN, OP_MAX_PATTERNS))
        return -1;
    struct thread_block *block = source->open_block(source, index, NULL);
    p->learning = (struct pattern){affine_create(block->position), .shift_count = 1, (unsigned)p->known.count};
    executor->learns = true;
    run_warps(executor, block, learner);
    executor->learns = false;
    source->close_block(source, block, NULL);
    if (p->hopeless) {
        affine_destroy(p->learning.offsets);
        return -1;
    }
    affine_seal(p->learning.offsets);
    VEC_PUSH(p->known, p->learning);
    return (int)p->learning.number;
}

/* Whether what the step does depends on nothing but registers, the thread's place and memory that stays as it is. */
static bool is_repeatable(const struct step *step)
{
    const struct inst *inst = step->inst;
    if (step->run == run_bulk || step->run == run_tensor_map || step->run == run_texture)
        return false;
    if (inst->flags & INST_PAUSES)
        return !step->evaluated && (ptx_is(inst->form.opcode, IS_BARRIER) || inst->form.opcode == PTX_MEMBAR);
    if (step->run == run_special)
        return inst->form.opcode != PTX_GETCTARANK && inst->sources[0].index <= SPECIAL_CTAID_Z;
    return step->run != run_service || inst->form.opcode == PTX_TRAP || inst->form.opcode == PTX_ASSERT ||
           inst->form.opcode == PTX_REFUSE;
}

void patterns_offer(struct executor *executor)
{
    if (executor->slice.everything || executor->slice.written || executor->cluster_size > 1)
        return;
    for (size_t i = 0; i < executor->kernel->blocks.count; i++) {
        const struct compiled_block *block = &executor->blocks[i];
        for (const struct step *step = block->first; step < block->end; step++)
            if (!is_repeatable(step))
                return;
    }
    executor->patterns = NEW(struct patterns);
    executor->patterns->shadows = xcalloc(executor->register_bytes / REGISTER_UNIT, sizeof(struct shadow));
    executor->source.start_patterns = start_patterns;
    executor->source.match_block = match_block;
    executor->source.learn_block = learn_block;
}

void patterns_note_choice(struct patterns *patterns, const struct slot *choice, uint32_t lanes)
{
    pin(patterns, choice, lanes);
}

void patterns_give_up(struct patterns *patterns)
{
    patterns->hopeless = true;
}

void patterns_destroy(struct patterns *patterns)
{
    if (!patterns)
        return;
    forget(patterns);
    free(patterns->shadows);
    free(patterns);
}
