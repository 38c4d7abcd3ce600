#include "run/model/scale_model.h"

#include <math.h>

#include "run/model/set_sampling.h"

#define EVEN_WORK 0.02
enum { FEWEST_FULL_SMS = 32 };

/* One of each run of blocks, chosen so that the work picked keeps up with its share of the work passed. */
static double pick_blocks(const struct work_profile *o, double run, uint64_t *picks, uint64_t count)
{
    double picked = 0, due = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t first = picks[i] = MIN((uint64_t)((double)i * run), o->blocks - 1),
                 end = MAX(MIN((uint64_t)((double)(i + 1) * run), o->blocks), first + 1);
        for (uint64_t block = first; block < end; block++)
            due += o->work[block] / (double)(end - first);
        /* Aiming at any block of the run keeps the picks as uneven as the blocks are. */
        double aim = o->work[first + mix64(i) % (end - first)], behind = due - picked - aim;
        aim += fabs(behind) > o->all_work / (double)o->blocks / 2 || i + 2 >= count ? behind : 0;
        for (uint64_t block = first; block < end; block++)
            picks[i] = fabs(o->work[block] - aim) < fabs(o->work[picks[i]] - aim) ? block : picks[i];
        picked += o->work[picks[i]];
    }
    return picked;
}

/* Neighbours keep what they share. Each run lies in the middle of its part of the grid. */
static double pick_runs(const struct work_profile *o, uint64_t runs, uint64_t *picks, uint64_t count)
{
    double picked = 0;
    for (uint64_t i = 0; i < count; i++) {
        picks[i] = i + (o->blocks - count) * (2 * (i * runs / count) + 1) / (2 * runs);
        picked += o->work[picks[i]];
    }
    return picked;
}

bool scale_model_suits(const struct machine *m, const struct op_launch *launch)
{
    return m->l3_size == 0 && m->tier_size == 0 && m->sm_count >= FEWEST_FULL_SMS && !launch->local_bytes &&
           !launch->cooperative;
}

/* Writes to another partition also have to cross a bridge, which is left wide for the sake of reads. */
static void shrink_crossbar(struct machine *m, const struct machine *full, double share)
{
    double partitions = full->l2_partitions,
           bridges = partitions > 1 ? full->bridge_bandwidth * partitions * partitions / (partitions - 1) : INFINITY;
    m->sm_groups = 2;
    m->coalescer_reads = 1;
    m->group_read_bandwidth *= full->sm_groups * share / m->sm_groups;
    m->group_write_bandwidth = MIN(full->group_write_bandwidth * full->sm_groups, bridges) * share / m->sm_groups;
}

/* Slices come in whole numbers, so their tags are slowed to make up for the rounding. Returns by how much. */
static double shrink_l2(struct machine *m, const struct machine *full, double share)
{
    m->l2_size = MAX(rint(full->l2_size * share), m->l2_partitions * m->l2_ways * m->line_size);
    m->l2_slices = ceil(full->l2_slices * share / m->l2_partitions) * m->l2_partitions;
    double surplus = m->l2_slices / (full->l2_slices * share);
    m->l2_request_cycles *= surplus;
    m->l2_write_cycles *= surplus;
    m->slice_write_bandwidth /= surplus;
    return surplus;
}

/* A few blocks share less data than all do, and so read more each. HBM is that much faster for reads. Channels come in
 * whole numbers and so are slower; a batch of writes still takes as long. */
static void shrink_hbm(struct machine *m, double share, double more_reads)
{
    double read_share = MIN(share * more_reads, 1);
    double channels = m->dram_channels * read_share;
    m->dram_channels = ceil(channels);
    m->dram_write_batch *= channels / m->dram_channels;
    m->dram_bandwidth *= read_share;
    m->dram_write_efficiency *= share / read_share;
}

void scale_model_make(struct scale_model *model, const struct work_profile *o, const struct machine *full,
                      unsigned sm_count, unsigned resident, unsigned runs)
{
    struct machine *m = memcpy(&model->machine, full, sizeof *full);
    double share = sm_count / full->sm_count;
    uint64_t count = ceil_div(o->blocks * sm_count, (uint64_t)full->sm_count), *picks = xcalloc(count, sizeof *picks),
             own[COUNTER_COUNT], all[COUNTER_COUNT];
    model->scale = o->all_work / (o->work_spread < EVEN_WORK ? pick_runs(o, runs, picks, count)
                                                             : pick_blocks(o, full->sm_count / sm_count, picks, count));
    model->picked = wrapper_of_blocks(o->source, picks, (uint32_t)count);
    m->sm_count = sm_count;
    m->power_limit = 0;
    m->block_interval /= share;
    shrink_crossbar(m, full, share);
    model->slower_tags = shrink_l2(m, full, share);
    set_sampled_traffic(o, full, NULL, o->blocks, resident * (uint64_t)full->sm_count, all);
    set_sampled_traffic(o, m, picks, count, (uint64_t)resident * sm_count, own);
    model->more_reads = MAX((double)own[DRAM_READ_BYTES] * model->scale / (double)MAX(all[DRAM_READ_BYTES], 1), 1);
    shrink_hbm(m, share, model->more_reads);
}

void scale_model_free(struct scale_model *model)
{
    free((void *)model->picked.picks);
}
