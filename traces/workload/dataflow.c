/* What flows between a workload's launches: contents that nobody set, and rounds that only look identical. */
#include "traces/workload/workload.h"

/* Of one kernel, as sets of points_to.h. */
struct effects {
    uint64_t steered_by, read, written;
};

struct analysis {
    struct workload *w;
    struct map effects_places, address_targets; /* by kernel; by kernel and the memory that reaches later addresses */
    VEC(struct effects) effects;
    bool from_ptx;
};

static struct effects effects_of(struct analysis *a, const struct loaded_kernel *kernel)
{
    uint64_t *place = map_at(&a->effects_places, (const void *)&kernel, sizeof(void *));
    if (!*place) {
        struct slice steering, all;
        slice_find(&steering, &kernel->lowered->points_to, 0, false);
        slice_find(&all, &kernel->lowered->points_to, 0, true);
        VEC_PUSH(a->effects, (struct effects){steering.read, all.read, all.written});
        slice_free(&steering);
        slice_free(&all);
        *place = a->effects.count;
    }
    return a->effects.at[*place - 1];
}

static bool may_point_into(uint64_t targets, const struct pointer_argument *pointer)
{
    return targets & (target_of_word(pointer->offset) | TARGET(TARGET_UNKNOWN));
}

static void note_write(struct buffer *buffer, size_t step)
{
    buffer->first_write = buffer->first_write ? buffer->first_write : step + 1;
    buffer->last_write = step + 1;
}

/* A launch's own writes are noted first, so one that may write what steers it equals no other. */
static uint64_t identity_of(const struct step_data *step, uint64_t steered_by, uint64_t last_variable_write)
{
    uint64_t hash = hash_bytes(step->parameters, step->kernel->lowered->kernel->parameter_bytes,
                               op_launch_hash(&step->launch) + (uintptr_t)step->kernel);
    for (uint32_t i = 0; i < step->pointer_count; i++)
        hash =
            mix64(hash + (may_point_into(steered_by, &step->pointers[i]) ? step->pointers[i].buffer->last_write : 0));
    return mix64(hash + (steered_by & (TARGET(TARGET_VARIABLES) | TARGET(TARGET_UNKNOWN)) ? last_variable_write : 0)) |
           1;
}

static void find_writes(struct analysis *a)
{
    uint64_t last_variable_write = 0;
    for (size_t i = 0; i < a->w->steps.count; i++) {
        const struct step_data *step = &a->w->steps.at[i];
        struct effects effects = step->kernel ? effects_of(a, step->kernel) : (struct effects){0};
        for (uint32_t j = 0; j < step->pointer_count; j++) {
            struct buffer *buffer = step->pointers[j].buffer;
            buffer->users++;
            buffer->is_read |= may_point_into(effects.read, &step->pointers[j]);
            if (may_point_into(effects.written, &step->pointers[j]))
                note_write(buffer, i);
        }
        if (effects.written & TARGET(TARGET_VARIABLES))
            step->kernel->source->variables_written = true;
        last_variable_write =
            effects.written & (TARGET(TARGET_VARIABLES) | TARGET(TARGET_UNKNOWN)) ? i + 1 : last_variable_write;
        if (step->kernel)
            a->w->plan.tasks.at[i].identity = identity_of(step, effects.steered_by, last_variable_write);
        if (step->exchanged && step->exchanged->first_write)
            note_write(step->exchanged, i);
    }
}

/* Returns whether more is known to reach an address than before. */
static bool trace_back(const struct points_to *points_to, const struct inst *inst, bool *reaches, uint64_t *memory,
                       uint64_t unfollowed)
{
    struct footprint footprint = inst_is_pure(inst) ? (struct footprint){0} : points_to_footprint(points_to, inst);
    bool is_wanted = footprint.writes & *memory & ~unfollowed, grew = false;
    bool has_address = inst_has_record(inst) && (footprint.reads | footprint.writes);
    EACH_RESULT (result, inst)
        is_wanted |= result->kind == OPERAND_REGISTER && reaches[result->index];
    EACH_SOURCE (source, inst)
        if (source->kind == OPERAND_REGISTER && (is_wanted || (has_address && !slice_is_data(inst, source)))) {
            grew |= !reaches[source->index];
            reaches[source->index] = true;
        }
    grew |= is_wanted && footprint.reads & ~*memory;
    *memory |= is_wanted ? footprint.reads : 0;
    return grew;
}

/* The memory whose contents reach an address: in this kernel, or through `memory` in a later one. */
static uint64_t address_targets(struct analysis *a, struct loaded_kernel *loaded, uint64_t memory)
{
    const struct lowered *lowered = a->from_ptx ? workload_as_ptx(loaded) : loaded->lowered;
    uint64_t key[] = {(uintptr_t)lowered, memory}, *known = map_find(&a->address_targets, key, sizeof key);
    if (known)
        return *known;
    /* Machine code does not tell one variable of shared or local memory from another. */
    uint64_t vague = a->from_ptx && lowered->kernel->is_lifted ? ~TARGETS_GLOBAL : 0;
    const struct kernel *kernel = lowered->kernel;
    bool *reaches = xcalloc(kernel->registers.count + 1, sizeof *reaches);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t block = kernel->blocks.count; block--;)
            for (size_t i = kernel->blocks.at[block].insts.count; i--;)
                grew |= trace_back(&lowered->points_to, &kernel->blocks.at[block].insts.at[i], reaches, &memory, vague);
    }
    free(reaches);
    return *map_at(&a->address_targets, key, sizeof key) = memory;
}

