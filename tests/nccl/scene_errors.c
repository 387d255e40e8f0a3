/* What goes wrong comes back as an error with its cause, and never as a hang. */
#include "tests/nccl/scene.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

ncclResult_t ncclDevCommCreate(ncclComm_t comm, const void *requirements, void *made);

static ncclResult_t sum(ncclComm_t comm, size_t count)
{
    static int *buffer;
    if (!buffer)
        buffer = upload((int[2]){0}, 2 * sizeof *buffer);
    return ncclAllReduce(buffer, buffer, count, ncclInt, ncclSum, comm, stream);
}

/* Each survivor prints what it was told. */
void scene_killed(void)
{
    ncclComm_t comm = join(), rest;
    int victim = 1;
    check_comm(comm, own_rank, process_count);
    meet();
    if (own_rank == victim)
        raise(SIGKILL);
    EXPECT(outcome(sum(comm, 1), comm) == ncclRemoteError);
    EXPECT(await_comm(comm) == ncclRemoteError && sum(comm, 1) == ncclRemoteError);
    printf("told %s\n", ncclGetLastError(comm));
    OK(ncclCommShrink(comm, &victim, 1, &rest, NULL, NCCL_SHRINK_ABORT));
    OK(ncclCommAbort(comm));
    check_comm(rest, own_rank - (own_rank > victim), process_count - 1);
    OK(ncclCommDestroy(rest));
}

/* No rank leaves until all know. */
void scene_disagree(void)
{
    ncclComm_t comm = join();
    FAILS(outcome(sum(comm, 1 + (own_rank == process_count - 1)), comm), ncclInvalidUsage,
          "*called allreduce*([12] x GCOMM_I32, GCOMM_SUM), but rank * called allreduce*([12] x *");
    meet();
    OK(ncclCommAbort(comm));
}

/* The last rank lives on, and has another communicator with the same ranks. */
void scene_leaves(void)
{
    ncclComm_t whole = join(), comm;
    static const char *const deeds[] = {"destroyed", "aborted", "revoked"};
    for (int deed = 0; deed < 3; deed++) {
        char pattern[128];
        snprintf(pattern, sizeof pattern, "*rank %d on * %s its communicator while rank * was waiting for it",
                 process_count - 1, deeds[deed]);
        OK(ncclCommSplit(whole, 0, 0, &comm, NULL));
        /* The first leaves before there is any link. */
        if (deed)
            check_comm(comm, own_rank, process_count);
        meet();
        if (own_rank < process_count - 1)
            FAILS(outcome(sum(comm, 1), comm), ncclRemoteError, pattern);
        OK(deed == 0 ? ncclCommDestroy(comm) : deed == 1 ? ncclCommAbort(comm) : ncclCommRevoke(comm, 0));
        meet();
        if (deed == 2)
            OK(ncclCommDestroy(comm));
    }
    check_comm(whole, own_rank, process_count);
    OK(ncclCommDestroy(whole));
}

static void *abort_soon(void *comm)
{
    usleep(300 * 1000);
    OK(ncclCommAbort(comm));
    return NULL;
}

/* Rank 0 gives up on ranks that live, but never come. */
void scene_aborts(void)
{
    ncclComm_t comm = join();
    ncclUniqueId id = share_id(1);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    pthread_t watchdog;
    config.blocking = 0;
    check_comm(comm, own_rank, process_count);
    if (own_rank == 0) {
        EXPECT(pthread_create(&watchdog, NULL, abort_soon, comm) == 0);
        ncclResult_t queued = sum(comm, 1);
        EXPECT(has_gpu ? queued == ncclSuccess : queued != ncclSuccess && last_error_is("*aborted*"));
        synchronize(stream);
        pthread_join(watchdog, NULL);
        FAILS(sum(comm, 1), ncclInvalidArgument, "ncclAllReduce: *destroyed or aborted*");
        EXPECT(ncclCommInitRankConfig(&comm, process_count, id, 0, &config) == ncclInProgress);
        OK(ncclCommAbort(comm));
    }
    meet();
    if (own_rank != 0) {
        OK(ncclCommDestroy(comm));
        FAILS(ncclCommInitRank(&comm, process_count, id, own_rank), ncclRemoteError,
              "ncclCommInitRank: rank 0 ended, or gave up, before every rank had joined");
    }
    meet();
}

/* With GCOMM_TIMEOUT. */
void scene_late(void)
{
    ncclComm_t comm;
    FAILS(ncclCommInitRank(&comm, 4, share_id(0), 1), ncclRemoteError,
          "*for ranks 0, 2, 3 to join; GCOMM_TIMEOUT ends the wait");
}

static ncclResult_t join_twice(int size, int rank, int other_size, int other_rank)
{
    ncclUniqueId id = share_id(0);
    ncclComm_t comm, other;
    OK(ncclGroupStart());
    OK(ncclCommInitRank(&comm, size, id, rank));
    OK(ncclCommInitRank(&other, other_size, id, other_rank));
    ncclResult_t result = ncclGroupEnd();
    EXPECT(!comm && !other);
    return result;
}

