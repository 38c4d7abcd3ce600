#include "models/tpu/dma.h"

#define PREFETCH_BYTES 65536.0
#define MAX_TRACKED_BLOCKS 0x1p28

static struct tpu_copy *copy_of(const struct tpu_chip *chip, unsigned core, uint32_t tensor)
{
    return &chip->copies[core * chip->program->tensors.count + tensor];
}

/* Every copy joins HBM's queue equally long after it is started, which keeps the queue in order. Returns when its last
 * byte has moved, less that delay. */
static uint64_t occupy(struct tpu_chip *chip, unsigned core, enum tpu_activity activity, uint32_t tensor, double bytes,
                       uint64_t now_fs)
{
    uint64_t busy_fs = dram_busy_fs(&chip->dram),
             delay_fs = fs_from_seconds(MIN(chip->machine->dma_startup, chip->machine->dma_write_startup));
    uint64_t end_fs = dram_range(&chip->dram, (uint64_t)bytes, activity == TPU_WRITE_BACK, now_fs + delay_fs);
    uint64_t service_fs = (dram_busy_fs(&chip->dram) - busy_fs) / chip->dram.channel_count.value;
    struct tpu_traffic *traffic = &chip->outcome.tensors[tensor];
    *(activity == TPU_WRITE_BACK ? &traffic->write_bytes : &traffic->read_bytes) += bytes;
    chip->outcome.dram_busy_fs += service_fs;
    if (chip->observer->span)
        chip->observer->span(chip->observer, core, activity, chip->program->tensors.at[tensor].name,
                             end_fs - service_fs, end_fs, bytes);
    return end_fs - delay_fs;
}

static uint64_t latency_fs(const struct tpu_chip *chip, enum tpu_activity activity)
{
    return fs_from_seconds(activity == TPU_WRITE_BACK ? chip->machine->dma_write_startup : chip->machine->dma_startup) +
           chip->dram.latency_fs;
}

uint64_t dma_move(struct tpu_chip *chip, unsigned core, enum tpu_activity activity, uint32_t tensor, double bytes,
                  uint64_t now_fs)
{
    chip->outcome.dmas++;
    return occupy(chip, core, activity, tensor, bytes, now_fs) + latency_fs(chip, activity);
}

static bool is_empty(const struct tpu_box *box)
{
    return box->low.at[0] == box->high.at[0];
}

static void include(struct tpu_box *box, const struct tpu_box *other)
{
    bool empty = is_empty(box);
    for (unsigned i = 0; i < TILE_MAX_RANK && !is_empty(other); i++) {
        box->low.at[i] = empty ? other->low.at[i] : MIN(box->low.at[i], other->low.at[i]);
        box->high.at[i] = empty ? other->high.at[i] : MAX(box->high.at[i], other->high.at[i]);
    }
}

static bool contains(const struct tpu_box *box, const struct tpu_box *other)
{
    struct tpu_box both = *box;
    include(&both, other);
    return !memcmp(&both, box, sizeof both);
}

static struct tpu_box in_elements(const struct tpu_chip *chip, const struct tile_operand *operand, struct tpu_box box)
{
    for (unsigned i = 0; i < operand->block.rank; i++) {
        box.low.at[i] *= operand->block.size[i];
        box.high.at[i] =
            MIN(box.high.at[i] * operand->block.size[i], chip->program->tensors.at[operand->tensor].shape.size[i]);
    }
    return box;
}

/* The box round all the blocks that an operand shows on one core. */
static bool find_blocks(const struct tpu_chip *chip, const struct tile_stage *stage, const struct tile_operand *operand,
                        unsigned core, struct tpu_box *box, struct diag *diag)
{
    struct tile_walk walk;
    struct tile_step step = {.blocks = xcalloc(stage->operands.count, sizeof *step.blocks)};
    *box = (struct tpu_box){0};
    for (tile_walk_start(&walk, chip->program, stage, core, chip->cores);
         walk.left && tile_walk_next(&walk, &step, diag);) {
        struct tpu_box one = {step.blocks[operand - stage->operands.at], step.blocks[operand - stage->operands.at]};
        for (unsigned i = 0; i < operand->block.rank; i++)
            one.high.at[i]++;
        include(box, &one);
    }
    tile_walk_free(&walk);
    free(step.blocks);
    return !diag->status;
}

