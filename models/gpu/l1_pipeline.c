/* The pipeline from a warp to L1: the time that an access takes of the tags and the data array, and the scoreboard slot
 * that waits for its misses. */
#include <limits.h>

#include "models/gpu/parts.h"

static ALWAYS_INLINE struct l1_access begin(struct warp *warp, const struct step *step, enum request_kind kind,
                                            unsigned slot, uint64_t *row, uint64_t start_fs, uint64_t ready_fs)
{
    struct sm *sm = warp->block->sm;
    uint32_t waiter = slot == SPARE_SLOT ? WAITER_NONE : waiter_slot(warp, slot);
    return (struct l1_access){.l1 = &sm->l1,
                              .counters = row,
                              .start_fs = start_fs,
                              .ready_fs = ready_fs,
                              .settled_fs = sm->gpu->start_fs,
                              .sender = sender_of(sm, kind, step, waiter),
                              .waiter = waiter,
                              .stream = step->op * SM_MAX_WARPS + warp->place,
                              .reads = kind == REQUEST_READ,
                              .evict_first = step->flags & OP_EVICT_FIRST,
                              .evict_last = step->flags & OP_STAYS_IN_L1};
}

static ALWAYS_INLINE void end(const struct l1_access *a, struct sm *sm, struct warp *warp, unsigned slot)
{
    if (slot != SPARE_SLOT) {
        READY_FS(sm, warp, slot) = MAX(READY_FS(sm, warp, slot), a->ready_fs);
        OPEN(sm, warp, slot) += a->awaited;
        warp->pending |= (uint64_t)(a->awaited != 0) << slot;
    }
}

/* Returns how many sectors they touch. */
static ALWAYS_INLINE unsigned pass_lines(struct l1_access *a, const struct thread_block *block, const struct step *step,
                                         const union word *words, unsigned count, uint32_t shift, enum l1_path path)
{
    struct l1 *l1 = a->l1;
    enum l1_write_policy policy = step->flags & OP_BYPASS_L1 ? WRITE_AROUND : block->sm->gpu->l1_write_policy;
    unsigned sectors = 0;
    struct line_access seen = {0}; /* the requests of a copy may ask for a sector twice, which counts once */
    for (unsigned i = 1; (path == PATH_LOAD || path == PATH_STORE) && count > 2 && i < count; i++)
        cache_warm(&l1->data.sets[cache_set_of(&l1->data, words[i].line.line + shift)]);
    for (const union word *word = words; word < words + count; word++) {
        uint32_t line = word->line.line + shift, granules = word->line.granules;
        uint32_t counted = path == PATH_BYPASS && seen.line == line ? seen.granules : 0;
        seen = (struct line_access){line, counted | pieces_widen(l1->misses.sectors, granules)};
        sectors += pieces_in(l1->misses.sectors, seen.granules & ~counted);
        footprint_note(block, (struct line_access){line, granules}, (struct request){.sender = a->sender}.kind,
                       a->counters);
        if (path == PATH_LOAD) {
            unsigned late = a->late;
            bool missed = l1_load(a, line, granules);
            if (UNLIKELY(l1->prefetch.policy))
                l1_prefetch(l1,
                            (struct demand_read){
                                {line, granules}, (uint64_t)(word - words) << 32 | a->stream, missed, a->late > late},
                            a->start_fs, a->counters);
        } else if (path == PATH_STORE) {
            l1_store(a, line, granules, policy);
            struct gpu_observer *observer = UNLIKELY(policy == WRITE_BACK) ? block->running->launch->observer : NULL;
            if (observer && observer->kept_store)
                observer->kept_store(observer, a->counters, line);
        } else if (path == PATH_IDEAL) {
            a->hits = sectors;
        } else {
            l1_send(a, line, path == PATH_BYPASS ? pieces_widen(l1->misses.sectors, granules) : granules);
        }
    }
    return sectors;
}

/* Lines whose tags are in one bank take turns. */
static unsigned deepest_tag_bank(const union word *words, unsigned count, uint32_t shift)
{
    uint64_t depths = 0;
    unsigned deepest = 0;
    for (unsigned i = 0; i < count; i++) {
        uint32_t line = words[i].line.line + shift;
        line ^= line >> 8;
        line ^= line >> 4;
        depths += UINT64_C(1) << 16 * ((line ^ line >> 2) % TAG_BANKS);
    }
    for (; depths; depths >>= 16)
        deepest = MAX(deepest, depths & 0xffff);
    return deepest;
}

