#include "libgcomm/nccl/job.h"

#include "libgcomm/base/thread.h"

#include <stdlib.h>
#include <string.h>

static void end_turns(struct job *job, ncclResult_t result)
{
    face_keep(&job->outcome, result);
    if (job->made)
        comm_end_turn(job->made, result);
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
    if (!job->is_blocking)
        free(job);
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
