/* Lanes of one warp make independent progress. Paths run earliest block first, which brings lanes together again as
 * soon as can be; but lanes that may be waiting for others yield to them in turn. */
#include "traces/execute/executor.h"

/* What a pull takes of a path's patience. Polls that change nothing use it up soonest. */
enum {
    PATIENCE = 1 << 16,
    FIRST_POLL = PATIENCE / 16,
    LATER_POLL = PATIENCE / 2, /* once the lanes have scattered, there is no convergence to preserve */
    WRITING_POLL = PATIENCE / 1024
};

static uint32_t members_of(const struct warp *warp, struct path path)
{
    const struct compiled_block *block = &warp->executor->blocks[path.block];
    uint32_t members = block->members;
    for (uint32_t i = 0; i < block->member_slot_count; i++)
        EACH_BIT (lane, path.mask)
            members |= (uint32_t)lane_get(warp, &block->member_slots[i], lane);
    return members;
}

static bool waits(const struct warp *warp, struct path path)
{
    const struct compiled_block *block = &warp->executor->blocks[path.block];
    if (block->reconverges)
        return reconvergence_awaits_lanes(warp, path);
    return block->is_barrier || (warp->turn.scattered && members_of(warp, path) & warp->alive & ~path.mask);
}

uint32_t progress_free_lanes(const struct warp *warp)
{
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < warp->path_count; i++)
        lanes |= waits(warp, warp->paths[i]) ? 0 : warp->paths[i].mask;
    return lanes;
}

uint32_t progress_choose(struct warp *warp)
{
    for (;;) {
        for (uint32_t i = warp->path_count; i--;)
            if (!(warp->paths[i].mask & warp->turn.yielded) && !waits(warp, warp->paths[i]))
                return i;
        if (!warp->turn.yielded)
            break;
        warp->turn.yielded = 0; /* all have had their turn */
    }
    for (uint32_t i = warp->path_count; i--;) /* all wait, so the lanes that they name will not come */
        if (!warp->executor->blocks[warp->paths[i].block].is_barrier)
            return i;
    return warp->path_count - 1;
}

void progress_yield(struct warp *warp, uint32_t lanes)
{
    warp->turn = (struct turn){.yielded = warp->turn.yielded | lanes, .scattered = true};
}

static uint32_t cost_of_pull(const struct warp *warp, const struct op_reply *reply)
{
    if (!warp->paused || !inst_polls(warp->paused->inst))
        return 1;
    enum ptx_opcode opcode = warp->paused->inst->form.opcode;
    if (opcode == PTX_MBARRIER_TRY)
        return reply->value ? 1 : PATIENCE;
    return warp->batch->wrote ? WRITING_POLL : warp->turn.scattered ? LATER_POLL : FIRST_POLL;
}

/* The loop that stands for an atomic makes progress, so its swap gives back what its load has taken. */
void progress_note_pull(struct warp *warp, const struct op_reply *reply)
{
    bool swaps = warp->paused && form_has(&warp->paused->inst->form, MOD_SPIN);
    warp->turn.spent -= swaps ? warp->turn.last_cost : 0;
    warp->turn.spent += warp->turn.last_cost = swaps ? WRITING_POLL : cost_of_pull(warp, reply);
    if (warp->turn.spent >= PATIENCE)
        progress_yield(warp, warp->last.mask);
}
