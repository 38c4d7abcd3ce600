/* Notices a kernel that will never end, and says who waits for what. */
#include "models/gpu/parts.h"
#include "sim/file.h"

enum { BLOCKS_SHOWN = 3 };

static bool is_stuck(const struct gpu *gpu, const struct warp *warp)
{
    return warp->state == WARP_FREE || warp->spin_epoch == gpu->write_epoch ||
           (warp->state == WARP_ON_BARRIER && !((warp->block->sm->later | warp->block->sm->held) >> warp->place & 1));
}

static const struct op_line *line_of_warp(const struct warp *warp)
{
    const struct op_program *program = warp->block->running->source->program;
    const word_list *words = &warp->block->sm->residents->words[warp->place];
    const struct step *step = warp->step                              ? warp->step
                              : words->count && !warp->block->pattern ? words->at[0].step
                                                                      : NULL;
    return step && program->lines.count ? &program->lines.at[program->ops.at[step->op].line] : NULL;
}

/* Names the line at which each run of warps stands. */
static void describe(const struct gpu *gpu, const struct thread_block *block, struct diag *diag)
{
    sync_describe(&block->sync, diag);
    for (uint32_t left = block->sync.running; left;) {
        unsigned first = lowest_bit(left), last = first;
        const struct warp *warp = block->warps[first];
        const struct op_line *line = line_of_warp(warp);
        while (last + 1 < OP_MAX_WARPS && left >> (last + 1) & 1 && line_of_warp(block->warps[last + 1]) == line)
            last++;
        left &= ~(uint32_t)low_bits(last + 1);
        diag_append(diag, "\n  threads %u-%u %s", first * WARP_LANES, (last + 1) * WARP_LANES - 1,
                    warp->spin_epoch == gpu->write_epoch ? "loop without changing anything" : "are");
        if (line)
            diag_append(diag, " at %s:%u", line->file, line->number);
    }
}

static void report(struct gpu *gpu, const struct running_launch *running, const char *cause)
{
    const struct op_launch *launch = &running->source->launch;
    diag_fault(gpu->diag, NOWHERE, "kernel '%.300s' %s", launch->kernel, cause);
    uint64_t from = 0;
    for (int shown = 0; shown < BLOCKS_SHOWN; shown++) {
        const struct thread_block *lowest = NULL;
        VEC_EACH (block, gpu->all_blocks)
            if ((*block)->state && (*block)->running == running && (*block)->sync.running && (*block)->index >= from &&
                (!lowest || (*block)->index < lowest->index))
                lowest = *block;
        if (!lowest)
            break;
        diag_append(gpu->diag, "\n");
        op_name_block(launch, lowest->index, gpu->diag);
        diag_append(gpu->diag, ":");
        describe(gpu, lowest, gpu->diag);
        from = lowest->index + 1;
    }
    if (running->launch->next_block < running->blocks)
        diag_append(gpu->diag, "\n%" PRIu64 " more blocks cannot start until some end",
                    running->blocks - running->launch->next_block);
}

void hang_check_limits(struct gpu *gpu)
{
    VEC_EACH (running, gpu->running)
        if (gpu->start_fs > (*running)->limit_fs && !gpu->diag->status)
            report(gpu, *running,
                   "has not ended within the limit of --max-cycles; raise it if the kernel is meant to run longer");
}

bool hang_check(struct gpu *gpu, bool idle)
{
    bool stuck = gpu->running.count && !gpu->output.ended.count && !gpu->agents.count && !gpu->diag->status;
    VEC_EACH (running, gpu->running)
        stuck &= (*running)->dealt && ((*running)->resident || (*running)->launch->next_block < (*running)->blocks);
    for (struct sm *sm = gpu->sms; stuck && !idle && sm < gpu->sms + gpu->sm_count; sm++)
        EACH_BIT (place, sm->used_places)
            stuck &= is_stuck(gpu, &sm->residents->warps[place]);
    if (stuck)
        report(gpu, gpu->running.at[0],
               gpu->running.at[0]->resident ? "hangs: it makes no progress"
                                            : "cannot start: no group of SMs has room for one cluster");
    return stuck;
}
