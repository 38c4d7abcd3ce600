/* The time from one wave to the next is that between the mean starts of their blocks. Waves that are left out are
 * charged by their work, at the mean rate of the stretches before and after them. */
#include "run/sampling/waves.h"

#include <math.h>

#include "traces/ops/part.h"

#define AGREEMENT 0.012 /* the standard error that a rate may have */
#define MOST_DRIFT 0.025
#define LEAST_ERROR 0.02
#define SHORTEST_STRETCH_FS 5e9
#define LONG_STRETCH_FS 2e10
enum { FEWEST_WAVES = 5, LARGE_SKIP = 3, LEAST_PHASES_IF_STEERED = 3 };

void waves_start(struct waves *w, struct account *account)
{
    const struct gpu_launch *launch = account->launch;
    uint64_t wave = launch->occupancy.blocks * (uint64_t)account->machine->sm_count;
    if (op_product(launch->source->launch.grid) <= FEWEST_WAVES * wave)
        return;
    w->account = account;
    survey_start(&w->survey, launch->source, account->machine, wave, account_cache_bytes(account));
    if (w->survey.state == SURVEY_OPEN && account->is_rough)
        survey_assume_equal(&w->survey);
}

static const struct stretch *stretch_back(const struct waves *w, unsigned back)
{
    return &w->latest[(w->steady - 1 - back) % LATEST_STRETCHES];
}

/* Until the survey is done, all waves count the same. */
static double weight_of(const struct waves *w, const struct stretch *stretch)
{
    return w->survey.state == SURVEY_DONE
               ? MAX(effort_weight(survey_effort(&w->survey, stretch->first, stretch->count)), 1)
               : (double)stretch->count;
}

static double time_of(const struct stretch *stretch)
{
    return stretch->to.time_fs - stretch->from.time_fs;
}

/* Where blocks differ, those of one wave end during several, so stretches may agree better by waves than by work. */
static struct rate rate_of_latest(const struct waves *w, unsigned count)
{
    double time_fs = 0, work = 0, waves = 0, by_work = 0, by_waves = 0;
    for (unsigned back = 0; back < count; back++) {
        time_fs += time_of(stretch_back(w, back));
        work += weight_of(w, stretch_back(w, back));
        waves += (double)stretch_back(w, back)->count;
    }
    for (unsigned back = 0; back < count; back++) {
        const struct stretch *stretch = stretch_back(w, back);
        by_work += pow(time_of(stretch) / time_fs * work / weight_of(w, stretch) - 1, 2);
        by_waves += pow(time_of(stretch) / time_fs * waves / (double)stretch->count - 1, 2);
    }
    return (struct rate){time_fs / work, time_fs / work * sqrt(MIN(by_work, by_waves) / MAX(count * (count - 1), 1)),
                         work};
}

/* Early stretches that disagree with at least three later ones were not steady yet. */
static unsigned steady_count(const struct waves *w)
{
    unsigned count = MIN(w->steady, LATEST_STRETCHES), best = count;
    for (; count >= 3; count--)
        if (rate_of_latest(w, count).error_fs < rate_of_latest(w, best).error_fs * 2 / 3)
            best = count;
    return best;
}

/* The share by which the rate has moved from the first of the latest stretches to the last. */
static double drift_of(const struct waves *w, unsigned count)
{
    const struct stretch *first = stretch_back(w, count - 1), *last = stretch_back(w, 0);
    double ratio = time_of(last) / time_of(first);
    return MIN(fabs(ratio * weight_of(w, first) / weight_of(w, last) - 1),
               fabs(ratio * (double)first->count / (double)last->count - 1));
}

/* Of the waves that were left out last, given what was measured since on waves of their kind. */
static struct rate rate_of_skip(const struct waves *w)
{
    struct rate before = w->before, after = before;
    if (w->steady && w->just_left > 0) {
        unsigned count = steady_count(w);
        bool is_alike = true;
        for (unsigned back = 0; back < count; back++)
            is_alike &=
                survey_is_like(&w->survey, stretch_back(w, back)->first, stretch_back(w, back)->count + 1, &w->kind);
        after = is_alike ? rate_of_latest(w, count) : before;
    }
    double fs = (before.fs * before.work + after.fs * after.work) / MAX(before.work + after.work, 1);
    return (struct rate){fs, LEAST_ERROR * fs + MAX(fabs(after.fs - before.fs) / 2, 2 * before.error_fs), w->just_left};
}

struct rate waves_charge(const struct waves *w)
{
    struct rate last = rate_of_skip(w);
    return (struct rate){w->time_fs + last.work * last.fs, w->error_fs + last.work * last.error_fs,
                         effort_weight(w->left)};
}

double waves_scale(const struct waves *w, bool by_lines)
{
    struct effort all = w->account ? survey_effort(&w->survey, 0, w->survey.wave_count) : (struct effort){0};
    double total = (double)(by_lines && all.lines ? all.lines : all.instructions),
           left = (double)(by_lines && all.lines ? w->left.lines : w->left.instructions);
    return left > 0 ? total / MAX(total - left, 1) : 1;
}

/* How many of the next waves, up to `most`, are of a kind. Blocks may differ by chance, so it is enough that a wave is
 * so together with its neighbour. */
static uint64_t count_alike(const struct survey *survey, const struct wave_kind *kind, uint64_t next, uint64_t most)
{
    uint64_t count = 0;
    while (count < most && survey_is_like(survey, next + count - 1, 2, kind))
        count++;
    return count;
}

