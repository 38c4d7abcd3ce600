/* What a program learns of the simulated card. There is one, numbered 0. */
#include "app/cudart/runtime.h"
#include "traces/ops/architecture.h"

/* The numbers are those of enum cudaDeviceAttr. TOTAL_MEMORY and ALWAYS are ours, for properties without one. */
enum {
    LAST_ATTRIBUTE = 147,
    TOTAL_MEMORY,
    ALWAYS,
    BUS_BITS = 5120,
    RUNTIME_VERSION = 13000,
    OLD_RUNTIME_VERSION = 12090
};

/* What an H100 reports and no setting changes: limits of grids and textures, and the features that we have. */
static const int fixed[ALWAYS + 1] = {
    [1] = 1024,
    1024,
    1024,
    64,
    INT32_MAX,
    65535,
    65535,
    49152,
    65536,
    32,
    INT32_MAX,
    65536,
    [14] = 512,
    1,
    [19] = 1,
    [21] = 131072,
    131072,
    65536,
    [30] = 512,
    1,
    1,
    [37] = BUS_BITS,
    [40] = 3,
    1,
    [51] = 32,
    [69] = 1 << 28,
    131072,
    65000,
    2097120,
    [78] = 1,
    1,
    1,
    [83] = 1,
    [89] = 1,
    1,
    [95] = 1,
    [99] = 1,
    [109] = 1 << 27,
    [113] = 1,
    [115] = 1,
    [131] = -1,
    [134] = -1,
    [ALWAYS] = 1,
};

static int64_t attribute(int id)
{
    const struct machine *m = &runtime.machine;
    switch (id) {
    case 13:
        return (int64_t)(m->sm_clock / 1e3);
    case 16:
        return (int64_t)m->sm_count;
    case 36:
        return (int64_t)(m->dram_bandwidth * 8 / BUS_BITS / 2 / 1e3); /* two transfers a cycle */
    case 38:
        return (int64_t)MIN(m->l2_size, INT32_MAX);
    case 39:
        return (int64_t)m->max_warps * WARP_LANES;
    case 75:
        return (int64_t)m->arch / 10;
    case 76:
        return (int64_t)m->arch % 10;
    case 81:
        return (int64_t)m->shared_size;
    case 82:
        return (int64_t)m->registers;
    case 87:
        return (int64_t)(m->fp32_lanes / m->fp64_lanes);
    case 97:
        return (int64_t)(m->shared_size - m->shared_reserved);
    case 106:
        return (int64_t)m->max_blocks;
    case 108:
        return (int64_t)MIN(m->l2_size * 5 / 8, INT32_MAX);
    case 111:
        return (int64_t)m->shared_reserved;
    case 120:
        return architecture_of(m->arch)->has_clusters;
    case TOTAL_MEMORY:
        return (int64_t)runtime.memory->capacity_bytes;
    default:
        return fixed[id];
    }
}

/* The members of struct cudaDeviceProp that follow its name and identifiers, as attributes. WIDE ones are size_t;
 * OLD ones were dropped in CUDA 13. */
enum { WIDE = 1 << 8, OLD = 1 << 9 };
static const uint16_t members[] = {
    0,          TOTAL_MEMORY | WIDE,
    8 | WIDE,   12,
    10,         11 | WIDE,
    1,          2,
    3,          4,
    5,          6,
    7,          13 | OLD,
    9 | WIDE,   75,
    76,         14 | WIDE,
    51 | WIDE,  15 | OLD,
    16,         17 | OLD,
    18,         19,
    20 | OLD,   21,
    77,         69 | OLD,
    22,         23,
    73,         74,
    70,         71,
    72,         45,
    46,         24,
    25,         26,
    47,         48,
    49,         52,
    42,         43,
    27,         28,
    29,         53,
    54,         55,
    56,         57,
    58,         59,
    60,         61,
    62,         63,
    64,         65,
    66,         67,
    68,         30 | WIDE,
    31,         32,
    33,         34,
    50,         35,
    40,         41,
    36 | OLD,   37,
    38,         108,
    39,         78,
    79,         80,
    81 | WIDE,  82,
    83,         84,
    85,         86,
    87 | OLD,   88,
    89,         90,
    91,         95,
    96 | OLD,   97 | WIDE,
    100,        101,
    106,        109,
    111 | WIDE, 99,
    112,        113,
    114,        115,
    116,        117,
    118,        119,
    121,        125,
    120,
};

static enum status describe(uint8_t *out, int device, bool old)
{
    enum { NAME_BYTES = 256, FIRST_MEMBER = 280, BYTES = 1008, OLD_BYTES = 1032 };
    if (!out || device)
        return out ? INVALID_DEVICE : INVALID_VALUE;
    memset(out, 0, old ? OLD_BYTES : BYTES);
    snprintf((char *)out, NAME_BYTES, "%s (simulated by strata)", runtime.machine.name);
    for (size_t i = 0, offset = FIRST_MEMBER; i < COUNT(members); i++) {
        size_t bytes = members[i] & WIDE ? 8 : 4;
        int64_t value = attribute(members[i] % WIDE);
        if (members[i] & OLD && !old)
            continue;
        offset = round_up(offset, bytes);
        memcpy(out + offset, &value, bytes);
        offset += bytes;
    }
    return SUCCESS;
}

/* Only the heap's size and that of persisting L2 have an effect. The first values are an H100's. */
static size_t limits[] = {1024, 8650752, 8 << 20, 2, 2048, 64, 9830400};
static unsigned device_flags;

