/* Instructions that the executor runs lane by lane: any pure one, special registers, and exchanges within a warp. */
#include "traces/execute/executor.h"
#include "traces/kernel/scalar.h"

/* Constant variables lie in global memory here, but not for isspacep. A kernel's parameters count as global. */
static bool is_in_space(const struct warp *warp, const struct ptx_form *form, uint64_t address)
{
    struct place place = place_of(PTX_GENERIC, address);
    uint64_t rank = place.address >> OP_RANK_SHIFT;
    if (place.space == PTX_SHARED && !form_has(form, MOD_CLUSTER_SPACE) && rank && rank != warp->block->rank + 1)
        return false;
    VEC_EACH (entry, warp->executor->kernel->module->variables)
        if ((*entry)->space == PTX_CONST && (*entry)->region && address - (*entry)->region->address <= (*entry)->bytes)
            place.space = PTX_CONST;
    return place.space == form->spaces[0] || (place.space == PTX_PARAM && form->spaces[0] == PTX_GLOBAL);
}

void run_scalar(struct warp *warp, const struct step *step, uint32_t mask)
{
    const struct inst *inst = step->inst;
    unsigned sources = MIN(inst->source_count, SCALAR_MAX_SOURCES),
             results = MIN(inst->result_count, SCALAR_MAX_RESULTS);
    uint64_t in[SCALAR_MAX_SOURCES] = {0}, out[SCALAR_MAX_RESULTS] = {0};
    bool known = false;
    bool asks_space = inst->form.opcode == PTX_ISSPACEP;
    EACH_BIT (lane, mask) {
        for (unsigned i = 0; i < sources; i++) {
            uint64_t value = lane_get(warp, &step->sources[i], lane);
            known &= value == in[i];
            in[i] = value;
        }
        if (!known && asks_space)
            out[0] = is_in_space(warp, &inst->form, in[0]);
        else if (!known) /* neighbouring lanes often agree */
            scalar_evaluate(inst, in, out);
        known = true;
        for (unsigned i = 0; i < results; i++)
            lane_set(warp, &step->results[i], lane, out[i]);
    }
}

static uint64_t special_value(const struct warp *warp, enum ptx_special special, unsigned lane)
{
    const struct thread_block *block = warp->block;
    const uint32_t *cluster = warp->executor->source.launch.cluster;
    switch (special) {
    case SPECIAL_TID_X:
    case SPECIAL_TID_Y:
    case SPECIAL_TID_Z:
        return warp->executor->thread_ids[warp->index][special - SPECIAL_TID_X][lane];
    case SPECIAL_LANEID:
        return lane;
    case SPECIAL_LANEMASK_EQ:
        return 1u << lane;
    case SPECIAL_LANEMASK_LE:
        return low_bits(lane + 1);
    case SPECIAL_LANEMASK_LT:
        return low_bits(lane);
    case SPECIAL_LANEMASK_GE:
        return (uint32_t)~low_bits(lane);
    case SPECIAL_LANEMASK_GT:
        return (uint32_t)~low_bits(lane + 1);
    case SPECIAL_WARPID:
        return warp->index;
    case SPECIAL_CTAID_X:
    case SPECIAL_CTAID_Y:
    case SPECIAL_CTAID_Z:
        return block->position[special - SPECIAL_CTAID_X];
    case SPECIAL_CLUSTERID_X:
    case SPECIAL_CLUSTERID_Y:
    case SPECIAL_CLUSTERID_Z:
        return block->position[special - SPECIAL_CLUSTERID_X] / cluster[special - SPECIAL_CLUSTERID_X];
    case SPECIAL_CLUSTER_CTAID_X:
    case SPECIAL_CLUSTER_CTAID_Y:
    case SPECIAL_CLUSTER_CTAID_Z:
        return block->position[special - SPECIAL_CLUSTER_CTAID_X] % cluster[special - SPECIAL_CLUSTER_CTAID_X];
    case SPECIAL_CLUSTER_CTARANK:
        return block->rank;
    default:
        return block->sm;
    }
}

