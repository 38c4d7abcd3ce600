#include "sim/team.h"

#include <pthread.h>
#include <sched.h>

#include "sim/alloc.h"
#include "sim/process.h"
#include "sim/recovery.h"

enum { STACK_BYTES = 8 << 20, SPINS = 1 << 12 };

struct team {
    void (*job)(void *context, unsigned member, unsigned size);
    void *context;
    struct holdings *holdings;
    pthread_mutex_t gate;   /* held until the size is known */
    unsigned size, threads; /* threads: that the caller had */
    atomic_bool lacked_memory;
};

struct member {
    struct team *team;
    unsigned index;
    pthread_t thread;
};

static _Thread_local const struct team *own_team;
static atomic_uint limit; /* 0 until it is needed */

static unsigned all_threads(void)
{
    if (!limit)
        limit = host_core_count();
    return own_team ? MAX(own_team->threads / own_team->size, 1) : limit;
}

unsigned team_threads(void)
{
    unsigned threads = all_threads();
    return MIN(threads, TEAM_MAX);
}

void team_limit(unsigned threads)
{
    limit = threads;
}

unsigned team_await(const atomic_uint *count, unsigned least)
{
    for (unsigned spins = 0, found;; spins += spins < SPINS) {
        if ((found = atomic_load_explicit(count, memory_order_acquire)) >= least)
            return found;
        if (spins == SPINS && own_team->lacked_memory)
            recovery_fail();
        if (spins == SPINS)
            sched_yield();
    }
}

static void call_job(void *argument)
{
    const struct member *member = argument;
    member->team->job(member->team->context, member->index, member->team->size);
}

static void *serve(void *argument)
{
    struct team *team = ((struct member *)argument)->team;
    pthread_mutex_lock(&team->gate);
    pthread_mutex_unlock(&team->gate);
    const struct team *outer = own_team;
    own_team = team;
    if (!recovery_share(team->holdings, call_job, argument))
        team->lacked_memory = true;
    own_team = outer;
    return NULL;
}

void team_run(unsigned size, void (*job)(void *context, unsigned member, unsigned size), void *context)
{
    struct team team = {job, context, recovery_holdings(), PTHREAD_MUTEX_INITIALIZER, 1, all_threads(), false};
    struct member *members = xcalloc(MAX(size, 1), sizeof *members);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_mutex_lock(&team.gate);
    for (members[0].team = &team; team.size < size; team.size++) {
        members[team.size] = (struct member){.team = &team, .index = team.size};
        if (pthread_create(&members[team.size].thread, &attributes, serve, &members[team.size]))
            break;
    }
    pthread_mutex_unlock(&team.gate);
    serve(members);
    for (unsigned i = 1; i < team.size; i++)
        pthread_join(members[i].thread, NULL);
    pthread_attr_destroy(&attributes);
    free(members);
    if (team.lacked_memory)
        recovery_fail();
}
