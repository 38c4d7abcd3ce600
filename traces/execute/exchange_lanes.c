/* Shuffles, votes and reductions among lanes at one instruction, on all lanes at once. Other cases go to exchange.c. */
#include "traces/execute/lanes.h"
#include "traces/kernel/scalar.h"

/* The low 32 bits of each lane of a source, in the register itself or else in `spare`. */
static ALWAYS_INLINE const uint32_t *words_of(const struct warp *warp, const struct slot *slot, uint32_t *spare)
{
    if (slot->bytes == 4 && !slot->offset)
        return at(warp, slot->ref);
    uint32_t first = (uint32_t)lane_get(warp, slot, 0);
    EACH_LANE (i)
        spare[i] = first;
    for (unsigned lane = 1; slot->varies && lane < WARP_LANES; lane++)
        spare[lane] = (uint32_t)lane_get(warp, slot, lane);
    return spare;
}

/* Returns the lanes whose source is in range. */
static ALWAYS_INLINE uint32_t find_sources(enum ptx_modifier mode, const uint32_t *distances, const uint32_t *bounds,
                                           uint32_t *restrict sources)
{
    uint32_t inside = 0;
    for (int32_t lane = 0; lane < WARP_LANES; lane++) {
        int32_t from = shuffle_source(mode, lane, distances[lane], bounds[lane]);
        sources[lane] = (uint32_t)(from < 0 ? lane : from);
        inside |= lane_bits[lane] & -(uint32_t)(from >= 0);
    }
    return inside;
}

static void run_shuffle(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct ptx_form *form = &step->inst->form;
    uint32_t spare[3][WARP_LANES], sources[WARP_LANES], moved[WARP_LANES];
    const uint32_t *values = words_of(warp, step->sources, spare[0]),
                   *distances = words_of(warp, step->sources + 1, spare[1]),
                   *bounds = words_of(warp, step->sources + 2, spare[2]);
    enum ptx_modifier mode = form_pick(form, MOD_UP, MOD_BFLY);
    uint32_t inside = mode == MOD_UP     ? find_sources(MOD_UP, distances, bounds, sources)
                      : mode == MOD_DOWN ? find_sources(MOD_DOWN, distances, bounds, sources)
                      : mode == MOD_BFLY ? find_sources(MOD_BFLY, distances, bounds, sources)
                                         : find_sources(MOD_COUNT, distances, bounds, sources);
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        moved[lane] = values[sources[lane]];
    store_words(at(warp, step->results[0].ref), moved, mask);
    if (step->inst->result_count > 1 && step->results[1].varies)
        store_predicate(at(warp, step->results[1].ref), inside, mask);
}

/* Whether each lane that runs names all the others. */
static bool names_all(const struct warp *warp, const struct step *step, uint32_t mask)
{
    uint32_t spare[WARP_LANES], named = ALL_LANES;
    const uint32_t *members = words_of(warp, &step->sources[step->inst->source_count - 1], spare);
    for (unsigned i = 0; i < WARP_LANES; i++)
        named &= members[i] | -(uint32_t) !(mask & lane_bits[i]);
    return mask && !(mask & ~named);
}

static void give_to_all(struct warp *warp, const struct slot *result, uint32_t value, uint32_t mask)
{
    uint32_t values[WARP_LANES];
    EACH_LANE (i)
        values[i] = value;
    if (result->bytes)
        store_words(at(warp, result->ref), values, mask);
    else
        store_predicate(at(warp, result->ref), -(value & 1), mask);
}

static void run_vote(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct slot *source = step->sources;
    if (!names_all(warp, step, mask)) {
        run_exchange(warp, step, mask);
        return;
    }
    uint32_t yes = source->bytes ? -(uint32_t)(lane_get(warp, source, 0) & 1)
                                 : *(const uint32_t *)at(warp, source->ref) ^ -(uint32_t)source->negated;
    give_to_all(warp, step->results, vote_result(&step->inst->form, yes, mask), mask);
}

static void run_sum(struct warp *warp, const struct step *step, uint32_t mask)
{
    if (!names_all(warp, step, mask)) {
        run_exchange(warp, step, mask);
        return;
    }
    uint32_t spare[WARP_LANES], sum = 0;
    const uint32_t *values = words_of(warp, step->sources, spare);
    for (unsigned i = 0; i < WARP_LANES; i++)
        sum += values[i] & -(uint32_t)((mask & lane_bits[i]) != 0);
    give_to_all(warp, step->results, sum, mask);
}

handler *SIMD_NAME(exchange_pick)(const struct step *step)
{
    const struct inst *inst = step->inst;
    const struct slot *result = step->results, *source = step->sources;
    if (!inst->result_count || !result->varies || result->bytes > 4)
        return run_exchange;
    return inst->form.opcode == PTX_SHFL && result->bytes                        ? run_shuffle
           : inst->form.opcode == PTX_VOTE && !(source->varies && source->bytes) ? run_vote
           : inst->form.opcode == PTX_REDUX && form_has(&inst->form, MOD_ADD)    ? run_sum
                                                                                 : run_exchange;
}