void run_special(struct warp *warp, const struct step *step, uint32_t mask)
{
    enum ptx_special special = step->inst->sources[0].index;
    bool asks_rank = step->inst->form.opcode == PTX_GETCTARANK;
    if (!asks_rank && mask == ALL_LANES && step->results[0].bytes == 4) {
        uint32_t *out = at(warp, step->results[0].ref), value = (uint32_t)special_value(warp, special, 0);
        if (special <= SPECIAL_TID_Z) {
            memcpy(out, warp->executor->thread_ids[warp->index][special - SPECIAL_TID_X], WARP_LANES * sizeof *out);
            return;
        }
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            out[lane] = value;
        if (special >= SPECIAL_FIRST_UNIFORM)
            return;
    }
    EACH_BIT (lane, mask) {
        uint32_t rank = asks_rank ? (uint32_t)lane_get(warp, step->sources, lane) >> OP_RANK_SHIFT : 0;
        lane_set(warp, step->results, lane,
                 !asks_rank ? special_value(warp, special, (unsigned)lane)
                 : rank     ? rank - 1
                            : warp->block->rank);
    }
}

static uint64_t reduce_members(const struct ptx_form *form, const uint64_t *values, uint32_t members)
{
    uint64_t total = values[lowest_bit(members)];
    EACH_BIT (other, members & (members - 1))
        total = scalar_reduce(form, form->types[0], total, values[other], 0, false);
    return total;
}

static uint32_t matching(const uint64_t *values, uint32_t members, uint64_t value)
{
    uint32_t same = 0;
    EACH_BIT (other, members)
        same |= (uint32_t)(values[other] == value) << other;
    return same;
}

/* `mask` holds the lanes of all parties, and `yes` those whose value is odd. */
static void deliver(struct warp *warp, struct party party, const uint64_t *values, uint32_t yes, uint32_t mask)
{
    const struct step *step = party.step;
    const struct inst *inst = step->inst;
    const struct ptx_form *form = &inst->form;
    uint64_t total = 0;
    uint32_t totalled = 0; /* the members that it is of */
    EACH_BIT (lane, inst->result_count ? party.mask : 0) {
        uint32_t members =
            mask &
            (inst->source_count ? (uint32_t)lane_get(warp, &step->sources[inst->source_count - 1], lane) | 1u << lane
                                : mask);
        uint64_t first = mask, second = 0;
        if (form->opcode == PTX_SHFL) {
            int from = shuffle_source(form_pick(form, MOD_UP, MOD_BFLY), (int)lane,
                                      (uint32_t)lane_get(warp, step->sources + 1, lane),
                                      (uint32_t)lane_get(warp, step->sources + 2, lane));
            first = values[from < 0 ? (int)lane : from];
            second = from >= 0;
        } else if (form->opcode == PTX_VOTE) {
            first = vote_result(form, yes, members);
        } else if (form->opcode == PTX_MATCH) {
            first = matching(values, members, values[lane]);
            second = first == members;
            first = form_has(form, MOD_ALL) && !second ? 0 : first;
        } else if (form->opcode == PTX_REDUX) {
            first = total = members == totalled ? total : reduce_members(form, values, members);
            totalled = members;
        } else if (form->opcode == PTX_ELECT) {
            first = lowest_bit(members);
            second = first == lane;
        } else if (form->opcode == PTX_MOVMATRIX) {
            uint64_t from = lane % 4 * 8 + lane / 8, shift = lane / 4 % 2 * 16;
            first = (values[from] >> shift & 0xffff) | (values[from + 4] >> shift & 0xffff) << 16;
        }
        lane_set(warp, step->results, lane, first);
        if (inst->result_count > 1)
            lane_set(warp, step->results + 1, lane, second);
    }
}

void exchange_among(struct warp *warp, const struct party *parties, unsigned count)
{
    uint64_t values[WARP_LANES] = {0};
    uint32_t yes = 0, mask = 0;
    for (const struct party *party = parties; party < parties + count; party++) {
        const struct inst *inst = party->step->inst;
        uint64_t kept = low_bits(MAX(type_bits(inst->form.types[0]), 32));
        EACH_BIT (lane, !inst->source_count ? 0 : party == parties ? ALL_LANES : party->mask)
            values[lane] = lane_get(warp, party->step->sources, lane) & kept;
        mask |= party->mask;
    }
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        yes |= (uint32_t)(values[lane] & 1) << lane;
    for (unsigned i = 0; i < count; i++)
        deliver(warp, parties[i], values, yes, mask);
}

void run_diverged(struct warp *warp, const struct step *step, uint32_t mask)
{
    uint32_t *out = at(warp, step->results[0].ref),
             named = mask ? (uint32_t)lane_get(warp, step->sources, lowest_bit(mask)) : 0;
    *out = named & warp->alive & ~mask ? *out | mask : *out & ~mask;
}

void run_exchange(struct warp *warp, const struct step *step, uint32_t mask)
{
    exchange_among(warp, &(struct party){step, mask}, 1);
}
