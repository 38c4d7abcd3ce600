#include "models/gpu/footprint.h"

static uint64_t growth(const struct l2 *l2, uint32_t before, uint32_t after)
{
    return (uint64_t)count_bits(after & ~before) * l2->backing.granule_bytes << FOOTPRINT_SHIFT;
}

static uint64_t growth_in(const struct l2 *l2, struct pieces pieces, uint32_t before, uint32_t after)
{
    return growth(l2, pieces_widen(pieces, before), pieces_widen(pieces, after));
}

void footprint_add(struct map *lines, const struct l2 *l2, struct line_access access, enum request_kind kind,
                   uint64_t *counters)
{
    uint64_t *granules = map_at(lines, &access.line, sizeof access.line);
    uint32_t read = (uint32_t)*granules, written = (uint32_t)(*granules >> 32),
             reads = kind == REQUEST_WRITE ? 0 : access.granules, writes = kind == REQUEST_READ ? 0 : access.granules;
    reads &= ~written; /* what it has made itself need not come from HBM */
    counters[FOOTPRINT_READ] += growth(l2, read, reads);
    counters[FOOTPRINT_READ_SECTORS] += growth_in(l2, l2->sectors, read, reads);
    counters[FOOTPRINT_READ_BURSTS] += growth_in(l2, l2->bursts, read, reads);
    counters[FOOTPRINT_WRITTEN] += growth(l2, written, writes);
    counters[FOOTPRINT_WRITTEN_SECTORS] += growth_in(l2, l2->sectors, written, writes);
    *granules |= reads | (uint64_t)writes << 32;
}
