#include "run/sampling/scale_down.h"

#include <math.h>

#include "run/sampling/scale_model.h"
#include "run/sampling/waves.h"
#include "run/sampling/work_profile.h"

/* In a work profile's units: the work below which a launch is quick anyway, that of the whole card's start, that which
 * the few SMs should do, and that of a wave too long to be sampled. */
#define LEAST_WORK 2.5e6
#define START_WORK 0.6e6
#define FEW_SMS_WORK 2e6
#define LONG_WAVE_WORK 1.2e6
#define RATE_NOISE 0.06
#define LARGEST_START 0.3
#define MOST_SLOWDOWN 1.5
#define LEAST_ERROR 0.03
#define LONGEST_BLOCK 4  /* times the mean: beyond it, one block may decide when the launch ends */
#define BUSY_MEMORY 0.35 /* of HBM's bandwidth, or of L2's tags */
enum { FEWEST_SMS = 2, SMS_FOR_UNEVEN_BLOCKS = 4 };
enum { READING_NS = 250, SHORT_START = 48, LONG_START = 128 }; /* in readings */

/* A launch on a card of its own, with readings of how far each SM has come. */
struct trial {
    struct gpu_agent agent;
    struct gpu_launch launch;
    const struct machine *machine;
    VEC(double) readings;
    double enough; /* progress after which readings stop */
    size_t fewest_readings, most_readings;
    uint64_t counters[COUNTER_COUNT]; /* once it has ended */
    struct extrapolation more;
};

static void read_progress(struct gpu_agent *agent, struct l2 *l2)
{
    struct trial *t = (struct trial *)agent;
    (void)l2;
    if (!t->launch.ended && t->readings.count + 1 >= t->fewest_readings && t->fewest_readings > 1)
        gpu_update_counters(&t->launch);
    if (!t->launch.ended)
        VEC_PUSH(t->readings, (double)gpu_progress(&t->launch) / t->machine->sm_count);
    bool done = t->launch.ended || t->readings.count >= t->most_readings ||
                (t->readings.count >= t->fewest_readings && VEC_LAST(t->readings) > t->enough);
    agent->next_fs = done ? NEVER : agent->next_fs + (uint64_t)READING_NS * FS_PER_NS;
}

struct scale_down {
    const struct machine *full;
    uint64_t max_cycles;
    struct diag fault; /* is left for the ordinary run to report */
    struct work_profile work_profile;
    struct scale_model model;
    struct trial whole, few, watched; /* a watched launch counts its progress otherwise, so it is run apart */
};

static struct gpu *start_trial(struct scale_down *scaled, struct trial *t)
{
    struct gpu *gpu = gpu_create(t->machine, scaled->max_cycles, &scaled->fault);
    t->agent = (struct gpu_agent){fs_from_seconds(t->machine->launch_latency), read_progress};
    t->launch.latency_fs = t->agent.next_fs;
    if (gpu && gpu_start(gpu, &t->launch, 0, &scaled->fault))
        gpu_add_agent(gpu, &t->agent);
    return gpu;
}

static bool keeps_memory_busy(const struct trial *t)
{
    const struct machine *m = t->machine;
    const uint64_t *row = t->launch.counters;
    double seconds = (double)t->readings.count * READING_NS * 1e-9;
    return (double)row[DRAM_READ_BYTES] + (double)row[L2_WRITE_SECTORS] * m->sector_size >
               BUSY_MEMORY * m->dram_bandwidth * seconds ||
           (double)row[L2_WRITE_SECTORS] * m->l2_write_cycles > BUSY_MEMORY * m->l2_slices * m->l2_clock * seconds;
}

/* SMs share reads most while they are still in step, which matters if the crossbar cannot do without it. */
static bool leans_on_coalescer(const struct trial *t)
{
    const struct machine *m = t->machine;
    double bytes = (double)t->readings.count * READING_NS * 1e-9 * m->l2_clock * m->sm_groups * m->group_read_bandwidth;
    return m->coalescer_reads > 1 && (double)t->launch.counters[SM_READ_SECTORS] * m->sector_size > bytes;
}

/* Where the memory is busy and the model is not true to scale, leaving out waves is better, if they are short. */
static bool suits_waves_better(const struct scale_down *scaled)
{
    double wave = scaled->whole.launch.occupancy.blocks * scaled->full->sm_count;
    return keeps_memory_busy(&scaled->whole) && !scaled->model.true_to_scale &&
           scaled->work_profile.all_work / (double)scaled->work_profile.blocks * wave <= LONG_WAVE_WORK;
}

/* About how much of the launch's work a long start would do. */
static double long_start_share(const struct scale_down *scaled)
{
    const struct trial *whole = &scaled->whole;
    return VEC_LAST(whole->readings) * scaled->full->sm_count * LONG_START / (double)whole->readings.count /
           scaled->work_profile.all_work;
}

