/* Loads, stores, atomics and cp.async of any form, lane by lane. Every host address that a kernel touches comes
 * from warp_reach, or from access_lanes.c once it has found all lanes in bounds. */
#include "traces/execute/executor.h"
#include "traces/kernel/scalar.h"

struct place place_of(enum ptx_space space, uint64_t address)
{
    if (space == PTX_GENERIC)
        space = address >> 32 == WINDOW_SHARED >> 32     ? PTX_SHARED
                : address >> 32 == WINDOW_LOCAL >> 32    ? PTX_LOCAL
                : address >> 32 == WINDOW_PARAM >> 32    ? PTX_PARAM
                : address >> 32 == WINDOW_CONSTANT >> 32 ? PTX_CONST
                                                         : PTX_GLOBAL;
    return (struct place){space, space == PTX_GLOBAL || (space == PTX_CONST && address - MEMORY_BASE < MEMORY_SPAN)
                                     ? address
                                     : (uint32_t)address};
}

static const char *verb(const struct step *step)
{
    switch (step->inst->form.opcode) {
    case PTX_LD:
    case PTX_LDU:
    case PTX_LDMATRIX:
    case PTX_TEX:
        return "load";
    case PTX_ST:
    case PTX_STMATRIX:
        return "store";
    case PTX_ATOM:
    case PTX_RED:
        return "atomic";
    default:
        return "access";
    }
}

static uint8_t *reach_global(struct warp *warp, const struct step *step, uint64_t lane, uint64_t address,
                             uint64_t bytes)
{
    const struct memory *memory = warp->executor->given.memory;
    const struct region *region = memory_find(memory, address, bytes);
    if (region)
        return region->data ? region->data + (address - region->address) : NULL;
    if (warp_fault(warp, step, lane, "out-of-bounds %s of %" PRIu64 " bytes at 0x%" PRIx64 ": ", verb(step), bytes,
                   address))
        memory_describe(memory, address, warp->diag);
    return NULL;
}

static uint8_t *reach_bank(struct warp *warp, const struct step *step, uint64_t lane, uint64_t address, uint64_t bytes)
{
    VEC_EACH (range, warp->executor->kernel->constants)
        if (address - range->start < range->bytes && address - range->start + bytes <= round_up(range->bytes, 4))
            return range->data + (address - range->start);
    warp_fault(warp, step, lane,
               "out-of-bounds %s of %" PRIu64 " bytes at byte %d of constant memory, where no variable is", verb(step),
               bytes, (int32_t)(address - (address >> 16 << 16)));
    return NULL;
}

uint8_t *warp_reach(struct warp *warp, const struct step *step, uint64_t lane, struct place place, uint64_t bytes,
                    uint64_t align)
{
    const struct executor *executor = warp->executor;
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every access has a width
    if (is_power_of_two(align) ? place.address & (align - 1) : place.address % align) {
        warp_fault(warp, step, lane, "misaligned %s: address 0x%" PRIx64 " is not a multiple of %" PRIu64, verb(step),
                   place.address, align);
        return NULL;
    }
    if (place.space == PTX_CONST && place.address < MEMORY_BASE && executor->kernel->is_lifted)
        return reach_bank(warp, step, lane, place.address, bytes);
    if (place.space == PTX_GLOBAL || place.space == PTX_CONST)
        return reach_global(warp, step, lane, place.address, bytes);
    uint64_t offset = place.address, start = 0, end = executor->kernel->parameter_bytes;
    uint8_t *data = (uint8_t *)executor->given.parameters;
    const char *name = "the parameters";
    if (place.space == PTX_SHARED) {
        uint64_t rank = offset >> OP_RANK_SHIFT;
        offset = rank <= executor->cluster_size ? OP_SHARED_OFFSET(offset) : offset;
        data = (rank && rank <= executor->cluster_size ? warp->block->peers[rank - 1] : warp->block)->shared;
        start = executor->kernel->uses_reserved_shared ? 0 : SHARED_START;
        end = executor->shared_end;
        name = "the block's shared memory";
    } else if (place.space == PTX_LOCAL) {
        end = executor->kernel->frame_bytes;
        data = warp->frames ? warp->frames + lane * end : NULL;
        name = "the thread's local memory";
    }
    if (offset >= start && bytes <= end && offset <= end - bytes)
        return data ? data + offset : NULL;
    warp_fault(warp, step, lane, "out-of-bounds %s of %" PRIu64 " bytes at byte %d of %s, which has %" PRIu64,
               verb(step), bytes, (int32_t)(offset - start), name, end - start);
    return NULL;
}

static enum op_space timed_space(enum ptx_space space)
{
    return space == PTX_GLOBAL   ? SPACE_GLOBAL
           : space == PTX_SHARED ? SPACE_SHARED
           : space == PTX_LOCAL  ? SPACE_LOCAL
                                 : SPACE_CONSTANT;
}

