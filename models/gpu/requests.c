/* Takes the requests that leave the SMs in a window to L2, in order of time. */
#include "models/gpu/parts.h"

enum { FEW_REQUESTS = 24 };

void requests_list(struct sm *sm)
{
    if (!miss_queue_is_empty(&sm->l1.misses) && !sm->has_requests) {
        sm->has_requests = true;
        VEC_PUSH(sm->gpu->waiting, sm);
    }
}

void requests_gather(struct sm *sm, struct window_output *output)
{
    struct gpu *gpu = sm->gpu;
    uint32_t due = miss_queue_due(&sm->l1.misses);
    sm->gathered_fs = gpu->end_fs;
    if (!due)
        return;
    uint64_t blocked_fs = gpu->l2.clients[sm->index].ports->blocked_fs;
    if (blocked_fs > gpu->start_fs)
        miss_queue_hold(&sm->l1.misses, blocked_fs);
    VEC_RESERVE(output->tickets, output->tickets.count + due);
    output->tickets.count +=
        miss_queue_leave(&sm->l1.misses, gpu->start_fs, gpu->end_fs, l2_ticket_from(&gpu->l2, sm->index),
                         output->tickets.at + output->tickets.count);
}

/* Within one tick they keep the order in which they were gathered. */
static void sort_requests(struct gpu *gpu)
{
    size_t count = gpu->output.tickets.count;
    VEC_RESERVE(gpu->sorted, count);
    struct l2_ticket *from = gpu->output.tickets.at, *to = gpu->sorted.at;
    if (count <= FEW_REQUESTS) {
        for (size_t i = 0, j; i < count; to[j] = from[i++])
            for (j = i; j && to[j - 1].tick > from[i].tick; j--)
                to[j] = to[j - 1];
        return;
    }
    uint32_t places[WHEEL_TICKS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[from[i].tick + 1]++;
    for (size_t tick = 1; tick < WHEEL_TICKS; tick++)
        places[tick] += places[tick - 1];
    for (size_t i = 0; i < count; i++)
        to[places[from[i].tick]++] = from[i];
}

void requests_serve(struct gpu *gpu)
{
    VEC_EACH (entry, gpu->waiting)
        if ((*entry)->gathered_fs != gpu->end_fs)
            requests_gather(*entry, &gpu->output);
    sort_requests(gpu);
    for (size_t i = 0; gpu->observed && i < gpu->running.count; i++) {
        struct gpu_observer *observer = gpu->running.at[i]->launch->observer;
        if (observer && observer->requests)
            observer->requests(observer, gpu->sorted.at, gpu->output.tickets.count);
    }
    gpu->next_request_fs = gpu->l2.serve(&gpu->l2, gpu->sorted.at, gpu->output.tickets.count);
    for (size_t i = 0; gpu->observed && i < gpu->running.count; i++) {
        struct gpu_observer *observer = gpu->running.at[i]->launch->observer;
        if (observer && observer->window)
            observer->window(observer, gpu->end_fs);
    }
    size_t kept = gpu->output.tickets.count = 0;
    VEC_EACH (entry, gpu->waiting) {
        /* Waiters are told when their SM next runs, while the host has its state at hand; but a multicast reaches
         * other SMs, which may run first. */
        struct sm *sm = *entry;
        const struct miss_queue *misses = &sm->l1.misses;
        if (misses->leaving && gpu->has_clusters)
            sm_take_answers(sm);
        uint64_t next_fs = miss_queue_next_fs(misses);
        gpu->next_request_fs = MIN(gpu->next_request_fs, next_fs);
        sm->has_requests = !miss_queue_is_empty(misses);
        if (sm->has_requests)
            gpu->waiting.at[kept++] = sm;
        gpu->has_answers[sm->index] = misses->leaving;
    }
    gpu->waiting.count = kept;
}