/* The last waves run: so many that the longest block ends within them, and that L2 is left with the right data. */
static uint64_t tail_of(const struct waves *w, const struct reading *from, const struct reading *to, uint64_t measured)
{
    double wave_bytes = account_new_bytes(w->account, from, to) / (double)measured,
           for_caches = w->account->is_last ? 0 : account_cache_bytes(w->account) / MAX(wave_bytes, 1);
    bool is_whole = w->survey.blocks % w->survey.wave == 0;
    return (uint64_t)MIN(ceil(MAX(MAX(w->survey.longest - 1, 1), for_caches)), (double)w->survey.wave_count) +
           !is_whole * (w->survey.longest > 1.25);
}

/* Counts go by the stretches from `since` on, since the earlier ones still bring in the data that all blocks share. */
static void leave_out(struct waves *w, uint64_t next, uint64_t count, const struct stretch *since, struct rate rate)
{
    const struct stretch *last = stretch_back(w, 0);
    const struct reading *from = &since->from, *to = &last->to;
    uint64_t measured = last->first + last->count - since->first;
    const struct machine *m = w->account->machine;
    struct rate so_far = waves_charge(w);
    struct effort work = survey_effort(&w->survey, next, count);
    w->time_fs = so_far.fs;
    w->error_fs = so_far.error_fs;
    w->before = rate;
    w->just_left = effort_weight(work);
    effort_add(&w->left, work);
    w->steady = 0;
    double times = w->just_left / MAX(effort_weight(survey_effort(&w->survey, since->first, measured)), 1),
           written = account_written_bytes(w->account, from, to);
    for (int i = 0; i < COUNTER_COUNT; i++)
        w->counts[i] += (to->counts[i] - from->counts[i]) * times;
    /* While L2 is still filling nothing is written back, but what does not fit in the end is. */
    double unwritten = written - (to->counts[DRAM_WRITE_BYTES] - from->counts[DRAM_WRITE_BYTES]);
    if (written * (double)w->survey.wave_count > 1.5 * m->l2_size * m->l2_dirty_share * (double)measured)
        w->counts[DRAM_WRITE_BYTES] += MAX(unwritten, 0) * times;
}

/* Returns how many waves to leave out from `next` on. A long launch is measured again on the way, and more often if
 * data steers it or its rate has changed. */
static uint64_t choose_skip(struct waves *w, uint64_t next)
{
    struct survey *survey = &w->survey;
    unsigned count = steady_count(w);
    const struct stretch *first = stretch_back(w, count - 1), *last = stretch_back(w, 0);
    struct rate rate = rate_of_latest(w, count);
    uint64_t measured = last->first + last->count - first->first;
    bool confirms = w->just_left > 0 && fabs(rate.fs - w->before.fs) < LEAST_ERROR * rate.fs;
    if (count < 3u - confirms || rate.error_fs > AGREEMENT * rate.fs || survey->wave_count - next < 2 ||
        drift_of(w, count) > MOST_DRIFT)
        return 0;
    if (survey->state == SURVEY_OPEN && survey->wave_count - next > next) /* else it would cost more than it saves */
        survey_run_blocks(survey);
    rate = rate_of_latest(w, count);
    if (survey->state != SURVEY_DONE || rate.error_fs > AGREEMENT * rate.fs)
        return 0;
    uint64_t tail = tail_of(w, &first->from, &last->to, measured),
             most = survey->wave_count - MIN(next + tail, survey->wave_count);
    if (w->just_left > 0 && fabs(rate.fs - w->before.fs) > 3 * LEAST_ERROR * rate.fs)
        most = MIN(most, survey->wave_count / 8);
    else if (most > LARGE_SKIP * measured)
        most = MIN(most, survey->wave_count / (survey->source->evaluated_because ? LEAST_PHASES_IF_STEERED : 2));
    uint64_t since = MAX(first->first, next - MIN(next, measured + 1));
    struct wave_kind kind = survey_kind(survey, since, next - since, time_of(last) / (double)last->count);
    uint64_t alike = count_alike(survey, &kind, next, MIN(most, INT32_MAX / survey->wave));
    if (alike) {
        leave_out(w, next, alike, stretch_back(w, (count - 1) / 2), rate);
        w->kind = kind;
    }
    return alike;
}

/* The wave before `next` has started, at `mean_fs` on average. Returns how many waves to leave out. */
static uint64_t end_wave(struct waves *w, uint64_t next, double mean_fs, uint64_t now_fs)
{
    struct stretch *open = &w->open;
    if (w->is_open && mean_fs - open->from.time_fs < SHORTEST_STRETCH_FS)
        return 0;
    account_read(w->account, now_fs, &open->to);
    open->to.time_fs = mean_fs;
    open->count = next - 1 - open->first;
    bool counts = w->is_open && (open->first || mean_fs - open->from.time_fs > LONG_STRETCH_FS) &&
                  account_is_warm(w->account, &open->from, &open->to,
                                  (double)(w->survey.wave_count - next) / (double)open->count);
    if (counts)
        w->latest[w->steady++ % LATEST_STRETCHES] = *open;
    uint64_t left_out = counts ? choose_skip(w, next) : 0;
    open->from = open->to;
    open->first = next - 1;
    w->is_open = !left_out;
    return left_out;
}

uint64_t waves_skip(struct waves *w, uint64_t now_fs, struct diag *diag)
{
    const struct gpu_launch *launch = w->account->launch;
    uint64_t next = launch->next_block, wave = w->survey.wave, count = 0;
    if (next && next % wave == 0) {
        count = wave * end_wave(w, next / wave, w->starts_fs / (double)wave, now_fs);
        w->starts_fs = 0;
    }
    w->starts_fs += (double)now_fs + w->account->time_fs;
    if (count && launch->source->has_effects)
        part_run(launch->source, next, (uint32_t)count, 0, NULL, diag);
    return count;
}
