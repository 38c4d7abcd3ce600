/* Blocks start at a steady rate once the caches are warm. The rate is measured over stretches of whole waves. Where
 * they agree, some waves are left out; those are charged at the mean rate of the stretches before and after them. */
#include "run/sampling/waves.h"

#include <math.h>

#include "run/sampling/spot_check.h"
#include "traces/ops/part.h"

#define AGREEMENT 0.03 /* the standard error that a mean rate may have */
#define NOTABLE_WRITES 0.1
#define LEAST_ERROR 0.01
#define QUIET_DRAM 0.25 /* below this share of its bandwidth, the state of L2 hardly changes the rate */
enum { SHORTEST_STRETCH_NS = 5000, LONG_PHASE_NS = 40000, FEWEST_WAVES = 4, LATEST_STRETCHES = 6, LARGE_SKIP = 8 };

/* The latest steady stretches since blocks were last left out. */
struct phase {
    unsigned count;
    double blocks[LATEST_STRETCHES], block_fs[LATEST_STRETCHES];
};

struct rate {
    double block_fs, error_fs, blocks;
};

struct sample {
    struct gpu_sampler sampler;
    const struct machine *machine;
    const struct profile *profile;
    uint64_t blocks, wave;
    uint64_t from_block, from_fs, until_block, from[COUNTER_COUNT]; /* the stretch being measured */
    struct op_source *source;
    unsigned flags;
    struct phase phase;
    struct rate before; /* of the phase before the last skip */
    uint64_t skipped, just_skipped;
    bool is_checked, runs_in_full;                 /* by spot_check_all */
    bool ends_at_change;                           /* the spot check cut the last skip short */
    bool uneven;                                   /* blocks may differ, so no count is in proportion to their number */
    double more_fs, error_fs, more[COUNTER_COUNT]; /* the first two lack the last skip */
};

static struct rate rate_of_latest(const struct phase *phase, unsigned count)
{
    struct rate rate = {0};
    for (unsigned i = phase->count - count; i < phase->count; i++) {
        rate.blocks += phase->blocks[i % LATEST_STRETCHES];
        rate.block_fs += phase->blocks[i % LATEST_STRETCHES] * phase->block_fs[i % LATEST_STRETCHES];
    }
    rate.block_fs /= MAX(rate.blocks, 1);
    for (unsigned i = phase->count - count; count > 1 && i < phase->count; i++)
        rate.error_fs += pow(phase->block_fs[i % LATEST_STRETCHES] - rate.block_fs, 2) / (count * (count - 1));
    rate.error_fs = sqrt(rate.error_fs);
    return rate;
}

/* Early stretches that disagree with at least three later ones were not steady yet. */
static struct rate rate_of(const struct phase *phase)
{
    unsigned count = MIN(phase->count, LATEST_STRETCHES);
    struct rate rate = rate_of_latest(phase, count);
    while (count > 3 && rate.error_fs > AGREEMENT * rate.block_fs)
        rate = rate_of_latest(phase, --count);
    return rate;
}

/* What the last skip costs for each block, given all that was measured since. */
static struct rate rate_of_skip(const struct sample *s)
{
    struct rate before = s->before, after = s->phase.count ? rate_of(&s->phase) : before;
    if (s->ends_at_change) /* the blocks after it are of another kind */
        after = before;
    double block_fs =
        (before.block_fs * before.blocks + after.block_fs * after.blocks) / MAX(before.blocks + after.blocks, 1);
    return (struct rate){block_fs,
                         LEAST_ERROR * block_fs + MAX(fabs(after.block_fs - before.block_fs) / 2, before.error_fs), 0};
}

static double new_bytes(const struct sample *s, const uint64_t *row)
{
    return (double)row[DRAM_READ_BYTES] + (double)row[L2_WRITE_SECTORS] * s->machine->sector_size;
}

/* How many blocks may be left out now. The last ones run, so that the tail and what stays in L2 are right. A large
 * launch is measured again half way; one whose rate has changed, more often. */
static uint64_t choose_skip(const struct sample *s, uint64_t next, uint64_t tail)
{
    struct rate rate = rate_of(&s->phase);
    uint64_t spare = s->blocks - next - MIN(s->blocks - next, tail);
    bool is_brief = s->phase.count == 2 && rate.blocks * rate.block_fs < (double)LONG_PHASE_NS * FS_PER_NS;
    if (s->phase.count < 2 || rate.error_fs > AGREEMENT * rate.block_fs / (is_brief ? 2 : 1))
        return 0;
    if (s->skipped && fabs(rate.block_fs - s->before.block_fs) > 3 * AGREEMENT * rate.block_fs)
        spare = MIN(spare, s->blocks / 8);
    else if (!s->skipped && (double)spare > LARGE_SKIP * rate.blocks)
        spare /= 2;
    return MIN(spare, INT32_MAX) / s->wave * s->wave;
}

static void leave_out(struct sample *s, uint64_t count, const uint64_t *now, double stretch)
{
    struct rate last = rate_of_skip(s);
    s->more_fs += (double)s->just_skipped * last.block_fs;
    s->error_fs += (double)s->just_skipped * last.error_fs;
    s->before = rate_of(&s->phase);
    s->phase.count = 0;
    s->skipped += s->just_skipped = count;
    for (int i = 0; i < COUNTER_COUNT; i++)
        s->more[i] += (double)count * (double)(now[i] - s->from[i]) / stretch;
    /* While L2 is still filling nothing is written back, but what the blocks left out write would be. */
    double written = (double)(now[L2_WRITE_SECTORS] - s->from[L2_WRITE_SECTORS]) * s->machine->sector_size / stretch;
    double room = s->machine->l2_size * s->machine->l2_dirty_share;
    if ((double)now[L2_WRITE_SECTORS] * s->machine->sector_size < 2 * room && written * (double)s->blocks > 2 * room)
        s->more[DRAM_WRITE_BYTES] +=
            (double)count * fmax(written - (double)(now[DRAM_WRITE_BYTES] - s->from[DRAM_WRITE_BYTES]) / stretch, 0);
}

