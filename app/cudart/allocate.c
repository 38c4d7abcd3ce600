/* Device, pinned, managed and registered memory. The host reaches pinned and managed memory at its simulated address.
 */
#include <search.h>

#include "app/cudart/stream.h"

enum { PITCH_ALIGN = 512, PINNED_FLAGS = 7, REGISTERED_FLAGS = 15 };

static void *registered; /* a tree of those allocations, by the host's address */

struct host *host_link(void)
{
    struct l2 *l2 = gpu_memory(runtime.session->gpu);
    return l2->host = l2->host ? l2->host : host_create(&runtime.machine);
}

static void place_pages(const struct region *region, enum page_place place)
{
    for (uint64_t offset = 0; offset < region->bytes; offset += HOST_PAGE_BYTES)
        *host_page_at(host_link(), region->address + offset) = (struct host_page){.place = place};
}

struct allocation *allocation_adopt(struct region *region, enum allocation_kind kind, uint64_t slack, unsigned flags)
{
    struct allocation *allocation = region->owner = NEW(struct allocation);
    *allocation = (struct allocation){region, kind, region->address + slack, region->bytes - 2 * slack, .flags = flags};
    if (kind == ALLOCATED_DEVICE)
        return allocation;
    gpu_memory(runtime.session->gpu)->has_host_pages = true;
    runtime.host_visible++;
    if (kind == ALLOCATED_MANAGED)
        managed_adopt(allocation);
    else
        place_pages(region, PAGE_MAPPED);
    return allocation;
}

struct allocation *allocation_create(enum allocation_kind kind, uint64_t bytes, unsigned flags)
{
    static const char *const names[] = {"", "pinned", "device", "managed", "registered"};
    static uint64_t count;
    char name[48];
    struct diag refusal = {0};
    uint64_t slack = kind == ALLOCATED_REGISTERED ? 0 : runtime.slack_bytes;
    bool on_host = kind == ALLOCATED_PINNED || kind == ALLOCATED_REGISTERED;
    if (bytes >= MEMORY_SPAN ||
        (!on_host && bytes + 2 * slack > runtime.memory->capacity_bytes - runtime.memory->used_bytes))
        return NULL;
    jobs_end_loop(runtime.session); /* an old address may come to mean something else */
    snprintf(name, sizeof name, "%s #%" PRIu64, names[kind], ++count);
    struct region *region = (on_host ? memory_allocate_on_host : memory_allocate)(runtime.memory, name,
                                                                                  bytes + 2 * slack, NOWHERE, &refusal);
    if (!region || ((kind == ALLOCATED_DEVICE || kind == ALLOCATED_PINNED) &&
                    !memory_back(runtime.memory, region, on_host, NOWHERE, &refusal)))
        runtime_give_up(&refusal);
    return allocation_adopt(region, kind, slack, flags);
}

static enum status allocate(uint64_t *pointer, enum allocation_kind kind, uint64_t bytes, unsigned flags)
{
    if (!pointer)
        return INVALID_VALUE;
    const struct allocation *made = bytes ? allocation_create(kind, bytes, flags) : NULL;
    *pointer = made ? made->address : 0;
    return made || !bytes ? SUCCESS : OUT_OF_MEMORY;
}

/* Ranges that overlap are equal. */
static int by_host_address(const void *a, const void *b)
{
    const struct region *x = a, *y = b;
    uintptr_t first = (uintptr_t)x->data, second = (uintptr_t)y->data;
    return first > second ? first - second >= y->bytes : -(second - first >= x->bytes);
}

static const struct region *find_registered(uint64_t pointer, uint64_t bytes)
{
    struct region range = {.data = (uint8_t *)(uintptr_t)pointer, .bytes = bytes}; // NOLINT(performance-no-int-to-ptr)
    const struct region *const *found = (const struct region *const *)tfind(&range, &registered, by_host_address);
    return found ? *found : NULL;
}

uint64_t allocation_translate(uint64_t pointer)
{
    const struct region *region = find_registered(pointer, 1);
    return region ? region->address + (pointer - (uintptr_t)region->data) : pointer;
}

