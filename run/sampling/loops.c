/* The rate is the slope of all blocks' rounds against time. Once the two halves of a measurement agree on it, the
 * blocks move on by what they would do in the time that is charged, until the first of them nears its loop's end. */
#include "run/sampling/loops.h"

#include <math.h>

#include "sim/map.h"

#define AGREEMENT 0.03
#define LEAST_ERROR 0.02
#define SHARING_ERROR 0.05 /* where HBM is busy, and blocks find in L2 what those a few rounds ahead have read */
#define MOST_STEP_ERROR 0.05
enum {
    READING_NS = 250,
    SETTLING_NS = 2000,
    MEASURING_NS = 6000,
    MEASURED_ROUNDS = 8,
    LAST_ROUNDS = 1,
    MOST_TRIES = 16,
    FEWEST_READINGS = 8,
    FEW_WAVES = 4
};

#define ROUNDS COUNT_NONE

/* Blocks that are in step make counts grow in bursts, which the first and the last reading alone would cut. */
static double slope_of(const struct reading *readings, size_t count, enum counter counter)
{
    double x = 0, y = 0, xx = 0, xy = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) {
        double time_fs = readings[i].time_fs - readings->time_fs,
               grown = readings[i].counts[counter] - readings->counts[counter];
        x += time_fs;
        y += grown;
        xx += time_fs * time_fs;
        xy += time_fs * grown;
    }
    return (n * xy - x * y) / (n * xx - x * x);
}

/* The last reading, as the slopes would have it. */
static struct reading smoothed(const struct loops *l)
{
    const struct reading *from = l->readings.at;
    struct reading to = VEC_LAST(l->readings);
    for (int i = 0; i < COUNTER_COUNT; i++)
        to.counts[i] = from->counts[i] + slope_of(from, l->readings.count, i) * (to.time_fs - from->time_fs);
    return to;
}

struct mean {
    double sum, count;
};

/* The rounds that each block has done while it was measured, as the mean of its kind: alone, its own would be noisy. */
static double *find_paces(const struct loops *l)
{
    double *paces = xcalloc(l->blocks.count, sizeof *paces);
    struct map kinds = {0};
    struct mean *means = xcalloc(l->blocks.count, sizeof *means);
    size_t kind_count = 0;
    for (size_t i = 0; i < l->blocks.count; i++) {
        uint64_t *place = map_at(&kinds, &l->blocks.at[i].kind, sizeof l->blocks.at[i].kind);
        if (!*place)
            *place = ++kind_count;
        means[*place - 1].sum += l->blocks.at[i].done - l->first_blocks.at[i].done;
        means[*place - 1].count++;
    }
    for (size_t i = 0; i < l->blocks.count; i++) {
        const struct mean *mean = &means[*map_find(&kinds, &l->blocks.at[i].kind, sizeof l->blocks.at[i].kind) - 1];
        paces[i] = mean->sum / mean->count;
    }
    map_free(&kinds);
    free(means);
    return paces;
}

static void charge(struct loops *l, const struct reading *to, double rounds, double time_fs, double error)
{
    struct account *a = l->account;
    const struct reading *from = l->readings.at;
    double times = time_fs / (to->time_fs - from->time_fs), warps = 0;
    bool writes = account_written_bytes(a, from, to) > 0;
    for (int i = ROUNDS + 1; i < COUNTER_COUNT; i++)
        a->counts[i] += i == DRAM_WRITE_BYTES && !writes ? 0 : (to->counts[i] - from->counts[i]) * times;
    VEC_EACH (block, l->blocks)
        warps += block->warps;
    a->counts[WARP_CYCLES] += warps * time_fs * 1e-15 * a->launch->clock_hz;
    /* What those rounds read would have pushed older lines out, also if it was found in L2 this time. */
    l->bytes_a_round = MAX(l->bytes_a_round, account_new_bytes(a, from, to) * times / rounds);
    if (!writes)
        a->counts[DRAM_WRITE_BYTES] += (double)l2_age(a->l2, l->bytes_a_round * rounds / account_cache_bytes(a));
    a->time_fs += time_fs;
    a->error_fs += time_fs * error;
}

/* How many times as long as was measured the blocks may move on. */
static double find_reach(const struct loops *l, const struct reading *to, const double *paces)
{
    const struct account *a = l->account;
    const struct reading *from = l->readings.at;
    double times = INFINITY, blocks = (double)op_product(a->launch->source->launch.grid);
    for (size_t i = 0; i < l->blocks.count; i++)
        times = MIN(times, (l->blocks.at[i].left - (double)LAST_ROUNDS) / MAX(paces[i], 1e-3));
    if (!account_is_warm(a, from, to, times * blocks / (double)l->blocks.count) || account_nearly_fits(a, from, to))
        return 0;
    bool fills_l2 = !account_is_quiet(a, from, to) || account_written_bytes(a, from, to) > 0;
    if (fills_l2 && !a->is_last && (double)a->launch->next_block == blocks) /* it is to be left with the right data */
        times -= account_cache_bytes(a) / MAX(account_new_bytes(a, from, to), 1);
    return times;
}

