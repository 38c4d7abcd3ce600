/* The common accesses, on all lanes at once. Whatever is unusual or wrong goes to access.c. */
#include "traces/execute/lanes.h"

enum { PREFETCH_DISTANCE = 4096 };

/* Finds base and stride, or else copies the addresses to a list. 32-bit addresses count as signed, so that an
 * offset can bring them back into range. */
#define ANALYSE(name, T, UT) \
    static inline void name(struct op_batch *batch, const T *lanes, uint32_t mask, struct analysis *out) \
    { \
        unsigned first = lowest_bit(mask), last = highest_bit(mask); \
        int32_t stride = mask >> first & 2 ? (int32_t)((UT)lanes[first + 1] - (UT)lanes[first]) : 0; \
        UT origin = (UT)lanes[first], base = origin - (UT)stride * first, off = 0; \
        if (LIKELY(mask == ALL_LANES)) { \
            for (unsigned i = 0; i < WARP_LANES; i++) \
                off |= (UT)lanes[i] ^ (base + (UT)stride * i); \
        } else { \
            for (unsigned i = 0; i < WARP_LANES; i++) \
                off |= ((UT)lanes[i] ^ (base + (UT)stride * i)) & -(UT)((mask & lane_bits[i]) != 0); \
        } \
        if (!off && (sizeof(T) == 8 || (stride < 1 << 24 && stride > -(1 << 24)))) { \
            *out = (struct analysis){{.base = (uint64_t)(int64_t)lanes[first] - (uint64_t)((int64_t)stride * first), \
                                      .stride = stride, \
                                      .mask = mask}, \
                                     MIN(lanes[first], lanes[last]), \
                                     MAX(lanes[first], lanes[last]), \
                                     (uint32_t)stride}; \
            return; \
        } \
        T *restrict list = (T *)batch->lists[batch->list_count++], low = (T)origin, high = (T)origin; \
        off = 0; \
        for (unsigned i = 0; i < WARP_LANES; i++) { \
            T lane = lanes[i], address = mask & lane_bits[i] ? lane : (T)origin; \
            list[i] = address; \
            low = MIN(low, address); \
            high = MAX(high, address); \
            off |= (UT)address ^ origin; \
        } \
        *out = (struct analysis){{.list = list, .mask = mask}, low, high, (uint32_t)off}; \
    }

ANALYSE(analyse_wide, int64_t, uint64_t)
ANALYSE(analyse_narrow, int32_t, uint32_t)

static inline void analyse_offsets(struct warp *warp, const struct slot *slot, uint32_t mask, struct analysis *out)
{
    int32_t narrowed[WARP_LANES];
    const int32_t *lanes = at(warp, slot->ref);
    if (slot->bytes == 8) {
        for (unsigned i = 0; i < WARP_LANES; i++)
            narrowed[i] = (int32_t)((const int64_t *)at(warp, slot->ref))[i];
        lanes = narrowed;
    }
    analyse_narrow(warp->batch, lanes, mask, out);
}

static inline bool is_aligned(const struct analysis *analysis, int64_t offset, unsigned width)
{
    return !((analysis->differing_bits | (uint32_t)((uint64_t)analysis->low + (uint64_t)offset)) & (width - 1));
}

static inline void write_record(struct op_access *record, const struct analysis *analysis, int64_t offset,
                                enum op_space space)
{
    const struct op_access *found = &analysis->access; /* field by field, since the host has just stored it so */
    *record = (struct op_access){found->base + (uint64_t)offset, found->list, found->stride, found->mask,
                                 .space = (uint8_t)space};
}

static inline const struct region *region_of(const struct warp *warp, const struct analysis *analysis, int64_t offset,
                                             unsigned width)
{
    uint64_t span = (uint64_t)analysis->high - (uint64_t)analysis->low;
    if (!is_aligned(analysis, offset, width) || span >= MEMORY_SPAN)
        return NULL;
    return memory_find(warp->executor->given.memory, (uint64_t)analysis->low + (uint64_t)offset, span + width);
}

static inline bool is_within(const struct analysis *analysis, int64_t offset, unsigned width, int64_t start,
                             int64_t end)
{
    return is_aligned(analysis, offset, width) && analysis->low + offset >= start &&
           analysis->high + offset + width <= end;
}

static inline bool is_in_shared(const struct warp *warp, const struct analysis *analysis, int64_t offset,
                                unsigned width)
{
    return is_within(analysis, offset, width, SHARED_START, warp->executor->shared_end);
}

