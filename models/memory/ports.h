/* How long the ports that all SMs share have worked, so that the busiest of each kind can be named. */
#pragma once

#include "models/memory/l2.h"

enum port_kind {
    PORT_GROUP,  /* between a GPC and the crossbar, either way */
    PORT_BRIDGE, /* into a slice from the other partitions */
    PORT_SLICE,  /* a slice's tags, reads or writes */
    PORT_ATOMICS,
    PORT_CHANNEL,
    PORT_HOST_LINK,
    PORT_DRIVER, /* of page faults */
    PORT_KINDS
};

struct port_readings {
    VEC(uint64_t) busy_fs;
};

/* Sets each kind's peak to the most that one port has worked since the readings, and takes new ones. Zeroed readings
 * are those of an unused machine. */
void ports_read(const struct l2 *l2, struct port_readings *readings, uint64_t peaks_fs[PORT_KINDS]);