static void write_back(struct tpu_chip *chip, uint32_t tensor)
{
    uint64_t start_fs = chip->now_fs;
    for (unsigned core = 0; core < chip->cores; core++) {
        struct tpu_box *dirty = &copy_of(chip, core, tensor)->dirty;
        struct tile_shape shape = chip->program->tensors.at[tensor].shape;
        for (unsigned i = 0; i < shape.rank; i++)
            shape.size[i] = dirty->high.at[i] - dirty->low.at[i];
        uint64_t end_fs =
            is_empty(dirty) ? 0 : dma_move(chip, core, TPU_WRITE_BACK, tensor, tile_padded_bytes(&shape), start_fs);
        chip->now_fs = MAX(chip->now_fs, end_fs);
        *dirty = (struct tpu_box){0};
    }
}

/* Prepares a core's copy to take the blocks that an input needs, unless it holds them. */
static bool expect_blocks(struct tpu_chip *chip, const struct tile_stage *stage, const struct tile_operand *operand,
                          unsigned core, double room_bytes, struct diag *diag)
{
    struct tpu_copy *copy = copy_of(chip, core, operand->tensor);
    struct tpu_box blocks;
    if (copy->reader || !find_blocks(chip, stage, operand, core, &blocks, diag))
        return !diag->status;
    struct tpu_box needed = in_elements(chip, operand, blocks);
    if (contains(&copy->held, &needed))
        return true;
    double count = 1;
    for (unsigned i = 0; i < operand->block.rank; i++)
        count *= (double)(blocks.high.at[i] - blocks.low.at[i]);
    if (count > MAX_TRACKED_BLOCKS)
        return diag_error(diag, operand->where, "'%s' has too many blocks to keep in VMEM", operand->name);
    write_back(chip, operand->tensor);
    *copy = (struct tpu_copy){.reader = operand,
                              .blocks = blocks,
                              .count = (uint64_t)count,
                              .arrived = xcalloc((size_t)count, 1),
                              .room_bytes = room_bytes,
                              .prefetching = room_bytes > 0};
    return true;
}

static double bytes_of_block(const struct tpu_chip *chip, const struct tpu_copy *copy, uint64_t number)
{
    struct tile_position block = {0};
    for (unsigned i = copy->reader->block.rank; i--;) {
        uint64_t size = (uint64_t)(copy->blocks.high.at[i] - copy->blocks.low.at[i]);
        block.at[i] = copy->blocks.low.at[i] + (int64_t)(number % size);
        number /= size;
    }
    return tile_block_bytes(chip->program, copy->reader, &block);
}

static uint64_t continue_block(struct tpu_chip *chip, unsigned core, struct tpu_copy *copy, double bytes,
                               uint64_t now_fs)
{
    uint64_t moved_fs = occupy(chip, core, TPU_PREFETCH, copy->reader->tensor, bytes, now_fs);
    copy->block_left_bytes -= bytes;
    copy->ready_fs = moved_fs + latency_fs(chip, TPU_PREFETCH);
    return moved_fs;
}

static bool start_block(struct tpu_chip *chip, struct tpu_copy *copy)
{
    double bytes = copy->next < copy->count ? bytes_of_block(chip, copy, copy->next) : 0;
    copy->prefetching = bytes > 0 && bytes <= copy->room_bytes;
    if (!copy->prefetching)
        return false;
    copy->arrived[copy->next++] = true;
    copy->room_bytes -= bytes;
    copy->block_left_bytes = bytes;
    chip->outcome.dmas++;
    return true;
}

uint64_t dma_prefetch(struct tpu_chip *chip, unsigned core, uint64_t now_fs)
{
    for (size_t i = chip->first_prefetch;
         i < chip->vmem->prefetches.count && chip->vmem->prefetches.at[i].from <= chip->stage; i++) {
        const struct vmem_prefetch *prefetch = &chip->vmem->prefetches.at[i];
        const struct tile_operand *operand = &chip->program->stages.at[prefetch->until].operands.at[prefetch->operand];
        struct tpu_copy *copy = copy_of(chip, core, operand->tensor);
        if (copy->reader == operand && copy->prefetching && (copy->block_left_bytes > 0 || start_block(chip, copy)))
            return continue_block(chip, core, copy, MIN(copy->block_left_bytes, PREFETCH_BYTES), now_fs);
    }
    return NEVER;
}

uint64_t dma_fetch(struct tpu_chip *chip, unsigned core, const struct tile_operand *operand,
                   const struct tile_position *block, uint64_t now_fs)
{
    struct tpu_copy *copy = copy_of(chip, core, operand->tensor);
    bool resident = chip->program->tensors.at[operand->tensor].resident;
    if (copy->reader == operand) {
        uint64_t number = 0;
        for (unsigned i = 0; i < operand->block.rank; i++)
            number = number * (uint64_t)(copy->blocks.high.at[i] - copy->blocks.low.at[i]) +
                     (uint64_t)(block->at[i] - copy->blocks.low.at[i]);
        if (copy->arrived[number])
            return number + 1 == copy->next ? copy->ready_fs : 0;
        copy->arrived[number] = resident;
    } else if (resident) {
        return 0;
    }
    return dma_move(chip, core, TPU_FETCH, operand->tensor, tile_block_bytes(chip->program, operand, block), now_fs);
}

