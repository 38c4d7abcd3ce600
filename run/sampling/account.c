#include "run/sampling/account.h"

#include <math.h>

#define QUIET_DRAM 0.25 /* of its bandwidth */
#define NOTABLE_WRITES 0.1
#define FEW_INSTRUCTIONS 0.5 /* for each SM and cycle */
#define NOTABLE_MISSES 0.05
#define FREE_CROSSBAR 0.7

static const struct reading START = {0};

static double grown(const struct reading *from, const struct reading *to, enum counter counter)
{
    return to->counts[counter] - from->counts[counter];
}

double account_written_bytes(const struct account *a, const struct reading *from, const struct reading *to)
{
    return MIN(grown(from, to, L2_WRITE_SECTORS) * a->machine->sector_size,
               MAX(grown(from, to, FOOTPRINT_WRITTEN_SECTORS), grown(from, to, DRAM_WRITE_BYTES)));
}

double account_new_bytes(const struct account *a, const struct reading *from, const struct reading *to)
{
    return MAX(grown(from, to, DRAM_READ_BYTES), grown(from, to, FOOTPRINT_READ_BURSTS)) +
           account_written_bytes(a, from, to);
}

void account_read(const struct account *a, uint64_t now_fs, struct reading *out)
{
    uint64_t counted[COUNTER_COUNT] = {0};
    gpu_update_counters(a->launch);
    counters_add(counted, a->launch->counters);
    if (a->profile)
        profile_sum(a->profile, counted);
    out->time_fs = (double)now_fs + a->time_fs;
    for (int i = 0; i < COUNTER_COUNT; i++)
        out->counts[i] = (double)counted[i];
    out->passed_bytes = account_new_bytes(a, &START, out);
    for (int i = 0; i < COUNTER_COUNT; i++)
        out->counts[i] += a->counts[i];
}

/* Each partition's copies of the others' lines take the rest of L2. */
double account_cache_bytes(const struct account *a)
{
    const struct machine *m = a->machine;
    return m->l2_size * m->l2_partitions / (2 * m->l2_partitions - 1) + m->l3_size;
}

bool account_is_quiet(const struct account *a, const struct reading *from, const struct reading *to)
{
    return MAX(account_new_bytes(a, from, to), grown(from, to, L2_WRITE_SECTORS) * a->machine->sector_size) <
           QUIET_DRAM * a->machine->dram_bandwidth * (to->time_fs - from->time_fs) * 1e-15;
}

/* Even a few write-backs hold up reads, which shows where there are too few warps to hide it. */
static bool feels_write_backs(const struct account *a, const struct reading *from, const struct reading *to)
{
    double sm_cycles = (to->time_fs - from->time_fs) * 1e-15 * a->launch->clock_hz * a->machine->sm_count;
    return account_written_bytes(a, from, to) > NOTABLE_WRITES * account_new_bytes(a, from, to) &&
           grown(from, to, DRAM_READ_BYTES) > 0 && grown(from, to, WARP_INSTRUCTIONS) < FEW_INSTRUCTIONS * sm_cycles;
}

bool account_is_warm(const struct account *a, const struct reading *from, const struct reading *to, double times)
{
    double caches = account_cache_bytes(a), fresh = account_new_bytes(a, from, to),
           written = account_written_bytes(a, from, to), room = a->machine->l2_size * a->machine->l2_dirty_share;
    if ((account_is_quiet(a, from, to) && !feels_write_backs(a, from, to)) ||
        to->passed_bytes + fresh * times < caches * 3 / 4)
        return true;
    double written_before = account_written_bytes(a, &START, from);
    bool awaits_write_backs = written > NOTABLE_WRITES * fresh && written_before < room &&
                              grown(from, to, DRAM_WRITE_BYTES) < written * 3 / 4 &&
                              written_before + written * (1 + times) > room;
    return from->passed_bytes > caches * 3 / 4 && to->passed_bytes > caches && !awaits_write_backs;
}

bool account_nearly_fits(const struct account *a, const struct reading *from, const struct reading *to)
{
    double read = grown(from, to, L2_READ_SECTORS) * a->machine->sector_size,
           read_again = grown(from, to, DRAM_READ_BYTES) - grown(from, to, FOOTPRINT_READ_BURSTS);
    return read_again > NOTABLE_MISSES * read && grown(from, to, DRAM_READ_BYTES) < (1 - NOTABLE_MISSES) * read &&
           to->counts[FOOTPRINT_READ_BURSTS] < a->machine->l2_size;
}

/* SMs share reads while they are in step, which matters if the crossbar cannot do without it. */
double account_step_error(const struct account *a, const struct reading *from, const struct reading *to)
{
    const struct machine *m = a->machine;
    double bandwidth = MIN(m->sm_groups * m->group_read_bandwidth, m->l2_slices * m->slice_bandwidth) * m->l2_clock,
           room = bandwidth * (to->time_fs - from->time_fs) * 1e-15 / m->sector_size;
    return MAX(grown(from, to, SM_READ_SECTORS) / MAX(grown(from, to, L2_READ_SECTORS), FREE_CROSSBAR * room) - 1, 0);
}