/* Where the host keeps the lanes' bytes: lane i's at `origin` + its address + i * `pitch`. */
struct backing {
    uintptr_t origin;
    uint32_t pitch;
};

static ALWAYS_INLINE void find_lanes(const struct op_access *record, struct backing backing, uintptr_t *restrict places)
{
    uint64_t base = record->base, origin = backing.origin, step = (uint64_t)(int64_t)record->stride + backing.pitch;
    if (!record->list) {
        uint64_t place = origin + base;
        EACH_LANE (i) {
            places[i] = (uintptr_t)place;
            place += step;
        }
    } else if (record->space == SPACE_GLOBAL) {
        const uint64_t *list = record->list;
        EACH_LANE (i)
            places[i] = (uintptr_t)(origin + base + list[i]);
    } else {
        const uint32_t *list = record->list;
        EACH_LANE (i)
            places[i] = (uintptr_t)(origin + (uint32_t)(list[i] + (uint32_t)base) + (uint32_t)(i * backing.pitch));
    }
}

static ALWAYS_INLINE void *host_place(uint64_t place)
{
    return (void *)(uintptr_t)place; // NOLINT(performance-no-int-to-ptr): places are worked out in vectors
}

/* Between elements in memory of type E and a register's lanes of type T. */
#define LOADS(name, E, T) \
    static void load_##name(struct warp *warp, const struct step *step, const struct op_access *record, \
                            struct backing backing) \
    { \
        uintptr_t places[WARP_LANES]; \
        unsigned parts = step->width / sizeof(E); \
        const E *first = host_place(backing.origin + record->base); \
        __typeof__(T) *lanes = at(warp, step->results->ref); \
        bool is_regular = !record->list && record->mask == ALL_LANES && !backing.pitch; \
        if (is_regular && record->stride == sizeof(E) && parts == 1) { \
            EACH_LANE (i) \
                lanes[i] = (T)first[i]; \
            return; \
        } \
        if (!is_regular || record->stride) \
            find_lanes(record, backing, places); \
        for (unsigned part = 0; part < parts; part++) { \
            lanes = at(warp, step->results[part].ref); \
            if (is_regular && !record->stride) { \
                T value = (T)first[part]; \
                EACH_LANE (i) \
                    lanes[i] = value; \
            } else if (record->mask == ALL_LANES) { \
                EACH_LANE (i) \
                    lanes[i] = (T)((const E *)host_place(places[i]))[part]; \
            } else { \
                EACH_BIT (i, record->mask) \
                    lanes[i] = (T)((const E *)host_place(places[i]))[part]; \
            } \
        } \
    }

#define STORES(name, E, T) \
    static void store_##name(struct warp *warp, const struct step *step, const struct op_access *record, \
                             struct backing backing) \
    { \
        uintptr_t places[WARP_LANES]; \
        unsigned parts = step->width / sizeof(E); \
        const T *lanes = at(warp, step->sources[1].ref); \
        E changes = 0; \
        if (!record->list && record->mask == ALL_LANES && !backing.pitch && record->stride == sizeof(E) && \
            parts == 1) { \
            __typeof__(E) *first = host_place(backing.origin + record->base); \
            for (unsigned i = 0; !warp->batch->wrote && i < WARP_LANES; i++) \
                changes |= first[i] ^ (E)lanes[i]; \
            EACH_LANE (i) \
                first[i] = (E)lanes[i]; \
            parts = 0; \
        } else { \
            find_lanes(record, backing, places); \
        } \
        for (unsigned part = 0; part < parts; part++) { \
            lanes = at(warp, step->sources[1 + part].ref); \
            if (!warp->batch->wrote) \
                EACH_BIT (i, record->mask) \
                    changes |= ((E *)host_place(places[i]))[part] ^ (E)lanes[i]; \
            EACH_BIT (i, record->mask) \
                ((E *)host_place(places[i]))[part] = (E)lanes[i]; \
        } \
        warp->batch->wrote |= changes != 0; \
    }

// clang-format off
LOADS(u8, uint8_t, uint32_t) LOADS(s8, int8_t, int32_t) LOADS(u16, uint16_t, uint32_t) LOADS(s16, int16_t, int32_t)
LOADS(b32, uint32_t, uint32_t) LOADS(b64, uint64_t, uint64_t)
STORES(b8, uint8_t, uint32_t) STORES(b16, uint16_t, uint32_t) STORES(b32, uint32_t, uint32_t) STORES(b64, uint64_t, uint64_t)
// clang-format on

