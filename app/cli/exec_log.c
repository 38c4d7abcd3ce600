#include "app/cli/exec_log.h"

#include "run/result/log.h"

struct process {
    struct log_entry last;   /* of its pointers only `error` lasts */
    uint64_t places, end_fs; /* that its timed launches take; the last end among them */
    uint64_t first_place, start_fs;
    int number; /* among those with timed launches */
};

struct reader {
    VEC(struct process) processes;
    struct map latest; /* 1 more than the place of the last process with each number */
};

static struct process *process_of(struct reader *r, const struct log_entry *entry)
{
    uint64_t *place = map_at(&r->latest, &entry->process, sizeof entry->process);
    if (!*place || entry->starts) {
        VEC_PUSH(r->processes, (struct process){0});
        *place = r->processes.count;
    }
    return &r->processes.at[*place - 1];
}

static void survey(FILE *file, struct reader *r, struct arena *errors)
{
    struct arena scratch = {0};
    for (struct log_entry entry; result_log_read(file, &entry, &scratch); arena_free(&scratch)) {
        struct process *process = process_of(r, &entry);
        if (entry.record.kernel) {
            process->places = MAX(process->places, entry.place + 1);
            process->end_fs = MAX(process->end_fs, entry.record.facts.start_fs + entry.record.facts.time_fs);
        }
        process->last = entry;
        process->last.error = entry.error ? arena_printf(errors, "%s", entry.error) : "";
    }
    arena_free(&scratch);
}

static void add_up(const struct log_entry *last, struct exec_outcome *outcome)
{
    outcome->processes++;
    outcome->unfinished += !last->ends;
    outcome->killed |= last->killed;
    outcome->launching += last->launches > 0;
    outcome->launches += last->launches;
    outcome->copies += last->copies;
    outcome->copy_ns += last->copy_ns;
    if (last->status)
        diag_set(&outcome->noted, (enum diag_status)last->status, NOWHERE, "%s", last->error);
    if (last->ignored_a_refusal)
        diag_error(&outcome->noted, NOWHERE,
                   "a launch was refused, and the program never asked; check cudaGetLastError() after each");
}

void exec_log_read(const char *path, const struct machine *machine, struct exec_outcome *outcome)
{
    FILE *file = fopen(path, "re");
    struct reader first = {0}, second = {0};
    struct process next = {0};
    struct result *result = result_create(machine);
    *outcome = (struct exec_outcome){.result = result};
    if (!file)
        return;
    survey(file, &first, &result->arena);
    VEC_EACH (process, first.processes) {
        add_up(&process->last, outcome);
        process->first_place = next.first_place;
        process->start_fs = next.start_fs;
        process->number = next.number;
        next = (struct process){.first_place = next.first_place + process->places,
                                .start_fs = next.start_fs + process->end_fs,
                                .number = next.number + (process->places > 0)};
    }
    long end = ftell(file); /* a process that was left running may add more */
    rewind(file);
    for (struct log_entry entry;
         first.processes.at && ftell(file) < end && result_log_read(file, &entry, &result->arena);) {
        const struct process *again = process_of(&second, &entry),
                             *process = first.processes.at + (again - second.processes.at);
        if (next.number == 1 && process->places && entry.bandwidth)
            result->head.bandwidth = entry.bandwidth;
        if (!entry.record.kernel)
            continue;
        entry.record.details.process = (struct maybe){next.number > 1, process->number};
        entry.record.facts.original += process->first_place;
        entry.record.facts.start_fs += process->start_fs;
        result_set(result, process->first_place + entry.place, entry.record);
    }
    fclose(file);
    VEC_FREE(first.processes);
    VEC_FREE(second.processes);
    map_free(&first.latest);
    map_free(&second.latest);
}
