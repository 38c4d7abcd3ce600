#include "traces/ops/op.h"

#include "sim/map.h"

#define OP_KIND_ROW(name, text, records, traits) {text, records},
const struct op_kind_info op_kinds[OP_KIND_COUNT] = {OP_KINDS(OP_KIND_ROW)};

#define FOUR_BITS(n) 1u << (n), 2u << (n), 4u << (n), 8u << (n)
const uint32_t lane_bits[WARP_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                        FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

uint32_t op_program_add_segment(struct op_program *program, const struct op *ops, size_t count)
{
    VEC_PUSH(program->segments, (struct op_segment){(uint32_t)program->ops.count, (uint32_t)count});
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(program->ops, ops[i]);
    return (uint32_t)program->segments.count - 1;
}

uint32_t op_program_line(struct op_program *program, const char *file, uint32_t number)
{
    enum { LOOK_BACK = 256 }; /* a repeat further back only costs a row; reports merge equal lines */
    for (size_t i = program->lines.count; i-- && program->lines.count - i <= LOOK_BACK;)
        if (program->lines.at[i].number == number && program->lines.at[i].file == file)
            return (uint32_t)i;
    VEC_PUSH(program->lines, (struct op_line){.file = file, .number = number});
    return (uint32_t)program->lines.count - 1;
}

void op_program_free(struct op_program *program)
{
    VEC_FREE(program->ops);
    VEC_FREE(program->segments);
    VEC_FREE(program->lines);
}

size_t op_record_count(const struct op *op, const struct op_access *first)
{
    return op_kinds[op->kind].records + (op_is(op->kind, KIND_BULK) ? (size_t)first->value : 0);
}

struct op_batch *op_batch_create(unsigned worker)
{
    struct op_batch *batch = xaligned(sizeof *batch);
    batch->worker = worker;
    VEC_RESERVE(batch->accesses, OP_BATCH_MAX_LISTS);
    return batch;
}

void op_batch_destroy(struct op_batch *batch)
{
    if (batch)
        VEC_FREE(batch->accesses);
    free(batch);
}

struct op_access op_access_make(struct op_batch *batch, enum op_space space, uint32_t mask, const uint64_t *addresses)
{
    struct op_access access = {.mask = mask, .space = (uint8_t)space};
    if (!mask)
        return access;
    unsigned first = lowest_bit(mask), last = highest_bit(mask);
    int64_t step = last > first ? (int64_t)(addresses[last] - addresses[first]) / (last - first) : 0;
    access.stride = step == (int32_t)step ? (int32_t)step : 0;
    access.base = addresses[first] - (uint64_t)((int64_t)access.stride * first);
    bool strided = true;
    EACH_BIT (lane, mask)
        strided &= op_lane_address(&access, (unsigned)lane) == addresses[lane];
    if (strided)
        return access;
    void *list = batch->lists[batch->list_count++];
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint64_t address = addresses[mask >> lane & 1 ? lane : first];
        if (space == SPACE_GLOBAL)
            ((uint64_t *)list)[lane] = address;
        else
            ((uint32_t *)list)[lane] = (uint32_t)address;
    }
    return (struct op_access){.list = list, .mask = mask, .space = (uint8_t)space};
}

void op_block_position(const struct op_launch *launch, uint64_t block, uint32_t position[3])
{
    uint64_t size = op_product(launch->cluster);
    if (size == 1 && block < launch->grid[0]) {
        position[0] = (uint32_t)block;
        position[1] = position[2] = 0;
        return;
    }
    uint64_t cluster = block / size, rank = block % size;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t inner = launch->cluster[axis], outer = launch->grid[axis] / inner;
        position[axis] = (uint32_t)(cluster % outer * inner + rank % inner);
        cluster /= outer;
        rank /= inner;
    }
}

void op_name_block(const struct op_launch *launch, uint64_t block, struct diag *diag)
{
    uint32_t position[3];
    op_block_position(launch, block, position);
    diag_append(diag, "kernel '%.300s', block (%u, %u, %u)", launch->kernel, position[0], position[1], position[2]);
}

bool op_launch_check(const struct op_launch *launch, struct diag *diag)
{
    static const uint32_t largest_grid[] = {INT32_MAX, 65535, 65535}, largest_block[] = {1024, 1024, 64};
    for (int axis = 0; axis < 3; axis++) {
        if (launch->grid[axis] - 1 >= largest_grid[axis] || launch->block[axis] - 1 >= largest_block[axis])
            return diag_error(
                diag, NOWHERE,
                "kernel '%s': in %c, the card's limits are 1 to %u blocks of 1 to %u threads, not %u of %u",
                launch->kernel, "xyz"[axis], largest_grid[axis], largest_block[axis], launch -> grid[axis],
                launch -> block[axis]);
        if (launch->cluster[axis] - 1 >= OP_MAX_CLUSTER || launch->grid[axis] % launch->cluster[axis])
            return diag_error(diag, NOWHERE,
                              "kernel '%s': the grid is not a whole number of clusters of 1 to %d blocks",
                              launch->kernel, OP_MAX_CLUSTER);
    }
    if (op_product(launch->block) > (uint64_t)OP_MAX_WARPS * WARP_LANES)
        return diag_error(diag, NOWHERE, "kernel '%s': a block of %" PRIu64 " threads passes the card's limit of 1024",
                          launch->kernel, op_product(launch->block));
    if (op_product(launch->cluster) > OP_MAX_CLUSTER)
        return diag_error(diag, NOWHERE, "kernel '%s': a cluster of %" PRIu64 " blocks passes the card's limit of %d",
                          launch->kernel, op_product(launch->cluster), OP_MAX_CLUSTER);
    if (launch->shared_bytes >> OP_RANK_SHIFT)
        return diag_error(diag, NOWHERE,
                          "kernel '%s': %u bytes of shared memory for a block pass the limit of any card",
                          launch->kernel, launch->shared_bytes);
    return true;
}

uint64_t op_launch_hash(const struct op_launch *launch)
{
    uint32_t words[12] = {launch->shared_bytes, (uint32_t)launch->carveout_percent, launch->cooperative};
    for (unsigned axis = 0; axis < 3; axis++) {
        words[3 + axis] = launch->grid[axis];
        words[6 + axis] = launch->block[axis];
        words[9 + axis] = launch->cluster[axis];
    }
    return hash_bytes(words, sizeof words, 0);
}
