/* Managed memory: which pages the host has touched, and the program's advice and prefetches.
 *
 * The host and the simulator each have a mapping of the same pages. The host's page table entries are dropped at each
 * look, so those that are back at the next show what it has touched, through system calls too. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "app/cudart/stream.h"

enum { PAGES_A_READ = 256, SMALLEST_HOST_PAGE = 4096 };

/* Each piece of advice has one number that sets it, and the next takes it back. */
enum memory_advice { READ_MOSTLY = 1, PREFERRED_LOCATION = 3, ACCESSED_BY = 5, LAST_ADVICE = 6 };

struct managed {
    size_t place; /* in `all` */
    struct advised_page {
        bool read_mostly, prefers_host, is_accessed_by_card;
        uint64_t checksum; /* of a read-mostly page, when it was last looked at */
    } pages[];
};

static VEC(struct allocation *) all;

static uint64_t page_count(const struct allocation *allocation)
{
    return ceil_div(allocation->region->bytes, HOST_PAGE_BYTES);
}

static struct host_page *page_of(const struct allocation *allocation, uint64_t index)
{
    return host_page_at(host_link(), allocation->region->address + index * HOST_PAGE_BYTES);
}

static uint8_t *host_view(const struct region *region)
{
    return (uint8_t *)(uintptr_t)region->address; // NOLINT(performance-no-int-to-ptr)
}

static _Noreturn void fail(const char *what)
{
    struct diag diag = {0};
    diag_error(&diag, NOWHERE, "cannot %s managed memory: %s; use fewer or smaller allocations, or cudaMalloc", what,
               strerror(errno));
    runtime_give_up(&diag);
}