static enum status set_limit(unsigned limit, size_t value)
{
    enum { HEAP = 2, PERSISTING = 6, MOST_PERSISTING = 108 };
    const struct machine *m = &runtime.machine;
    if (limit >= COUNT(limits))
        return UNSUPPORTED_LIMIT;
    if (limit == HEAP && runtime.memory->heap)
        return INVALID_VALUE;
    if (limit == PERSISTING) { /* whole ways; an H100 keeps one even when asked for none */
        size_t way_bytes = (size_t)(m->l2_size / m->l2_ways), ways = ceil_div(value, way_bytes);
        if (value > (size_t)attribute(MOST_PERSISTING))
            return INVALID_VALUE;
        gpu_memory(runtime.session->gpu)->most_persisting = (uint32_t)MAX(ways, 1);
        jobs_end_loop(runtime.session);
        value = ways * way_bytes;
    }
    limits[limit] = value;
    runtime.memory->heap_limit_bytes = limits[HEAP];
    return SUCCESS;
}

/* The lowest three bits choose one way for the host to wait. */
static enum status set_flags(unsigned flags)
{
    enum { WAYS_TO_WAIT = 7, ALL_FLAGS = 0xff };
    if (flags > ALL_FLAGS || count_bits(flags & WAYS_TO_WAIT) > 1)
        return INVALID_VALUE;
    device_flags = flags;
    return SUCCESS;
}

CALL_ALWAYS(cudaGetDeviceCount, (int *count), GIVE(count, 1))
CALL_ALWAYS(cudaGetDevice, (int *device), GIVE(device, 0))
CALL_ALWAYS(cudaChooseDevice, (int *device), GIVE(device, 0))
CALL_ALWAYS(cudaSetDevice, (int device), device ? INVALID_DEVICE : SUCCESS)
CALL_ALWAYS(cudaInitDevice, (int device), cudaSetDevice(device))
CALL_ALWAYS(cudaGetDeviceProperties, (uint8_t * out, int device), describe(out, device, false))
CALL_ALWAYS(cudaGetDeviceProperties_v2, (uint8_t * out, int device), describe(out, device, true))
CALL_ALWAYS(cudaDeviceGetAttribute, (int *value, int id, int device),
            device                       ? INVALID_DEVICE
            : id<1 || id> LAST_ATTRIBUTE ? INVALID_VALUE
                                         : GIVE(value, (int)attribute(id)))
CALL_ALWAYS(cudaDriverGetVersion, (int *version), GIVE(version, RUNTIME_VERSION))
CALL_ALWAYS(cudaRuntimeGetVersion, (int *version),
            GIVE(version, runtime_is_12() ? OLD_RUNTIME_VERSION : RUNTIME_VERSION))
CALL_ALWAYS(cudaSetDeviceFlags, (unsigned flags), set_flags(flags))
CALL_ALWAYS(cudaGetDeviceFlags, (unsigned *flags), GIVE(flags, device_flags))
CALL_ALWAYS(cudaDeviceGetPCIBusId, (char *out, int size, int device),
            device                                                          ? INVALID_DEVICE
            : out &&size > 0 && snprintf(out, (size_t)size, "0000:00:00.0") ? SUCCESS
                                                                            : INVALID_VALUE)
CALL_ALWAYS(cudaDeviceCanAccessPeer, (int *can, int device, int peer), device || peer ? INVALID_DEVICE : GIVE(can, 0))
CALL_ALWAYS(cudaDeviceEnablePeerAccess, (void), INVALID_DEVICE)
CALL_ALWAYS(cudaDeviceDisablePeerAccess, (void), INVALID_DEVICE)
CALL(cudaDeviceSetLimit, (unsigned limit, size_t value), set_limit(limit, value))
CALL(cudaDeviceGetLimit, (size_t * value, unsigned limit),
     limit < COUNT(limits) ? GIVE(value, limits[limit]) : UNSUPPORTED_LIMIT)
CALL(cudaDeviceGetCacheConfig, (enum cache_preference * preference), GIVE(preference, runtime.preference))
CALL(cudaDeviceSetCacheConfig, (unsigned preference),
     preference > PREFER_EQUAL ? INVALID_VALUE : (runtime.preference = preference, SUCCESS))
CALL(cudaDeviceGetSharedMemConfig, (int *bank_size), GIVE(bank_size, 1))

ALSO_KNOWN_AS(cudaDeviceSetLimit, cudaThreadSetLimit)
ALSO_KNOWN_AS(cudaDeviceGetLimit, cudaThreadGetLimit)
ALSO_KNOWN_AS(cudaDeviceSetCacheConfig, cudaThreadSetCacheConfig)
ALSO_KNOWN_AS(cudaDeviceGetCacheConfig, cudaThreadGetCacheConfig)

/* These have no effect on a card either, or none but on the host's own time. */
#define HINT(name) CALL(name, (void), SUCCESS)
// clang-format off
HINT(cudaDeviceSetSharedMemConfig) HINT(cudaFuncSetSharedMemConfig) HINT(cudaStreamAttachMemAsync)
HINT(cudaMemPoolSetAttribute) HINT(cudaMemPoolTrimTo) HINT(cudaMemPoolDestroy) HINT(cudaDeviceSetMemPool)
HINT(cudaGraphUpload) HINT(cudaSetValidDevices)
    // clang-format on