/* A load that misses reads the data array once its lines have come. Its own requests leave one after another, and
 * meanwhile the loads before it are read. */
static ALWAYS_INLINE void read_later(struct sm *sm, struct warp *warp, unsigned slot, unsigned wavefronts,
                                     unsigned requests)
{
    unsigned kept = warp->unread_slots >> slot & 1, all = kept * UNREAD(sm, warp, slot).all,
             last = kept * UNREAD(sm, warp, slot).last;
    UNREAD(sm, warp, slot).all = (uint16_t)MIN(all + wavefronts, UINT16_MAX);
    UNREAD(sm, warp, slot).last = (uint16_t)MIN(last - MIN(last, requests) + wavefronts, UINT16_MAX);
    warp->unread_slots |= (uint8_t)(1u << slot);
}

/* Stores gather in a buffer, which is sent on once no more follow. Schedulers that have stores waiting take turns, so
 * each has only its share of the buffer. Where several do, the turns are uneven: one more or one fewer may come
 * between, and more still behind a busy port. */
static ALWAYS_INLINE void open_combining(struct l1_access *a, struct sm *sm, const struct warp *warp,
                                         const struct step *step, uint64_t now_fs)
{
    const struct timing *timing = warp->timing;
    uint64_t last_fs = 0,
             drain_fs = timing->combining_lines * miss_queue_write_fs(&sm->l1.misses, UINT32_MAX, REQUEST_WRITE);
    unsigned storing = 1u << warp->scheduler;
    EACH_BIT (place, sm->on_queue)
        storing |= 1u << sm->residents->warps[place].scheduler;
    for (unsigned i = 0; i < sm->gpu->schedulers; i++) {
        storing |= (unsigned)(sm->stored_fs[i] + drain_fs > now_fs) << i;
        last_fs = MAX(last_fs, sm->stored_fs[i]);
    }
    if (!(step->follows_store && sm->last_storer == warp) && a->start_fs > last_fs + timing->combining_fs)
        sm->storing_since_fs = a->start_fs;
    unsigned takers = count_bits(storing), luck = takers > 2 ? (warp->index + warp->block->index) % 3 : 1;
    bool is_pushed_out = luck == 2 && sm->l1.misses.free_fs > a->start_fs + drain_fs / 2;
    a->combines_lines = is_pushed_out ? 0 : timing->combining_lines / (takers - 1 + luck);
    a->combines_fs = MAX(sm->storing_since_fs, 1) - 1;
    sm->last_storer = warp;
}

