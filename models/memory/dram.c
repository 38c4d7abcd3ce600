#include "models/memory/dram.h"

#include "sim/alloc.h"

/* Writes that wait cost nothing yet, so a slow HBM gathers fewer than a launch could hide. */
#define LONGEST_BATCH 1e-6

static unsigned lines_shift(double bytes, double line_bytes)
{
    return highest_bit((uint64_t)MAX(bytes / line_bytes, 1));
}

void dram_create(struct dram *dram, const struct machine *m)
{
    double real = m->dram_ideal != 0 ? 0 : 1, byte_seconds = real * m->dram_channels / m->dram_bandwidth;
    *dram = (struct dram){
        .channels = xcalloc((size_t)m->dram_channels, sizeof *dram->channels),
        .open_rows = xcalloc((size_t)(m->dram_channels * m->dram_banks), sizeof *dram->open_rows),
        .banks_fs = xcalloc((size_t)(m->dram_channels * m->dram_banks), sizeof *dram->banks_fs),
        .channel_count = divisor_make((uint32_t)m->dram_channels),
        .bank_count = (uint32_t)m->dram_banks,
        .row_shift = lines_shift(m->dram_row, m->line_size),
        .stripe_shift = lines_shift(MIN(m->slice_granule, m->dram_row), m->line_size),
        .read_fs_256 = fs_from_seconds(256 * byte_seconds / m->dram_efficiency),
        .write_fs_256 = fs_from_seconds(256 * byte_seconds / m->dram_write_efficiency),
        .latency_fs = fs_from_seconds(real * m->dram_latency),
        .activate_fs = fs_from_seconds(m->dram_activate * byte_seconds),
        .row_cycle_fs = fs_from_seconds(real * m->dram_row_cycle),
        .longest_bank_wait_fs = (uint64_t)m->dram_reordered_rows * fs_from_seconds(real * m->dram_row_cycle),
        .refresh_fs = fs_from_seconds(real * m->dram_refresh),
        .refresh_interval_fs = fs_from_seconds(m->dram_refresh_interval),
        .refresh_turns = UINT64_MAX / fs_from_seconds(m->dram_refresh_interval),
        .turnaround_fs = fs_from_seconds(real * m->dram_turnaround),
        .write_activate_fs = fs_from_seconds(m->dram_write_activate * byte_seconds),
        .batch_fs = fs_from_seconds(MIN(m->dram_write_batch * byte_seconds, LONGEST_BATCH)),
    };
}

void dram_destroy(struct dram *dram)
{
    free(dram->channels);
    free(dram->open_rows);
    free(dram->banks_fs);
}

uint64_t dram_busy_fs(const struct dram *dram)
{
    uint64_t sum_fs = 0;
    for (uint32_t i = 0; i < dram->channel_count.value; i++)
        sum_fs += dram->channels[i].busy_fs;
    return sum_fs;
}

uint64_t dram_range(struct dram *dram, uint64_t bytes, bool writes, uint64_t now_fs)
{
    uint32_t count = dram->channel_count.value;
    uint64_t share_fs =
                 (uint64_t)((__uint128_t)bytes * (writes ? dram->write_fs_256 : dram->read_fs_256) / 256 / count),
             end_fs = now_fs;
    for (struct dram_channel *channel = dram->channels; channel < dram->channels + count; channel++) {
        channel->bus_fs = MAX(channel->bus_fs, now_fs) + share_fs;
        channel->busy_fs += share_fs;
        end_fs = MAX(end_fs, channel->bus_fs);
    }
    return end_fs;
}