/* The swap of a spin loop is tried only by the first lane in each bank of shared memory. */
static uint32_t lanes_that_try(const struct warp *warp, const struct step *step, uint32_t mask)
{
    enum { BANKS = 32, BANK_BYTES = 4 };
    uint32_t banks = 0;
    EACH_BIT (lane, form_has(&step->inst->form, MOD_SPIN) ? mask : 0) {
        struct place place = place_of(step->space, lane_get(warp, step->sources, lane));
        uint32_t bank = (uint32_t)(place.space == PTX_SHARED) << place.address / BANK_BYTES % BANKS;
        mask &= ~((uint32_t)((banks & bank) != 0) << lane);
        banks |= bank;
    }
    return mask;
}

void access_record(struct warp *warp, const struct step *step, uint32_t mask, unsigned source, enum ptx_space space)
{
    uint64_t addresses[WARP_LANES];
    enum ptx_space first = space ? space : PTX_GLOBAL;
    uint32_t timed = 0; /* a generic access is timed in the space of its first lane */
    bool checked = step->inst->form.opcode != PTX_PREFETCH && !(step->inst->flags & INST_SPILL);
    EACH_BIT (lane, lanes_that_try(warp, step, mask)) {
        struct place place = place_of(space, lane_get(warp, &step->sources[source], lane));
        first = timed ? first : place.space;
        timed |= (uint32_t)(place.space == first) << lane;
        addresses[lane] = place.address;
        if (checked)
            warp_reach(warp, step, lane, place, step->width, step->width);
    }
    if (step->inst->flags & INST_ONE_LANE)
        timed &= -timed;
    warp->records[step->record + (step->inst->form.opcode == PTX_COPY && !source)] =
        op_access_make(warp->batch, timed_space(first), timed, addresses);
}

static void move_rows(struct warp *warp, const struct step *step, unsigned matrix, bool loads, uint32_t *staged)
{
    uint8_t *rows[8];
    bool turned = form_has(&step->inst->form, MOD_TRANS);
    for (unsigned row = 0; row < 8; row++) {
        unsigned lane = matrix * 8 + row;
        struct place place = place_of(PTX_SHARED, lane_get(warp, step->sources, lane));
        rows[row] = warp_reach(warp, step, lane, place, 16, 16);
    }
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint32_t value = loads ? 0 : (uint32_t)lane_get(warp, &step->sources[1 + matrix], lane);
        for (unsigned half = 0; half < 2; half++) {
            unsigned row = turned ? lane % 4 * 2 + half : lane / 4, column = turned ? lane / 4 : lane % 4 * 2 + half;
            uint8_t *in_register = (uint8_t *)&value + 2 * (size_t)half,
                    *in_memory = rows[row] ? rows[row] + 2 * (size_t)column : NULL;
            if (!loads && in_memory && memcmp(in_memory, in_register, 2) != 0)
                warp->batch->wrote = warp->unrepeatable = true;
            if (in_memory)
                memcpy(loads ? in_register : in_memory, loads ? in_memory : in_register, 2);
        }
        if (loads)
            staged[matrix * WARP_LANES + lane] = value;
    }
}

static void move_matrices(struct warp *warp, const struct step *step)
{
    uint32_t staged[4 * WARP_LANES]; /* a result may be the address register too */
    unsigned count = MIN(step->inst->form.vector, 4);
    bool loads = step->inst->form.opcode == PTX_LDMATRIX;
    for (unsigned matrix = 0; matrix < count; matrix++)
        move_rows(warp, step, matrix, loads, staged);
    for (unsigned i = 0; loads && i < count * WARP_LANES; i++)
        lane_set(warp, &step->results[i / WARP_LANES], i % WARP_LANES, staged[i]);
}

static inline uint64_t element_at(const uint8_t *data, size_t size)
{
    return size == 4   ? *(const uint32_t *)data
           : size == 8 ? *(const uint64_t *)data
           : size == 2 ? *(const uint16_t *)data
                       : *data;
}

/* Returns whether it changed. */
static inline bool put_element(uint8_t *data, size_t size, uint64_t value)
{
    uint64_t old = element_at(data, size);
    if (size == 4)
        *(uint32_t *)data = (uint32_t)value;
    else if (size == 8)
        *(uint64_t *)data = value;
    else if (size == 2)
        *(uint16_t *)data = (uint16_t)value;
    else
        *data = (uint8_t)value;
    return element_at(data, size) != old;
}

