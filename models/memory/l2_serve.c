/* A request's way through the crossbar and L2. */
#include "models/memory/l2_trip.h"

enum { AHEAD = 8, ROUTES = 64 };

/* Where some requests go, found for all at once. A line has the same set and slice number in every partition. */
struct routes {
    uint32_t sets[ROUTES + AHEAD], slices[ROUTES + AHEAD], homes[ROUTES + AHEAD];
};

static ALWAYS_INLINE struct l2_shared_read *shared_read(struct l2_group *group, uint32_t line)
{
    return &group->reads[line * 0x9e3779b1 >> (32 - L2_SHARED_READS_SHIFT)];
}

/* Runs of lines go to the partitions in turn, each round starting with another, and a round's runs go to sets and
 * slices of the same numbers. */
static void find_routes(const struct l2 *l2, const struct l2_ticket *tickets, size_t count, struct routes *restrict out)
{
    struct divisor sets = l2->partitions[0].cache.set_count, homes = l2->homes;
    struct interleave slices = l2->slices;
    uint32_t lines[ROUTES + AHEAD], slice_shift = l2->slice_shift, home_shift = l2->home_shift;
    for (size_t i = 0; i < count; i++)
        lines[i] = tickets[i].line;
    for (size_t i = 0; i < count; i++) {
        uint32_t round, unused;
        out->homes[i] = spread(homes, lines[i] >> home_shift, &round);
        uint32_t at_home = round << home_shift | (lines[i] & ((1u << home_shift) - 1));
        out->sets[i] = spread(sets, at_home, &unused);
        out->slices[i] = interleave_place(slices, at_home >> slice_shift);
    }
}

/* A software prefetch of the request and of the sets that it will look at; it has no simulated effect. */
static ALWAYS_INLINE void warm(struct l2 *l2, const struct l2_ticket *ticket, uint32_t set, uint32_t home)
{
    __builtin_prefetch(ticket->request);
    cache_warm(&l2->partitions[home].cache.sets[set]);
    cache_warm(&l2->partitions[ticket->reads ? ticket->near : !home && l2->partition_count > 1].cache.sets[set]);
    if (ticket->reads)
        __builtin_prefetch(shared_read(&l2->groups[ticket->group], ticket->line));
    else if (l2->writes_in_part)
        __builtin_prefetch(l2->partitions[home].cache.written[set]);
}

/* The first slice that a miss meets widens it to whole bursts. */
static ALWAYS_INLINE uint64_t look_up(struct trip *trip, unsigned sectors)
{
    struct l2 *l2 = trip->l2;
    struct l2_slice *slice = &trip->near->slices[trip->slice];
    uint64_t *counters = trip->counters;
    trip->start_fs = MAX(trip->start_fs, slice->input.free_fs);
    queue_at_tags(trip, trip->near, l2->cycle_fs);
    queue_at(trip, &slice->output, sectors * l2->slice_read_fs);
    counters[L2_REQUESTS]++;
    counters[L2_READ_SECTORS] += sectors;
    if (UNLIKELY(l2->ideal)) {
        counters[L2_READ_HITS] += sectors;
        return trip->start_fs;
    }
    uint32_t missing = trip->granules;
    struct cache_line held = find_or_allocate(trip, trip->near, trip->evict_first, &missing);
    counters[L2_READ_HITS] += sectors - pieces_in(l2->sectors, missing);
    missing = pieces_widen(l2->bursts, missing);
    if (!missing || trip->home == trip->near)
        return fetch(trip, held, line_lacks(held, missing));
    uint64_t asked_fs = held.set->valid[held.way] ? 0 : line_arrival_time(held, trip->now_fs);
    uint32_t wanted = missing = line_lacks(held, missing);
    sectors = pieces_in(l2->sectors, wanted);
    cross_bridge(trip, trip->near, sectors * l2->bridge_fs + l2->bridge_request_fs);
    queue_at_tags(trip, trip->home, l2->cycle_fs);
    struct cache_line original = find_or_allocate(trip, trip->home, trip->evict_first, &missing);
    counters[FAR_READ_SECTORS] += sectors;
    counters[FAR_READ_HITS] += sectors - pieces_in(l2->sectors, missing);
    uint64_t arrival_fs = fetch(trip, original, missing);
    arrival_fs = MAX(MAX(arrival_fs, asked_fs), through_fs(trip)) + l2->far_fs;
    fill(held, wanted, arrival_fs);
    return arrival_fs;
}

