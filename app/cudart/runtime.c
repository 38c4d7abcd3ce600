/* Starting, ending and errors. */
#include "app/cudart/runtime.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "app/cudart/host_threads.h"
#include "app/cudart/job.h"
#include "app/cudart/stream.h"
#include "sim/recovery.h"
#include "sim/team.h"

struct runtime runtime;
static _Thread_local enum status last_error;
static _Thread_local bool is_per_thread;
static const char *log_path;
static bool is_announced; /* this process is in the log */
static bool is_orphan;    /* it was forked after work was submitted, and so has no card, as with CUDA */

static const char *job_path(const char *name)
{
    return arena_printf(&runtime.arena, "%s/%s", runtime.folder, name);
}

static int64_t runtime_option(const char *name)
{
    const json_t *value = json_object_get(runtime.job, name);
    return json_is_true(value) + json_integer_value(value);
}

static void read_options(void)
{
    const char *kernel = json_string_value(json_object_get(runtime.job, "kernel"));
    runtime.options = (struct run_options){.plan = {.check = true, .code = (enum code_choice)runtime_option("code")},
                                           .cold = runtime_option("cold"),
                                           .fast = runtime_option("fast"),
                                           .lines = runtime_option("lines"),
                                           .advise = runtime_option("advise"),
                                           .detail = runtime_option("detail"),
                                           .max_cycles = (uint64_t)runtime_option("max_cycles")};
    runtime.timed = (struct timed_launches){kernel, (uint64_t)runtime_option("skip"), (uint64_t)runtime_option("count"),
                                            runtime_option("kill")};
    team_limit((unsigned)runtime_option("jobs"));
    runtime.slack_bytes = (uint64_t)runtime_option("slack");
    if (kernel && text_starts_with(kernel, JOB_REGEX))
        regcomp(&runtime.pattern, kernel + strlen(JOB_REGEX), REG_EXTENDED | REG_NOSUB);
}

void runtime_flush_printed(void)
{
    if (runtime.printed && !fflush(runtime.printed) && runtime.printed_bytes) {
        fwrite(runtime.printed_text, 1, runtime.printed_bytes, stdout);
        rewind(runtime.printed);
    }
}

void runtime_log(struct log_entry entry)
{
    entry.process = (uint64_t)runtime.process;
    entry.launches = runtime.launches;
    entry.copies = runtime.copies;
    entry.copy_ns = fs_to_ns(runtime.copy_fs);
    if (result_log_add(log_path, &entry))
        return;
    fprintf(stderr, "strata: cannot write in %s; free some space or set TMPDIR\n", runtime.folder);
    _exit(DIAG_BAD_INPUT);
}

static void note_fork(void)
{
    host_threads_forget();
    runtime.process = getpid();
    is_orphan = queue_was_used();
    is_announced = false;
}

static const struct plan_buffer *find_buffer(const void *memory, uint64_t address)
{
    static struct plan_buffer found;
    const struct region *region = memory_find(memory, address, 1);
    if (!region)
        return NULL;
    found = (struct plan_buffer){region->name, region->address, region->bytes};
    return &found;
}

static void start(void)
{
    const char *folder = getenv(JOB_VARIABLE);
    struct blob machine = {0};
    struct diag diag = {0};
    recovery_forgo();
    runtime.process = getpid();
    runtime.folder = arena_printf(&runtime.arena, "%s", folder ? folder : "");
    runtime.job = folder ? json_load_file(job_path(JOB_OPTIONS), 0, NULL) : NULL;
    if (!runtime.job || !file_read(job_path(JOB_MACHINE), sizeof runtime.machine, &machine, NOWHERE, &diag) ||
        machine.size != sizeof runtime.machine) {
        fputs("strata: this CUDA runtime works only under `strata exec` of the same version\n", stderr);
        _exit(DIAG_BAD_INPUT);
    }
    memcpy(&runtime.machine, machine.data, machine.size);
    blob_free(&machine);
    read_options();
    log_path = job_path(JOB_LOG);
    if (runtime_option("parent") == getppid())
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* so that a simulation does not outlive a strata that is killed */
    pthread_atfork(NULL, NULL, note_fork);
    runtime.printed = open_memstream(&runtime.printed_text, &runtime.printed_bytes);
    runtime.memory = memory_create((uint64_t)(runtime.machine.dram_size + runtime.machine.tier_size));
    if (!(runtime.session = session_create(&runtime.machine, &runtime.options, &diag)))
        runtime_give_up(&diag);
    runtime.session->buffers = (struct buffer_finder){find_buffer, runtime.memory};
}

