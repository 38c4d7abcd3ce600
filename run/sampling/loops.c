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

static double slope_of(const struct round_count *counts, size_t count)
{
    double x = 0, y = 0, xx = 0, xy = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) {
        double time_fs = counts[i].time_fs - counts->time_fs, rounds = counts[i].rounds - counts->rounds;
        x += time_fs;
        y += rounds;
        xx += time_fs * time_fs;
        xy += time_fs * rounds;
    }
    return (n * xy - x * y) / (n * xx - x * x);
}

struct mean {
    double sum, count;
};

/* The rounds that each block has done while it was measured, as the mean of its kind: alone, its own would be noisy. */
static double *find_paces(const struct loops *l)
{
    double *paces = xcalloc(l->blocks.count, sizeof *paces);
    struct map kinds = {0};
    VEC(struct mean) means = {0};
    for (size_t i = 0; i < l->blocks.count; i++) {
        uint64_t *place = map_at(&kinds, &l->blocks.at[i].kind, sizeof l->blocks.at[i].kind);
        if (!*place) {
            VEC_PUSH(means, (struct mean){0});
            *place = means.count;
        }
        means.at[*place - 1].sum += l->blocks.at[i].done - l->first_blocks.at[i].done;
        means.at[*place - 1].count++;
    }
    for (size_t i = 0; i < l->blocks.count; i++) {
        const struct mean *mean = &means.at[*map_find(&kinds, &l->blocks.at[i].kind, sizeof l->blocks.at[i].kind) - 1];
        paces[i] = mean->sum / mean->count;
    }
    map_free(&kinds);
    VEC_FREE(means);
    return paces;
}

static void charge(struct loops *l, const struct reading *to, double rounds, double slope, double error)
{
    double time_fs = rounds / slope;
    struct account *a = l->account;
    double times = time_fs / (to->time_fs - l->from.time_fs), warps = 0;
    bool writes = account_written_bytes(a, &l->from, to) > 0;
    for (int i = 0; i < COUNTER_COUNT; i++)
        a->counts[i] += i == DRAM_WRITE_BYTES && !writes ? 0 : (to->counts[i] - l->from.counts[i]) * times;
    VEC_EACH (block, l->blocks)
        warps += block->warps;
    a->counts[WARP_CYCLES] += warps * time_fs * 1e-15 * a->launch->clock_hz;
    /* What those rounds read would have pushed older lines out, also if it was found in L2 this time. */
    l->bytes_a_round = MAX(l->bytes_a_round, account_new_bytes(a, &l->from, to) * times / rounds);
    if (!writes)
        a->counts[DRAM_WRITE_BYTES] += (double)l2_age(a->l2, l->bytes_a_round * rounds / account_cache_bytes(a));
    a->time_fs += time_fs;
    a->error_fs += time_fs * error;
}

static void leave_out(struct loops *l, uint64_t now_fs, double slope, double error)
{
    struct account *a = l->account;
    struct reading to;
    double *paces = find_paces(l), times = INFINITY, rounds = 0;
    account_read(a, now_fs, &to);
    for (size_t i = 0; i < l->blocks.count; i++)
        times = MIN(times, (l->blocks.at[i].left - (double)LAST_ROUNDS) / MAX(paces[i], 1e-3));
    bool is_warm = account_is_warm(
        a, &l->from, &to, times * (double)op_product(a->launch->source->launch.grid) / (double)l->blocks.count);
    if (!a->is_last && (!account_is_quiet(a, &l->from, &to) || account_written_bytes(a, &l->from, &to) > 0) &&
        a->launch->next_block == op_product(a->launch->source->launch.grid)) /* L2 is to be left with the right data */
        times -= account_cache_bytes(a) / MAX(account_new_bytes(a, &l->from, &to), 1);
    double step_error = account_step_error(a, &l->from, &to);
    if (times >= 0.5 && is_warm && (step_error <= MOST_STEP_ERROR || a->is_rough)) {
        for (size_t i = 0; i < l->blocks.count; i++)
            rounds += l->blocks.at[i].skip = (uint32_t)rint(paces[i] * times);
        bool is_quiet = account_is_quiet(a, &l->from, &to);
        double hit_rate = (to.counts[L2_READ_HITS] - l->from.counts[L2_READ_HITS]) /
                          MAX(to.counts[L2_READ_SECTORS] - l->from.counts[L2_READ_SECTORS], 1);
        error += is_quiet ? 0 : SHARING_ERROR * hit_rate;
        l->slope = l->tries || !is_quiet ? 0 : slope;
        gpu_skip_rounds(&l->blocks);
        if (rounds > 0)
            charge(l, &to, rounds, slope, LEAST_ERROR + error + step_error);
    }
    free(paces);
}

static void begin_measuring(struct loops *l, uint64_t now_fs)
{
    l->counts.count = l->first_blocks.count = 0;
    VEC_EACH (block, l->blocks)
        VEC_PUSH(l->first_blocks, *block);
    account_read(l->account, now_fs, &l->from);
}

static void measure(struct loops *l, uint64_t now_fs, double rounds)
{
    if (!l->counts.count)
        begin_measuring(l, now_fs);
    VEC_PUSH(l->counts, (struct round_count){(double)now_fs, rounds});
    const struct round_count *counts = l->counts.at;
    size_t count = l->counts.count;
    double share = MIN(((double)now_fs - counts->time_fs) / ((double)MEASURING_NS * FS_PER_NS),
                       (rounds - counts->rounds) / (MEASURED_ROUNDS * (double)l->blocks.count));
    if (share < 0.5 || count < FEWEST_READINGS)
        return;
    double slope = slope_of(counts, count);
    bool confirms = !l->tries && fabs(slope - l->slope) <= AGREEMENT / 2 * slope; /* which takes half as long */
    if (!confirms && share < ldexp(1, (int)l->tries))
        return;
    double gap = fabs(confirms ? slope - l->slope
                               : slope_of(counts, count / 2) - slope_of(counts + count / 2, count - count / 2)) /
                 slope;
    if (gap <= AGREEMENT)
        leave_out(l, now_fs, confirms ? (slope + l->slope) / 2 : slope, gap / 2);
    else
        l->tries = MIN(l->tries + 1, MOST_TRIES);
    l->counts.count = l->entered_fs = 0;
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
        l->counts.count = l->entered_fs = l->tries = 0;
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
    VEC_FREE(l->counts);
}
