/* From lanes' addresses to the lines that they touch, and the cycles that L1 takes over them. */
#include "models/gpu/access.h"

enum { WORD_BYTES = 4 };

struct geometry geometry_make(const struct machine *m)
{
    unsigned line_shift = highest_bit((uint64_t)m->line_size);
    return (struct geometry){line_shift,
                             line_shift - highest_bit(CACHE_GRANULES),
                             highest_bit((uint64_t)m->sector_size),
                             pieces_make(m->sector_size, m->line_size),
                             (unsigned)m->shared_banks,
                             highest_bit((uint64_t)m->bank_width)};
}

size_t coalesce_range(const struct geometry *geometry, uint64_t address, uint64_t bytes, struct line_access *lines)
{
    size_t count = 0;
    for (uint64_t at = address; at - address < bytes; at = (at | ((1u << geometry->line_shift) - 1)) + 1)
        lines[count++] = (struct line_access){line_of(geometry, at), granules_of(geometry, at, address + bytes - at)};
    return count;
}

static inline uint8_t sectors_for(const struct geometry *geometry, unsigned bytes)
{
    return (uint8_t)MIN((bytes + (1u << geometry->sector_shift) - 1) >> geometry->sector_shift, UINT8_MAX);
}

/* Lines that need the same bank of the data array take turns. */
static inline struct resolved_access finish(const struct geometry *geometry, const struct line_access *lines,
                                            size_t count, unsigned bytes, enum op_space space)
{
    struct resolved_access out = {.space = (uint8_t)space, .count = (uint16_t)count, .cycles = 1};
    uint32_t planes[11] = {0}, candidates = UINT32_MAX, distinct = 0;
    unsigned top = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned plane = 0;
        for (uint32_t carry = lines[i].granules; carry; plane++) {
            planes[plane] ^= carry;
            carry &= ~planes[plane];
        }
        top = MAX(top, plane);
        distinct += count_bits(lines[i].granules);
    }
    for (out.cycles = 0; top--;) {
        bool any = candidates & planes[top];
        candidates &= any ? planes[top] : UINT32_MAX;
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): there are few planes
        out.cycles |= (uint16_t)(any << top);
    }
    out.ideal = sectors_for(geometry, MIN(bytes, distinct << geometry->granule_shift));
    return out;
}

/* Collects lines, with a filter that spares most searches. */
struct collector {
    struct line_access *lines;
    size_t count;
    uint64_t seen[4];
};

static inline void collect(struct collector *c, uint32_t line, uint32_t granules, bool keeps_repeats)
{
    uint32_t hash = line * 0x9e3779b1 >> 24;
    if (c->seen[hash / 64] >> hash % 64 & 1) {
        for (size_t i = 0; i < c->count; i++) {
            struct line_access *old = &c->lines[keeps_repeats ? i : c->count - 1 - i];
            if (old->line == line && !(keeps_repeats && old->granules & granules)) {
                old->granules |= granules;
                return;
            }
        }
    }
    c->seen[hash / 64] |= UINT64_C(1) << hash % 64;
    c->lines[c->count++] = (struct line_access){line, granules};
}

/* Wide accesses pass to and from the registers at a line a cycle, whatever they share. */
static inline void bound_by_width(const struct geometry *geometry, struct resolved_access *out, unsigned bytes)
{
    out->cycles = (uint16_t)MAX(out->cycles, (bytes + (1u << geometry->line_shift) - 1) >> geometry->line_shift);
}

