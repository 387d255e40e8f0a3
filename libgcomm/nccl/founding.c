/* New communicators: from a unique id, or from another. */
#include "libgcomm/nccl/group.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(ncclUniqueId) == GCOMMI_UNIQUE_ID_BYTES, "it is libgcomm's");

/* `is_blocking` holds the default. */
static ncclResult_t read_config(const char *function, const ncclConfig_t *config, bool *is_blocking)
{
    if (config && (config->magic != GCOMM_NCCL_CONFIG_MAGIC ||
                   config->size < offsetof(ncclConfig_t, blocking) + sizeof config->blocking))
        return FACE_REFUSE(function, "`config` has not been set up; start it as NCCL_CONFIG_INITIALIZER");
    int blocking = config && config->blocking != NCCL_CONFIG_UNDEF_INT ? config->blocking : *is_blocking;
    if (blocking != 0 && blocking != 1)
        return FACE_REFUSE(function, "`config->blocking` is %d; pass 0 or 1", blocking);
    const char *variable = getenv("NCCL_COMM_BLOCKING");
    *is_blocking = variable && *variable ? strcmp(variable, "0") != 0 : blocking;
    return ncclSuccess;
}

DEFINE(ncclGetUniqueId, ncclUniqueId *id)
{
    FACE_NEED(FUNCTION, id);
    return face_settle(FUNCTION, gcommi_make_unique_id(id));
}

struct joining {
    struct job job;
    int size, rank;
    ncclUniqueId id;
    bool has_spare; /* an id that is not needed, and whose maker is to stop listening */
    ncclUniqueId spare;
};

static ncclResult_t join(struct job *job)
{
    const struct joining *joining = (struct joining *)job;
    const atomic_bool *is_called_off = &job->made->is_called_off;
    gcomm_team_t team;
    if (joining->has_spare)
        gcommi_join(&(struct gcommi_application){&joining->spare, 1, .is_called_off = is_called_off}, NULL);
    CHECK(face_settle(
        job->function,
        gcommi_join(&(struct gcommi_application){&joining->id, joining->size, joining->rank,
                                                 job->made->device.context != NULL, is_called_off},
                    &team)));
    return job_settle(job, team);
}

static ncclResult_t init_rank(const char *function, ncclComm_t *comm, struct joining joining, int ordinal,
                              const ncclConfig_t *config)
{
    struct gcommi_device device;
    bool is_blocking = true;
    FACE_NEED(function, comm);
    *comm = NULL;
    if (joining.rank < 0 || joining.rank >= joining.size)
        return FACE_REFUSE(function, "there is no rank %d among %d; pass a rank from 0, below their number",
                           joining.rank, joining.size);
    CHECK(read_config(function, config, &is_blocking));
    CHECK(face_settle(function, gcommi_find_device(ordinal, &device)));
    joining.job = (struct job){function, join, .slot = comm};
    CHECK(comm_create(function, device, is_blocking, &joining.job.made));
    return group_run(&joining.job, sizeof joining);
}

DEFINE(ncclCommInitRank, ncclComm_t *comm, int size, ncclUniqueId id, int rank)
{
    return group_note(init_rank(FUNCTION, comm, (struct joining){.size = size, .rank = rank, .id = id},
                                GCOMMI_CURRENT_DEVICE, NULL));
}

DEFINE(ncclCommInitRankConfig, ncclComm_t *comm, int size, ncclUniqueId id, int rank, ncclConfig_t *config)
{
    return group_note(init_rank(FUNCTION, comm, (struct joining){.size = size, .rank = rank, .id = id},
                                GCOMMI_CURRENT_DEVICE, config));
}

DEFINE(ncclCommInitRankScalable, ncclComm_t *comm, int size, int rank, int id_count, ncclUniqueId *ids,
       ncclConfig_t *config)
{
    if (!ids || id_count < 1 || id_count > size)
        return group_note(
            FACE_REFUSE(FUNCTION, "there are %d ids; pass 1 to %d, in an array", ids ? id_count : 0, size));
    struct joining joining = {
        .size = size, .rank = rank, .id = *ids, .has_spare = rank > 0 && rank < id_count};
    if (joining.has_spare)
        joining.spare = ids[rank];
    return group_note(init_rank(FUNCTION, comm, joining, GCOMMI_CURRENT_DEVICE, config));
}

/* Beforehand, so that no rank is left waiting for one that is refused. */
static ncclResult_t check_devices(const char *function, int size, const int *devices)
{
    if (size < 1)
        return FACE_REFUSE(function, "the number of ranks is %d; pass 1 or more", size);
    for (int rank = 0; rank < size; rank++) {
        if (devices && devices[rank] < 0)
            return FACE_REFUSE(function, "there is no device %d; pass 0 or more", devices[rank]);
        CHECK(face_settle(function,
                          gcommi_find_device(devices ? devices[rank] : rank, &(struct gcommi_device){0})));
    }
    return ncclSuccess;
}

DEFINE(ncclCommInitAll, ncclComm_t *comms, int size, const int *devices)
{
    struct joining joining = {.size = size};
    FACE_NEED(FUNCTION, comms);
    CHECK(check_devices(FUNCTION, size, devices));
    CHECK(face_settle(FUNCTION, gcommi_make_unique_id(&joining.id)));
    pncclGroupStart();
    ncclResult_t result = ncclSuccess;
    for (; joining.rank < size && result == ncclSuccess; joining.rank++)
        result = group_note(init_rank(FUNCTION, &comms[joining.rank], joining,
                                      devices ? devices[joining.rank] : joining.rank, NULL));
    for (int rank = 0; result != ncclSuccess && rank < joining.rank - 1; rank++)
        comm_abort(comms[rank]);
    return pncclGroupEnd();
}

