/* HBM: channels that each serve in order, banks that keep a row open, and writes gathered into batches. */
#pragma once

#include "models/counters.h"
#include "models/machine.h"
#include "models/memory/cache.h"
#include "sim/clock.h"

struct dram_channel {
    uint64_t bus_fs, activate_fs; /* when each is next free */
    uint64_t gathered_fs;         /* bus time of the writes that wait */
    uint64_t gathered_activates, busy_fs;
    bool was_read; /* since the last batch of writes */
};

struct dram {
    struct dram_channel *channels;
    uint32_t (*open_rows)[2]; /* for each bank, 1 more than its row for reads and for writes */
    uint64_t *banks_fs;       /* when each can open another */
    struct divisor channel_count;
    uint32_t bank_count;
    unsigned row_shift, stripe_shift;
    uint64_t read_fs_256, write_fs_256; /* a channel's time for 256 bytes */
    uint64_t latency_fs, activate_fs, write_activate_fs, row_cycle_fs, longest_bank_wait_fs, turnaround_fs, batch_fs;
    uint64_t refresh_fs, refresh_interval_fs, refresh_turns; /* turns: phase for each fs; 2^64 is one interval */
};

void dram_create(struct dram *dram, const struct machine *machine);
void dram_destroy(struct dram *dram);

/* The time that all channels together have worked. */
uint64_t dram_busy_fs(const struct dram *dram);

/* Returns the channel, the bank, and whether the line's row has to be opened there. Writes are done
 * apart from reads, so neither finds the other's row open. */
static ALWAYS_INLINE struct dram_channel *dram_locate(struct dram *dram, uint32_t line, bool writes, uint32_t *bank,
                                                      bool *opens)
{
    uint32_t round, channel = spread(dram->channel_count, line >> dram->stripe_shift, &round);
    uint32_t row = (round >> (dram->row_shift - dram->stripe_shift)) + 1;
    uint32_t hash = (row + channel * 977) * 0x9e3779b1;
    hash = (hash ^ hash >> 15) * 0x85ebca6b;
    *bank = channel * dram->bank_count + (uint32_t)((uint64_t)hash * dram->bank_count >> 32);
    *opens = dram->open_rows[*bank][writes] != row;
    dram->open_rows[*bank][writes] = row;
    return &dram->channels[channel];
}

/* Banks take turns to be refreshed. */
static ALWAYS_INLINE uint64_t dram_after_refresh(const struct dram *dram, uint32_t bank, uint64_t time_fs)
{
    uint64_t phase = time_fs * dram->refresh_turns + bank * 0x9e3779b97f4a7c15;
    uint64_t into_fs = (uint64_t)((__uint128_t)phase * dram->refresh_interval_fs >> 64);
    return time_fs + (into_fs < dram->refresh_fs ? dram->refresh_fs - into_fs : 0);
}

/* Calls come in order of time. Each returns how long the access waits for others; a read takes latency_fs more. */
static ALWAYS_INLINE uint64_t dram_read(struct dram *dram, uint32_t line, unsigned bytes, uint64_t now_fs,
                                        uint64_t *counters)
{
    uint32_t bank;
    bool opens;
    struct dram_channel *channel = dram_locate(dram, line, false, &bank, &opens);
    uint64_t service_fs = bytes * dram->read_fs_256 >> 8, start_fs = MAX(channel->bus_fs, now_fs);
    channel->bus_fs = start_fs + service_fs;
    channel->was_read = true;
    channel->busy_fs += service_fs;
    if (opens) {
        uint64_t opened_fs = MAX(channel->activate_fs, now_fs),
                 bank_fs = MIN(MAX(dram->banks_fs[bank], now_fs), now_fs + dram->longest_bank_wait_fs);
        channel->activate_fs = opened_fs + dram->activate_fs;
        dram->banks_fs[bank] = bank_fs + dram->row_cycle_fs;
        channel->busy_fs += dram->activate_fs - MIN(dram->activate_fs, service_fs);
        counters[DRAM_ROW_BUSY] += dram->activate_fs - MIN(dram->activate_fs, service_fs);
        start_fs = MAX(start_fs, opened_fs) + bank_fs - now_fs;
    }
    return dram_after_refresh(dram, bank, start_fs) - now_fs;
}

static ALWAYS_INLINE uint64_t dram_write(struct dram *dram, uint32_t line, unsigned bytes, uint64_t now_fs,
                                         uint64_t *counters)
{
    uint32_t bank;
    bool opens;
    struct dram_channel *channel = dram_locate(dram, line, true, &bank, &opens);
    uint64_t start_fs = MAX(MAX(channel->bus_fs, channel->activate_fs), now_fs);
    channel->gathered_fs += bytes * dram->write_fs_256 >> 8;
    channel->busy_fs += bytes * dram->write_fs_256 >> 8;
    channel->gathered_activates += opens ? dram->write_activate_fs : 0;
    if (MAX(channel->gathered_fs, channel->gathered_activates) >= dram->batch_fs) {
        uint64_t rows_fs = channel->gathered_activates - MIN(channel->gathered_activates, channel->gathered_fs),
                 turn_fs = channel->was_read ? dram->turnaround_fs : 0,
                 service_fs = channel->gathered_fs + rows_fs + turn_fs;
        counters[DRAM_ROW_BUSY] += rows_fs;
        counters[DRAM_TURN_BUSY] += turn_fs;
        channel->bus_fs = MAX(channel->bus_fs, now_fs) + service_fs;
        channel->activate_fs = MAX(channel->activate_fs, now_fs) + service_fs;
        channel->busy_fs += service_fs - channel->gathered_fs;
        channel->gathered_fs = channel->gathered_activates = 0;
        channel->was_read = false;
    }
    return start_fs - now_fs;
}

/* A long range, spread over all channels in closed form. Returns when its last byte has moved, without latency_fs. */
uint64_t dram_range(struct dram *dram, uint64_t bytes, bool writes, uint64_t now_fs);