/* Runs the first microseconds on the whole card. False if the scale model is not to be run after all. */
static bool run_start(struct scale_down *scaled)
{
    const struct machine *m = scaled->full;
    struct trial *whole = &scaled->whole;
    *whole = (struct trial){.launch.source = scaled->work_profile.source,
                            .machine = m,
                            .enough = START_WORK / m->sm_count,
                            .fewest_readings = SHORT_START,
                            .most_readings = LONG_START};
    struct gpu *gpu = start_trial(scaled, whole);
    uint64_t early[COUNTER_COUNT] = {0};
    while (!scaled->fault.status && whole->agent.next_fs != NEVER)
        gpu_advance(gpu, NEVER, &scaled->fault);
    /* In these cases the rush of a cold start lasts longer. If that is much of the launch, little is to be gained. */
    bool rushes = keeps_memory_busy(whole) || leans_on_coalescer(whole),
         goes_on = !scaled->fault.status && !whole->launch.ended && !suits_waves_better(scaled) &&
                   !(rushes && long_start_share(scaled) > LARGEST_START);
    if (goes_on && rushes) {
        counters_add(early, whole->launch.counters);
        whole->fewest_readings = LONG_START;
        whole->agent.next_fs = fs_from_seconds(m->launch_latency) + whole->readings.count * READING_NS * FS_PER_NS;
        gpu_add_agent(gpu, &whole->agent);
        while (!scaled->fault.status && whole->agent.next_fs != NEVER)
            gpu_advance(gpu, NEVER, &scaled->fault);
    }
    gpu_destroy(gpu);
    scale_model_share_reads(&scaled->model, whole->launch.counters[SM_READ_SECTORS] - early[SM_READ_SECTORS],
                            whole->launch.counters[L2_READ_SECTORS] - early[L2_READ_SECTORS]);
    return goes_on && !scaled->fault.status;
}

static bool run_few(struct scale_down *scaled, struct trial *few, struct profile *profile)
{
    *few = (struct trial){.launch = {.source = &scaled->model.picked.source, .observer = profile_observer(profile)},
                          .machine = &scaled->model.machine,
                          .enough = INFINITY,
                          .fewest_readings = 1,
                          .most_readings = 2 * (size_t)LONG_START};
    struct gpu *gpu = start_trial(scaled, few);
    bool is_long = scaled->work_profile.all_work / scaled->model.scale > 4 * FEW_SMS_WORK;
    struct sample *sample = is_long && !scaled->fault.status ? sample_create(&few->launch, few->machine, profile,
                                                                             SAMPLE_IS_LAST | SAMPLE_EVEN_BLOCKS)
                                                             : NULL;
    while (!scaled->fault.status && !few->launch.ended)
        gpu_advance(gpu, NEVER, &scaled->fault);
    gpu_destroy(gpu);
    counters_add(few->counters, few->launch.counters);
    if (profile)
        profile_sum(profile, few->counters);
    for (int i = 0; i < COUNTER_COUNT; i++)
        few->more.factors[i] = 1;
    if (sample && !scaled->fault.status)
        sample_extrapolate(sample, few->counters, &few->more);
    sample_destroy(sample);
    return !scaled->fault.status;
}

/* The whole card's time against the few SMs', for the same progress, as a straight line. */
struct line {
    double slope, offset_ns;
};

static struct line compare_starts(const struct scale_down *scaled)
{
    const struct trial *whole = &scaled->whole, *few = &scaled->few;
    double count = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t i = whole->readings.count * 2 / 5, j = 1; i < whole->readings.count; i++) {
        const double *own = few->readings.at, reached = whole->readings.at[i];
        while (j < few->readings.count && own[j] < reached)
            j++;
        if (j >= few->readings.count)
            break;
        double when = (double)j - (own[j] - reached) / MAX(own[j] - own[j - 1], 1);
        count++;
        x += when;
        y += (double)i;
        xx += when * when;
        xy += when * (double)i;
    }
    /* Few blocks give a noisy rate, the more so if they differ. Only what exceeds the noise is believed. */
    double excess = (count * xy - x * y) / (count * xx - x * x) - 1,
           noise = RATE_NOISE + scaled->work_profile.work_spread / 4;
    double slope = 1 + excess - fmin(fmax(excess, -noise), noise);
    return (struct line){slope, (y - slope * x) / count * READING_NS};
}

/* The SMs' counts grow with the work. What L2 misses is the work profile's, and what reads share is the whole card's.
 */
static void find_factors(const struct scale_down *scaled, const uint64_t *counted, double *factors)
{
    static const enum counter missed[] = {FAR_READ_SECTORS, FAR_READ_HITS, DRAM_READ_BYTES, DRAM_WRITE_BYTES};
    const uint64_t *traffic = scaled->model.traffic;
    double unshared = scaled->model.unshared, wanted[COUNTER_COUNT];
    for (int i = 0; i < COUNTER_COUNT; i++)
        wanted[i] = (double)counted[i] * factors[i] * scaled->model.scale *
                    (i == L2_REQUESTS || i == L2_READ_SECTORS ? unshared : 1);
    wanted[L2_BUSY] /= scaled->model.slower_tags;
    wanted[L2_READ_HITS] = MAX(wanted[L2_READ_SECTORS] - (double)(traffic[L2_READ_SECTORS] - traffic[L2_READ_HITS]), 0);
    for (size_t i = 0; i < COUNT(missed); i++)
        wanted[missed[i]] = (double)traffic[missed[i]];
    for (int i = 0; i < COUNTER_COUNT; i++)
        factors[i] = wanted[i] / (double)MAX(counted[i], 1);
}

