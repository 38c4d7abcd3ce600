/* The simulated card's address space. An address depends only on the order and sizes of allocations. */
#pragma once

#include "sim/alloc.h"
#include "sim/diag.h"

#define MEMORY_BASE UINT64_C(0x200000000000)
#define MEMORY_SPAN (UINT64_C(448) << 30)
enum { MEMORY_PAGE_SHIFT = 21 };

/* At least one unmapped page lies between any two regions, so that overruns fault. */
struct region {
    char *name;
    uint64_t address, bytes;
    uint8_t *data;                       /* NULL while nothing needs the contents */
    bool on_host;                        /* it takes none of the card's memory */
    bool borrowed;                       /* `data` is not ours to free */
    void *owner;                         /* of whoever allocated it */
    _Atomic uint64_t visit;              /* the memory's, when it was last looked up */
    size_t place;                        /* in `regions` */
    struct region *before, *after;       /* by address */
    struct region *next_gap, **gap_link; /* among those after which about as much is free */
};

enum { MEMORY_GAP_CLASSES = 20 };

struct memory {
    struct region **pages;
    VEC(struct region *) regions;            /* by address, until one is released */
    struct region start;                     /* takes the first page, so that every gap follows a region */
    struct region *gaps[MEMORY_GAP_CLASSES]; /* by the highest bit of the free pages that follow */
    uint64_t capacity_bytes, used_bytes, backed_bytes;
    uint64_t visit;      /* whoever wants to know which regions get used from now on counts this up */
    struct region *heap; /* of device malloc */
    uint64_t heap_used_bytes, heap_limit_bytes, heap_blocks;
};

struct memory *memory_create(uint64_t capacity_bytes);
void memory_destroy(struct memory *memory);

struct region *memory_allocate(struct memory *memory, const char *name, uint64_t bytes, struct where where,
                               struct diag *diag);
/* The same in the host's memory, which the card's capacity does not limit. */
struct region *memory_allocate_on_host(struct memory *memory, const char *name, uint64_t bytes, struct where where,
                                       struct diag *diag);
void memory_release(struct memory *memory, struct region *region);

/* Whether the host could give this many bytes more, within its free memory and the process's limits. */
bool memory_host_has(uint64_t bytes);

/* Gives the region zeroed contents, unless it has some. With `at_address`, the host reaches them at the same address.
 */
bool memory_back(struct memory *memory, struct region *region, bool at_address, struct where where, struct diag *diag);

/* The region that holds all `bytes` at `address`, or NULL. */
static inline struct region *memory_find(const struct memory *memory, uint64_t address, uint64_t bytes)
{
    if (address - MEMORY_BASE >= MEMORY_SPAN)
        return NULL;
    struct region *region = memory->pages[(address - MEMORY_BASE) >> MEMORY_PAGE_SHIFT];
    if (region && UNLIKELY(region->visit != memory->visit))
        region->visit = memory->visit;
    return region && bytes <= region->bytes && address - region->address <= region->bytes - bytes ? region : NULL;
}

/* Where the host keeps those bytes, or NULL. */
static inline uint8_t *memory_bytes(const struct memory *memory, uint64_t address, uint64_t bytes)
{
    const struct region *region = memory_find(memory, address, bytes);
    return region && region->data ? region->data + (address - region->address) : NULL;
}

/* Appends to an error where a stray address lies: "4 bytes past the end of buffer 'out'". */
void memory_describe(const struct memory *memory, uint64_t address, struct diag *diag);