/* Returns whether memory changed. */
static bool update(struct warp *warp, const struct step *step, uint64_t lane, uint8_t *data, bool in_global)
{
    const struct inst *inst = step->inst;
    enum ptx_type type = inst->form.types[0];
    size_t size = MIN(type_bits(type) / 8, 8), parts = step->width >> lowest_bit(size);
    uint64_t old[8] = {0}, fresh[8] = {0};
    bool compares = form_has(&inst->form, MOD_CAS), equal = true, changed = false;
    for (size_t i = 0; i < parts; i++) {
        uint64_t value = lane_get(warp, &step->sources[1 + i], lane),
                 other = compares ? lane_get(warp, &step->sources[1 + parts + i], lane) : 0;
        old[i] = element_at(data + i * size, size);
        equal &= old[i] == (value & low_bits(8 * (unsigned)size));
        fresh[i] = inst->form.opcode == PTX_ST || inst->form.opcode == PTX_ST_ASYNC
                       ? value
                       : scalar_reduce(&inst->form, type, old[i], value, other, in_global);
    }
    for (size_t i = 0; i < parts && (equal || !compares); i++)
        changed |= put_element(data + i * size, size, fresh[i]);
    for (size_t i = 0; i < MIN(parts, inst->result_count); i++)
        lane_set(warp, &step->results[i], lane, old[i]);
    return changed;
}

void access_perform(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct inst *inst = step->inst;
    enum ptx_opcode opcode = inst->form.opcode;
    size_t size = MIN(type_bits(inst->form.types[0]) / 8, 8);
    if (opcode == PTX_LDMATRIX || opcode == PTX_STMATRIX) {
        if (mask)
            move_matrices(warp, step);
        return;
    }
    uint32_t trying = lanes_that_try(warp, step, mask);
    EACH_BIT (lane, mask & ~trying)
        lane_set(warp, step->results, lane, ~lane_get(warp, &step->sources[1], lane));
    EACH_BIT (lane, trying) {
        struct place place = place_of(step->space, lane_get(warp, step->sources, lane));
        uint8_t *data = warp_reach(warp, step, lane, place, step->width, step->width);
        if (opcode == PTX_LD || opcode == PTX_LDU) {
            if (!data && (!(inst->flags & INST_TEMPORARY) || inst->machine))
                warp_fault(
                    warp, step, lane,
                    "this load steers the kernel, but strata could not tell which buffer it reads; run with --check");
            for (size_t i = 0; data && i < inst->result_count; i++)
                lane_set(warp, &step->results[i], lane,
                         type_extend(inst->form.types[0], element_at(data + i * size, size)));
        } else if (place.space == PTX_PARAM) {
            warp_fault(warp, step, lane, "a kernel's parameters cannot be written");
        } else if (data) {
            bool changed = update(warp, step, lane, data, place.space == PTX_GLOBAL);
            warp->batch->wrote |= changed;
            warp->batch->changed |= changed && inst->flags & INST_PAUSES ? 1u << lane : 0;
            if (warp->watch.period)
                warp->watch.stored = hash_bytes(data, step->width, mix64(warp->watch.stored + place.address));
        }
    }
}

void run_access(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct ptx_form *form = &step->inst->form;
    bool rows = form->opcode == PTX_LDMATRIX || form->opcode == PTX_STMATRIX;
    if (inst_has_record(step->inst))
        access_record(warp, step, rows ? mask & (uint32_t)low_bits(8u * form->vector) : mask, 0,
                      rows ? PTX_SHARED : step->space);
    if (step->evaluated && form->opcode != PTX_PREFETCH && !warp->failed)
        access_perform(warp, step, mask);
}

/* How much of a cp.async comes from memory; the rest is zeros. */
static uint64_t source_bytes(const struct warp *warp, const struct step *step, uint64_t lane)
{
    if (step->inst->source_count <= 3u + form_has(&step->inst->form, MOD_CACHE_HINT))
        return step->width;
    uint64_t given = lane_get(warp, &step->sources[3], lane);
    return step->sources[3].bytes ? MIN((uint32_t)given, step->width) : given ? 0 : step->width;
}

void run_copy(struct warp *warp, const struct step *step, uint32_t mask)
{
    uint64_t addresses[WARP_LANES];
    uint32_t reading = 0;
    access_record(warp, step, mask, 0, PTX_SHARED);
    EACH_BIT (lane, mask) {
        uint64_t bytes = source_bytes(warp, step, lane);
        addresses[lane] = lane_get(warp, &step->sources[1], lane);
        reading |= (uint32_t)(bytes > 0) << lane;
        const uint8_t *from =
            bytes ? warp_reach(warp, step, lane, (struct place){PTX_GLOBAL, addresses[lane]}, bytes, step->width)
                  : NULL;
        uint8_t *to = step->evaluated
                          ? warp_reach(warp, step, lane, place_of(PTX_SHARED, lane_get(warp, step->sources, lane)),
                                       step->width, step->width)
                          : NULL;
        if (to)
            memset(to, 0, step->width);
        if (to && from)
            memcpy(to, from, bytes);
    }
    warp->records[step->record] = op_access_make(warp->batch, SPACE_GLOBAL, reading, addresses);
}
