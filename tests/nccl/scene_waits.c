/* Calls that must not wait for a rank, a thread or a process that is held up. */
#include "tests/nccl/scene.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static ncclResult_t state_of(ncclComm_t comm)
{
    ncclResult_t state;
    OK(ncclCommGetAsyncError(comm, &state));
    return state;
}

/* One process has both ranks. */
static void join_pair(ncclComm_t pair[2], bool is_blocking)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    ncclUniqueId id = share_id(0);
    config.blocking = is_blocking;
    OK(ncclGroupStart());
    for (int rank = 0; rank < 2; rank++)
        OK(ncclCommInitRankConfig(&pair[rank], 2, id, rank, &config));
    EXPECT(ncclGroupEnd() == (is_blocking ? ncclSuccess : ncclInProgress));
    for (int rank = 0; rank < 2; rank++)
        OK(await_comm(pair[rank]));
}

static void abort_pair(ncclComm_t pair[2])
{
    OK(ncclCommAbort(pair[0]));
    OK(ncclCommAbort(pair[1]));
}

void scene_local_calls(void)
{
    ncclComm_t pair[2], parts[2], rest;
    int size;
    join_pair(pair, true);
    OK(ncclAllReduce(NULL, NULL, 0, ncclInt, ncclSum, pair[0], stream));
    OK(ncclGroupStart());
    for (int rank = 0; rank < 2; rank++) {
        OK(ncclCommSplit(pair[rank], 0, 0, &parts[rank], NULL));
        EXPECT(ncclCommCount(pair[rank], &size) == ncclSuccess && size == 2);
        OK(state_of(pair[rank]));
    }
    OK(ncclGroupEnd());
    OK(ncclCommShrink(pair[0], &(int){1}, 1, &rest, NULL, NCCL_SHRINK_ABORT));
    OK(state_of(pair[0]));
    OK(ncclCommFinalize(pair[0]));
    OK(ncclCommDestroy(rest));
    abort_pair(parts);
    abort_pair(pair);
}

static ncclComm_t begin_split(ncclComm_t comm)
{
    ncclComm_t part;
    EXPECT(ncclCommSplit(comm, 0, 0, &part, NULL) == ncclInProgress);
    return part;
}

void scene_stuck_split(void)
{
    ncclComm_t pair[2], rest;
    join_pair(pair, false);
    /* The parent outlives an abort of the child. */
    OK(ncclCommAbort(begin_split(pair[0])));
    OK(ncclCommAbort(begin_split(pair[1])));
    OK(await_comm(pair[0]));
    ncclComm_t part = begin_split(pair[0]);
    EXPECT(ncclCommRevoke(pair[0], NCCL_REVOKE_DEFAULT) == ncclInProgress);
    OK(await_comm(pair[0]));
    FAILS(await_comm(part), ncclRemoteError, "*revoked its communicator*");
    OK(ncclCommAbort(part));
    /* This one is on a fresh team, since the parent is revoked. */
    part = begin_split(pair[0]);
    EXPECT(ncclCommShrink(pair[0], &(int){1}, 1, &rest, NULL, NCCL_SHRINK_ABORT) == ncclInProgress);
    OK(await_comm(rest));
    EXPECT(await_comm(part) == ncclRemoteError);
    check_comm(rest, 0, 1);
    OK(ncclCommDestroy(rest));
    OK(ncclCommAbort(part));
    abort_pair(pair);
}

static void *abort_it(void *comm)
{
    OK(ncclCommAbort(comm));
    return NULL;
}

void scene_open_group(void)
{
    ncclComm_t pair[2];
    pthread_t watchdog;
    int *buffer = upload(&own_rank, sizeof own_rank);
    join_pair(pair, true);
    OK(ncclGroupStart());
    OK(ncclSend(buffer, 1, ncclInt, 1, pair[0], stream));
    OK(ncclRecv(buffer, 1, ncclInt, 1, pair[0], stream));
    EXPECT(pthread_create(&watchdog, NULL, abort_it, pair[0]) == 0 && pthread_join(watchdog, NULL) == 0);
    FAILS(ncclGroupEnd(), ncclInvalidArgument, "ncclGroupEnd: *has been aborted*");
    OK(ncclCommDestroy(pair[1]));
    OK(ncclMemFree(buffer));
}

