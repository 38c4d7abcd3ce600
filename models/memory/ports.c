#include "models/memory/ports.h"

struct reader {
    struct port_readings *readings;
    uint64_t *peaks_fs;
    size_t next;
};

static void take(struct reader *r, enum port_kind kind, uint64_t busy_fs)
{
    if (r->next == r->readings->busy_fs.count)
        VEC_PUSH(r->readings->busy_fs, 0);
    uint64_t *before_fs = &r->readings->busy_fs.at[r->next++];
    r->peaks_fs[kind] = MAX(r->peaks_fs[kind], busy_fs - *before_fs);
    *before_fs = busy_fs;
}

void ports_read(const struct l2 *l2, struct port_readings *readings, uint64_t peaks_fs[PORT_KINDS])
{
    struct reader r = {readings, memset(peaks_fs, 0, PORT_KINDS * sizeof *peaks_fs), 0};
    for (const struct l2_group *group = l2->groups; group < l2->groups + l2->group_count; group++) {
        take(&r, PORT_GROUP, group->read.busy_fs);
        take(&r, PORT_GROUP, group->write.busy_fs);
    }
    for (const struct l2_partition *part = l2->partitions; part < l2->partitions + l2->partition_count; part++) {
        for (const struct l2_slice *slice = part->slices; slice < part->slices + l2->slices.count.value; slice++) {
            take(&r, PORT_SLICE, slice->tags.busy_fs);
            take(&r, PORT_SLICE, slice->output.busy_fs);
            take(&r, PORT_SLICE, slice->input.busy_fs);
            take(&r, PORT_BRIDGE, slice->bridge.busy_fs);
            take(&r, PORT_ATOMICS, slice->atomics.busy_fs);
        }
    }
    const struct dram *dram = &l2->backing.dram;
    for (uint32_t i = 0; i < dram->channel_count.value; i++)
        take(&r, PORT_CHANNEL, dram->channels[i].busy_fs);
    if (!l2->host)
        return;
    take(&r, PORT_HOST_LINK, l2->host->ways[TO_CARD].busy_fs);
    take(&r, PORT_HOST_LINK, l2->host->ways[TO_HOST].busy_fs);
    take(&r, PORT_HOST_LINK, l2->host->duplex.busy_fs);
    take(&r, PORT_DRIVER, l2->host->driver.busy_fs);
}