static void leave_out(struct loops *l, double slope, double error)
{
    const struct account *a = l->account;
    const struct reading *from = l->readings.at, to = smoothed(l);
    double *paces = find_paces(l), times = find_reach(l, &to, paces), step_error = account_step_error(a, from, &to),
           rounds = 0;
    for (size_t i = 0; times >= 0.5 && (step_error <= MOST_STEP_ERROR || a->is_rough) && i < l->blocks.count; i++)
        rounds += l->blocks.at[i].skip = (uint32_t)rint(paces[i] * times);
    free(paces);
    if (rounds == 0)
        return;
    bool is_quiet = account_is_quiet(a, from, &to);
    double hit_rate = (to.counts[L2_READ_HITS] - from->counts[L2_READ_HITS]) /
                      MAX(to.counts[L2_READ_SECTORS] - from->counts[L2_READ_SECTORS], 1);
    l->slope = l->tries || !is_quiet ? 0 : slope;
    gpu_skip_rounds(&l->blocks);
    charge(l, &to, rounds, rounds / slope,
           LEAST_ERROR + error + step_error + (is_quiet ? 0 : SHARING_ERROR * hit_rate));
}

static void measure(struct loops *l, uint64_t now_fs, double rounds)
{
    if (!l->readings.count) {
        l->first_blocks.count = 0;
        VEC_EACH (block, l->blocks)
            VEC_PUSH(l->first_blocks, *block);
    }
    VEC_PUSH(l->readings, (struct reading){0});
    struct reading *all = l->readings.at, *last = &VEC_LAST(l->readings);
    size_t count = l->readings.count, half = count / 2;
    account_read(l->account, now_fs, last);
    last->counts[ROUNDS] = rounds;
    double share = MIN((last->time_fs - all->time_fs) / ((double)MEASURING_NS * FS_PER_NS),
                       (rounds - all->counts[ROUNDS]) / (MEASURED_ROUNDS * (double)l->blocks.count));
    if (share < 0.5 || count < FEWEST_READINGS)
        return;
    double slope = slope_of(all, count, ROUNDS);
    bool confirms = !l->tries && fabs(slope - l->slope) <= AGREEMENT / 2 * slope; /* which takes half as long */
    if (!confirms && share < ldexp(1, (int)l->tries))
        return;
    double gap =
        fabs(confirms ? slope - l->slope : slope_of(all, half, ROUNDS) - slope_of(all + half, count - half, ROUNDS)) /
        slope;
    if (gap <= AGREEMENT)
        leave_out(l, confirms ? (slope + l->slope) / 2 : slope, gap / 2);
    else
        l->tries = MIN(l->tries + 1, MOST_TRIES);
    l->readings.count = l->entered_fs = 0;
}

/* Whether the SMs that end their blocks first will get most of a last, small wave, which then takes much longer than
 * if it is spread. Which they are depends on every round. */
static bool decides_last_wave(const struct account *a)
{
    double blocks = (double)op_product(a->launch->source->launch.grid), left = blocks - (double)a->launch->next_block,
           sms = a->machine->sm_count, wave = a->launch->occupancy.blocks * sms;
    return left > 0 && left <= wave - sms && blocks < FEW_WAVES * wave && !a->is_rough;
}

uint64_t loops_look(struct loops *l, uint64_t now_fs)
{
    const struct gpu_launch *launch = l->account->launch;
    double rounds = 0;
    if (launch->ended_blocks != l->ended_blocks || decides_last_wave(l->account) ||
        !gpu_read_loops(launch, &l->blocks)) {
        l->ended_blocks = launch->ended_blocks;
        l->readings.count = l->entered_fs = l->tries = 0;
        return now_fs + 2 * (uint64_t)READING_NS * FS_PER_NS;
    }
    VEC_EACH (block, l->blocks)
        rounds += block->done;
    if (!l->entered_fs) {
        l->entered_fs = now_fs;
        l->entered_rounds = rounds;
    }
    if (now_fs - l->entered_fs >= (uint64_t)SETTLING_NS * FS_PER_NS &&
        rounds - l->entered_rounds >= (double)l->blocks.count)
        measure(l, now_fs, rounds);
    return now_fs + MAX((uint64_t)READING_NS * FS_PER_NS, l->entered_fs ? (now_fs - l->entered_fs) / 64 : 0);
}

void loops_free(struct loops *l)
{
    VEC_FREE(l->blocks);
    VEC_FREE(l->first_blocks);
    VEC_FREE(l->readings);
}