struct allocation *allocation_at(uint64_t pointer)
{
    uint64_t address = allocation_translate(pointer);
    const struct region *region = memory_find(runtime.memory, address, 1);
    struct allocation *allocation = region ? region->owner : NULL;
    return allocation && address - allocation->address < allocation->bytes ? allocation : NULL;
}

struct allocation *allocation_next(const void *words, size_t bytes, size_t *offset)
{
    struct allocation *allocation = NULL;
    for (uint64_t word; !allocation && *offset + sizeof word <= bytes; *offset += sizeof word) {
        memcpy(&word, (const char *)words + *offset, sizeof word);
        allocation = allocation_at(word);
    }
    return allocation;
}

void allocation_release(struct allocation *allocation)
{
    if (allocation->kind != ALLOCATED_DEVICE) {
        place_pages(allocation->region, PAGE_ON_CARD);
        runtime.host_visible--;
    }
    if (allocation->kind == ALLOCATED_REGISTERED)
        tdelete(allocation->region, &registered, by_host_address);
    if (allocation->managed)
        managed_release(allocation);
    memory_release(runtime.memory, allocation->region);
    allocation->region = NULL;
    if (!allocation->in_graph) /* whose nodes still name it */
        free(allocation);
}

enum status allocation_free(uint64_t pointer, bool pinned)
{
    enum status status = pointer ? queue_wait_for_all() : SUCCESS;
    struct allocation *allocation = allocation_at(pointer);
    if (status || !pointer)
        return status;
    if (!allocation || allocation->address != pointer || allocation->kind == ALLOCATED_REGISTERED ||
        (allocation->kind == ALLOCATED_PINNED) != pinned || allocation->is_variable || allocation->is_freed)
        return INVALID_VALUE;
    allocation->is_freed = true;
    if (!allocation->in_graph)
        allocation_release(allocation);
    return SUCCESS;
}

void allocations_reset(void)
{
    for (size_t i = runtime.memory->regions.count; i--;) {
        struct allocation *allocation = runtime.memory->regions.at[i]->owner;
        if (allocation && !allocation->is_variable)
            allocation_release(allocation);
    }
    runtime.memory->heap_blocks = runtime.memory->heap_used_bytes = 0;
}

static enum status allocate_pitched(uint64_t *pointer, uint64_t *pitch, uint64_t width, uint64_t height, uint64_t depth)
{
    uint64_t bytes = 0;
    if (!pitch)
        return INVALID_VALUE;
    *pitch = round_up(width, PITCH_ALIGN);
    if (*pitch < width || __builtin_mul_overflow(*pitch, height, &bytes) ||
        __builtin_mul_overflow(bytes, depth, &bytes))
        return OUT_OF_MEMORY;
    return allocate(pointer, ALLOCATED_DEVICE, bytes, 0);
}

static enum status allocate_3d(struct pitched_pointer *out, struct extent extent)
{
    if (!out)
        return INVALID_VALUE;
    *out = (struct pitched_pointer){.width = extent.size[0], .height = extent.size[1]};
    return allocate_pitched(&out->pointer, &out->pitch, extent.size[0], extent.size[1], extent.size[2]);
}

static enum status register_host(uint8_t *pointer, size_t bytes, unsigned flags)
{
    if (!pointer || !bytes || flags > REGISTERED_FLAGS)
        return INVALID_VALUE;
    if (find_registered((uintptr_t)pointer, bytes) || allocation_at((uintptr_t)pointer))
        return ALREADY_REGISTERED;
    const struct allocation *made = allocation_create(ALLOCATED_REGISTERED, bytes, flags);
    if (!made)
        return OUT_OF_MEMORY;
    made->region->data = pointer;
    made->region->borrowed = true;
    return tsearch(made->region, &registered, by_host_address) ? SUCCESS : OUT_OF_MEMORY;
}

static enum status unregister_host(uint64_t pointer)
{
    enum status status = queue_wait_for_all();
    const struct region *region = find_registered(pointer, 1);
    if (status || !region || (uintptr_t)region->data != pointer)
        return status ? status : NOT_REGISTERED;
    allocation_release(region->owner);
    return SUCCESS;
}

