#include "libgcomm/nccl/job.h"

#include "libgcomm/base/thread.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;

static void unpark(struct job *job)
{
    if (job->is_parked)
        comm_unpark(job->made);
    job->is_parked = false;
}

ncclResult_t job_settle(struct job *job, gcomm_team_t team)
{
    ncclComm_t made = job->made;
    unpark(job);
    comm_set_team(made, team);
    return made->is_aborted ? ncclSuccess : face_settle(NULL, gcommi_settle_on_device(team, made->device));
}

static void end_turns(struct job *job, ncclResult_t result)
{
    face_keep(&job->outcome, result);
    unpark(job);
    if (job->made) {
        comm_end_turn(job->made, result);
        comm_release_abandoned(job->made);
    }
    /* A blocking call's error is its caller's. */
    if (job->comm)
        comm_end_turn(job->comm, job->is_blocking ? ncclSuccess : result);
}

static void *work(void *argument)
{
    struct job *job = argument;
    if (job->comm)
        comm_await_turn(job->comm, job->turn);
    end_turns(job, job->run(job));
    if (!job->is_blocking) {
        free(job);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    job->is_done = true;
    pthread_cond_broadcast(&ended);
    pthread_mutex_unlock(&lock);
    return NULL;
}

static void discard_made(const struct job *job)
{
    if (!job->made)
        return;
    *job->slot = NULL;
    if (!atomic_exchange(&job->made->is_ended, true))
        comm_release(job->made);
}

static ncclResult_t conclude(struct job *job)
{
    if (job->outcome.result != ncclSuccess)
        discard_made(job);
    ncclResult_t result = face_repeat(&job->outcome);
    free(job);
    return result;
}

ncclResult_t job_start(const struct job *job, size_t bytes, struct job **started)
{
    struct job *own = malloc(bytes);
    if (!own) {
        discard_made(job);
        return FACE_LACK_MEMORY(job->function);
    }
    memcpy(own, job, bytes);
    bool is_blocking = own->is_blocking = (job->comm ? job->comm : job->made)->is_blocking;
    own->turn = job->comm ? comm_take_turn(job->comm) : 0;
    if (job->made) {
        comm_take_turn(job->made);
        /* A split is a call of the parent, which could not go on if an abort of the child cut it short. */
        own->is_parked = job->comm;
        if (own->is_parked)
            comm_park(job->made);
        *job->slot = job->made;
    }
    pthread_t thread;
    if (thread_start("gcomm-nccl", work, own, &thread) != GCOMM_OK) {
        end_turns(own, FACE_FAIL(ncclSystemError, job->function, "%s", error_message()));
        return conclude(own);
    }
    if (is_blocking)
        own->thread = thread;
    else
        pthread_detach(thread);
    *started = is_blocking ? own : NULL;
    return ncclSuccess;
}

ncclResult_t job_finish(struct job *job)
{
    pthread_join(job->thread, NULL);
    return conclude(job);
}

static struct job *take_done(struct job **jobs)
{
    struct job **at = jobs;
    pthread_mutex_lock(&lock);
    while (!(*at)->is_done) {
        at = &(*at)->next;
        if (!*at) {
            pthread_cond_wait(&ended, &lock);
            at = jobs;
        }
    }
    pthread_mutex_unlock(&lock);
    struct job *job = *at;
    *at = job->next;
    return job;
}

/* In the order in which they end, since the others may be waiting for one that has failed. */
void job_finish_all(struct job *jobs, struct outcome *outcome)
{
    while (jobs) {
        for (const struct job *job = jobs; job && outcome->result != ncclSuccess; job = job->next)
            if (job->made)
                job->made->is_called_off = true;
        face_keep(outcome, job_finish(take_done(&jobs)));
    }
}
