#include "app/cudart/separation.h"

static const struct region *region_at(const struct execution *execution, uint32_t offset)
{
    uint64_t word;
    memcpy(&word, execution->parameters + offset, sizeof word);
    return word - MEMORY_BASE < MEMORY_SPAN ? execution->memory->pages[(word - MEMORY_BASE) >> MEMORY_PAGE_SHIFT]
                                            : NULL;
}

/* The targets that may be other names for some that are read. A pointer outside all regions may lead into any. */
static uint64_t aliases_of(const struct execution *execution, uint64_t read, uint64_t written)
{
    uint32_t end = execution->lowered->kernel->parameter_bytes / sizeof(uint64_t) * sizeof(uint64_t);
    uint64_t aliases = TARGET(TARGET_UNKNOWN);
    if (read & TARGET(TARGET_UNKNOWN))
        return TARGETS_GLOBAL;
    for (uint32_t at = 0; at < end; at += sizeof(uint64_t)) {
        const struct region *region = region_at(execution, at);
        bool is_variable = region && !region->owner;
        aliases |= is_variable && read & TARGET(TARGET_VARIABLES) ? target_of_word(at) : 0;
        aliases |= is_variable && read & target_of_word(at) ? TARGET(TARGET_VARIABLES) : 0;
        for (uint32_t other = 0; read & target_of_word(at) && other < end; other += sizeof(uint64_t))
            if (!region || !region_at(execution, other) || region == region_at(execution, other))
                aliases |= target_of_word(other);
    }
    return aliases & written;
}

static struct slice slice_of(const struct execution *execution, bool everything)
{
    struct slice slice;
    slice_find(&slice, &execution->lowered->points_to, 0, everything);
    slice_free(&slice);
    return slice;
}

struct op_source *separation_open_streams(struct execution execution, bool is_alone)
{
    uint64_t read = slice_of(&execution, false).read & TARGETS_GLOBAL;
    if (read && aliases_of(&execution, read, slice_of(&execution, true).written))
        return NULL;
    execution.everything = false;
    struct op_source *source = execute_open(&execution, &(struct diag){0});
    execution.lowered->kernel->module->launches -= source != NULL; /* %gridid counts the launch once */
    if (!source || (source->pulls_commute && (is_alone || !source->evaluated_because)))
        return source;
    source->destroy(source);
    return NULL;
}