/* In one stream, only what is written before the launch or by it can have set the contents. */
static bool check_contents(struct analysis *a, bool has_streams, struct diag *diag)
{
    VEC_EACH (buffer, a->w->buffers)
        (*buffer)->reaches_address = false;
    for (size_t i = a->w->steps.count; i--;) {
        const struct step_data *step = &a->w->steps.at[i];
        uint64_t later = 0;
        if (!step->kernel || step->kernel->lowered->kernel->parameter_bytes > 8 * TARGET_PARAMETER_WORDS)
            continue; /* a points-to set does not tell so many parameters apart */
        for (uint32_t j = 0; j < step->pointer_count; j++)
            later |= step->pointers[j].buffer->reaches_address ? target_of_word(step->pointers[j].offset) : 0;
        uint64_t targets = (address_targets(a, step->kernel, later) & ~later) | address_targets(a, step->kernel, 0);
        for (uint32_t j = 0; j < step->pointer_count; j++) {
            struct buffer *buffer = step->pointers[j].buffer;
            if (!(targets & target_of_word(step->pointers[j].offset)))
                continue;
            buffer->reaches_address = true;
            if (!buffer->has_init && buffer->count &&
                (!buffer->first_write || (!has_streams && buffer->first_write > i + 1)))
                return diag_error(
                    diag, buffer->where,
                    "buffer '%s' has no `init` and nothing writes it, but what kernel '%.200s' reads from it "
                    "reaches an address; give it realistic contents, such as `init: permutation`, or "
                    "`init: zeros` if zeros are meant",
                    buffer->name, a->w->plan.tasks.at[i].name);
        }
    }
    return true;
}

static uint64_t pointer_value(const struct step_data *step, uint32_t index)
{
    uint64_t value;
    memcpy(&value, step->parameters + step->pointers[index].offset, sizeof value);
    return value;
}

/* Whether all arguments but the addresses are equal. */
static bool same_values(const struct step_data *step, const struct step_data *twin)
{
    size_t bytes = step->kernel->lowered->kernel->parameter_bytes;
    uint8_t *moved = memcpy(xcalloc(bytes + 1, 1), step->parameters, bytes);
    for (uint32_t i = 0; i < step->pointer_count; i++)
        memcpy(moved + step->pointers[i].offset, twin->parameters + step->pointers[i].offset, sizeof(uint64_t));
    bool same = !memcmp(moved, twin->parameters, bytes);
    free(moved);
    return same;
}

/* A round may work at other addresses, if they are aligned and shared alike and their contents steer nothing. */
static bool same_addresses(const struct step_data *step, const struct step_data *twin, size_t twin_index,
                           uint64_t steered_by)
{
    enum { ALIGNMENT = 128 };
    for (uint32_t i = 0; i < step->pointer_count; i++) {
        const struct pointer_argument *pointer = &step->pointers[i];
        uint64_t moved = pointer_value(step, i) - pointer_value(twin, i);
        if (pointer->offset != twin->pointers[i].offset || moved % ALIGNMENT ||
            (may_point_into(steered_by, pointer) && (moved || pointer->buffer->last_write > twin_index)))
            return false;
        for (uint32_t j = 0; j < i; j++)
            if ((pointer_value(step, i) == pointer_value(step, j)) !=
                (pointer_value(twin, i) == pointer_value(twin, j)))
                return false;
    }
    return true;
}

/* A round that comes back to the last one's addresses finds them in the caches, and one that moves on does not. */
static bool moves_alike(const struct step_data *step, const struct step_data *twin, const struct step_data *before)
{
    for (uint32_t i = 0; i < MIN(MIN(step->pointer_count, twin->pointer_count), before->pointer_count); i++)
        if ((pointer_value(step, i) == pointer_value(twin, i)) != (pointer_value(twin, i) == pointer_value(before, i)))
            return false;
    return true;
}

static bool is_equal(struct analysis *a, const struct step_data *step, size_t twin_index, bool variables_change)
{
    const struct step_data *twin = &a->w->steps.at[twin_index];
    uint64_t steered_by = effects_of(a, step->kernel).steered_by;
    return step->kernel == twin->kernel && step->pointer_count == twin->pointer_count &&
           op_launch_hash(&step->launch) == op_launch_hash(&twin->launch) && same_values(step, twin) &&
           same_addresses(step, twin, twin_index, steered_by) &&
           !(variables_change && steered_by & (TARGET(TARGET_VARIABLES) | TARGET(TARGET_UNKNOWN)));
}

bool workload_check_dataflow(struct workload *w, struct diag *diag)
{
    struct analysis a = {.w = w};
    bool has_streams = false, variables_change = false;
    find_writes(&a);
    for (size_t i = 0; i < w->steps.count; i++)
        if (w->steps.at[i].kernel) {
            has_streams |= w->plan.tasks.at[i].stream != w->plan.tasks.at[0].stream;
            variables_change |= w->steps.at[i].kernel->source->variables_written;
        }
    for (size_t i = w->steps.count; i--;) {
        uint32_t *twin = &w->plan.tasks.at[i].twin, before = *twin ? w->plan.tasks.at[*twin - 1].twin : 0;
        if (*twin && (!w->steps.at[i].kernel || !is_equal(&a, &w->steps.at[i], *twin - 1, variables_change) ||
                      (before && !moves_alike(&w->steps.at[i], &w->steps.at[*twin - 1], &w->steps.at[before - 1]))))
            *twin = 0;
    }
    a.from_ptx = !w->plan.model &&
                 !check_contents(&a, has_streams, &(struct diag){0}); /* a suspicion is checked where more is known */
    bool ok = !a.from_ptx || check_contents(&a, has_streams, diag);
    map_free(&a.effects_places);
    map_free(&a.address_targets);
    VEC_FREE(a.effects);
    return ok;
}