static void load_matrices(struct warp *warp, const struct step *step, const struct op_access *record,
                          struct backing backing)
{
    for (unsigned matrix = 0; matrix < step->inst->result_count; matrix++) {
        uint16_t rows[8][8], (*out)[8] = at(warp, step->results[matrix].ref);
        for (unsigned row = 0; row < 8; row++)
            memcpy(rows[row], host_place(backing.origin + op_lane_address(record, matrix * 8 + row)), 16);
        if (!form_has(&step->inst->form, MOD_TRANS)) {
            memcpy(out, rows, sizeof rows);
            continue;
        }
        for (unsigned i = 0; i < 64; i++)
            out[i / 8][i % 8] = rows[i % 8][i / 8];
    }
}

enum mover {
    BY_LANE,
    LOAD_U8,
    LOAD_S8,
    LOAD_U16,
    LOAD_S16,
    LOAD_32,
    LOAD_64,
    LOAD_MATRICES,
    STORE_8,
    STORE_16,
    STORE_32,
    STORE_64
};

/* `data` holds the bytes from address `start` on. */
static ALWAYS_INLINE void perform(struct warp *warp, const struct step *step, uint32_t mask,
                                  const struct op_access *record, const uint8_t *data, uint64_t start, uint32_t pitch)
{
    static void (*const movers[])(struct warp *, const struct step *, const struct op_access *, struct backing) = {
        NULL,     load_u8,       load_s8,  load_u16,  load_s16,  load_b32,
        load_b64, load_matrices, store_b8, store_b16, store_b32, store_b64};
    bool stores = step->mover >= STORE_8;
    warp->batch->wrote |= stores && warp->pulls < YOUNG_PULLS;
    if (data && step->mover && !(stores && warp->watch.period))
        movers[step->mover](warp, step, record, (struct backing){(uintptr_t)data - (uintptr_t)start, pitch});
    else
        access_perform(warp, step, mask);
}

static void run_global(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct analysis *analysis = &warp->analyses[step->analysis];
    if (!mask) {
        warp->records[step->record] = (struct op_access){0};
        return;
    }
    if (!step->reuses)
        analyse_wide(warp->batch, at(warp, step->address), mask, analysis);
    const struct region *region = region_of(warp, analysis, step->offset, step->width);
    if (UNLIKELY(!region)) {
        run_access(warp, step, mask);
        return;
    }
    write_record(&warp->records[step->record], analysis, step->offset, SPACE_GLOBAL);
    if (!step->evaluated)
        return;
    /* Later blocks mostly go on where this one leaves off. */
    uint64_t ahead = (uint64_t)(analysis->low + step->offset) - region->address + PREFETCH_DISTANCE;
    for (unsigned line = 0; region->data && line < MAX(step->width, 4) / 2u; line++)
        __builtin_prefetch(host_place((uintptr_t)region->data + ahead + 64 * line));
    perform(warp, step, mask, &warp->records[step->record], region->data, region->address, 0);
}

static void run_shared(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct analysis *analysis = &warp->analyses[step->analysis];
    uint32_t addressing = mask & step->addressing;
    if (!addressing) {
        warp->records[step->record] = (struct op_access){.space = SPACE_SHARED};
        return;
    }
    if (!step->reuses)
        analyse_offsets(warp, step->sources, addressing, analysis);
    if (UNLIKELY(!is_in_shared(warp, analysis, step->offset, step->width))) {
        run_access(warp, step, mask);
        return;
    }
    write_record(&warp->records[step->record], analysis, step->offset, SPACE_SHARED);
    if (step->evaluated)
        perform(warp, step, mask, &warp->records[step->record],
                step->mover != LOAD_MATRICES || mask == ALL_LANES ? warp->block->shared : NULL, 0, 0);
}

static void run_local(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct analysis *analysis = &warp->analyses[step->analysis];
    uint32_t frame_bytes = warp->executor->kernel->frame_bytes;
    if (mask && !step->reuses)
        analyse_offsets(warp, step->sources, mask, analysis);
    if (UNLIKELY(!mask || !is_within(analysis, step->offset, step->width, 0, frame_bytes))) {
        run_access(warp, step, mask);
        return;
    }
    write_record(&warp->records[step->record], analysis, step->offset, SPACE_LOCAL);
    if (step->evaluated)
        perform(warp, step, mask, &warp->records[step->record], warp->frames, 0, frame_bytes);
}

