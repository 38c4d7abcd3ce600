/* Turns a batch of ops into the words that the issue loop reads: all that depends on addresses but not on time. */
#include "models/gpu/parts.h"

#define LOCAL_BASE (MEMORY_BASE + MEMORY_SPAN) /* beyond any buffer */

struct resolver {
    struct gpu *gpu;
    struct worker *worker;
    word_list *words;
    struct running_launch *running;
    uint64_t warp_number;
    const struct op_access *record;
    /* The last list of each kind. Unrolled code uses one many times, at different offsets. */
    const struct op_access *shared_record, *global_record;
    const struct step *shared_step, *global_step;
    struct resolved_access shared_answer;
    size_t global_word, tagged_word; /* tagged: the visit's first that L1 looks up, or 0 */
};

static inline union word *reserve(word_list *words, size_t count)
{
    VEC_RESERVE(*words, words->count + count);
    return words->at + words->count;
}

static inline void add(word_list *words, union word word)
{
    VEC_PUSH(*words, word);
}

static void offer_sample(const struct resolver *d, struct step *step, const struct op_access *record, unsigned actual,
                         unsigned ideal)
{
    struct gpu_observer *observer = d->running->launch->observer;
    enum { WARP_BITS = 40 };
    uint64_t rank = (uint64_t)((actual > ideal ? actual - ideal : 0) * 64 + count_bits(record->mask)) << WARP_BITS |
                    (~d->warp_number & low_bits(WARP_BITS));
    if (rank <= step->worst || !observer->access)
        return;
    struct access_sample sample = {.rank = rank,
                                   .mask = record->mask,
                                   .actual = actual,
                                   .ideal = ideal,
                                   .space = record->space,
                                   .paired = record->space == SPACE_SHARED && step->kind == OP_LOAD &&
                                             step->width > 4 && banks_lanes_pair(record)};
    EACH_BIT (lane, record->mask)
        sample.addresses[lane] = op_lane_address(record, (unsigned)lane);
    step->worst = rank;
    observer->access(observer, &d->running->source->program->ops.at[step->op], &sample);
}

static inline bool same_shape(const struct op_access *a, const struct step *a_step, const struct op_access *b,
                              const struct step *b_step)
{
    return b && a->list == b->list && a->stride == b->stride && a->mask == b->mask && a_step->width == b_step->width &&
           a_step->kind == b_step->kind && a_step->flags == b_step->flags;
}

/* Conflicts do not change when all lanes move by whole words. */
static inline struct resolved_access count_banks(struct resolver *d, struct step *step, const struct op_access *record)
{
    const struct geometry *geometry = &d->gpu->geometry;
    uint64_t within = ((1u << geometry->bank_shift) - 1) | UINT32_MAX << OP_RANK_SHIFT;
    bool counts = step->flags & OP_COUNTS, updates = step->kind == OP_ATOMIC || step->kind == OP_REDUCE;
    enum bank_rule rule = updates && !counts                                    ? BANKS_ATOMIC
                          : step->kind == OP_LOAD && !(step->flags & OP_MATRIX) ? BANKS_LOAD
                                                                                : BANKS_STORE;
    if (!record->list && !(record->base & within) && (uint32_t)record->stride < 1u << (OP_RANK_SHIFT - 6)) {
        uint64_t key = (uint64_t)(rule << 8 | step->width) << 52 | (uint64_t)record->stride << 32 | record->mask;
        struct bank_memo *memo = &d->worker->bank_memos[key * 0x9e3779b97f4a7c15 >> (64 - BANK_MEMOS_SHIFT)];
        if (memo->key != key)
            *memo = (struct bank_memo){key, d->gpu->banks_count(geometry, record, step->width, rule)};
        return memo->access;
    }
    if (!same_shape(record, step, d->shared_record, d->shared_step) ||
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no shape is the same as none
        (record->base ^ d->shared_record->base) & within) {
        d->shared_answer = d->gpu->banks_count(geometry, record, step->width, rule);
        d->shared_record = record;
        d->shared_step = step;
    }
    return d->shared_answer;
}

static inline void add_shared(struct resolver *d, struct step *step, const struct op_access *record)
{
    struct resolved_access access =
        record->mask ? count_banks(d, step, record) : (struct resolved_access){.space = NO_LANES};
    access.lanes = (uint8_t)count_bits(record->mask);
    add(d->words, (union word){.access = access});
    if (UNLIKELY(d->running->observed) && record->mask && step->kind != OP_COPY)
        offer_sample(d, step, record, access.cycles, access.ideal);
}

