/* A plan is everything that one run does: tasks in order, their dependencies, and a way to get each one's ops.
 * Workload files, recorded traces, Accel-Sim traces and tile programs all open as one. */
#pragma once

#include <stdio.h>

#include "traces/ops/op.h"

enum task_kind { TASK_KERNEL, TASK_ALL_REDUCE };

/* What the host does for a launch of a model: launch it; wait for the card, and then launch it; or nothing, in a graph.
 */
#define HOST_WAY_NAMES "launches waits replays"
enum host_way { HOST_LAUNCHES, HOST_WAITS, HOST_REPLAYS };

/* A range that a launch reads or writes. */
struct touched_range {
    uint64_t address, bytes;
    bool writes;
};

/* What a model's profile knows of a launch. */
struct operator_launch {
    const char *name, *module;
    enum host_way host;
    bool is_fusible;
    uint64_t copied_bytes;         /* between the host and the card, since the launch before */
    double stands_for;             /* times its own work */
    uint64_t kind;                 /* the same for equal launches */
    struct touched_range *touches; /* the reads first */
    uint32_t touch_count;
};

struct plan_model {
    uint64_t peak_bytes, untimed_launches;
    bool repeats;           /* its first launches find the caches as its last leave them */
    bool launches_interact; /* one may write what steers another */
    uint64_t copied_bytes;  /* by the host, after the last launch */
};

struct task {
    enum task_kind kind;
    const char *name;
    struct where where;
    uint32_t stream;
    const uint32_t *after; /* earlier tasks, beyond the one before it in its stream */
    uint32_t after_count;
    uint32_t twin;           /* 1 more than the same task in the round before, if rounds are identical */
    uint64_t identity;       /* the same for launches of equal code, arguments and steering data; 0 if not known */
    uint64_t address, bytes; /* of an all-reduce */
    bool is_stand_in;
    struct operator_launch *operator; /* in a model */
};

struct plan_buffer {
    const char *name;
    uint64_t address, bytes;
};

/* What comparing one buffer with its reference gave. */
struct plan_check {
    const char *buffer;
    uint64_t compared;
    double largest_error;
};

struct plan {
    struct arena arena;
    const char *name;
    VEC(struct task) tasks;
    VEC(struct plan_buffer) buffers; /* by address */
    VEC(struct plan_check) checks;
    struct workload *workload; /* the workload file that it comes from, or NULL */
    struct plan_model *model;  /* NULL unless it is a model's profile */
    uint32_t devices;          /* each runs all the tasks on buffers of its own */
    /* Tasks are opened in an order that their dependencies allow. An all-reduce has no source: see `exchange`. */
    struct op_source *(*open)(struct plan *self, size_t task, struct diag *diag);
    void (*exchange)(struct plan *self, size_t task);     /* may be NULL */
    bool (*finish)(struct plan *self, struct diag *diag); /* after the last task; may be NULL */
    void (*destroy)(struct plan *self);
};

/* Which code runs. The default is machine code where it can be had, and else PTX. */
enum code_choice { CODE_DEFAULT, CODE_SASS, CODE_PTX };
#define CODE_CHOICE_NAMES "sass ptx"

/* What a plan needs to know of the run and of the machine. */
struct plan_options {
    const char *const *params; /* NAME=VALUE */
    size_t param_count;
    const char *const *dumps; /* BUFFER=FILE.npy */
    size_t dump_count;
    bool small;
    bool shortens; /* --fast: a model's long stand-ins do only part of their work */
    bool check;    /* evaluate everything and compare with `expect` */
    enum code_choice code;
    uint32_t arch; /* to compile for, such as 80 */
    uint32_t sm_count;
    uint64_t memory_bytes;
    FILE *printed; /* where device printf goes; NULL for standard error */
};

/* Frees the fields above; for the `destroy` of each kind of plan. */
void plan_release(struct plan *plan);

/* The buffer that holds an address, or NULL. */
const struct plan_buffer *plan_find_buffer(const struct plan *plan, uint64_t address);