static ALWAYS_INLINE uint64_t read(struct trip *trip)
{
    struct l2 *l2 = trip->l2;
    struct l2_group *group = trip->client->ports;
    struct l2_shared_read *shared = l2->coalescer_reads > 1 ? shared_read(group, trip->line) : NULL;
    unsigned sectors = pieces_in(l2->sectors, trip->granules);
    uint64_t arrival_fs;
    if (shared && shared->line == trip->line && trip->now_fs < shared->arrival_fs + l2->coalescer_fs &&
        shared->readers < l2->coalescer_reads && !(eighths_of(trip->granules) & ~shared->eighths)) {
        shared->readers++;
        arrival_fs = shared->arrival_fs;
    } else {
        queue_at(trip, &group->read, sectors * l2->group_read_fs);
        arrival_fs = look_up(trip, sectors);
        hold_up(trip);
        arrival_fs = MAX(arrival_fs, through_fs(trip));
        if (shared)
            *shared = (struct l2_shared_read){arrival_fs, trip->line, eighths_of(trip->granules), 1};
    }
    uint64_t service_fs = sectors * l2->sm_read_fs;
    trip->counters[SM_READ_SECTORS] += sectors;
    trip->counters[SM_READ_REQUESTS]++;
    trip->counters[CROSSBAR_READ_BUSY] += service_fs;
    queue_at(trip, trip->client->read, service_fs);
    return MAX(arrival_fs, trip->start_fs) + service_fs - l2->sm_read_fs;
}

/* The home invalidates whole copies in the other partitions, which takes a look-up there. A copy that is
 * still on its way has to arrive first, and only then can be asked for again. */
static ALWAYS_INLINE void drop_copies(struct trip *trip, const struct l2_partition *kept)
{
    struct l2 *l2 = trip->l2;
    for (struct l2_partition *other = l2->partitions; other < l2->partitions + l2->partition_count; other++) {
        if (other == trip->home || other == kept)
            continue;
        struct cache_line copy = cache_look_up(&other->cache, trip->set, trip->line);
        if (copy.way == CACHE_NO_WAY)
            continue;
        if (other != trip->near) {
            await_fill(trip, other, copy);
            queue_at_tags(trip, other, l2->cycle_fs);
        }
        uint64_t arrival_fs = line_arrival_time(copy, trip->now_fs);
        if (LIKELY(arrival_fs == trip->now_fs)) {
            cache_drop(&other->cache, copy);
        } else {
            line_drop_valid(copy, UINT32_MAX);
            trip->start_fs = MAX(trip->start_fs, arrival_fs - MIN(arrival_fs, l2->far_fs));
        }
    }
}

/* Data crosses to the near slice. */
static ALWAYS_INLINE void send_data(struct trip *trip, unsigned sectors, enum request_kind kind)
{
    struct l2 *l2 = trip->l2;
    unsigned flits = request_flits(l2->sectors, trip->granules, kind);
    trip->counters[L2_REQUESTS]++;
    trip->counters[SM_WRITE_REQUESTS]++;
    trip->counters[L2_INPUT_BUSY] += flits * l2->slice_write_fs;
    queue_at(trip, &trip->client->ports->write, sectors * l2->group_write_fs);
    queue_at(trip, &trip->near->slices[trip->slice].input, flits * l2->slice_write_fs);
}

static ALWAYS_INLINE struct cache_line write_at(struct trip *trip, struct l2_partition *partition, bool evict_first)
{
    uint32_t unused = 0;
    struct cache_line held = find_or_allocate(trip, partition, evict_first, &unused);
    await_fill(trip, partition, held);
    queue_at_tags(trip, partition, trip->l2->write_cycle_fs);
    return held;
}

/* Notes a request as the last at its slice's atomic unit, and returns whether the one before had any of its bytes. */
static ALWAYS_INLINE bool overlaps_last(struct l2_slice *slice, const struct trip *trip)
{
    bool overlaps = slice->atomic_line == trip->line && slice->atomic_granules & trip->granules;
    slice->atomic_line = trip->line;
    slice->atomic_granules = trip->granules;
    return overlaps;
}

