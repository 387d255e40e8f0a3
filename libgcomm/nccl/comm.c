#include "libgcomm/nccl/comm.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#define MARK 0x6d6d6f636c63636eULL
#define ABORTED "aborted its communicator"

enum {
    NAME_COUNT = 1 << 30, /* so that an operation's fits its enum */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turned = PTHREAD_COND_INITIALIZER;

ncclResult_t comm_create(const char *function, struct gcommi_device device, bool is_blocking,
                         ncclComm_t *comm)
{
    static ncclComm_t _Atomic latest;
    ncclComm_t made = calloc(1, sizeof *made);
    if (!made)
        return FACE_LACK_MEMORY(function);
    made->mark = MARK;
    made->device = device;
    made->is_blocking = is_blocking;
    made->earlier = atomic_exchange(&latest, made);
    *comm = made;
    return ncclSuccess;
}

ncclResult_t comm_hold(const char *function, ncclComm_t comm)
{
    if (!comm || comm->mark != MARK)
        return FACE_REFUSE(function, "%p is not a communicator; pass one that this library has made",
                           (void *)comm);
    comm->holders++;
    if (!comm->is_ended)
        return ncclSuccess;
    comm_let_go(comm);
    return FACE_REFUSE(function, "the communicator has been destroyed or aborted; make a new one");
}

static ncclResult_t check_jobs(ncclComm_t comm)
{
    static const struct outcome none = {ncclSuccess, ""};
    const struct outcome *failure = comm->failure;
    return face_repeat(failure ? failure : &none);
}

static ncclResult_t hold_team(const char *function, ncclComm_t comm, bool needs_quiet)
{
    CHECK(comm_hold(function, comm));
    if (comm->jobs_done != comm->jobs_begun && (needs_quiet || !comm->team))
        comm_await_turn(comm, comm->jobs_begun);
    if (comm->team)
        return ncclSuccess;
    ncclResult_t result = check_jobs(comm);
    comm_let_go(comm);
    return result != ncclSuccess ? result : FACE_LACK_MEMORY(function);
}

ncclResult_t comm_hold_team(const char *function, ncclComm_t comm)
{
    return hold_team(function, comm, true);
}

ncclResult_t comm_hold_joined(const char *function, ncclComm_t comm)
{
    return hold_team(function, comm, false);
}

unsigned comm_take_turn(ncclComm_t comm)
{
    comm->holders++;
    return comm->jobs_begun++;
}

void comm_await_turn(ncclComm_t comm, unsigned turn)
{
    pthread_mutex_lock(&lock);
    while (comm->jobs_done < turn)
        pthread_cond_wait(&turned, &lock);
    pthread_mutex_unlock(&lock);
}

void comm_end_turn(ncclComm_t comm, ncclResult_t result)
{
    struct outcome *failure = result != ncclSuccess && !comm->failure ? calloc(1, sizeof *failure) : NULL;
    if (failure) {
        face_keep(failure, result);
        comm->failure = failure;
    }
    pthread_mutex_lock(&lock);
    comm->jobs_done++;
    pthread_cond_broadcast(&turned);
    pthread_mutex_unlock(&lock);
    comm_let_go(comm);
}

void comm_set_team(ncclComm_t comm, gcomm_team_t team)
{
    comm->team = team;
    if (comm->is_aborted)
        gcommi_withdraw(team, ABORTED);
}

void comm_set_stand_in(ncclComm_t comm, gcomm_team_t team, unsigned withdrawals)
{
    pthread_mutex_lock(&lock);
    comm->stand_in = team;
    if (team && (comm->is_aborted || comm->withdrawals != withdrawals))
        gcommi_withdraw(team, "gave up a split");
    pthread_mutex_unlock(&lock);
}

static void withdraw(ncclComm_t comm, const char *deed)
{
    pthread_mutex_lock(&lock);
    comm->withdrawals++;
    if (comm->stand_in)
        gcommi_withdraw(comm->stand_in, deed);
    pthread_mutex_unlock(&lock);
    if (comm->team)
        gcommi_withdraw(comm->team, deed);
}

void comm_revoke(ncclComm_t comm, const char *deed)
{
    comm->is_revoked = true;
    withdraw(comm, deed);
}

void comm_abort(ncclComm_t comm)
{
    comm->is_aborted = true;
    comm->is_called_off = true;
    withdraw(comm, ABORTED);
}

static void release(ncclComm_t comm)
{
    while (comm->holders)
        poll(NULL, 0, 1);
    if (comm->team)
        gcommi_leave(comm->team, "destroyed its communicator");
    while (comm->belongings)
        comm_remove_belonging(comm, *comm->belongings);
    free(atomic_exchange(&comm->failure, NULL));
}

void comm_release_abandoned(ncclComm_t comm)
{
    if (comm->is_abandoned && comm->holders < COMM_PARKED && atomic_exchange(&comm->is_abandoned, false))
        release(comm);
}

void comm_release(ncclComm_t comm)
{
    long long holders;
    while ((holders = comm->holders) && (!comm->is_aborted || holders % COMM_PARKED))
        poll(NULL, 0, 1);
    /* The program may free its buffers as soon as the abort returns. */
    if (holders && comm->team)
        gcommi_drain(comm->team);
    comm->is_abandoned = true;
    comm_release_abandoned(comm);
}

ncclResult_t comm_add_belonging(const char *function, ncclComm_t comm, struct belonging belonging,
                                uintptr_t least_name, uintptr_t *name)
{
    static atomic_uint made_count;
    CHECK(comm_hold(function, comm));
    struct belonging *kept = malloc(sizeof *kept);
    if (kept) {
        *kept = belonging;
        *name = kept->name = least_name + made_count++ % NAME_COUNT;
        pthread_mutex_lock(&lock);
        kept->next = comm->belongings;
        comm->belongings = kept;
        pthread_mutex_unlock(&lock);
    }
    comm_let_go(comm);
    return kept ? ncclSuccess : FACE_LACK_MEMORY(function);
}

static struct belonging **search(ncclComm_t comm, const struct belonging *wanted)
{
    struct belonging **at = &comm->belongings;
    while (*at && ((*at)->kind != wanted->kind || (*at)->name != wanted->name))
        at = &(*at)->next;
    return at;
}

bool comm_find_belonging(ncclComm_t comm, struct belonging *belonging)
{
    pthread_mutex_lock(&lock);
    const struct belonging *found = *search(comm, belonging);
    if (found)
        *belonging = *found;
    pthread_mutex_unlock(&lock);
    return found;
}

bool comm_remove_belonging(ncclComm_t comm, struct belonging belonging)
{
    pthread_mutex_lock(&lock);
    struct belonging **at = search(comm, &belonging), *found = *at;
    bool is_found = found;
    if (found)
        *at = found->next;
    pthread_mutex_unlock(&lock);
    free(found);
    return is_found;
}

static ncclResult_t tell(const char *function, ncclComm_t comm, int (*ask)(gcomm_team_t), int *answer)
{
    FACE_NEED(function, answer);
    CHECK(comm_hold_joined(function, comm));
    *answer = ask(comm->team);
    comm_let_go(comm);
    return ncclSuccess;
}

DEFINE(ncclCommCount, ncclComm_t comm, int *size)
{
    return tell(FUNCTION, comm, gcomm_size, size);
}

DEFINE(ncclCommUserRank, ncclComm_t comm, int *rank)
{
    return tell(FUNCTION, comm, gcomm_rank, rank);
}

DEFINE(ncclCommCuDevice, ncclComm_t comm, int *device)
{
    FACE_NEED(FUNCTION, device);
    CHECK(comm_hold(FUNCTION, comm));
    *device = comm->device.context ? comm->device.ordinal : -1;
    comm_let_go(comm);
    return ncclSuccess;
}

static ncclResult_t find_state(ncclComm_t comm)
{
    if (comm->jobs_done != comm->jobs_begun && (!comm->is_blocking || !comm->team))
        return ncclInProgress;
    if (comm->is_revoked)
        return ncclSuccess;
    CHECK(check_jobs(comm));
    return comm->team ? face_settle(NULL, gcomm_team_status(comm->team)) : FACE_LACK_MEMORY(NULL);
}

DEFINE(ncclCommGetAsyncError, ncclComm_t comm, ncclResult_t *state)
{
    FACE_NEED(FUNCTION, state);
    CHECK(comm_hold(FUNCTION, comm));
    *state = find_state(comm);
    comm_let_go(comm);
    return ncclSuccess;
}