/* A load from one variable in machine code's banks of constants. */
static void run_constant(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct analysis *analysis = &warp->analyses[step->analysis];
    if (mask && !step->reuses)
        analyse_offsets(warp, step->sources, mask, analysis);
    VEC_EACH (range, warp->executor->kernel->constants)
        if (mask && is_within(analysis, step->offset, step->width, (int64_t)range->start,
                              (int64_t)range->start + range->bytes)) {
            write_record(&warp->records[step->record], analysis, step->offset, SPACE_CONSTANT);
            if (step->evaluated)
                perform(warp, step, mask, &warp->records[step->record], range->data, range->start, 0);
            return;
        }
    run_access(warp, step, mask);
}

/* A cp.async in which every lane copies all its bytes. */
static void run_whole_copy(struct warp *warp, const struct step *step, uint32_t mask)
{
    struct analysis *to = &warp->analyses[step->analysis], from;
    bool whole = mask;
    if (mask && !step->reuses)
        analyse_offsets(warp, step->sources, mask, to);
    if (step->has_size) {
        const struct slot *size = &step->sources[3];
        const uint32_t *lanes = at(warp, size->ref);
        uint32_t other = 0;
        for (unsigned i = 0; i < WARP_LANES; i++)
            other |= (lanes[size->bytes == 8 ? 0 : i] ^ step->width) & -(uint32_t)((mask & lane_bits[i]) != 0);
        whole &= !other;
    }
    if (whole)
        analyse_wide(warp->batch, at(warp, step->sources[1].ref), mask, &from);
    int64_t offset = (int64_t)step->sources[1].offset;
    const struct region *region = whole ? region_of(warp, &from, offset, step->width) : NULL;
    if (!region || !is_in_shared(warp, to, step->offset, step->width)) {
        run_copy(warp, step, mask);
        return;
    }
    struct op_access *records = &warp->records[step->record];
    write_record(records, &from, offset, SPACE_GLOBAL);
    write_record(records + 1, to, step->offset, SPACE_SHARED);
    if (step->evaluated && region->data && warp->block->shared)
        EACH_BIT (lane, mask)
            memcpy(warp->block->shared + op_lane_address(records + 1, (unsigned)lane),
                   region->data + (op_lane_address(records, (unsigned)lane) - region->address), step->width);
}

static enum mover mover_of(const struct step *step)
{
    const struct inst *inst = step->inst;
    enum ptx_opcode opcode = inst->form.opcode;
    unsigned size = opcode == PTX_LDMATRIX ? 4 : type_bits(inst->form.types[0]) / 8;
    if ((opcode != PTX_LD && opcode != PTX_ST && opcode != PTX_LDMATRIX) || !size || size > 8)
        return BY_LANE;
    for (unsigned i = 0; i < inst->form.vector; i++) {
        const struct slot *slot = opcode == PTX_ST ? &step->sources[1 + i] : &step->results[i];
        if (slot->bytes != MAX(size, 4) || slot->offset)
            return BY_LANE;
    }
    return opcode == PTX_LDMATRIX ? LOAD_MATRICES
           : opcode == PTX_ST     ? STORE_8 + highest_bit(size)
           : size >= 4            ? LOAD_32 + (size == 8)
                                  : LOAD_U8 + 2 * (size - 1) + (type_class(inst->form.types[0]) == 's');
}

handler *SIMD_NAME(access_pick)(struct step *step)
{
    const struct inst *inst = step->inst;
    bool rows = inst->form.opcode == PTX_LDMATRIX || inst->form.opcode == PTX_STMATRIX;
    if (!inst_has_record(inst) || inst->flags & (INST_ONE_LANE | INST_SPILL) || !step->sources[0].bytes)
        return NULL;
    if (inst->form.opcode == PTX_COPY) {
        step->addressing = ALL_LANES;
        step->has_size = inst->source_count > 3u + form_has(&inst->form, MOD_CACHE_HINT);
        bool plain_size = !step->has_size || step->sources[3].bytes == 4 || !step->sources[3].varies;
        return step->sources[1].bytes == 8 && plain_size ? run_whole_copy : NULL;
    }
    step->mover = mover_of(step);
    step->addressing = rows ? (uint32_t)low_bits(8u * inst->form.vector) : ALL_LANES;
    if (step->space == PTX_SHARED || rows)
        return run_shared;
    if (step->space == PTX_LOCAL)
        return run_local;
    if (step->space == PTX_CONST && step->sources[0].bytes == 4)
        return run_constant;
    return (step->space == PTX_GLOBAL || step->space == PTX_GENERIC) && step->sources[0].bytes == 8 ? run_global : NULL;
}
