/* Runs a window's SMs, on several of the host's threads where that pays.
 *
 * The SMs are cut into shares, and each thread takes a range of them in order. What an SM makes for the rest of the
 * card goes to its share's output, and the outputs are joined in order. The few things that SMs change in common, such
 * as which code has been fetched, wait for worker_await_turn. So all comes out as it does on one thread. */
#include "models/gpu/parts.h"
#include "sim/process.h"
#include "sim/team.h"

enum { LEAST_BUSY_SMS = 8, LONGEST_BACKOFF = 64 };
_Static_assert((int)SM_SHARES <= (int)TEAM_MAX, "a source takes a share for a worker");
#define MOST_WAITING 0.35 /* of the leader's time; beyond it the host's cores are taken, and threads only hinder */

/* Each holds the number of the latest window in which that happened. */
struct share {
    _Alignas(64) atomic_uint taken, done;
    struct sm **first, **end; /* among the busy ones */
    struct window_output output;
    struct diag diag;
};

struct crew {
    _Alignas(64) atomic_uint window;
    bool is_over;
    _Alignas(64) struct gpu *gpu;
    void (*lead)(struct gpu *gpu);
    unsigned size, backoff, pause; /* pause: chances to start threads that are still to be let pass */
    double waited_s;
    struct share shares[SM_SHARES];
    struct worker *workers[TEAM_MAX];
};

struct worker *worker_create(struct window_output *output)
{
    struct worker *worker = xaligned(sizeof *worker);
    worker->batch = op_batch_create(0);
    worker->output = output;
    return worker;
}

void worker_destroy(struct worker *worker)
{
    if (worker)
        op_batch_destroy(worker->batch);
    free(worker);
}

void window_output_free(struct window_output *output)
{
    VEC_FREE(output->tickets);
    VEC_FREE(output->ended);
    VEC_FREE(output->touches);
}

void crew_destroy(struct crew *crew)
{
    for (unsigned i = 0; crew && i < SM_SHARES; i++)
        window_output_free(&crew->shares[i].output);
    for (unsigned i = 0; crew && i < TEAM_MAX; i++)
        worker_destroy(crew->workers[i]);
    free(crew);
}

void worker_await_earlier(struct worker *worker)
{
    const struct crew *crew = worker->active_sm->gpu->crew;
    for (unsigned i = 0; i < worker->earlier_shares; i++)
        team_await(&crew->shares[i].done, crew->window);
    worker->earlier_shares = 0;
}

static void run_sms(struct gpu *gpu, struct worker *worker, struct sm **busy, struct sm **end)
{
    worker->wheel.start_fs = gpu->start_fs;
    for (; busy < end; busy++) {
        for (size_t offset = 0; busy + 2 < end && offset < offsetof(struct sm, pipes_fs[4]); offset += 64)
            __builtin_prefetch((char *)busy[2] + offset);
        (*busy)->worker = worker;
        worker->active_sm = *busy;
        gpu->run_sm(*busy, busy + 1 < end ? busy[1] : NULL);
        requests_gather(*busy, worker->output);
        (*busy)->worker = gpu->worker;
    }
    worker->active_sm = NULL;
}

static bool take_share(struct crew *crew, unsigned member, unsigned index, unsigned window)
{
    struct share *share = &crew->shares[index];
    struct worker *worker = crew->workers[member];
    unsigned before = window - 1;
    if (!atomic_compare_exchange_strong(&share->taken, &before, window))
        return false;
    worker->output = &share->output;
    worker->diag = &share->diag;
    worker->earlier_shares = index;
    run_sms(crew->gpu, worker, share->first, share->end);
    atomic_store_explicit(&share->done, window, memory_order_release);
    return true;
}

/* A member's own shares stay in its core's cache. Then it helps the others from the end of theirs, so that a share only
 * ever waits for some that are being run. */
