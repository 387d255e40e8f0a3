/* The ways to make a communicator. */
#include "tests/nccl/scene.h"

#include <dirent.h>
#include <unistd.h>

enum {
    MOST_OWN = 4,
};

static int count_entries(const char *folder)
{
    int count = 0;
    DIR *list = opendir(folder);
    EXPECT(list);
    while (readdir(list))
        count++;
    closedir(list);
    return count;
}

static int count_resources(void)
{
    return count_entries("/proc/self/fd") + count_entries("/proc/self/task");
}

static void init_without_blocking(void)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    ncclUniqueId id = share_id(0);
    ncclComm_t comm = NULL, copy;
    ncclResult_t state;
    config.blocking = 0;
    if (own_rank == 0) {
        EXPECT(ncclCommInitRankConfig(&comm, process_count, id, own_rank, &config) == ncclInProgress);
        EXPECT(ncclCommGetAsyncError(comm, &state) == ncclSuccess && state == ncclInProgress);
    }
    meet();
    if (own_rank != 0) {
        OK(ncclGroupStart());
        OK(ncclCommInitRankConfig(&comm, process_count, id, own_rank, &config));
        EXPECT(ncclGroupEnd() == ncclInProgress);
    }
    OK(await_comm(comm));
    EXPECT(ncclCommSplit(comm, 0, 0, &copy, NULL) == ncclInProgress);
    OK(await_comm(comm));
    check_comm(copy, own_rank, process_count);
    EXPECT(ncclCommFinalize(copy) == ncclInProgress);
    OK(await_comm(copy));
    OK(ncclCommDestroy(copy));
    OK(ncclCommDestroy(comm));
}

static void init_from_two_ids(void)
{
    ncclUniqueId ids[2];
    ncclComm_t comm;
    ids[0] = share_id(process_count - 1);
    ids[1] = share_id(0);
    OK(ncclCommInitRankScalable(&comm, process_count, process_count - 1 - own_rank, 2, ids, NULL));
    check_comm(comm, process_count - 1 - own_rank, process_count);
    OK(ncclCommDestroy(comm));
}

void scene_init_forms(void)
{
    /* What the process keeps for good comes with the first. */
    ncclComm_t first = join();
    check_comm(first, own_rank, process_count);
    usleep(100 * 1000);
    int resources = count_resources();
    for (int i = 0; i < 3; i++) {
        init_without_blocking();
        init_from_two_ids();
    }
    for (int tries = 0; count_resources() > resources; tries++, usleep(10 * 1000))
        EXPECT(tries < 500);
    OK(ncclCommDestroy(first));
}

/* One thread sums rank + 1 for all its ranks, and passes each sum to the next rank. */
static void check_together(const ncclComm_t *comms, int count, int size)
{
    int *buffers[MOST_OWN], ranks[MOST_OWN];
    cudaStream_t streams[MOST_OWN];
    for (int i = 0; i < count; i++) {
        OK(ncclCommUserRank(comms[i], &ranks[i]));
        buffers[i] = upload((int[]){ranks[i] + 1, 0, 0}, 3 * sizeof(int));
        streams[i] = i % 2 ? new_stream() : stream;
    }
    OK(ncclGroupStart());
    for (int i = 0; i < count; i++) {
        OK(ncclAllReduce(buffers[i], buffers[i] + 1, 1, ncclInt, ncclSum, comms[i], streams[i]));
        OK(ncclSend(buffers[i], 1, ncclInt, (ranks[i] + 1) % size, comms[i], streams[i]));
        OK(ncclRecv(buffers[i] + 2, 1, ncclInt, (ranks[i] + size - 1) % size, comms[i], streams[i]));
    }
    OK(ncclGroupEnd());
    for (int i = 0; i < count; i++) {
        int values[3];
        synchronize(streams[i]);
        OK(await_comm(comms[i]));
        copy(values, buffers[i], sizeof values);
        EXPECT(values[1] == size * (size + 1) / 2 && values[2] == (ranks[i] + size - 1) % size + 1);
        OK(ncclMemFree(buffers[i]));
    }
}

