#include "run/result/dram_split.h"

#include <math.h>

enum { USEFUL, REPEATED, IN_SECTORS, IN_BURSTS, ROWS, TURNS, REFRESH, IDLE, PARTS };

/* Bytes that were moved are taken to be used as densely as the footprint's, and those beyond it to be repeats. */
static void add_moved(double parts[PARTS], double moved, double bytes, double sectors, double bursts)
{
    if (bursts == 0) {
        parts[REPEATED] += moved;
        return;
    }
    parts[USEFUL] += MIN(moved, bursts) * bytes / bursts;
    parts[REPEATED] += MAX(moved - bursts, 0) * bytes / bursts;
    parts[IN_SECTORS] += moved * (sectors - bytes) / bursts;
    parts[IN_BURSTS] += moved * (bursts - sectors) / bursts;
}

struct figures dram_split_of(struct arena *arena, const struct launch_facts *facts, const struct machine *m)
{
    static const char *const keys[PARTS] = {"useful",     "repeated",  "unused_in_sectors", "unused_in_bursts",
                                            "row_misses", "bus_turns", "refresh",           "idle"};
    double c[COUNTER_COUNT], parts[PARTS] = {0}, busy = 0, bytes_per_fs = m->dram_bandwidth * 1e-15;
    for (int i = 0; i < COUNTER_COUNT; i++)
        c[i] = (double)facts->counters[i];
    add_moved(parts, c[DRAM_READ_BYTES] - c[DRAM_FILL_BYTES], c[FOOTPRINT_READ], c[FOOTPRINT_READ_SECTORS],
              c[FOOTPRINT_READ_BURSTS]);
    add_moved(parts, c[DRAM_WRITE_BYTES], c[FOOTPRINT_WRITTEN], c[FOOTPRINT_WRITTEN_SECTORS],
              c[FOOTPRINT_WRITTEN_SECTORS]);
    parts[IN_SECTORS] += c[DRAM_FILL_BYTES];
    parts[ROWS] = c[DRAM_ROW_BUSY] * bytes_per_fs / m->dram_channels;
    parts[TURNS] = c[DRAM_TURN_BUSY] * bytes_per_fs / m->dram_channels;
    parts[REFRESH] =
        c[DRAM_READ_BYTES] * (1 / m->dram_efficiency - 1) + c[DRAM_WRITE_BYTES] * (1 / m->dram_write_efficiency - 1);
    for (int i = 0; i < IDLE; i++)
        busy += parts[i];
    double whole = MAX((double)facts->time_fs * bytes_per_fs, busy); /* writes may still wait when it ends */
    parts[IDLE] = whole - busy;
    struct figures split = {0};
    for (int i = 0; i < PARTS; i++)
        ARENA_PUSH(arena, split, (struct figure){keys[i], rint(parts[i] / whole * 1e4) / 1e4});
    return split;
}