static void take_shares(struct crew *crew, unsigned member, unsigned size, unsigned window)
{
    for (unsigned i = member * SM_SHARES / size; i < (member + 1) * SM_SHARES / size; i++)
        if (!take_share(crew, member, i, window))
            return;
    for (unsigned other = (member + 1) % size; other != member; other = (other + 1) % size)
        for (unsigned i = (other + 1) * SM_SHARES / size; i-- > other * SM_SHARES / size;)
            if (!take_share(crew, member, i, window))
                break;
}

#define APPEND(to, from) \
    do { \
        VEC_RESERVE(to, (to).count + (from).count + 1); \
        for (size_t i_ = 0; i_ < (from).count; i_++) \
            (to).at[(to).count + i_] = (from).at[i_]; \
        (to).count += (from).count; \
        (from).count = 0; \
    } while (0)

static void join(struct gpu *gpu, struct share *share)
{
    struct window_output *all = &gpu->output, *own = &share->output;
    APPEND(all->tickets, own->tickets);
    APPEND(all->ended, own->ended);
    APPEND(all->touches, own->touches);
    all->turns += own->turns;
    all->writes += own->writes;
    own->turns = own->writes = 0;
    if (share->diag.status && !gpu->diag->status)
        *gpu->diag = share->diag;
    share->diag.status = DIAG_OK;
}

void workers_run_window(struct gpu *gpu, struct sm **busy, size_t count)
{
    struct crew *crew = gpu->crew;
    struct sm **end = busy + count;
    if (!crew || crew->size < 2 || count < LEAST_BUSY_SMS) {
        run_sms(gpu, gpu->worker, busy, end);
        return;
    }
    for (unsigned i = 0; i < SM_SHARES; i++) {
        crew->shares[i].first = busy;
        while (busy < end && (size_t)(*busy - gpu->sms) * SM_SHARES < (i + 1) * (size_t)gpu->sm_count)
            busy++;
        crew->shares[i].end = busy;
    }
    unsigned window = ++crew->window;
    take_shares(crew, 0, crew->size, window);
    double idle_s = host_seconds();
    for (unsigned i = 0; i < SM_SHARES; i++) {
        team_await(&crew->shares[i].done, window);
        join(gpu, &crew->shares[i]);
    }
    crew->waited_s += host_seconds() - idle_s;
}

static void take_part(void *context, unsigned member, unsigned size)
{
    struct crew *crew = context;
    if (!crew->workers[member])
        crew->workers[member] = worker_create(NULL);
    if (!member) {
        crew->size = size;
        crew->lead(crew->gpu);
        crew->size = 0;
        __atomic_store_n(&crew->is_over, true, __ATOMIC_SEQ_CST);
        crew->window++;
        return;
    }
    for (unsigned window = 0;;) {
        window = team_await(&crew->window, window + 1);
        if (__atomic_load_n(&crew->is_over, __ATOMIC_SEQ_CST))
            return;
        take_shares(crew, member, size, window);
    }
}

static bool can_share(const struct gpu *gpu)
{
    bool can = !gpu->has_clusters;
    VEC_EACH (running, gpu->running)
        can &= (*running)->source->pulls_commute && !(*running)->observed;
    return can;
}

void workers_lead(struct gpu *gpu, void (*lead)(struct gpu *gpu))
{
    unsigned threads = can_share(gpu) ? MIN(team_threads(), SM_SHARES / 2) : 1;
    if (threads > 1 && !gpu->crew)
        gpu->crew = xaligned(sizeof *gpu->crew);
    struct crew *crew = gpu->crew;
    if (threads < 2 || (crew->pause && crew->pause--)) {
        lead(gpu);
        return;
    }
    crew->gpu = gpu;
    crew->lead = lead;
    crew->is_over = false;
    crew->waited_s = 0;
    crew->window = 0;
    for (unsigned i = 0; i < SM_SHARES; i++)
        crew->shares[i].taken = crew->shares[i].done = 0;
    double start_s = host_seconds();
    team_run(threads, take_part, crew);
    bool pays = crew->waited_s < MOST_WAITING * (host_seconds() - start_s);
    crew->pause = crew->backoff = pays ? 0 : MIN(2 * crew->backoff + 1, LONGEST_BACKOFF);
}