/* Part of a sector is merged in the atomic unit, if the rest is there or was just written. */
static ALWAYS_INLINE void merge(struct trip *trip, struct cache_line held, uint32_t sectors)
{
    struct l2_slice *slice = &trip->home->slices[trip->slice];
    if (overlaps_last(slice, trip) || sectors != line_lacks(held, sectors)) {
        queue_at(trip, &slice->atomics, trip->l2->merge_fs);
        trip->counters[L2_MERGE_BUSY] += trip->l2->merge_fs;
    }
}

/* A write goes through its own partition's copy to the home, where it stays as long as any other line. */
static ALWAYS_INLINE uint64_t write(struct trip *trip)
{
    struct l2 *l2 = trip->l2;
    uint32_t whole = pieces_whole(l2->sectors, trip->granules);
    unsigned sectors = pieces_count(l2->sectors, trip->granules);
    trip->counters[L2_WRITE_SECTORS] += sectors;
    send_data(trip, sectors, REQUEST_WRITE);
    if (UNLIKELY(l2->ideal))
        return trip->start_fs;
    drop_copies(trip, trip->near);
    struct cache_line held = write_at(trip, trip->home, false);
    if (whole != trip->granules)
        merge(trip, held, pieces_widen(l2->sectors, trip->granules & ~whole));
    make_dirty(trip, held);
    bool is_far = trip->home != trip->near;
    if (is_far) {
        trip->counters[FAR_WRITE_SECTORS] += sectors;
        cross_bridge(trip, trip->home, sectors * l2->bridge_fs);
        line_add_valid(write_at(trip, trip->near, trip->evict_first), whole);
    }
    hold_up(trip);
    return through_fs(trip) + (is_far ? l2->far_fs : 0);
}

/* The time that a request takes of its slice's atomic unit. */
static ALWAYS_INLINE uint64_t atomic_service(const struct trip *trip, struct l2_slice *slice,
                                             const struct request *request, unsigned sectors)
{
    const struct l2 *l2 = trip->l2;
    uint64_t service_fs = sectors * (trip->granules == UINT32_MAX ? l2->line_atomic_fs : l2->atomic_fs);
    return overlaps_last(slice, trip) && request->is_slow_atomic ? MAX(service_fs, l2->slow_atomic_fs) : service_fs;
}

/* Atomics are done at the home. Their own partition passes them on as they are, so a far one fetches only its sectors.
 */
static ALWAYS_INLINE uint64_t atomic(struct trip *trip, const struct request *request)
{
    struct l2 *l2 = trip->l2;
    struct l2_slice *slice = &trip->home->slices[trip->slice];
    unsigned sectors = pieces_count(l2->sectors, trip->granules);
    bool is_near = trip->home == trip->near;
    uint64_t service_fs = atomic_service(trip, slice, request, sectors), arrival_fs = 0;
    trip->counters[request->kind == REQUEST_ATOMIC ? L2_ATOMIC_SECTORS : L2_REDUCE_SECTORS] += sectors;
    send_data(trip, sectors, REQUEST_ATOMIC);
    queue_at_tags(trip, trip->home, l2->cycle_fs);
    queue_at(trip, &slice->atomics, service_fs);
    if (!is_near) {
        trip->counters[FAR_ATOMIC_SECTORS] += sectors;
        queue_at_tags(trip, trip->near, l2->cycle_fs);
        cross_bridge(trip, trip->home, sectors * l2->bridge_fs);
        if (request->kind == REQUEST_ATOMIC)
            cross_bridge(trip, trip->near, sectors * l2->bridge_fs);
    }
    if (!l2->ideal) {
        uint32_t missing = pieces_widen(l2->sectors, trip->granules);
        drop_copies(trip, NULL);
        struct cache_line held = find_or_allocate(trip, trip->home, false, &missing);
        arrival_fs = fetch(trip, held, is_near ? line_lacks(held, pieces_widen(l2->bursts, missing)) : missing);
        make_dirty(trip, held);
    }
    trip->beyond_fs = through_fs(trip); /* they queue as deep as misses do */
    trip->start_fs = trip->now_fs;
    hold_up(trip);
    return MAX(arrival_fs, through_fs(trip)) + (is_near ? 0 : l2->far_fs) + l2->atomic_latency_fs;
}

