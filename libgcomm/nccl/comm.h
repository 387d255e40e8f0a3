/* A communicator: a loose team, and what lets one thread end it while others use it. */
#pragma once

#include "libgcomm/nccl/face.h"

#include <stdint.h>

/* Something that the program has made on a communicator, and that ends with it. */
struct belonging {
    struct belonging *next;
    enum belonging_kind {
        BELONGING_OPERATION,
        BELONGING_BUFFER,
        BELONGING_WINDOW,
    } kind;
    uintptr_t name; /* its handle */
    /* Of an operation: */
    ncclDataType_t type;
    double scale;
    const void *scalar; /* on the device, or NULL */
};

#define COMM_PARKED (1LL << 32)

/* It is never freed, so that a handle which has been destroyed is an error and no crash. */
struct ncclComm {
    uint64_t mark;
    struct ncclComm *earlier;  /* for checkers of leaks */
    gcomm_team_t _Atomic team; /* NULL until it has joined */
    struct gcommi_device device;
    bool is_blocking;
    atomic_bool is_aborted, is_revoked, is_ended;
    atomic_bool is_called_off; /* its join */
    atomic_bool is_abandoned;  /* aborted, and left for its last holder to release */
    atomic_llong holders;      /* each counts 1, or COMM_PARKED */
    atomic_uint withdrawals;
    gcomm_team_t stand_in; /* on which it is being split after a revoke */
    /* Its jobs run one after another: see job.h. */
    atomic_uint jobs_begun, jobs_done;
    struct outcome *_Atomic failure; /* of one of them */
    struct belonging *belongings;
};

ncclResult_t comm_create(const char *function, struct gcommi_device device, bool is_blocking,
                         ncclComm_t *comm);

/* Keeps it from being freed until comm_let_go. */
ncclResult_t comm_hold(const char *function, ncclComm_t comm);

/* The same, but it waits for its jobs, and fails unless it has a team. */
ncclResult_t comm_hold_team(const char *function, ncclComm_t comm);

/* Waits for them only until it has a team: a split may need a later call of the same group. */
ncclResult_t comm_hold_joined(const char *function, ncclComm_t comm);

static inline void comm_let_go(ncclComm_t comm)
{
    comm->holders--;
}

/* For a hold that may last for ever, and does not use the team meanwhile. An abort does not wait for it. */
static inline void comm_park(ncclComm_t comm)
{
    comm->holders += COMM_PARKED - 1;
}

/* If `is_aborted` is set after this, the caller must queue nothing. It ends with comm_release_abandoned. */
static inline void comm_unpark(ncclComm_t comm)
{
    comm->holders -= COMM_PARKED - 1;
}

/* Returns the turn of a new job. It is held until comm_end_turn, which takes this thread's error. */
unsigned comm_take_turn(ncclComm_t comm);
void comm_await_turn(ncclComm_t comm, unsigned turn);
void comm_end_turn(ncclComm_t comm, ncclResult_t result);

/* Gives it its team, which an abort that has come meanwhile then reaches. */
void comm_set_team(ncclComm_t comm, gcomm_team_t team);

/* Lets withdrawals reach `team` too, or with NULL no longer. Those beyond the first `withdrawals` do at once.
 */
void comm_set_stand_in(ncclComm_t comm, gcomm_team_t team, unsigned withdrawals);

/* These two take one that is held, and end its waits, in any thread. */
void comm_revoke(ncclComm_t comm, const char *deed);
void comm_abort(ncclComm_t comm);

/* For one whose `is_ended` the caller has set. Waits for its streams, and for its holders; if it is aborted,
 * not for those that are parked. */
void comm_release(ncclComm_t comm);

/* For a caller that had parked, and has no hold left. */
void comm_release_abandoned(ncclComm_t comm);

/* Keeps a copy, under a new name from `least_name` up. */
ncclResult_t comm_add_belonging(const char *function, ncclComm_t comm, struct belonging belonging,
                                uintptr_t least_name, uintptr_t *name);

/* These two take one that is held. They return false if it has none of that kind and name. */
bool comm_find_belonging(ncclComm_t comm, struct belonging *belonging);
bool comm_remove_belonging(ncclComm_t comm, struct belonging belonging);