/* `counting` is the trial that the profile watched, if there is one. */
static bool conclude(const struct scale_down *scaled, const struct trial *counting, struct profile *profile,
                     struct estimate *out)
{
    const struct gpu_launch *launch = &scaled->few.launch;
    const struct machine *full = scaled->full;
    const uint64_t *counted = counting->counters;
    struct line line = compare_starts(scaled);
    struct extrapolation more = counting->more;
    double few_fs = (double)(launch->end_fs + more.time_fs), launch_fs = full->launch_latency * 1e15;
    /* A last wave that is not full leaves the memory less busy. */
    double waves = (double)scaled->work_profile.blocks / (launch->occupancy.blocks * full->sm_count),
           slowed = MAX(floor(waves), 1) / ceil(waves);
    double time_fs = few_fs + (few_fs - launch_fs) * (line.slope - 1) * slowed + line.offset_ns * FS_PER_NS;
    if (!(line.slope < MOST_SLOWDOWN && line.slope > 1 / MOST_SLOWDOWN && time_fs > launch_fs))
        return false;
    find_factors(scaled, counted, more.factors);
    *out = (struct estimate){{scaled->work_profile.source->launch, launch->occupancy, launch->clock_hz,
                              .time_fs = (uint64_t)time_fs, .latency_fs = launch->latency_fs},
                             more.error_ns +
                                 time_fs / FS_PER_NS *
                                     (LEAST_ERROR + fabs(line.slope - 1) / 2 + scaled->work_profile.work_spread / 16),
                             launch->ended_blocks};
    for (int i = 0; i < COUNTER_COUNT; i++)
        out->facts.counters[i] = (uint64_t)rint((double)counted[i] * more.factors[i]);
    out->facts.peaks_fs[PORT_CHANNEL] =
        (uint64_t)((double)launch->peaks_fs[PORT_CHANNEL] / (double)launch->end_fs * few_fs);
    out->facts.peaks_fs[PORT_ATOMICS] =
        (uint64_t)((double)launch->peaks_fs[PORT_ATOMICS] / (double)launch->end_fs * few_fs * scaled->model.scale);
    if (profile)
        profile_scale(profile, more.factors);
    return true;
}

/* In pairs, one for each partition of L2. */
static unsigned choose_sm_count(const struct work_profile *o, const struct machine *m)
{
    unsigned pairs = (unsigned)(m->sm_count * MIN(FEW_SMS_WORK / o->all_work, 1.0 / 6) / 2);
    return MAX(2 * pairs, o->work_spread > 0.1 ? SMS_FOR_UNEVEN_BLOCKS : FEWEST_SMS);
}

static bool run_model(struct scale_down *scaled, unsigned resident, struct profile *profile, struct estimate *out)
{
    scale_model_make(&scaled->model, &scaled->work_profile, scaled->full,
                     choose_sm_count(&scaled->work_profile, scaled->full), resident, 0);
    return run_start(scaled) && run_few(scaled, &scaled->few, NULL) &&
           (!profile || run_few(scaled, &scaled->watched, profile)) &&
           conclude(scaled, profile ? &scaled->watched : &scaled->few, profile, out);
}

enum scale_down_outcome scale_down_run(struct op_source *source, const struct machine *m, uint64_t max_cycles,
                                       struct profile *profile, struct estimate *out)
{
    struct occupancy occupancy;
    if ((double)op_product(source->launch.grid) < m->sm_count || source->launch.cooperative ||
        !occupancy_find(&occupancy, m, &source->launch, &(struct diag){0}))
        return SCALE_DOWN_UNSUITED;
    struct scale_down *scaled = NEW(struct scale_down);
    const struct work_profile *o = &scaled->work_profile;
    scaled->full = m;
    scaled->max_cycles = max_cycles;
    bool profiled = work_profile_make(&scaled->work_profile, source, m, LEAST_WORK),
         uneven = o->most_work * (double)o->blocks > LONGEST_BLOCK * o->all_work && profiled,
         scales = scale_model_suits(m, &source->launch);
    enum scale_down_outcome outcome = profiled && !uneven && scales && run_model(scaled, occupancy.blocks, profile, out)
                                          ? SCALE_DOWN_DONE
                                      : uneven || o->faults || scaled->fault.status ? SCALE_DOWN_RUN_IN_FULL
                                                                                    : SCALE_DOWN_UNSUITED;
    work_profile_free(&scaled->work_profile);
    scale_model_free(&scaled->model);
    VEC_FREE(scaled->whole.readings);
    VEC_FREE(scaled->few.readings);
    VEC_FREE(scaled->watched.readings);
    free(scaled);
    return outcome;
}