static ALWAYS_INLINE struct trip start_trip(struct l2 *l2, const struct request *request, const struct routes *routes,
                                            size_t i)
{
    struct l2_client *client = &l2->clients[request->sm];
    return (struct trip){l2,
                         request->counters,
                         request->time_fs,
                         request->time_fs,
                         0,
                         request->line,
                         request->granules,
                         routes->sets[i],
                         routes->slices[i],
                         client,
                         client->near,
                         &l2->partitions[routes->homes[i]],
                         false,
                         false};
}

/* Slices lie at different distances from each GPC. */
static ALWAYS_INLINE uint64_t finish_trip(struct trip *trip, const struct request *request)
{
    uint32_t distance = (trip->slice + 1) * 0x9e3779b1 + trip->client->group * 0x5bd1e995;
    return trip->l2->latency_fs - trip->l2->spread_fs + (trip->l2->spread_fs * distance >> 31) +
           (LIKELY(request->kind == REQUEST_READ) ? read(trip)
            : request->kind == REQUEST_WRITE      ? write(trip)
                                                  : atomic(trip, request));
}

/* Fetches a whole line that no SM waits for: to its home, or on to the request's own partition. It counts only what
 * it causes beyond L2. */
static void fetch_line(struct l2 *l2, const struct request *cause, uint32_t line, bool only_home, unsigned hints)
{
    uint64_t counters[COUNTER_COUNT] = {0};
    struct routes routes;
    find_routes(l2, &(struct l2_ticket){.line = line}, 1, &routes);
    struct trip trip = start_trip(l2, cause, &routes, 0);
    trip.line = line;
    trip.granules = UINT32_MAX;
    trip.near = only_home ? trip.home : trip.near;
    trip.evict_first = hints & HINT_EVICT_FIRST;
    memcpy(counters, cause->counters, L3_READ_BYTES * sizeof *counters);
    look_up(&trip, 0);
    memcpy(cause->counters, counters, L3_READ_BYTES * sizeof *counters);
}

static struct cache_line find_at_home(struct l2 *l2, uint32_t line, struct l2_partition **home)
{
    struct routes routes;
    find_routes(l2, &(struct l2_ticket){.line = line}, 1, &routes);
    *home = &l2->partitions[routes.homes[0]];
    return cache_look_up(&(*home)->cache, routes.sets[0], line);
}

/* One predictor, the first partition's, sees all reads. */
static void run_prefetcher(struct l2 *l2, const struct request *request, bool missed)
{
    uint32_t lines[PREFETCH_MOST_LINES];
    struct l2_partition *home;
    struct cache_line held = find_at_home(l2, request->line, &home);
    struct prefetch joint = l2->partitions->prefetch;
    joint.unused = home->prefetch.unused;
    struct demand_read read = {{request->line, request->granules},
                               request->sender,
                               missed,
                               held.way != CACHE_NO_WAY &&
                                   line_arrival_time(held, request->time_fs) > request->time_fs};
    for (unsigned i = 0, count = prefetch_predict(&joint, &home->cache, held, read, request->counters, lines);
         i < count; i++) {
        uint32_t wanted = lines[i] ? prefetch_wanted(find_at_home(l2, lines[i], &home)) : 0;
        if (!wanted)
            continue;
        fetch_line(l2, request, lines[i], true, 0);
        if ((held = find_at_home(l2, lines[i], &home)).way != CACHE_NO_WAY)
            prefetch_note(&home->prefetch, &home->cache, held, wanted, request->counters);
    }
}

static __attribute__((noinline)) uint64_t serve_with_hints(struct l2 *l2, const struct request *request,
                                                           const struct routes *routes, size_t i)
{
    const struct l2_window *window = &l2->window;
    struct trip trip = start_trip(l2, request, routes, i);
    unsigned hints = request->hints;
    uint64_t answer_fs = request->time_fs + l2->latency_fs;
    if (request->line - window->first_line < window->lines)
        hints |= window->hints[mix64(request->line) % (1 << 16) >= window->share_of_first];
    trip.evict_first = hints & HINT_EVICT_FIRST;
    if (hints & HINT_ONLY_FETCH)
        fetch_line(l2, request, request->line, true, hints);
    else
        answer_fs = finish_trip(&trip, request);
    bool missed = trip.missed && request->kind == REQUEST_READ;
    if (missed && hints & HINT_WHOLE_LINE)
        fetch_line(l2, request, request->line, false, hints);
    if (missed && hints & HINT_NEIGHBOUR && request->line > 1)
        fetch_line(l2, request, request->line ^ 1, true, hints);
    if (l2->prefetches && request->kind == REQUEST_READ)
        run_prefetcher(l2, request, missed);
    struct cache_line held = cache_look_up(&trip.home->cache, trip.set, request->line);
    if (held.way != CACHE_NO_WAY && hints & HINT_EVICT_LAST)
        line_set_evict_last(&trip.home->cache, held, l2->most_persisting);
    else if (held.way != CACHE_NO_WAY && hints & HINT_EVICT_FIRST)
        held.set->evict_last &= (uint16_t) ~(1u << held.way);
    return answer_fs;
}

