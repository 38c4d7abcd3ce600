#include "app/cudart/fixed_points.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Hashing more than these for each warp instruction would cost much of what it may save. */
enum { BYTES_AN_INSTRUCTION = 64, INSTRUCTIONS_A_REGION = 16 };
enum { PLACES = 1024, LONGEST_PAUSE_SHIFT = 8 };

static struct {
    uint64_t key;
    struct fixed_point point;
} known[PLACES];

struct fixed_point *fixed_point_of(uint64_t key)
{
    struct fixed_point *point = &known[key % PLACES].point;
    if (known[key % PLACES].key != key) {
        VEC_FREE(point->regions);
        *point = (struct fixed_point){0};
        known[key % PLACES].key = key;
    }
    return point;
}

/* 0 if one has been freed, or they are too large. */
static uint64_t hash_regions(const struct fixed_point *point, const struct memory *memory)
{
    uint64_t hash = 0, bytes = 0;
    VEC_EACH (address, point->regions) {
        const struct region *region = memory_find(memory, *address, 0);
        if (!region || !region->data || (bytes += region->bytes) > point->instructions * BYTES_AN_INSTRUCTION)
            return 0;
        hash = XXH3_64bits_withSeed(region->data, region->bytes, hash + region->address);
    }
    return hash | 1;
}

bool fixed_point_holds(struct fixed_point *point, struct memory *memory)
{
    point->contents = point->instructions && !point->pause ? hash_regions(point, memory) : 0;
    point->pause -= point->pause > 0;
    memory->visit++;
    return point->contents && point->contents == point->fixed;
}

/* Machine code reads constant variables without looking their regions up, so all variables count as touched. */
void fixed_point_learn(struct fixed_point *point, const struct memory *memory, uint64_t instructions)
{
    bool pays = instructions >= memory->regions.count * INSTRUCTIONS_A_REGION;
    point->instructions = pays ? instructions : 0;
    point->regions.count = 0;
    for (const struct region *region = memory->start.after; pays && region; region = region->after)
        if (region->data && (region->visit == memory->visit || !region->owner))
            VEC_PUSH(point->regions, region->address);
    if (!point->contents)
        return;
    bool stays = hash_regions(point, memory) == point->contents;
    point->fixed = stays ? point->contents : 0;
    point->misses = stays ? 0 : MIN(point->misses + 1, LONGEST_PAUSE_SHIFT);
    point->pause = (1u << point->misses) / 4;
}