void scene_bad_joins(void)
{
    ncclUniqueId id = share_id(0), forged = id;
    ncclComm_t comm;
    FAILS(join_twice(2, 0, 3, 1), ncclInvalidUsage,
          "*joined as one of [23] ranks, but another as one of [23];*");
    FAILS(join_twice(2, 1, 2, 1), ncclInvalidUsage, "*two callers joined as rank 1;*");
    FAILS(ncclCommInitRank(&comm, 1, (ncclUniqueId){{0}}, 0), ncclInvalidArgument, "*did not come from*");
    FAILS(ncclCommInitRank(&comm, 1 << 20, id, 0), ncclInvalidArgument, "*more than the 65536*");
    /* The key is last. A caller that lacks it is dropped, and the id still works. */
    forged.internal[NCCL_UNIQUE_ID_BYTES - 1] ^= 1;
    FAILS(ncclCommInitRank(&comm, 1, forged, 0), ncclSystemError, "*cannot reach*(hung up)*");
    OK(ncclCommInitRank(&comm, 1, id, 0));
    check_comm(comm, 0, 1);
    OK(ncclCommDestroy(comm));
    FAILS(ncclCommInitRank(&comm, 1, id, 0), ncclSystemError, "*cannot reach*has been used already*");
}

#define REFUSED(call, pattern) FAILS(call, ncclInvalidArgument, pattern)

static void refuse_operations(ncclComm_t comm, int *buffer)
{
    ncclRedOp_t op;
    FAILS(ncclRedOpCreatePreMulSum(&op, &(int64_t){INT64_MAX}, ncclInt64, ncclScalarHostImmediate, comm),
          ncclInvalidUsage, "*53 significant bits*");
    OK(ncclRedOpCreatePreMulSum(&op, &(float){2}, ncclFloat, ncclScalarHostImmediate, comm));
    REFUSED(ncclAllReduce(buffer, buffer, 1, ncclInt, op, comm, stream), "*was made for type 7, not 2*");
    OK(ncclRedOpDestroy(op, comm));
    REFUSED(ncclAllReduce(buffer, buffer, 1, ncclFloat, op, comm, stream), "*is not an operation*");
    REFUSED(ncclRedOpDestroy(ncclSum, comm), "ncclRedOpDestroy: 0 did not come from*");
}

/* A group with a bad call, or one that is only simulated, makes none of its calls. */
static void refuse_groups(ncclComm_t comm, int *buffer)
{
    int copied;
    ncclSimInfo_t estimate = NCCL_SIM_INFO_INITIALIZER;
    FAILS(ncclGroupEnd(), ncclInvalidUsage, "ncclGroupEnd: no group is open*");
    OK(ncclGroupStart());
    OK(ncclAllGather(buffer, buffer + 1, 1, ncclInt, comm, stream));
    REFUSED(ncclSend(buffer, 1, ncclInt, 9, comm, stream), "*the peer, 9, is not a rank*");
    REFUSED(ncclGroupEnd(), "*the peer, 9, is not a rank*");
    OK(ncclGroupStart());
    OK(ncclAllGather(buffer, buffer + 1, 1, ncclInt, comm, stream));
    FAILS(ncclGroupSimulateEnd(&estimate), ncclInvalidUsage, "*not supported*");
    copy(&copied, buffer + 1, sizeof copied);
    EXPECT(copied == 0);
}

void scene_arguments(void)
{
    ncclComm_t comm = join(), other;
    ncclUniqueId id = {{0}};
    int version, *buffer = upload((int[]){5, 0}, 2 * sizeof *buffer);
    EXPECT(ncclGetVersion(&version) == ncclSuccess && version == 22809);
    for (ncclResult_t result = 0; result <= ncclNumResults; result++)
        EXPECT(strlen(ncclGetErrorString(result)) > 0);
    REFUSED(ncclGetUniqueId(NULL), "ncclGetUniqueId: `id` is NULL*");
    REFUSED(ncclCommInitRank(&other, 2, id, 2), "*no rank 2 among 2*");
    REFUSED(ncclCommInitRankConfig(&other, 1, id, 0, &(ncclConfig_t){0}), "*NCCL_CONFIG_INITIALIZER");
    REFUSED(ncclCommInitRankScalable(&other, 1, 0, 2, &id, NULL), "*there are 2 ids*");
    REFUSED(ncclCommInitAll(&other, 1, &(int){-2}), "*no device -2*");
    REFUSED(ncclCommSplit(comm, -5, 0, &other, NULL), "*the color, -5,*");
    REFUSED(ncclCommShrink(comm, &(int){0}, 1, &other, NULL, 0), "*rank 0 cannot be excluded*");
    REFUSED(sum(NULL, 1), "ncclAllReduce: * is not a communicator*");
    REFUSED(ncclBcast(buffer, 1, ncclNumTypes, 0, comm, stream), "*12 is not a type*");
    REFUSED(ncclBcast(NULL, 1, ncclInt, 0, comm, stream), "*is NULL*");
    REFUSED(ncclSend(buffer, SIZE_MAX / 4 + 2, ncclInt, 0, comm, stream), "*the count*");
    REFUSED(ncclCommDeregister(comm, buffer), "*is not registered*");
    FAILS(ncclDevCommCreate(comm, NULL, NULL), ncclInvalidUsage, "*device-side API is not supported*");
    refuse_operations(comm, buffer);
    refuse_groups(comm, buffer);
    check_comm(comm, 0, 1);
    OK(ncclCommDestroy(comm));
    REFUSED(ncclCommDestroy(comm), "*has been destroyed*");
    OK(ncclMemFree(buffer));
}
