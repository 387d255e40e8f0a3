#include "libgcomm/collective/strands.h"

#include "libgcomm/base/thread.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/select.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

struct job {
    const struct work *work; /* NULL ends the threads */
    int count;
    strand_function *function;
    void *context;
};

struct strand {
    struct strands *all;
    struct lane *lane, own_lane;
    pthread_t thread;
    sem_t begun;
};

struct strands {
    struct job job;
    int threads; /* with the caller's */
    sem_t ended;
    struct strand each[SELECT_MOST_STRANDS];
};

/* A failure is the team's at once, as that ends the waits of the other threads. */
static void do_share(struct strands *strands, int index)
{
    const struct job *job = &strands->job;
    struct work share = work_part(job->work, span_slice(job->work->bytes, index, job->count));
    gcomm_status_t status = job->function(strands->each[index].lane, &share, job->context);
    if (status == GCOMM_OK)
        return;
    char function[sizeof "gcomm_" + sizeof(struct call_text)];
    snprintf(function, sizeof function, "gcomm_%s", call_name(job->work->call).text);
    standing_fail(strands->each->lane->channel.waiter.standing, function, status);
}

static void *serve(void *argument)
{
    struct strand *strand = argument;
    for (thread_await(&strand->begun); strand->all->job.work; thread_await(&strand->begun)) {
        do_share(strand->all, strand->lane->strand);
        sem_post(&strand->all->ended);
    }
    return NULL;
}

static struct strands *create(struct lane *first)
{
    struct strands *strands = calloc(1, sizeof *strands);
    if (!strands)
        return NULL;
    strands->threads = 1;
    sem_init(&strands->ended, 0, 0);
    for (int index = 0; index < SELECT_MOST_STRANDS; index++) {
        struct strand *strand = &strands->each[index];
        strand->all = strands;
        strand->lane = index ? &strand->own_lane : first;
        lane_init(&strand->own_lane, first->layout, first->channel.progress, first->channel.waiter, index);
        sem_init(&strand->begun, 0, 0);
    }
    return strands;
}

gcomm_status_t strands_agree_on_cpus(struct lane *lane, struct call call, uint8_t *cpus)
{
    cpu_set_t allowed;
    if (*cpus)
        return GCOMM_OK;
    *cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : MIN(CPU_COUNT(&allowed), UINT8_MAX);
    return host_combine_bytes(lane, call, GCOMM_MIN, cpus, sizeof *cpus);
}

gcomm_status_t strands_run(struct strands **strands, struct lane *lane, const struct work *work, int count,
                           strand_function *function, void *context)
{
    if (count == 1)
        return function(lane, work, context);
    if (!*strands && !(*strands = create(lane)))
        return FAIL_SYSTEM("allocate more connections");
    struct strands *all = *strands;
    for (; all->threads < count; all->threads++)
        TRY(thread_start("gcomm-strand", serve, &all->each[all->threads], &all->each[all->threads].thread));
    all->job = (struct job){work, count, function, context};
    for (int index = 1; index < count; index++)
        sem_post(&all->each[index].begun);
    do_share(all, 0);
    for (int index = 1; index < count; index++)
        thread_await(&all->ended);
    return standing_check(lane->channel.waiter.standing);
}

void strands_release(struct strands *strands)
{
    if (!strands)
        return;
    strands->job.work = NULL;
    for (int index = 1; index < SELECT_MOST_STRANDS; index++) {
        if (index < strands->threads) {
            sem_post(&strands->each[index].begun);
            pthread_join(strands->each[index].thread, NULL);
        }
        lane_release(&strands->each[index].own_lane);
    }
    free(strands);
}