/* A request that waits for its translation takes its turn in L2 at once, and is answered that much later. */
static ALWAYS_INLINE uint64_t serve(struct l2 *l2, struct request *request, const struct routes *routes, size_t i)
{
    uint64_t answer_fs;
    struct l1_tlb *tlb = &l2->clients[request->sm].tlb;
    if (UNLIKELY(request->hints | l2->window.lines | l2->prefetches)) {
        answer_fs = serve_with_hints(l2, request, routes, i);
    } else {
        struct trip trip = start_trip(l2, request, routes, i);
        answer_fs = finish_trip(&trip, request);
    }
    return request->time_fs = answer_fs + tlb_translate(&l2->tlb, tlb, request);
}

static uint64_t serve_on_card(struct l2 *l2, const struct l2_ticket *tickets, size_t count)
{
    struct routes routes;
    uint64_t first_fs = NEVER;
    for (size_t left = count; left; tickets += MIN(left, ROUTES), left -= MIN(left, ROUTES)) {
        find_routes(l2, tickets, MIN(left, ROUTES + AHEAD), &routes);
        for (size_t i = 0; left == count && i < MIN(left, AHEAD); i++)
            warm(l2, &tickets[i], routes.sets[i], routes.homes[i]);
        for (size_t i = 0; i < MIN(left, ROUTES); i++) {
            if (LIKELY(i + AHEAD < left))
                warm(l2, &tickets[i + AHEAD], routes.sets[i + AHEAD], routes.homes[i + AHEAD]);
            uint64_t answer_fs = serve(l2, tickets[i].request, &routes, i);
            first_fs = MIN(first_fs, answer_fs);
        }
    }
    return first_fs;
}

/* When the request's page reaches the card; NEVER if it stays on the host. */
static uint64_t page_arrival(struct l2 *l2, const struct request *request)
{
    struct host_page *page = host_page_of_line(l2->host, request->line);
    if (!page)
        return 0;
    return page->place == PAGE_MAPPED ? NEVER : host_touch(l2->host, page, request->time_fs, request->counters);
}

static uint64_t serve_on_host(struct l2 *l2, struct request *request)
{
    bool reads = request->kind == REQUEST_READ;
    request->counters[reads ? SM_READ_REQUESTS : SM_WRITE_REQUESTS]++;
    return request->time_fs =
               l2->latency_fs +
               host_access(l2->host, reads ? pieces_widen(l2->bursts, request->granules) : request->granules,
                           reads || request->kind == REQUEST_ATOMIC, !reads, request->time_fs, request->counters);
}

/* A request whose page is still on its way takes its turn in L2 now, and is answered once the page has come. */
uint64_t SIMD_NAME(l2_serve)(struct l2 *l2, const struct l2_ticket *tickets, size_t count)
{
    uint64_t first_fs = NEVER;
    size_t served = 0;
    for (size_t i = 0; l2->has_host_pages && i < count; i++) {
        struct request *request = tickets[i].request;
        uint64_t arrival_fs = page_arrival(l2, request);
        if (arrival_fs <= request->time_fs)
            continue;
        uint64_t earlier_fs = serve_on_card(l2, tickets + served, i - served + (arrival_fs != NEVER));
        request->time_fs =
            arrival_fs == NEVER ? serve_on_host(l2, request) : MAX(request->time_fs, arrival_fs + l2->latency_fs);
        first_fs = MIN(first_fs, MIN(earlier_fs, request->time_fs));
        served = i + 1;
    }
    uint64_t rest_fs = serve_on_card(l2, tickets + served, count - served);
    return MIN(first_fs, rest_fs);
}
