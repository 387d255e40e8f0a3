#include "libgcomm/nccl/group.h"

#include <stdlib.h>

/* A hold, or with a sequel what follows the calls. */
struct entry {
    ncclComm_t comm;
    group_sequel *sequel;
};

struct group {
    int depth;
    struct entry *entries;
    int count, room;
    struct job *jobs;
    bool goes_on; /* after its end */
    struct outcome outcome;
};

static _Thread_local struct group group;

ncclResult_t group_note(ncclResult_t result)
{
    if (result != ncclSuccess && result != ncclInProgress && group.depth)
        face_keep(&group.outcome, result);
    return result;
}

static ncclResult_t add(const char *function, struct group *own, struct entry entry)
{
    if (own->count == own->room) {
        struct entry *grown = reallocarray(own->entries, 2 * own->room + 8, sizeof *grown);
        if (!grown)
            return FACE_LACK_MEMORY(function);
        own->entries = grown;
        own->room = 2 * own->room + 8;
    }
    own->entries[own->count++] = entry;
    return ncclSuccess;
}

ncclResult_t group_take_hold(const char *function, ncclComm_t comm)
{
    struct group *own = &group;
    ncclResult_t result = own->depth ? add(function, own, (struct entry){.comm = comm}) : ncclSuccess;
    if (!own->depth || result != ncclSuccess)
        comm_let_go(comm);
    else
        comm_park(comm);
    return result;
}

ncclResult_t group_then(const char *function, ncclComm_t comm, group_sequel *sequel)
{
    return group.depth ? add(function, &group, (struct entry){comm, sequel}) : sequel(comm);
}

ncclResult_t group_run(const struct job *job, size_t bytes)
{
    struct job *started = NULL;
    CHECK(job_start(job, bytes, &started));
    if (!group.depth)
        return started ? job_finish(started) : ncclInProgress;
    group.goes_on |= !started;
    if (started) {
        started->next = group.jobs;
        group.jobs = started;
    }
    return ncclSuccess;
}

DEFINE(ncclGroupStart, void)
{
    return group.depth++ ? ncclSuccess : face_settle(FUNCTION, gcomm_group_begin());
}

static void run_sequels(struct group *own)
{
    for (const struct entry *entry = own->entries; entry < own->entries + own->count; entry++) {
        ncclResult_t result = entry->sequel ? entry->sequel(entry->comm) : ncclSuccess;
        own->goes_on |= result == ncclInProgress;
        face_keep(&own->outcome, result == ncclInProgress ? ncclSuccess : result);
    }
}

static void make_calls(const char *function, struct group *own)
{
    const struct entry *end = own->count ? own->entries + own->count : own->entries;
    for (const struct entry *entry = own->entries; entry < end; entry++) {
        if (entry->sequel)
            continue;
        comm_unpark(entry->comm);
        if (entry->comm->is_aborted)
            face_keep(&own->outcome,
                      FACE_REFUSE(function, "a communicator of the group has been aborted; make a new one"));
    }
    if (own->outcome.result != ncclSuccess)
        gcommi_group_forget();
    face_keep(&own->outcome, face_settle(NULL, gcomm_group_end()));
    for (const struct entry *entry = own->entries; entry < end; entry++)
        if (!entry->sequel)
            comm_let_go(entry->comm);
    for (const struct entry *entry = own->entries; entry < end; entry++)
        if (!entry->sequel)
            comm_release_abandoned(entry->comm);
}

static ncclResult_t end(const char *function)
{
    struct group *own = &group;
    if (!own->depth)
        return FACE_FAIL(ncclInvalidUsage, function,
                         "no group is open in this thread; call ncclGroupStart first");
    if (--own->depth)
        return ncclSuccess;
    job_finish_all(own->jobs, &own->outcome);
    own->jobs = NULL;
    make_calls(function, own);
    if (own->count)
        run_sequels(own);
    ncclResult_t result = face_repeat(&own->outcome);
    if (result == ncclSuccess && own->goes_on)
        result = ncclInProgress;
    free(own->entries);
    own->entries = NULL;
    own->count = own->room = 0;
    own->goes_on = false;
    own->outcome.result = ncclSuccess;
    return result;
}

DEFINE(ncclGroupEnd, void)
{
    return end(FUNCTION);
}

DEFINE(ncclGroupSimulateEnd, ncclSimInfo_t *estimate)
{
    (void)estimate;
    ncclResult_t result =
        group_note(FACE_FAIL(ncclInvalidUsage, FUNCTION,
                             "estimates are not supported; end the group with ncclGroupEnd, and time it"));
    end(FUNCTION);
    return result;
}