static bool begin_on_core(struct tpu_chip *chip, const struct tile_stage *stage, unsigned core, struct diag *diag)
{
    VEC_EACH (operand, stage->operands) {
        struct tpu_copy *copy = copy_of(chip, core, operand->tensor);
        if (operand->role != TILE_INPUT)
            continue;
        if (copy->reader == operand && copy->block_left_bytes > 0)
            continue_block(chip, core, copy, copy->block_left_bytes, chip->now_fs);
        copy->prefetching &= copy->reader != operand;
        if (chip->program->tensors.at[operand->tensor].resident && !expect_blocks(chip, stage, operand, core, 0, diag))
            return false;
    }
    for (size_t i = chip->first_prefetch;
         i < chip->vmem->prefetches.count && chip->vmem->prefetches.at[i].from <= chip->stage; i++) {
        const struct vmem_prefetch *prefetch = &chip->vmem->prefetches.at[i];
        const struct tile_stage *until = &chip->program->stages.at[prefetch->until];
        if (prefetch->until > chip->stage && prefetch->room_bytes > 0 &&
            !expect_blocks(chip, until, &until->operands.at[prefetch->operand], core, prefetch->room_bytes, diag))
            return false;
    }
    return true;
}

bool dma_begin_stage(struct tpu_chip *chip, struct diag *diag)
{
    while (chip->first_prefetch < chip->vmem->prefetches.count &&
           chip->vmem->prefetches.at[chip->first_prefetch].until <= chip->stage)
        chip->first_prefetch++;
    for (unsigned core = 0; core < chip->cores; core++)
        if (!begin_on_core(chip, &chip->program->stages.at[chip->stage], core, diag))
            return false;
    return true;
}

/* A resident copy is completed with any blocks of its box that the stage passed over. */
static void settle_input(struct tpu_chip *chip, const struct tile_operand *operand, unsigned core)
{
    struct tpu_copy *copy = copy_of(chip, core, operand->tensor);
    bool resident = chip->program->tensors.at[operand->tensor].resident;
    double missing_bytes = 0;
    if (copy->reader != operand)
        return;
    for (uint64_t i = 0; i < copy->count && resident && chip->vmem->last_uses[operand->tensor] > chip->stage + 1; i++)
        missing_bytes += copy->arrived[i] ? 0 : bytes_of_block(chip, copy, i);
    if (missing_bytes > 0)
        chip->now_fs = dma_move(chip, core, TPU_FETCH, operand->tensor, missing_bytes, chip->now_fs);
    struct tpu_box held = {0};
    if (resident)
        held = in_elements(chip, operand, copy->blocks);
    free(copy->arrived);
    *copy = (struct tpu_copy){.held = held};
}

/* What one core writes makes the others' copies stale, apart from what they wrote themselves. */
static bool settle_output(struct tpu_chip *chip, const struct tile_stage *stage, const struct tile_operand *operand,
                          struct diag *diag)
{
    for (unsigned core = 0; core < chip->cores; core++) {
        struct tpu_copy *copy = copy_of(chip, core, operand->tensor);
        struct tpu_box written;
        if (!find_blocks(chip, stage, operand, core, &written, diag))
            return false;
        written = in_elements(chip, operand, written);
        include(&copy->dirty, &written);
        if (chip->outcome.cores > 1 || is_empty(&written) || !contains(&copy->held, &written))
            copy->held = copy->dirty;
    }
    if (chip->vmem->last_uses[operand->tensor] == chip->stage + 1 &&
        !chip->program->tensors.at[operand->tensor].preloaded)
        write_back(chip, operand->tensor);
    return true;
}

bool dma_end_stage(struct tpu_chip *chip, struct diag *diag)
{
    const struct tile_stage *stage = &chip->program->stages.at[chip->stage];
    VEC_EACH (operand, stage->operands) {
        for (unsigned core = 0; core < chip->cores && operand->role == TILE_INPUT; core++)
            settle_input(chip, operand, core);
        if (operand->role == TILE_OUTPUT && chip->program->tensors.at[operand->tensor].resident &&
            !settle_output(chip, stage, operand, diag))
            return false;
    }
    return true;
}
