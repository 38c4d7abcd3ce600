#include "validate/card/worker.h"

#include <jansson.h>
#include <pthread.h>

#include "sim/process.h"
#include "sim/team.h"
#include "traces/workload/npy.h"
#include "validate/card/card.h"

#define CHECK(call, doing) driver_check(driver, driver->call, doing, diag)
enum { MAX_LOADERS = 16 };

struct slot {
    const json_t *spec;
    struct card_workload on;
    struct diag diag;
    bool ready;
};

/* Loaders prepare the cases ahead while this thread runs them in order. */
struct worker {
    const json_t *job;
    enum worker_pass pass;
    struct card card;
    FILE *journal;
    double idle_watts;
    struct slot *slots;
    size_t count, claimed, finished, ahead;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static void prepare(const struct worker *w, struct slot *slot)
{
    const json_t *given = json_object_get(slot->spec, "params");
    const char **params = xcalloc(json_array_size(given) + 1, sizeof *params);
    for (size_t i = 0; i < json_array_size(given); i++)
        params[i] = json_string_value(json_array_get(given, i));
    struct plan_options options = {.params = params,
                                   .param_count = json_array_size(given),
                                   .small = json_is_true(json_object_get(w->job, "small"))};
    card_prepare(&slot->on, text_of(slot->spec, "workload"), options, &w->card.driver.facts, &slot->diag);
    free((void *)params);
}

static void load_ahead(struct worker *w)
{
    pthread_mutex_lock(&w->lock);
    while (w->claimed < w->count) {
        if (w->claimed >= w->finished + w->ahead) {
            pthread_cond_wait(&w->changed, &w->lock);
            continue;
        }
        struct slot *slot = &w->slots[w->claimed++];
        pthread_mutex_unlock(&w->lock);
        prepare(w, slot);
        pthread_mutex_lock(&w->lock);
        slot->ready = true;
        pthread_cond_broadcast(&w->changed);
    }
    pthread_mutex_unlock(&w->lock);
}

static bool time_by_events(const struct card_workload *on, json_t *times, struct diag *diag)
{
    const struct driver *driver = &on->card->driver;
    size_t count = on->launches.count, made = 0;
    void **events = xcalloc(count + 1, sizeof *events);
    while (made <= count && CHECK(event_create(&events[made], 0), "making an event"))
        made++;
    bool ok = made > count && card_flush(on->card, diag) && CHECK(event_record(events[0], on->card->stream), "timing");
    for (size_t i = 0; ok && i < count; i++)
        ok = card_launch(on, &on->launches.at[i], diag) &&
             CHECK(event_record(events[i + 1], on->card->stream), "timing");
    ok = ok && CHECK(synchronize(), "a kernel");
    for (size_t i = 0; ok && i < count; i++) {
        float milliseconds = 0;
        ok = CHECK(event_elapsed(&milliseconds, events[i], events[i + 1]), "timing");
        json_array_append_new(times, json_integer((json_int_t)(milliseconds * 1e6 + 0.5)));
    }
    while (made)
        driver->event_destroy(events[--made]);
    free((void *)events);
    return ok;
}

static bool run_profiled(const struct worker *w, const struct card_workload *on, struct diag *diag)
{
    const struct driver *driver = &on->card->driver;
    if (w->pass == PASS_FLUSHED && !card_flush(on->card, diag))
        return false;
    VEC_EACH (launch, on->launches)
        if (!card_launch(on, launch, diag) || !CHECK(synchronize(), launch->step->launch.kernel))
            return false;
    return true;
}

static bool run_for_energy(struct worker *w, const struct card_workload *on, json_t *entry, struct diag *diag)
{
    double seconds = json_number_value(json_object_get(w->job, "seconds"));
    struct card_energy energy;
    if (!w->idle_watts && card_energy(&w->card, NULL, seconds, &energy, diag))
        w->idle_watts = energy.watts;
    return w->idle_watts && card_energy(&w->card, on, seconds, &energy, diag) &&
           !json_object_set_new(entry, "energy",
                                json_pack("{sf sf sf sf}", "iteration_j", energy.watts * energy.seconds, "iteration_s",
                                          energy.seconds, "iteration_sm_clock_hz", energy.sm_clock_hz, "idle_w",
                                          w->idle_watts));
}

static bool is_unchanged(const struct region *region, const uint8_t *now)
{
    return !region->bytes || (region->data ? !memcmp(now, region->data, region->bytes)
                                           : !now[0] && !memcmp(now, now + 1, region->bytes - 1));
}

char *worker_dump_path(struct arena *arena, const char *folder, const char *workload, const char *buffer)
{
    return arena_printf(arena, "%s/%s.%s.npy", folder, workload, path_name(buffer));
}

/* The case's `read` buffer goes to a file named by its id; with `dump`, each buffer that changed goes there. */
static bool save_buffer(const struct worker *w, struct slot *slot, size_t index, const char *folder, struct diag *diag)
{
    const struct driver *driver = &w->card.driver;
    const struct buffer *buffer = slot->on.workload->buffers.at[index];
    const char *dump = text_of(w->job, "dump"), *read = text_of(slot->spec, "read");
    struct arena *arena = &slot->on.workload->plan.arena;
    bool wanted = read && !strcmp(read, buffer->name);
    if (!dump && !wanted)
        return true;
    uint8_t *data = xcalloc(buffer->region->bytes + 1, 1);
    bool ok = CHECK(download(data, slot->on.buffers[index].address, buffer->region->bytes), "reading a buffer");
    if (ok && wanted)
        ok =
            file_write(arena_printf(arena, "%s/%d", folder, (int)json_integer_value(json_object_get(slot->spec, "id"))),
                       data, buffer->region->bytes, diag);
    if (ok && dump && !is_unchanged(buffer->region, data))
        ok = npy_write(worker_dump_path(arena, dump, text_of(slot->spec, "name"), buffer->name), buffer->type,
                       buffer->count, data, diag);
    free(data);
    return ok;
}

static bool run_case(struct worker *w, struct slot *slot, const char *folder, json_t *entry, struct diag *diag)
{
    struct card_workload *on = &slot->on;
    json_int_t repeats = json_integer_value(json_object_get(w->job, "repeats"));
    json_t *kernels = json_array(), *times = json_array();
    json_object_set_new(entry, "kernels", kernels);
    json_object_set_new(entry, "times", times);
    VEC_EACH (launch, on->launches)
        json_array_append_new(kernels, json_string_nocheck(launch->step->launch.kernel));
    bool ok = card_place(on, &w->card, repeats > 1, diag);
    for (json_int_t repeat = 0; ok && repeat < repeats; repeat++)
        ok = card_reset(on, diag) && (w->pass == PASS_EVENTS   ? time_by_events(on, times, diag)
                                      : w->pass == PASS_ENERGY ? run_for_energy(w, on, entry, diag)
                                                               : run_profiled(w, on, diag));
    for (size_t i = 0; ok && i < on->workload->buffers.count; i++)
        ok = save_buffer(w, slot, i, folder, diag);
    return ok;
}

static void report(const struct worker *w, const json_t *entry)
{
    json_dumpf(entry, w->journal, JSON_COMPACT);
    fputc('\n', w->journal);
    fflush(w->journal);
}

/* False if nothing more can run in this process. */
static bool take_case(struct worker *w, struct slot *slot, const char *folder)
{
    json_t *entry = json_pack("{sO}", "id", json_object_get(slot->spec, "id"));
    struct diag *diag = &slot->diag;
    bool sound = true;
    report(w, entry);
    if (!diag->status && !slot->on.launches.count)
        diag_error(diag, NOWHERE, "the workload launches no kernel");
    if (!diag->status && w->pass == PASS_SINGLE && slot->on.launches.count > 1 &&
        !json_is_true(json_object_get(w->job, "cold")))
        json_object_set_new(entry, "later", json_true());
    else if (!diag->status)
        sound = run_case(w, slot, folder, entry, diag);
    json_object_set_new(entry, "done", json_true());
    json_object_set_new(entry, "status", json_integer(diag->status));
    json_t *error = json_string(diag->message);
    json_object_set_new(entry, "error", error ? error : json_string("its message is not UTF-8"));
    report(w, entry);
    json_decref(entry);
    return sound;
}

static void advance(struct worker *w, size_t finished, bool stop)
{
    pthread_mutex_lock(&w->lock);
    w->finished = finished;
    w->claimed = stop ? w->count : w->claimed;
    pthread_cond_broadcast(&w->changed);
    while (!stop && !w->slots[finished].ready)
        pthread_cond_wait(&w->changed, &w->lock);
    pthread_mutex_unlock(&w->lock);
}

struct pass {
    struct worker *worker;
    const char *folder;
    struct diag *diag;
    bool started;
};

/* The first member drives the card, and the others load the cases ahead of it. */
static void take_part(void *context, unsigned member, unsigned size)
{
    struct pass *pass = context;
    struct worker *w = pass->worker;
    if (member) {
        load_ahead(w);
        return;
    }
    bool sound = pass->started =
        (size > 1 || diag_fault(pass->diag, NOWHERE, "cannot start a thread")) && card_start(&w->card, pass->diag);
    for (size_t i = 0; sound && i < w->count; i++) {
        advance(w, i, false);
        sound = take_case(w, &w->slots[i], pass->folder);
        card_release(&w->slots[i].on);
    }
    advance(w, w->count, true);
}

static bool run_cases(struct worker *w, const char *folder, struct diag *diag)
{
    struct pass pass = {w, folder, diag, false};
    team_run(1 + MIN(host_core_count(), MAX_LOADERS), take_part, &pass);
    for (size_t i = 0; i < w->count; i++)
        card_release(&w->slots[i].on);
    return pass.started;
}

bool worker_run(const char *folder, struct diag *diag)
{
    struct arena arena = {0};
    json_t *job = json_load_file(arena_printf(&arena, "%s/" WORKER_JOB, folder), 0, NULL);
    const json_t *cases = json_object_get(job, "cases");
    struct worker w = {.job = job,
                       .pass = (enum worker_pass)json_integer_value(json_object_get(job, "pass")),
                       .count = json_array_size(cases),
                       .journal = job ? fopen(arena_printf(&arena, "%s/" WORKER_JOURNAL, folder), "we") : NULL,
                       .ahead = 2 * (size_t)MIN(host_core_count(), MAX_LOADERS),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER};
    w.slots = ARENA_ARRAY(&arena, struct slot, w.count + 1);
    for (size_t i = 0; i < w.count; i++)
        w.slots[i].spec = json_array_get(cases, i);
    bool ok = (w.journal || diag_error(diag, NOWHERE, "%s holds no job", folder)) &&
              driver_open(&w.card.driver, diag) && run_cases(&w, folder, diag);
    if (w.journal)
        fclose(w.journal);
    json_decref(job);
    arena_free(&arena);
    return ok;
}