void managed_adopt(struct allocation *allocation)
{
    struct region *region = allocation->region;
    errno = ENOMEM;
    void *own = memory_host_has(region->bytes) ? mmap(NULL, region->bytes, PROT_READ | PROT_WRITE,
                                                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                               : MAP_FAILED;
    if (own != MAP_FAILED && region->data)
        memcpy(own, region->data, region->bytes);
    if (own == MAP_FAILED ||
        mremap(own, 0, region->bytes, MREMAP_MAYMOVE | MREMAP_FIXED, host_view(region)) == MAP_FAILED)
        fail("map");
    region->data = own;
    region->borrowed = true;
    allocation->managed = xcalloc(1, sizeof(struct managed) + page_count(allocation) * sizeof(struct advised_page));
    allocation->managed->place = all.count;
    VEC_PUSH(all, allocation);
    for (uint64_t i = 0; i < page_count(allocation); i++)
        *page_of(allocation, i) = (struct host_page){.place = PAGE_UNTOUCHED};
}

void managed_release(struct allocation *allocation)
{
    all.at[allocation->managed->place] = VEC_LAST(all);
    all.at[--all.count]->managed->place = allocation->managed->place;
    munmap(allocation->region->data, allocation->region->bytes);
    munmap(host_view(allocation->region), allocation->region->bytes);
    free(allocation->managed);
}

/* Advice can make the card reach a page over the link, where it would otherwise fetch it. */
static void heed_advice(const struct allocation *allocation, uint64_t index)
{
    const struct advised_page *advice = &allocation->managed->pages[index];
    struct host_page *page = page_of(allocation, index);
    jobs_end_loop(runtime.session);
    bool stays = !advice->read_mostly && (advice->prefers_host || advice->is_accessed_by_card);
    if (page->place == PAGE_ON_HOST || page->place == PAGE_MAPPED ||
        (page->place == PAGE_UNTOUCHED && advice->prefers_host))
        page->place = stays ? PAGE_MAPPED : PAGE_ON_HOST;
}

static uint64_t checksum_of(const struct allocation *allocation, uint64_t index)
{
    const struct region *region = allocation->region;
    return hash_bytes(region->data + index * HOST_PAGE_BYTES,
                      MIN(region->bytes - index * HOST_PAGE_BYTES, HOST_PAGE_BYTES), 0);
}

/* The card keeps its copy of a read-mostly page until someone writes it. */
static void note_touch(const struct allocation *allocation, uint64_t index)
{
    struct advised_page *advice = &allocation->managed->pages[index];
    uint64_t before = advice->checksum;
    if (advice->read_mostly && (advice->checksum = checksum_of(allocation, index)) == before &&
        page_of(allocation, index)->place == PAGE_ON_CARD)
        return;
    *page_of(allocation, index) = (struct host_page){.place = PAGE_ON_HOST};
    heed_advice(allocation, index);
}

static void look_at(const struct allocation *allocation, int page_map)
{
    enum { PRESENT_BIT = 63 };
    static uint64_t entries[PAGES_A_READ * HOST_PAGE_BYTES / SMALLEST_HOST_PAGE];
    const struct region *region = allocation->region;
    uint64_t host_page = (uint64_t)getpagesize(), last = UINT64_MAX;
    for (uint64_t offset = 0; offset < region->bytes; offset += (uint64_t)PAGES_A_READ * HOST_PAGE_BYTES) {
        uint64_t count = ceil_div(MIN(region->bytes - offset, (uint64_t)PAGES_A_READ * HOST_PAGE_BYTES), host_page);
        if (pread(page_map, entries, count * sizeof *entries,
                  (off_t)((region->address + offset) / host_page * sizeof *entries)) < 0)
            fail("read /proc/self/pagemap to follow");
        for (uint64_t i = 0; i < count; i++)
            if (entries[i] >> PRESENT_BIT && (offset + i * host_page) / HOST_PAGE_BYTES != last)
                note_touch(allocation, last = (offset + i * host_page) / HOST_PAGE_BYTES);
    }
    if (last != UINT64_MAX)
        madvise(host_view(region), region->bytes, MADV_DONTNEED);
}

/* A touch is a page fault, so there is nothing to see unless the process has had one. Where allocations are many, all
 * are looked at only as often as faults pay for it, which keeps the cost linear; those that are named, always. */
void managed_follow_host(const void *pointers, size_t bytes)
{
    enum { LOOKS_A_FAULT = 32 };
    static long faults; /* when all were last looked at */
    struct rusage usage;
    if (!all.count || getrusage(RUSAGE_SELF, &usage) || usage.ru_minflt + usage.ru_majflt == faults)
        return;
    int page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (page_map < 0)
        fail("open /proc/self/pagemap to follow");
    if ((size_t)(usage.ru_minflt + usage.ru_majflt - faults) * LOOKS_A_FAULT >= all.count) {
        faults = usage.ru_minflt + usage.ru_majflt;
        bytes = 0;
        VEC_EACH (allocation, all)
            look_at(*allocation, page_map);
    }
    const struct allocation *named;
    for (size_t at = 0; (named = allocation_next(pointers, bytes, &at));)
        if (named->managed)
            look_at(named, page_map);
    close(page_map);
}

/* The managed allocation that holds a range, and the range's pages; or NULL. */
static struct allocation *find_pages(uint64_t address, uint64_t bytes, uint64_t *first, uint64_t *end)
{
    struct allocation *allocation = allocation_at(address);
    if (!allocation || !allocation->managed || !bytes || bytes > allocation->address + allocation->bytes - address)
        return NULL;
    *first = (address - allocation->region->address) / HOST_PAGE_BYTES;
    *end = ceil_div(address - allocation->region->address + bytes, HOST_PAGE_BYTES);
    return allocation;
}

uint64_t managed_prefetch(uint64_t address, uint64_t bytes, enum link_way way, uint64_t now_fs)
{
    uint64_t index = 0, end = 0, done_fs = now_fs, row[COUNTER_COUNT] = {0};
    for (const struct allocation *allocation = find_pages(address, bytes, &index, &end); index < end; index++) {
        if (way == TO_HOST && allocation->managed->pages[index].read_mostly)
            continue;
        uint64_t moved_fs = host_prefetch(host_link(), page_of(allocation, index), way, now_fs, row);
        done_fs = MAX(done_fs, moved_fs);
        heed_advice(allocation, index);
    }
    return done_fs;
}

uint64_t managed_fault_in(const struct allocation *allocation, uint64_t now_fs)
{
    uint64_t done_fs = now_fs, row[COUNTER_COUNT] = {0};
    for (uint64_t i = 0; i < page_count(allocation); i++)
        if (page_of(allocation, i)->place != PAGE_MAPPED) {
            uint64_t moved_fs = host_touch(host_link(), page_of(allocation, i), now_fs, row);
            done_fs = MAX(done_fs, moved_fs);
        }
    return done_fs;
}

/* A location is a kind and a number, in one register. CUDA 12's first form has a device's number, or -1 for the host.
 */
static enum status read_location(uint64_t location, bool is_old, enum link_way *way)
{
    enum { DEVICE = 1, LAST_KIND = 4 };
    int32_t kind = is_old ? DEVICE + ((int32_t)location == -1) : (int32_t)location;
    *way = kind == DEVICE ? TO_CARD : TO_HOST;
    return kind < DEVICE || kind > LAST_KIND                            ? INVALID_VALUE
           : kind == DEVICE && (int32_t)(location >> (is_old ? 0 : 32)) ? INVALID_DEVICE
                                                                        : SUCCESS;
}

static enum status advise(uint64_t address, uint64_t bytes, unsigned advice, uint64_t location, bool is_old)
{
    uint64_t index = 0, end = 0;
    enum link_way way = TO_CARD;
    const struct allocation *allocation = find_pages(address, bytes, &index, &end);
    if (!allocation || advice - 1 >= LAST_ADVICE)
        return INVALID_VALUE;
    enum status status =
        advice == PREFERRED_LOCATION || advice >= ACCESSED_BY ? read_location(location, is_old, &way) : SUCCESS;
    managed_follow_host(&address, sizeof address);
    for (bool sets = advice % 2; !status && index < end; index++) {
        struct advised_page *page = &allocation->managed->pages[index];
        if (advice < PREFERRED_LOCATION) {
            page->read_mostly = sets;
            page->checksum = checksum_of(allocation, index);
        } else if (advice < ACCESSED_BY) {
            page->prefers_host = sets && way == TO_HOST;
        } else if (way == TO_CARD) {
            page->is_accessed_by_card = sets;
        }
        heed_advice(allocation, index);
    }
    return status;
}

static enum status prefetch(uint64_t address, uint64_t bytes, uint64_t location, bool is_old, struct stream *stream)
{
    struct work work = {WORK_PREFETCH, .to.pointer = address, .extent = {bytes, 1, 1}};
    enum status status = find_pages(address, bytes, &(uint64_t){0}, &(uint64_t){0})
                             ? read_location(location, is_old, &work.way)
                             : INVALID_VALUE;
    return status ? status : stream_submit(stream, work);
}

#define RANGE uint64_t address, size_t bytes

CALL(cudaMemAdvise, (RANGE, unsigned advice, uint64_t location),
     advise(address, bytes, advice, location, runtime_is_12()))
CALL(cudaMemAdvise_v2, (RANGE, unsigned advice, uint64_t location), advise(address, bytes, advice, location, false))
CALL(cudaMemPrefetchAsync, (RANGE, uint64_t location, struct stream *old_stream, struct stream *stream),
     prefetch(address, bytes, location, runtime_is_12(), runtime_is_12() ? old_stream : stream))
CALL(cudaMemPrefetchAsync_v2, (RANGE, uint64_t location, unsigned flags, struct stream *stream),
     flags ? INVALID_VALUE : prefetch(address, bytes, location, false, stream))