/* Whether much of the launch's traffic is writes that L2 still has room for, but will not have to the end. */
static bool awaits_write_backs(const struct sample *s, uint64_t next, const uint64_t *now)
{
    double written = (double)now[L2_WRITE_SECTORS] * s->machine->sector_size,
           room = s->machine->l2_size * s->machine->l2_dirty_share;
    return written > NOTABLE_WRITES * new_bytes(s, now) && written < room &&
           (double)now[DRAM_WRITE_BYTES] < written / 2 && written / (double)next * (double)s->blocks > room;
}

/* Adds the stretch that ends here to the phase if it is steady. Returns how many blocks to leave out. */
static uint64_t end_stretch(struct sample *s, uint64_t next, const uint64_t *now, uint64_t now_fs)
{
    const struct machine *m = s->machine;
    double stretch = (double)(next - s->from_block), block_fs = (double)(now_fs - s->from_fs) / stretch;
    double block_bytes = (new_bytes(s, now) - new_bytes(s, s->from)) / stretch,
           caches = m->l2_size * m->l2_partitions / (2 * m->l2_partitions - 1) + m->l3_size; /* copies take the rest */
    bool ignores_l2 = block_bytes < QUIET_DRAM * m->dram_bandwidth * block_fs * 1e-15 ||
                      block_bytes * (double)s->blocks < caches * 3 / 4;
    if (!s->from_block || !(ignores_l2 || (new_bytes(s, now) > caches && !awaits_write_backs(s, next, now))))
        return 0;
    s->phase.blocks[s->phase.count % LATEST_STRETCHES] = stretch;
    s->phase.block_fs[s->phase.count++ % LATEST_STRETCHES] = block_fs;
    uint64_t count = choose_skip(
        s, next, MAX(s->wave, ignores_l2 || s->flags & SAMPLE_IS_LAST ? 0 : (uint64_t)(caches / block_bytes)));
    uint64_t measured = (uint64_t)rate_of(&s->phase).blocks, wanted = count;
    if (count && s->source->evaluated_because && !s->source->has_effects && !s->is_checked) {
        s->is_checked = true;
        s->runs_in_full = !spot_check_all(s->source, s->wave);
    }
    if (s->runs_in_full)
        return 0;
    if (count && !s->source->has_effects && !(s->flags & SAMPLE_EVEN_BLOCKS))
        count = spot_check(s->source, (struct block_range){next - MIN(measured, next), MIN(measured, next)},
                           (struct block_range){next, count}, s->wave);
    if (count) {
        leave_out(s, count, now, stretch);
        s->ends_at_change = count < wanted;
        s->uneven |= s->ends_at_change || s->source->evaluated_because;
    }
    return count;
}

static uint64_t skip(struct gpu_sampler *sampler, struct gpu_launch *launch, uint64_t now_fs, struct diag *diag)
{
    struct sample *s = (struct sample *)sampler;
    uint64_t next = launch->next_block, now[COUNTER_COUNT] = {0};
    s->from_fs = next ? s->from_fs : now_fs;
    if (next < s->until_block)
        return 0;
    s->until_block += s->wave;
    if (now_fs < s->from_fs + (uint64_t)SHORTEST_STRETCH_NS * FS_PER_NS)
        return 0;
    gpu_update_counters(launch);
    counters_add(now, launch->counters);
    if (s->profile)
        profile_sum(s->profile, now);
    uint64_t count = end_stretch(s, next, now, now_fs);
    if (count && launch->source->has_effects)
        part_run(launch->source, next, (uint32_t)count, 0, NULL, diag);
    memcpy(s->from, now, sizeof now);
    s->from_block = next + count;
    s->from_fs = now_fs;
    s->until_block = s->from_block + s->wave;
    return count;
}

struct sample *sample_create(struct gpu_launch *launch, const struct machine *machine, const struct profile *profile,
                             unsigned flags)
{
    uint64_t blocks = op_product(launch->source->launch.grid),
             wave = launch->occupancy.blocks * (uint64_t)machine->sm_count;
    if (!launch->source->independent || op_product(launch->source->launch.cluster) > 1 || blocks < FEWEST_WAVES * wave)
        return NULL;
    struct sample *s = NEW(struct sample);
    *s = (struct sample){{skip},        machine, profile, blocks, wave, .until_block = wave, .source = launch->source,
                         .flags = flags};
    launch->sampler = &s->sampler;
    return s;
}

void sample_destroy(struct sample *s)
{
    free(s);
}

bool sample_extrapolate(const struct sample *s, const uint64_t *counters, struct extrapolation *out)
{
    struct rate last = rate_of_skip(s);
    *out = (struct extrapolation){(uint64_t)(s->more_fs + (double)s->just_skipped * last.block_fs),
                                  (s->error_fs + (double)s->just_skipped * last.error_fs) / FS_PER_NS,
                                  {0}};
    for (int i = 0; i < COUNTER_COUNT; i++) {
        bool by_rate = counter_follows_caches(i) || s->uneven;
        out->factors[i] = by_rate ? 1 + s->more[i] / (double)MAX(counters[i], 1)
                                  : (double)s->blocks / (double)(s->blocks - s->skipped);
    }
    return s->skipped;
}
