/* A call that waits for other ranks or for a GPU. It runs in a thread of its own, so that one thread can make
 * it for several ranks, and a non-blocking communicator's caller can go on. */
#pragma once

#include "libgcomm/nccl/comm.h"

#include <pthread.h>

struct job {
    const char *function;
    ncclResult_t (*run)(struct job *job);
    ncclComm_t comm;  /* that it works on, and that the caller holds; or NULL */
    ncclComm_t made;  /* or NULL */
    ncclComm_t *slot; /* the program's handle for `made`, which a blocking call that fails clears */

    struct job *next;
    bool is_blocking;
    bool is_parked; /* its hold on `made` */
    bool is_done;
    unsigned turn;
    pthread_t thread;
    struct outcome outcome;
};

/* Starts a copy of the `bytes` at `job`. Unless it is blocking, that sets `started` to NULL and ends by
 * itself. */
ncclResult_t job_start(const struct job *job, size_t bytes, struct job **started);

/* Gives `made` its team, and sets up its GPU. */
ncclResult_t job_settle(struct job *job, gcomm_team_t team);

/* Waits for it, and frees it. */
ncclResult_t job_finish(struct job *job);

/* The same for a list. After an error, also one that `outcome` has already, it calls off the joins. */
void job_finish_all(struct job *jobs, struct outcome *outcome);