/* With GCOMM_TIMEOUT=1. */
void scene_stopped_maker(void)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    ncclComm_t aborted, patient;
    ncclUniqueId id;
    int ends[2];
    EXPECT(pipe(ends) == 0);
    pid_t maker = fork();
    if (!maker) {
        OK(ncclGetUniqueId(&id));
        EXPECT(write(ends[1], &id, sizeof id) == sizeof id);
        raise(SIGSTOP);
        _exit(EXIT_SUCCESS);
    }
    EXPECT(maker > 0 && waitpid(maker, NULL, WUNTRACED) == maker);
    EXPECT(read(ends[0], &id, sizeof id) == sizeof id);
    config.blocking = 0;
    EXPECT(ncclCommInitRankConfig(&aborted, 2, id, 0, &config) == ncclInProgress);
    EXPECT(ncclCommInitRankConfig(&patient, 2, id, 1, &config) == ncclInProgress);
    OK(ncclCommAbort(aborted));
    EXPECT(state_of(patient) == ncclInProgress);
    FAILS(await_comm(patient), ncclRemoteError, "*rank 1 has waited * made the unique id; GCOMM_TIMEOUT *");
    OK(ncclCommAbort(patient));
    EXPECT(kill(maker, SIGKILL) == 0 && waitpid(maker, NULL, 0) == maker);
}

/* With GCOMM_TIMEOUT, and two ranks in one process or in two. The second misses the second call. */
void scene_overdue(void)
{
    ncclComm_t own[2];
    int count = process_count == 1 ? 2 : 1, *buffer = upload((int[2]){0}, 2 * sizeof *buffer);
    cudaStream_t streams[] = {stream, new_stream()};
    if (count == 2)
        join_pair(own, true);
    else
        own[0] = join();
    OK(ncclGroupStart());
    for (int i = 0; i < count; i++)
        OK(ncclAllReduce(buffer + i, buffer + i, 1, ncclInt, ncclSum, own[i], streams[i]));
    OK(ncclGroupEnd());
    if (own_rank == 0)
        FAILS(outcome(ncclAllReduce(buffer, buffer, 1, ncclInt, ncclSum, *own, stream), *own),
              ncclRemoteError, "*rank 0 has waited 2 s for *; GCOMM_TIMEOUT ends the wait");
    meet();
    for (int i = 0; i < count; i++)
        OK(ncclCommAbort(own[i]));
    OK(ncclMemFree(buffer));
}

/* With GCOMM_TIMEOUT=3. Rank 1 stops rank 0: in a call for as long as that, and then before one. */
void scene_suspended(void)
{
    ncclComm_t comm = join();
    int first = getpid(), *buffer = upload(&first, sizeof first);
    OK(outcome(ncclBcast(buffer, 1, ncclInt, 0, comm, stream), comm));
    copy(&first, buffer, sizeof first);
    if (own_rank == 1) {
        usleep(100 * 1000);
        EXPECT(kill(first, SIGSTOP) == 0 && sleep(3) == 0 && kill(first, SIGCONT) == 0);
        usleep(200 * 1000);
    }
    check_comm(comm, own_rank, process_count);
    meet();
    if (own_rank == 1) {
        EXPECT(kill(first, SIGSTOP) == 0);
        FAILS(outcome(ncclAllReduce(buffer, buffer, 1, ncclInt, ncclSum, comm, stream), comm),
              ncclRemoteError, "*rank 1 has waited 3 s for rank 0 on *");
        EXPECT(kill(first, SIGCONT) == 0);
    }
    meet();
    OK(ncclCommAbort(comm));
    OK(ncclMemFree(buffer));
}

/* The maker never hears of the second rank. */
void scene_failed_join(void)
{
    ncclComm_t pair[2];
    OK(ncclGroupStart());
    OK(ncclCommInitRank(&pair[0], 2, share_id(0), 0));
    OK(ncclCommInitRank(&pair[1], 2, (ncclUniqueId){{0}}, 1));
    FAILS(ncclGroupEnd(), ncclInvalidArgument, "*did not come from*");
    EXPECT(!pair[0] && !pair[1]);
}