void scene_one_thread(void)
{
    ncclComm_t comms[MOST_OWN], halves[MOST_OWN];
    OK(ncclCommInitAll(comms, MOST_OWN, (int[MOST_OWN]){0}));
    check_together(comms, MOST_OWN, MOST_OWN);
    OK(ncclGroupStart());
    for (int i = 0; i < MOST_OWN; i++)
        OK(ncclCommSplit(comms[i], i / 2, 0, &halves[i], NULL));
    OK(ncclGroupEnd());
    for (int i = 0; i < MOST_OWN; i++)
        OK(ncclCommDestroy(comms[i]));
    check_together(halves, MOST_OWN, 2);
    OK(ncclGroupStart());
    for (int i = 0; i < MOST_OWN; i++)
        OK(ncclCommAbort(halves[i]));
    OK(ncclGroupEnd());
}

/* A process's ranks are not neighbours. */
void scene_two_each(void)
{
    ncclUniqueId id = share_id(0);
    ncclComm_t comms[2];
    OK(ncclGroupStart());
    for (int i = 0; i < 2; i++)
        OK(ncclCommInitRank(&comms[i], 2 * process_count, id, i * process_count + own_rank));
    OK(ncclGroupEnd());
    check_together(comms, 2, 2 * process_count);
    for (int i = 0; i < 2; i++)
        OK(ncclCommDestroy(comms[i]));
}

/* The parts outlive their parent. */
void scene_split(void)
{
    ncclComm_t comm = join(), half, others = comm;
    int half_size = (process_count + 1 - own_rank % 2) / 2;
    OK(ncclGroupStart());
    OK(ncclCommSplit(comm, own_rank % 2, -own_rank, &half, NULL));
    OK(ncclCommSplit(comm, own_rank ? 5 : NCCL_SPLIT_NOCOLOR, 0, &others, NULL));
    OK(ncclGroupEnd());
    OK(ncclCommDestroy(comm));
    check_comm(half, half_size - 1 - own_rank / 2, half_size);
    EXPECT(!others == !own_rank);
    if (others)
        check_comm(others, own_rank - 1, process_count - 1);
    OK(ncclCommDestroy(half));
    OK(ncclCommDestroy(others));
}

void scene_shrink(void)
{
    ncclComm_t comm = join(), rests[3];
    int count = 0;
    for (int i = 0; i < 3; i++) {
        int excluded = i == 1;
        if (own_rank == excluded)
            continue;
        OK(ncclCommShrink(comm, &excluded, 1, &rests[count], NULL, NCCL_SHRINK_DEFAULT));
        check_comm(rests[count++], own_rank - (own_rank > excluded), process_count - 1);
    }
    check_comm(comm, own_rank, process_count);
    while (count > 0)
        OK(ncclCommDestroy(rests[--count]));
    OK(ncclCommDestroy(comm));
}

void scene_revoke(void)
{
    ncclComm_t comm = join(), fresh;
    int *buffer = upload(&own_rank, sizeof own_rank);
    /* No other rank makes this call. */
    if (has_gpu && own_rank == 0)
        OK(ncclAllReduce(buffer, buffer, 1, ncclInt, ncclSum, comm, stream));
    meet();
    if (own_rank == 0)
        OK(outcome(ncclCommRevoke(comm, NCCL_REVOKE_DEFAULT), comm));
    meet();
    OK(outcome(ncclCommRevoke(comm, NCCL_REVOKE_DEFAULT), comm));
    FAILS(ncclBcast(buffer, 1, ncclInt, 0, comm, stream), ncclInvalidUsage, "ncclBcast: *has been revoked*");
    OK(ncclCommSplit(comm, 0, 0, &fresh, NULL));
    OK(ncclCommDestroy(comm));
    check_comm(fresh, own_rank, process_count);
    OK(ncclCommDestroy(fresh));
    OK(ncclMemFree(buffer));
}