static ALWAYS_INLINE uint64_t access_by(struct warp *warp, const struct step *step, const union word *words,
                                        uint64_t *row, uint64_t event_fs, uint64_t now_fs, enum l1_path path)
{
    struct resolved_access access = (words++)->access;
    struct thread_block *block = warp->block;
    struct sm *sm = block->sm;
    const struct timing *timing = warp->timing;
    bool copies = path != PATH_STORE && path != PATH_UPDATE && step->kind == OP_COPY,
         local = access.space == SPACE_LOCAL;
    uint32_t shift = UNLIKELY(local) ? (sm->index * SM_MAX_WARPS + warp->place) * block->running->frame_lines
                                     : block->shifts[access.shift];
    uint64_t data_fs = access.cycles * timing->l1_wavefront_fs;
    unsigned tags = access.tags || access.count * timing->tag_fs <= data_fs
                        ? access.tags
                        : deepest_tag_bank(words, access.count, shift);
    uint64_t service_fs = MAX(data_fs, tags * timing->tag_fs), granted_fs = MAX(sm->data_fs, event_fs),
             tagged_fs =
                 (path == PATH_LOAD || path == PATH_BYPASS) && !copies ? MAX(sm->tags_fs, event_fs) : granted_fs,
             entered_fs = throttle_enter(sm, MAX(tagged_fs, now_fs)), start_fs = entered_fs,
             drained_fs = MAX(start_fs, granted_fs) + service_fs;
    sm->tags_fs = MAX(sm->tags_fs, event_fs) + service_fs;
    unsigned slot = path == PATH_STORE ? SPARE_SLOT
                    : copies           ? group_slot(warp, GROUP_COPY)
                                       : MIN(step->slot, SPARE_SLOT);
    enum request_kind kind = path == PATH_STORE        ? REQUEST_WRITE
                             : path != PATH_UPDATE     ? REQUEST_READ
                             : step->kind == OP_ATOMIC ? REQUEST_ATOMIC
                                                       : REQUEST_REDUCE;
    struct l1_access a = begin(warp, step, kind, slot, row, start_fs, drained_fs + timing->l1_fs);
    if (UNLIKELY(a.reads && step->kind == OP_TEXTURE)) {
        start_fs = MAX(sm->texture_fs, start_fs);
        sm->texture_fs = start_fs + WARP_LANES * timing->texture_lane_fs;
        a.start_fs = start_fs + timing->texture_fs;
        a.ready_fs = sm->texture_fs + timing->l1_fs + timing->texture_fs;
    }
    if (path == PATH_STORE)
        open_combining(&a, sm, warp, step, now_fs);
    uint32_t made = sm->l1.misses.made;
    unsigned sectors = pass_lines(&a, block, step, words, access.count, shift, path);
    made = sm->l1.misses.made - made;
    sm->lead_fs = made ? a.start_fs - entered_fs : sm->lead_fs;
    if (!a.reads) /* what goes to L2 is read out again */
        service_fs += made * timing->l1_wavefront_fs;
    else if (path == PATH_BYPASS && copies)
        service_fs += made * timing->copy_fs;
    sm->data_fs = granted_fs + service_fs;
    if (a.reads && slot < CHAR_BIT && a.late) {
        unsigned late =
            a.late >= access.count ? access.cycles : (unsigned)ceil_div(access.cycles * a.late, access.count);
        read_later(sm, warp, slot, late, made);
        sm->data_fs -= late * timing->l1_wavefront_fs;
        uint64_t looked_up_fs = MIN(service_fs, access.count * timing->tag_fs / TAG_BANKS);
        sm->tags_fs -= MIN(late * timing->l1_wavefront_fs, service_fs - looked_up_fs);
    }
    if (path == PATH_STORE)
        sm->stored_fs[warp->scheduler] = MAX(drained_fs, sm->l1.misses.free_fs);
    end(&a, sm, warp, slot);
    uint64_t *counters = row + step->l1_counters[local];
    counters[REQUESTS]++;
    counters[SECTORS] += sectors;
    counters[HITS] += a.hits;
    counters[IDEAL_SECTORS] += access.ideal;
    row[L1_BUSY] += service_fs;
    block->sent = true;
    warp->drained_fs = a.reads ? entered_fs + service_fs : drained_fs;
    if (copies)
        warp->last_request = sm->l1.misses.made;
    if (step->joins_next)
        return now_fs;
    start_fs = made ? MAX(start_fs, sm->l1.misses.free_fs) : start_fs;
    start_fs -= MIN(start_fs, timing->queue_fs);
    if (made && !a.reads)
        warp->drained_fs = MAX(drained_fs, start_fs);
    return start_fs;
}

#define ACCESS_BY(name, path) \
    static uint64_t name(struct warp *warp, const struct step *step, const union word *words, uint64_t *row, \
                         uint64_t event_fs, uint64_t now_fs) \
    { \
        return access_by(warp, step, words, row, event_fs, now_fs, path); \
    }
ACCESS_BY(load, PATH_LOAD)
ACCESS_BY(bypass, PATH_BYPASS)
ACCESS_BY(store, PATH_STORE)
ACCESS_BY(update, PATH_UPDATE)
ACCESS_BY(ideal, PATH_IDEAL)

static uint64_t bypass_if_global(struct warp *warp, const struct step *step, const union word *words, uint64_t *row,
                                 uint64_t event_fs, uint64_t now_fs)
{
    return (words->access.space == SPACE_GLOBAL ? bypass : load)(warp, step, words, row, event_fs, now_fs);
}

l1_pass *const SIMD_NAME(l1_paths)[PATH_COUNT] = {load, bypass, store, update, ideal, bypass_if_global};