struct parting {
    struct job job;
    int color, key;
    bool ends_calls;      /* of the parent */
    unsigned withdrawals; /* of the parent, when the call was made */
    int count;
    int ranks[]; /* of a shrink, those that stay */
};

/* The calls on a revoked team have been cut short, so its ranks meet on a fresh one. */
static ncclResult_t split(struct job *job)
{
    const struct parting *parting = (struct parting *)job;
    gcomm_team_t whole = job->comm->team, part;
    bool is_revoked = parting->withdrawals;
    if (is_revoked) {
        CHECK(face_settle(job->function, gcommi_pick(whole, parting->ranks, parting->count, &whole)));
        comm_set_stand_in(job->comm, whole, parting->withdrawals);
    }
    ncclResult_t result = face_settle(
        NULL, gcommi_split(whole, job->made ? parting->color : GCOMM_NO_COLOR, parting->key, &part));
    if (is_revoked) {
        comm_set_stand_in(job->comm, NULL, 0);
        gcommi_leave(whole, "left ncclCommSplit");
    }
    return result == ncclSuccess && job->made ? job_settle(job, part) : result;
}

static ncclResult_t shrink(struct job *job)
{
    const struct parting *parting = (struct parting *)job;
    gcomm_team_t whole = job->comm->team, part;
    if (parting->ends_calls)
        gcommi_drain(whole);
    CHECK(face_settle(job->function, gcommi_pick(whole, parting->ranks, parting->count, &part)));
    return job_settle(job, part);
}

struct exclusion {
    const int *ranks;
    int count;
};

static ncclResult_t list_rest(struct parting *parting, struct exclusion excluded)
{
    gcomm_team_t whole = parting->job.comm->team;
    int size = gcomm_size(whole), *is_excluded = parting->ranks;
    for (int i = 0; i < excluded.count; i++) {
        int rank = excluded.ranks[i];
        if (rank < 0 || rank >= size || rank == gcomm_rank(whole))
            return FACE_REFUSE(parting->job.function,
                               "rank %d cannot be excluded; pass ranks from 0 to %d, other than the caller's",
                               rank, size - 1);
        is_excluded[rank] = true;
    }
    for (int rank = 0; rank < size; rank++)
        if (!is_excluded[rank])
            parting->ranks[parting->count++] = rank;
    return ncclSuccess;
}

static ncclResult_t start_parting(struct parting *parting, size_t bytes, struct exclusion excluded,
                                  const ncclConfig_t *config)
{
    struct job *job = &parting->job;
    bool is_blocking = job->comm->is_blocking;
    CHECK(read_config(job->function, config, &is_blocking));
    CHECK(list_rest(parting, excluded));
    if (parting->color != NCCL_SPLIT_NOCOLOR)
        CHECK(comm_create(job->function, job->comm->device, is_blocking, &job->made));
    /* Not in the job, whose turn may come only after one that is stuck. */
    if (parting->ends_calls)
        comm_revoke(job->comm, "shrank its communicator");
    parting->withdrawals = job->comm->withdrawals;
    return group_run(job, bytes);
}

static ncclResult_t part(const struct parting *wish, struct exclusion excluded, const ncclConfig_t *config)
{
    const char *function = wish->job.function;
    ncclComm_t whole = wish->job.comm, *new_comm = wish->job.slot;
    FACE_NEED(function, new_comm);
    *new_comm = NULL;
    CHECK(comm_hold_joined(function, whole));
    size_t bytes = sizeof *wish + gcomm_size(whole->team) * sizeof *wish->ranks;
    struct parting *parting = calloc(1, bytes);
    ncclResult_t result = parting
                              ? start_parting(memcpy(parting, wish, sizeof *wish), bytes, excluded, config)
                              : FACE_LACK_MEMORY(function);
    free(parting);
    comm_let_go(whole);
    return result;
}

DEFINE(ncclCommSplit, ncclComm_t comm, int color, int key, ncclComm_t *new_comm, ncclConfig_t *config)
{
    if (color < NCCL_SPLIT_NOCOLOR)
        return group_note(FACE_REFUSE(
            FUNCTION, "the color, %d, is negative; pass 0 or more, or NCCL_SPLIT_NOCOLOR", color));
    struct parting wish = {{FUNCTION, split, comm, .slot = new_comm}, color, .key = key};
    return group_note(part(&wish, (struct exclusion){0}, config));
}

DEFINE(ncclCommShrink, ncclComm_t comm, int *excluded, int excluded_count, ncclComm_t *new_comm,
       ncclConfig_t *config, int flags)
{
    if (excluded_count < 0 || (excluded_count && !excluded))
        return group_note(FACE_REFUSE(FUNCTION, "pass an array of the excluded ranks, and their number"));
    if (flags & ~NCCL_SHRINK_ABORT)
        return group_note(
            FACE_REFUSE(FUNCTION, "%d is neither NCCL_SHRINK_DEFAULT nor NCCL_SHRINK_ABORT", flags));
    struct parting wish = {{FUNCTION, shrink, comm, .slot = new_comm}, .ends_calls = flags};
    return group_note(part(&wish, (struct exclusion){excluded, excluded_count}, config));
}
