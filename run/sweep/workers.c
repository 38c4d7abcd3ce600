/* Hands a sweep's points to threads and to other ranks, and keeps what comes back. Only rank 0 touches the journal. */
#include <pthread.h>
#include <unistd.h>

#include "run/sweep/journal.h"
#include "run/sweep/link.h"
#include "run/sweep/point.h"
#include "sim/ledger.h"
#include "sim/process.h"
#include "sim/team.h"

#define NO_POINT UINT64_MAX
enum { TAG_LEAVING, POLL_US = 300 }; /* a worker's tag is its number in the team */

/* A point to run; or, followed by its row unless the old one holds, a point that is done. */
struct ticket {
    uint64_t point, request, inputs;
};

struct crew {
    const struct sweep *sweep;
    const struct sweep_link *link;
    uint64_t tools;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned jobs, finished;   /* workers */
    size_t next, done, reused; /* points */
    struct diag diag;
};

/* On rank 0, under the lock: takes one outcome and gives the next point. */
static struct ticket trade(struct crew *crew, struct ticket done, const char *row)
{
    struct sweep_journal *journal = crew->sweep ? crew->sweep->journal : NULL;
    if (!journal)
        return (struct ticket){.point = NO_POINT};
    if (done.point != NO_POINT && (done.point >= crew->next || done.request != point_request(crew->sweep, done.point)))
        diag_error(&crew->diag, NOWHERE,
                   "another rank has a different sweep; every rank needs the same command and files");
    else if (ledger_check(&crew->diag) && row)
        journal_add(journal, done.request, done.inputs, row, &crew->diag);
    crew->done += done.point != NO_POINT;
    crew->reused += done.point != NO_POINT && !row;
    if (crew->diag.status || crew->next == sweep_size(crew->sweep))
        return (struct ticket){.point = NO_POINT};
    uint64_t request = point_request(crew->sweep, crew->next);
    return (struct ticket){crew->next++, request, journal_inputs(journal, request)};
}

/* The same from another rank. The lock is let go while it waits. */
static struct ticket trade_remotely(struct crew *crew, int tag, struct ticket ticket, const char *row)
{
    struct text message = {0};
    void *answer;
    text_add(&message, &ticket, sizeof ticket);
    text_add(&message, row, row ? strlen(row) + 1 : 0);
    crew->link->send(0, tag, message.at, message.count);
    text_free(&message);
    while (!(answer = crew->link->take(&(int){0}, &tag, &(size_t){0}))) {
        pthread_mutex_unlock(&crew->lock);
        usleep(POLL_US);
        pthread_mutex_lock(&crew->lock);
    }
    memcpy(&ticket, answer, sizeof ticket);
    free(answer);
    return ticket;
}

/* Under the lock, as is supervise. */
static void work(struct crew *crew, int tag)
{
    struct ticket ticket = {.point = NO_POINT};
    char *row = NULL;
    for (;;) {
        ticket = crew->link && crew->link->rank ? trade_remotely(crew, tag, ticket, row) : trade(crew, ticket, row);
        free(row);
        if (ticket.point == NO_POINT)
            break;
        pthread_mutex_unlock(&crew->lock);
        ticket.request = point_request(crew->sweep, ticket.point);
        row = point_run(crew->sweep, ticket.point, crew->tools, &ticket.inputs);
        pthread_mutex_lock(&crew->lock);
    }
    crew->finished++;
    pthread_cond_signal(&crew->changed);
}

/* Answers the messages that wait, and returns how many ranks have left. */
static int answer_ranks(struct crew *crew)
{
    int left = 0, rank, tag = -1;
    size_t size;
    for (char *message; (message = crew->link->take(&rank, &tag, &size)); free(message), tag = -1) {
        struct ticket ticket;
        left += tag == TAG_LEAVING;
        if (tag == TAG_LEAVING)
            continue;
        memcpy(&ticket, message, sizeof ticket);
        ticket = trade(crew, ticket, size > sizeof ticket ? message + sizeof ticket : NULL);
        crew->link->send(rank, tag, &ticket, sizeof ticket);
    }
    return left;
}

/* Points that the journal held take no time, so they are left out of the time that is left. */
static void supervise(struct crew *crew, unsigned workers)
{
    int ranks = crew->link && !crew->link->rank ? crew->link->size - 1 : 0;
    void (*progress)(const char *, double) = crew->sweep && crew->sweep->journal ? crew->sweep->options.progress : NULL;
    while (crew->finished < workers || ranks) {
        struct timespec until;
        char what[64];
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += ranks ? POLL_US * 1000 : 100000000;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&crew->changed, &crew->lock, &until);
        ranks -= ranks ? answer_ranks(crew) : 0;
        if (!progress || crew->done == sweep_size(crew->sweep))
            continue;
        snprintf(what, sizeof what, "%zu of %zu points", crew->done, sweep_size(crew->sweep));
        progress(what, (double)(crew->done - crew->reused) / (double)(sweep_size(crew->sweep) - crew->reused));
    }
    if (progress)
        progress("", 1);
}

static void take_part(void *context, unsigned member, unsigned size)
{
    struct crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    if (crew->jobs && size == 1)
        diag_error(&crew->diag, NOWHERE, "the host refuses to start a thread");
    if (member)
        work(crew, (int)member);
    else
        supervise(crew, size - 1);
    pthread_mutex_unlock(&crew->lock);
}

static void run_crew(struct crew *crew, unsigned jobs)
{
    crew->jobs = !crew->sweep ? 0
                              : (unsigned)MIN(jobs         ? jobs
                                              : crew->link ? 1
                                                           : host_core_count(),
                                              sweep_size(crew->sweep));
    crew->tools = crew->jobs ? point_tools() : 0;
    team_limit(jobs ? jobs : crew->link != NULL);
    json_object_seed(0);
    team_run(1 + crew->jobs, take_part, crew);
}

bool sweep_run(struct sweep *sweep, const char *journal, unsigned jobs, struct diag *diag)
{
    bool is_spare;
    const struct sweep_link *link = sweep_link_start(&is_spare);
    struct crew crew = {
        .sweep = sweep, .link = link, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    bool leads = !is_spare && !(link && link->rank);
    if (sweep && leads)
        sweep->journal = journal_open(journal, diag);
    if (!is_spare)
        run_crew(&crew, jobs);
    if (link && !leads)
        link->send(0, TAG_LEAVING, "", 1);
    if (link)
        link->finish();
    if (!leads) /* rank 0 says what is wrong, and a rank that cannot help leaves its points to the others */
        *diag = (struct diag){0};
    else if (crew.diag.status)
        diag_error(diag, NOWHERE, "%s", crew.diag.message);
    if (crew.reused && journal)
        fprintf(stderr, "strata: resumed; %zu of %zu points came from %s\n", crew.reused, crew.done, journal);
    return leads && !diag->status;
}

json_t *sweep_row(const struct sweep *sweep, size_t point)
{
    char *text = journal_row(sweep->journal, point_request(sweep, point));
    json_t *row = text ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return row ? row : json_pack("{sssi}", "error", "its row could not be read back", "status", DIAG_BAD_INPUT);
}

void sweep_forget(struct sweep *sweep)
{
    journal_remove(sweep->journal);
}
