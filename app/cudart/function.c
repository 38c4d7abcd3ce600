/* What a program may ask or set about a kernel. */
#include "app/cudart/launch.h"
#include "models/memory/l2.h"
#include "traces/ops/architecture.h"

enum { MAX_THREADS = 1024 };

static int blocks_per_sm(const struct symbol *kernel, uint64_t threads, size_t shared_bytes)
{
    struct occupancy occupancy;
    struct op_launch shape =
        launch_shape((struct dim3){{1, 1, 1}}, (struct dim3){{(uint32_t)threads, 1, 1}}, shared_bytes);
    shape.cluster[0] = shape.cluster[1] = shape.cluster[2] = 1;
    return !launch_check(kernel, shape, &(struct diag){0}) && launch_fit(kernel, shape, &occupancy, &(struct diag){0})
               ? (int)occupancy.blocks
               : 0;
}

static size_t shared_bytes_to_spare(const struct symbol *kernel, int blocks, int threads)
{
    size_t low = 0, high = (size_t)launch_shared_limit(kernel);
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        bool fits = blocks_per_sm(kernel, (uint64_t)threads, middle) >= blocks;
        low = fits ? middle : low;
        high = fits ? high : middle - 1;
    }
    return low;
}

/* A cluster lies within one group of SMs. */
static int active_clusters(const struct symbol *kernel, const struct configuration *given)
{
    uint64_t size =
        op_product(kernel->cluster) ? op_product(kernel->cluster) : op_product(launch_configured(given).cluster);
    uint64_t total = 0, blocks = (uint64_t)blocks_per_sm(kernel, op_product(given->block.size), given->shared_bytes);
    for (unsigned sm = 0, sms = 1; size && sm < runtime.machine.sm_count; sm++, sms++)
        if (l2_group_of(&runtime.machine, sm + 1) != l2_group_of(&runtime.machine, sm)) {
            total += sms * blocks / size;
            sms = 0;
        }
    return (int)total;
}

struct function_attributes {
    size_t shared_bytes, constant_bytes, local_bytes;
    int max_threads, registers, ptx_arch, arch, caches_in_l1, dynamic_shared_limit, carveout_percent;
    int needs_cluster, cluster[3], cluster_policy, large_clusters;
};

static struct function_attributes describe(const struct symbol *symbol)
{
    const struct lowered *lowered = symbol->lowered;
    struct function_attributes out = {.shared_bytes = lowered->kernel->static_shared_bytes,
                                      .local_bytes = lowered->kernel->frame_bytes + lowered->spill_bytes,
                                      .max_threads = MAX_THREADS,
                                      .registers = (int)lowered->registers,
                                      .ptx_arch = (int)symbol->image->arch,
                                      .arch = (int)runtime.machine.arch,
                                      .dynamic_shared_limit = launch_shared_limit(symbol),
                                      .carveout_percent = symbol->carveout_percent,
                                      .needs_cluster = op_product(lowered->kernel->function->required_cluster) > 0,
                                      .large_clusters = symbol->large_clusters};
    memcpy(out.cluster, symbol->cluster, sizeof out.cluster);
    while (out.max_threads > 1 && !blocks_per_sm(symbol, (uint64_t)out.max_threads, 0))
        out.max_threads--;
    VEC_EACH (variable, symbol->image->code.module->variables)
        out.constant_bytes += (*variable)->space == PTX_CONST ? (*variable)->bytes : 0;
    return out;
}

static enum status set_attribute(struct symbol *kernel, int attribute, int value)
{
    enum { CLUSTER_X = 11, CLUSTER_Z = 13, CLUSTER_POLICY = 15 };
    double room =
        runtime.machine.shared_size - runtime.machine.shared_reserved - kernel->lowered->kernel->static_shared_bytes;
    if (attribute == FUNCTION_DYNAMIC_SHARED && value >= 0 && value <= room)
        kernel->dynamic_shared_limit = value;
    else if (attribute == FUNCTION_CARVEOUT && value >= -1 && value <= 100)
        kernel->carveout_percent = value;
    else if (attribute >= CLUSTER_X && attribute <= CLUSTER_Z && value >= 0 &&
             !op_product(kernel->lowered->kernel->function->required_cluster))
        kernel->cluster[attribute - CLUSTER_X] = (uint32_t)value;
    else if (attribute == FUNCTION_LARGE_CLUSTERS)
        kernel->large_clusters = value;
    else if (attribute != CLUSTER_POLICY)
        return INVALID_VALUE;
    return SUCCESS;
}

static enum status describe_parameter(const struct symbol *symbol, size_t index, size_t *offset, size_t *bytes)
{
    const struct kernel *kernel = symbol->lowered->kernel;
    if (index >= kernel->parameters.count)
        return INVALID_VALUE;
    (void)GIVE(bytes, kernel->parameters.at[index].variable->bytes);
    return GIVE(offset, kernel->parameters.at[index].offset);
}

#define KERNEL symbol_find(function, true)
#define KERNEL_CALL(name, parameters, ...) CALL(name, parameters, KERNEL ? __VA_ARGS__ : INVALID_FUNCTION)

KERNEL_CALL(cudaFuncGetAttributes, (struct function_attributes * out, const void *function),
            GIVE(out, describe(KERNEL)))
KERNEL_CALL(cudaFuncSetAttribute, (const void *function, int attribute, int value),
            set_attribute(KERNEL, attribute, value))
KERNEL_CALL(cudaFuncGetParamInfo, (const void *function, size_t index, size_t *offset, size_t *bytes),
            describe_parameter(KERNEL, index, offset, bytes))
KERNEL_CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
            (int *blocks, const void *function, int threads, size_t shared_bytes),
            threads > 0 ? GIVE(blocks, blocks_per_sm(KERNEL, (uint64_t)threads, shared_bytes)) : INVALID_VALUE)
ALSO_KNOWN_AS(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
KERNEL_CALL(cudaOccupancyAvailableDynamicSMemPerBlock, (size_t * bytes, const void *function, int blocks, int threads),
            threads > 0 && blocks > 0 ? GIVE(bytes, shared_bytes_to_spare(KERNEL, blocks, threads)) : INVALID_VALUE)
KERNEL_CALL(cudaOccupancyMaxActiveClusters, (int *clusters, const void *function, const struct configuration *given),
            given ? GIVE(clusters, active_clusters(KERNEL, given)) : INVALID_VALUE)
KERNEL_CALL(cudaOccupancyMaxPotentialClusterSize, (int *size, const void *function),
            GIVE(size, !architecture_of(runtime.machine.arch)->has_clusters ? 0
                       : KERNEL->large_clusters                             ? OP_MAX_CLUSTER
                                                                            : PORTABLE_CLUSTER))
KERNEL_CALL(cudaFuncSetCacheConfig, (const void *function, unsigned preference),
            preference > PREFER_EQUAL ? INVALID_VALUE : (KERNEL->preference = preference, SUCCESS))