struct resolved_access coalesce_global(const struct geometry *geometry, const struct op_access *access, unsigned width,
                                       bool keeps_repeats, struct line_access *lines)
{
    uint32_t mask = access->mask, first = lowest_bit(mask), lanes = mask == ALL_LANES ? WARP_LANES : count_bits(mask),
             bytes = lanes * width;
    bool unbroken = !((mask >> first) & ((mask >> first) + 1)), uniform = !access->list && !access->stride;
    if (!access->list &&
        ((unbroken && access->stride == (int32_t)width) || (uniform && (!keeps_repeats || lanes == 1)))) {
        uint32_t span = uniform ? width : bytes;
        size_t count = coalesce_range(geometry, op_lane_address(access, first), span, lines);
        struct resolved_access out = {SPACE_GLOBAL, (uint8_t)((count + TAG_BANKS - 1) / TAG_BANKS),
                                      sectors_for(geometry, span), .count = (uint16_t)count, .cycles = 1};
        bound_by_width(geometry, &out, bytes);
        return out;
    }
    struct collector collector = {.lines = lines};
    uint64_t run_address = op_lane_address(access, first);
    uint32_t run_granules = 0;
    EACH_BIT (lane, mask) {
        uint64_t address = access->base + (access->list ? ((const uint64_t *)access->list)[lane]
                                                        : (uint64_t)((int64_t)access->stride * (int64_t)lane));
        if (run_granules && ((address ^ run_address) >> geometry->line_shift || keeps_repeats)) {
            collect(&collector, line_of(geometry, run_address), run_granules, keeps_repeats);
            run_address = address;
            run_granules = 0;
        }
        run_granules |= granules_of(geometry, address, width);
    }
    collect(&collector, line_of(geometry, run_address), run_granules, keeps_repeats);
    struct resolved_access out = finish(geometry, lines, collector.count, bytes, SPACE_GLOBAL);
    bound_by_width(geometry, &out, bytes);
    return out;
}

struct resolved_access coalesce_copy(const struct geometry *geometry, const struct op_access *from,
                                     const struct op_access *to, unsigned width, struct line_access *lines)
{
    uint32_t rows[WARP_LANES], places[WARP_LANES][CACHE_MAX_SECTORS], distinct = 0;
    unsigned count = 0;
    EACH_BIT (lane, from->mask) {
        uint64_t address = op_lane_address(from, (unsigned)lane);
        uint32_t line = line_of(geometry, address), granules = granules_of(geometry, address, width),
                 target = (uint32_t)op_lane_address(to, (unsigned)lane), row = target >> geometry->line_shift,
                 sector = lowest_bit(granules) >> geometry->sectors.shift, place = target >> geometry->sector_shift,
                 whole = pieces_widen(geometry->sectors, granules);
        unsigned i = count;
        while (i-- && !(lines[i].line == line && rows[i] == row &&
                        (!(lines[i].granules & whole) || places[i][sector] == place)))
            continue;
        if (i > count) {
            lines[i = count++] = (struct line_access){line, 0};
            rows[i] = row;
        }
        distinct += count_bits(granules & ~lines[i].granules);
        lines[i].granules |= granules;
        places[i][sector] = place;
    }
    return (struct resolved_access){SPACE_GLOBAL, .ideal = sectors_for(geometry, distinct << geometry->granule_shift),
                                    .count = (uint16_t)count, .cycles = 1};
}

struct resolved_access coalesce_local(const struct geometry *geometry, const struct op_access *access, unsigned width,
                                      uint64_t frames, struct line_access *lines)
{
    struct collector collector = {.lines = lines};
    unsigned words = MAX(width / WORD_BYTES, 1), row = WARP_LANES * WORD_BYTES;
    if (!access->list && !access->stride && access->mask == ALL_LANES)
        collector.count = coalesce_range(geometry, frames + (uint64_t)((uint32_t)access->base / WORD_BYTES) * row,
                                         (uint64_t)words * row, lines);
    else
        EACH_BIT (lane, access->mask)
            for (uint64_t word = 0; word < words; word++) {
                uint64_t address = frames +
                                   ((uint32_t)op_lane_address(access, (unsigned)lane) / WORD_BYTES + word) * row +
                                   lane * WORD_BYTES;
                collect(&collector, line_of(geometry, address), granules_of(geometry, address, WORD_BYTES), false);
            }
    return finish(geometry, lines, collector.count, count_bits(access->mask) * words * WORD_BYTES, SPACE_LOCAL);
}
