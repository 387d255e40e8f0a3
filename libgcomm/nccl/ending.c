/* How a communicator ends. */
#include "libgcomm/nccl/group.h"

static ncclResult_t drain(struct job *job)
{
    ncclComm_t comm = job->comm;
    gcomm_status_t status = comm->team ? gcommi_drain(comm->team) : GCOMM_OK;
    return comm->is_revoked ? ncclSuccess : face_settle(NULL, status);
}

static ncclResult_t finalize(ncclComm_t comm)
{
    struct job job = {"ncclCommFinalize", drain, .comm = comm};
    CHECK(comm_hold(job.function, comm));
    ncclResult_t result = group_run(&job, sizeof job);
    comm_let_go(comm);
    return result;
}

DEFINE(ncclCommFinalize, ncclComm_t comm)
{
    return comm ? group_note(group_then(FUNCTION, comm, finalize)) : ncclSuccess;
}

static ncclResult_t revoke(const char *function, ncclComm_t comm, int flags)
{
    if (flags != NCCL_REVOKE_DEFAULT)
        return FACE_REFUSE(function, "%d is not NCCL_REVOKE_DEFAULT; pass that", flags);
    CHECK(comm_hold_joined(function, comm));
    comm_revoke(comm, "revoked its communicator");
    comm_let_go(comm);
    return group_then(function, comm, finalize);
}

DEFINE(ncclCommRevoke, ncclComm_t comm, int flags)
{
    return comm ? group_note(revoke(FUNCTION, comm, flags)) : ncclSuccess;
}

static ncclResult_t release(ncclComm_t comm)
{
    comm_release(comm);
    return ncclSuccess;
}

static ncclResult_t end(const char *function, ncclComm_t comm, bool aborts)
{
    CHECK(comm_hold(function, comm));
    if (aborts)
        comm_abort(comm);
    bool was_ended = atomic_exchange(&comm->is_ended, true);
    comm_let_go(comm);
    return was_ended ? ncclSuccess : group_then(function, comm, release);
}

DEFINE(ncclCommDestroy, ncclComm_t comm)
{
    return comm ? group_note(end(FUNCTION, comm, false)) : ncclSuccess;
}

DEFINE(ncclCommAbort, ncclComm_t comm)
{
    return comm ? group_note(end(FUNCTION, comm, true)) : ncclSuccess;
}