static enum status describe_host(uint64_t *device_pointer, unsigned *flags, uint64_t pointer)
{
    const struct allocation *allocation = allocation_at(pointer);
    if (!allocation || allocation->kind == ALLOCATED_DEVICE)
        return INVALID_VALUE;
    return flags ? GIVE(flags, allocation->flags) : GIVE(device_pointer, allocation_translate(pointer));
}

struct pointer_attributes {
    int kind, device;
    uint64_t on_device, on_host;
};

static struct pointer_attributes describe_pointer(uint64_t pointer)
{
    enum { ON_NO_DEVICE = -2 };
    const struct allocation *allocation = allocation_at(pointer);
    uint64_t address = allocation_translate(pointer);
    if (allocation && allocation->kind == ALLOCATED_REGISTERED)
        return (struct pointer_attributes){ALLOCATED_PINNED, 0, address,
                                           (uintptr_t)allocation->region->data + (address - allocation->address)};
    enum allocation_kind kind = allocation                                ? allocation->kind
                                : memory_find(runtime.memory, pointer, 1) ? ALLOCATED_DEVICE
                                                                          : ALLOCATED_NOTHING;
    return (struct pointer_attributes){(int)kind, kind ? 0 : ON_NO_DEVICE, kind ? pointer : 0,
                                       kind == ALLOCATED_DEVICE ? 0 : pointer};
}

static enum status describe_memory(size_t *free_bytes, size_t *total_bytes)
{
    (void)GIVE(free_bytes, runtime.memory->capacity_bytes - runtime.memory->used_bytes);
    (void)GIVE(total_bytes, runtime.memory->capacity_bytes);
    return SUCCESS;
}

UNSAFE_CALL(cudaMalloc, (uint64_t * pointer, size_t bytes), allocate(pointer, ALLOCATED_DEVICE, bytes, 0))
UNSAFE_CALL(cudaMallocManaged, (uint64_t * pointer, size_t bytes, unsigned flags),
            bytes && (flags == 1 || flags == 2) ? allocate(pointer, ALLOCATED_MANAGED, bytes, flags) : INVALID_VALUE)
UNSAFE_CALL(cudaMallocHost, (uint64_t * pointer, size_t bytes), allocate(pointer, ALLOCATED_PINNED, bytes, 0))
UNSAFE_CALL(cudaHostAlloc, (uint64_t * pointer, size_t bytes, unsigned flags),
            flags > PINNED_FLAGS ? INVALID_VALUE : allocate(pointer, ALLOCATED_PINNED, bytes, flags))
UNSAFE_CALL(cudaMallocPitch, (uint64_t * pointer, uint64_t *pitch, size_t width, size_t height),
            allocate_pitched(pointer, pitch, width, height, 1))
UNSAFE_CALL(cudaMalloc3D, (struct pitched_pointer * out, struct extent extent), allocate_3d(out, extent))
UNSAFE_CALL(cudaFree, (uint64_t pointer), allocation_free(pointer, false))
UNSAFE_CALL(cudaFreeHost, (uint64_t pointer), allocation_free(pointer, true))
UNSAFE_CALL(cudaHostRegister, (uint8_t * pointer, size_t bytes, unsigned flags), register_host(pointer, bytes, flags))
UNSAFE_CALL(cudaHostUnregister, (uint64_t pointer), unregister_host(pointer))
CALL(cudaHostGetDevicePointer, (uint64_t * out, uint64_t pointer, unsigned flags),
     flags ? INVALID_VALUE : describe_host(out, NULL, pointer))
CALL(cudaHostGetFlags, (unsigned *flags, uint64_t pointer), describe_host(NULL, flags, pointer))
CALL(cudaPointerGetAttributes, (struct pointer_attributes * out, uint64_t pointer),
     GIVE(out, describe_pointer(pointer)))
CALL(cudaMemGetInfo, (size_t * free_bytes, size_t *total_bytes), describe_memory(free_bytes, total_bytes))