static void add_constant(struct resolver *d, const struct op_access *record)
{
    uint64_t addresses[WARP_LANES] = {0};
    unsigned distinct = 0;
    EACH_BIT (lane, record->list || record->stride ? record->mask : record->mask & -record->mask) {
        unsigned other = 0;
        addresses[distinct] = op_lane_address(record, (unsigned)lane);
        while (addresses[other] != addresses[distinct])
            other++;
        distinct += other == distinct;
    }
    union word *words = reserve(d->words, 1 + distinct);
    unsigned line_shift = highest_bit((uint64_t)d->gpu->machine->constant_line), count = 0;
    for (unsigned i = 0; i < distinct; i++) {
        uint32_t line = (uint32_t)(addresses[i] >> line_shift) | 1u << 31;
        if (!count || words[count].line.line != line)
            words[++count].line = (struct line_access){line, 0};
    }
    words->access = (struct resolved_access){
        .space = SPACE_CONSTANT, .count = (uint16_t)count, .cycles = (uint16_t)MAX(distinct, 1)};
    d->words->count += 1 + count;
}

static void observe_lines(const struct resolver *d, struct step *step, const struct op_access *record,
                          union word *words)
{
    struct gpu_observer *observer = d->running->launch->observer;
    unsigned sectors = 0;
    for (unsigned i = 0; i < words[0].access.count; i++)
        sectors += pieces_count(d->gpu->geometry.sectors, words[1 + i].line.granules);
    offer_sample(d, step, record, sectors, words[0].access.ideal);
    uint64_t address = record->space == SPACE_GLOBAL ? op_lane_address(record, lowest_bit(record->mask)) : 0;
    add(d->words,
        (union word){.row = observer->row
                                ? observer->row(observer, &d->running->source->program->ops.at[step->op], address)
                                : step->row});
}

static inline void add_lines(struct resolver *d, struct step *step, const struct op_access *record)
{
    const struct geometry *geometry = &d->gpu->geometry;
    bool dense = !record->list && record->stride == step->width;
    size_t most = record->space == SPACE_LOCAL     ? MAX_ACCESS_LINES
                  : dense && step->kind != OP_COPY ? 2u + (WARP_LANES * step->width >> geometry->line_shift)
                                                   : WARP_LANES;
    union word *words = reserve(d->words, 2 + most);
    bool repeats = record->space == SPACE_GLOBAL && !dense &&
                   same_shape(record, step, d->global_record, d->global_step) &&
                   !((record->base ^ d->global_record->base) & ((1u << geometry->line_shift) - 1));
    if (UNLIKELY(step->kind == OP_COPY && step->flags & OP_BYPASS_L1) && record->space == SPACE_GLOBAL) {
        words[0].access = coalesce_copy(geometry, record, d->record, step->width, &words[1].line);
    } else if (repeats) {
        const union word *old = d->words->at + d->global_word;
        uint32_t moved = (uint32_t)((record->base - d->global_record->base) >> geometry->line_shift);
        words[0] = old[0];
        for (unsigned i = 1; i <= old[0].access.count; i++)
            words[i].line = (struct line_access){MAX(old[i].line.line + moved, 1), old[i].line.granules};
    } else if (record->space == SPACE_GLOBAL) {
        words[0].access = coalesce_global(geometry, record, step->width,
                                          step->kind == OP_ATOMIC || step->kind == OP_REDUCE, &words[1].line);
        if (step->kind == OP_LOAD) /* lanes that are off keep their place on the way back */
            words[0].access.cycles = MAX(words[0].access.cycles, WARP_LANES * step->width >> geometry->line_shift);
        d->global_record = record;
        d->global_step = step;
        d->global_word = d->words->count;
    } else {
        words[0].access = coalesce_local(geometry, record, step->width, LOCAL_BASE, &words[1].line);
    }
    words[0].access.shift = record->shift;
    if (!d->tagged_word && (step->l1_path == PATH_LOAD || step->l1_path == PATH_STORE))
        d->tagged_word = d->words->count;
    d->words->count += 1u + words[0].access.count;
    if (UNLIKELY(d->running->observed))
        observe_lines(d, step, record, words);
}

static inline void add_access(struct resolver *d, struct step *step)
{
    const struct op_access *record = d->record++;
    if (UNLIKELY(record->space == SPACE_CONSTANT)) /* it takes its turn in the constant unit even with no lane */
        add_constant(d, record);
    else if (record->space == SPACE_SHARED || !record->mask)
        add_shared(d, step, record);
    else
        add_lines(d, step, record);
}

static void add_operands(struct resolver *d)
{
    const struct op_access *record = d->record++;
    add(d->words, (union word){.low = (uint32_t)record->base, .high = record->mask});
    add(d->words, (union word){.low = record->value, .high = (uint32_t)record->stride});
}

