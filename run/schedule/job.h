/* The inside of a session: a job is one task while it runs. */
#pragma once

#include "models/energy.h"
#include "run/offload/offload.h"
#include "run/profile/profile.h"
#include "run/result/result.h"
#include "run/sampling/sample.h"
#include "run/schedule/power_limit.h"
#include "run/schedule/rounds.h"
#include "run/schedule/session.h"
#include "traces/ops/time_limit.h"

struct job {
    const char *name;
    uint32_t stream;
    size_t place;        /* in the result's launches */
    uint64_t latency_fs; /* of a launch, before its first block starts */
    uint64_t identity;   /* see rounds.h */
    int priority;
    bool is_estimate;                  /* only its time is wanted, and that roughly */
    const struct placement *placement; /* NULL where nothing is offloaded */
    struct gpu_launch launch;
    struct registration *registration;
    struct profile *profile;
    struct sample *sample;
    struct flow flow;              /* an exchange, or time that is not simulated */
    bool flows, ended, is_powered; /* is_powered: it has been held to the power limit */
    bool is_last;                  /* of a plan's tasks */
    bool ignores_caches;           /* it was sampled, and is so long that what it finds in them hardly matters */
    struct launch_facts facts;
    struct launch_details details;
    struct arena *arena; /* where those go */
    struct time_limit limit;
};

struct session {
    const struct machine *machine;
    const struct run_options *options;
    struct buffer_finder buffers;
    struct gpu *gpu;
    struct units *units; /* once a launch has filters */
    struct expanders expanders;
    struct recorder *recorder;
    VEC(struct job *) jobs; /* that have started and not ended */
    uint64_t end_fs, totals[COUNTER_COUNT];
    struct power_account power;
    struct rounds rounds;
    double progress_before, progress_span;
    bool overlaps; /* other kernels may run beside the next that starts */
};

/* Each fills in a zeroed job whose name, stream, place, latency and arena are set. */
bool job_start_launch(struct session *session, struct job *job, struct op_source *source, uint64_t start_fs,
                      struct diag *diag);
void job_start_exchange(struct session *session, struct job *job, uint32_t devices, uint64_t bytes, uint64_t start_fs);

/* Starts it as a copy, if it belongs to a loop whose rounds have settled. Try this first. */
bool job_start_repeated(struct session *session, struct job *job, uint64_t start_fs);

/* A task that its placement takes off the GPU. */
void job_start_offloaded(struct session *session, struct job *job, uint32_t devices, uint64_t start_fs);

/* Something has changed that equal launches would feel. */
void jobs_end_loop(struct session *session);

/* Takes a time and a share of HBM that are known, without simulating. */
void job_start_known(struct session *session, struct job *job, const struct launch_facts *facts, uint64_t start_fs);

/* The same with those of a job that has ended. */
void job_start_copy(struct session *session, struct job *job, const struct job *original, uint64_t start_fs);

/* A job that has ended and was not taken before, or NULL. Its source is no longer needed. */
struct job *job_take_ended(struct session *session);

/* As gpu_advance; it also shows progress, and stops a launch that would take the host too long. */
enum gpu_stop jobs_advance(struct session *session, uint64_t until_fs, struct diag *diag);

/* Runs until a job ends. NULL on a fault. */
struct job *job_await_any(struct session *session, struct diag *diag);

/* What the result keeps of a job that has ended. */
struct launch_record job_record(const struct session *session, const struct job *job);

/* After a fault, the session must be destroyed first. */
void job_free(struct job *job);