static void report(const struct diag *diag)
{
    struct log_entry entry = {.ends = true,
                              .killed = runtime.is_killed,
                              .ignored_a_refusal = runtime.ignored.status,
                              .status = diag->status,
                              .error = diag->status ? diag->message : NULL};
    runtime_flush_printed();
    if (runtime.session && runtime.session->recorder)
        entry.bandwidth = recorder_bandwidth(runtime.session->recorder, runtime.session->end_fs, &runtime.arena);
    runtime_log(entry);
}

/* Runs after the program's own exit handlers. */
__attribute__((destructor)) static void finish(void)
{
    if (!is_announced || is_orphan || host_threads_in_call())
        return;
    host_threads_enter();
    queue_close();
    report(&runtime.fault);
    host_threads_leave();
}

void runtime_give_up(const struct diag *diag)
{
    report(diag);
    fflush(NULL);
    _exit((int)diag->status);
}

bool runtime_is_12(void)
{
    static int answer = -1;
    if (answer < 0)
        answer = dlopen("libcudart.so.12", RTLD_LAZY | RTLD_NOLOAD) != NULL;
    return answer;
}

void runtime_enter(bool per_thread)
{
    host_threads_enter();
    if (host_threads_is_outermost())
        is_per_thread = per_thread;
    if (!runtime.process)
        start();
    if (!is_announced && !is_orphan)
        runtime_log((struct log_entry){.starts = is_announced = true});
}

bool runtime_is_per_thread(void)
{
    return is_per_thread;
}

enum status runtime_refusal(void)
{
    return is_orphan ? NOT_STARTED : host_threads_in_call() ? NOT_PERMITTED : runtime.sticky;
}

enum status runtime_leave(enum status status)
{
    last_error = status && status != NOT_READY ? status : last_error;
    if (host_threads_is_outermost() && !host_threads_in_call())
        kernel_kill_if_done();
    host_threads_leave();
    return status;
}

void *handle_create(enum handle_kind kind, size_t size)
{
    void *handle = arena_alloc(&runtime.arena, size);
    *map_at(&runtime.handles, (const void *)&handle, sizeof handle) = kind;
    return handle;
}

bool handle_is(const void *handle, enum handle_kind kind)
{
    const uint64_t *found = map_find(&runtime.handles, (const void *)&handle, sizeof handle);
    return found && *found == kind;
}

enum status handle_destroy(const void *handle, enum handle_kind kind)
{
    if (!handle_is(handle, kind))
        return INVALID_HANDLE;
    *map_at(&runtime.handles, (const void *)&handle, sizeof handle) = 0;
    return SUCCESS;
}

static enum status peek(void)
{
    runtime.ignored.status = DIAG_OK;
    return last_error;
}

CALL_ALWAYS(cudaPeekAtLastError, (void), peek())

EXPORTED enum status cudaGetLastError(void)
{
    enum status status = cudaPeekAtLastError();
    last_error = SUCCESS;
    return status;
}

/* After a fault the process has lost its card for good, as on an H100. */
static enum status reset(void)
{
    if (is_orphan)
        return NOT_STARTED;
    if (queue_wait_for_all()) {
        runtime.sticky = runtime.fault_status = UNAVAILABLE;
        return SUCCESS;
    }
    allocations_reset();
    symbols_reset();
    return SUCCESS;
}

CALL_ALWAYS(cudaDeviceReset, (void), reset())
ALSO_KNOWN_AS(cudaDeviceReset, cudaThreadExit)
CALL(cudaProfilerStart, (void), runtime.profiler_off = false, SUCCESS)
CALL(cudaProfilerStop, (void), runtime.profiler_off = true, SUCCESS)