/* The operands, the number of lines, a row, and the lines. */
static void add_bulk(struct resolver *d, const struct step *step)
{
    struct gpu_observer *observer = d->running->launch->observer;
    const struct op_access *header = d->record;
    add_operands(d);
    size_t counted = d->words->count;
    uint64_t address = header->value && header->space == SPACE_GLOBAL ? op_lane_address(d->record, 0) : 0;
    add(d->words, (union word){.high = header->space});
    add(d->words,
        (union word){.row = observer && observer->row
                                ? observer->row(observer, &d->running->source->program->ops.at[step->op], address)
                                : step->row});
    for (uint32_t i = 0; i < header->value; i++, d->record++)
        EACH_BIT (lane, header->space == SPACE_GLOBAL ? d->record->mask : 0) {
            uint32_t bytes = MIN(d->record->value, 1u << OP_RANK_SHIFT);
            union word *words = reserve(d->words, 2 + (bytes >> d->gpu->geometry.line_shift));
            d->words->count +=
                coalesce_range(&d->gpu->geometry, op_lane_address(d->record, (unsigned)lane), bytes, &words->line);
        }
    d->words->at[counted].low = (uint32_t)(d->words->count - counted - 2);
}

static inline struct compiled_segment *segment_of(struct worker *worker, struct running_launch *running, uint32_t index)
{
    while (UNLIKELY(index >= running->segments.count)) /* only of a source whose pulls do not commute */
        VEC_PUSH(running->segments, (struct compiled_segment){0});
    struct compiled_segment *segment = &running->segments.at[index];
    if (LIKELY(segment->compiled))
        return segment;
    worker_await_turn(worker);
    if (!segment->compiled)
        steps_compile(segment, running->launch, &running->timing, index, &running->slot_names, &running->arena);
    segment->compiled = true;
    return segment;
}

bool resolve_batch(struct worker *worker, struct running_launch *running, uint64_t block, unsigned warp,
                   word_list *words, tally_list *tallies)
{
    const struct op_batch *batch = worker->batch;
    struct resolver d = {.gpu = running->gpu,
                         .worker = worker,
                         .words = words,
                         .running = running,
                         .warp_number = block * OP_MAX_WARPS + warp,
                         .record = batch->accesses.at};
    bool takes_effect = false;
    for (const struct op_visit *visit = batch->visits; visit < batch->visits + batch->visit_count; visit++) {
        struct compiled_segment *segment = segment_of(worker, running, visit->segment);
        if (!segment->steps)
            continue;
        while (UNLIKELY(visit->segment >= tallies->count))
            VEC_PUSH(*tallies, (struct tally){0});
        tallies->at[visit->segment].visits++;
        tallies->at[visit->segment].lanes += count_bits(visit->mask);
        takes_effect = segment->takes_effect;
        size_t first_word = words->count;
        d.tagged_word = 0;
        add(words, (union word){.step = segment->steps});
        for (struct step **user = segment->users; user < segment->users + segment->user_count; user++) {
            struct step *step = *user;
            if (LIKELY(op_is(step->kind, KIND_HAS_LANES)))
                add_access(&d, step);
            else if (op_is(step->kind, KIND_BULK))
                add_bulk(&d, step);
            else
                add_operands(&d);
            if (step->kind == OP_COPY)
                add_shared(&d, step, d.record++);
        }
        if (d.tagged_word - first_word <= UINT8_MAX && !segment->steps->lines_at)
            segment->steps->lines_at = (uint8_t)(d.tagged_word - first_word);
    }
    return takes_effect;
}

bool warp_pull(struct warp *warp, uint64_t now_fs)
{
    struct thread_block *block = warp->block;
    struct worker *worker = block->sm->worker;
    struct share_counts *counts = &block->running->shares[block->sm->share];
    struct op_source *source = block->running->source;
    struct op_batch *batch = worker->batch;
    struct op_reply reply = {warp->reply_value, warp->reply_votes, block->sm->index, 0, now_fs / FS_PER_NS};
    reply.cycle = (uint64_t)((double)now_fs * (block->running->launch->clock_hz * 1e-15));
    op_batch_clear(batch);
    batch->worker = source->pulls_commute ? block->sm->share : 0; /* warps that write must see each other's writes */
    if (!source->pull(source, block->state, warp->index, &reply, batch, worker->diag))
        return false;
    worker->output->writes += batch->wrote || batch->exits;
    warp->spin_epoch = batch->repeats ? block->sm->gpu->write_epoch : warp->spin_epoch;
    warp->exits = batch->exits;
    word_list *words = &block->sm->residents->words[warp->place];
    words->count = 0;
    warp->in_step =
        resolve_batch(worker, block->running, block->index, warp->index, words, &counts->tallies) || !words->count;
    warp->next = words->at;
    warp->end = words->count ? words->at + words->count : words->at;
    return true;
}
