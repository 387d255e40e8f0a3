/* gpu_scene: calls that are right, and the memory that they take. */
#include "tests/runtime/gpu_scene.cuh"
#include "tests/runtime/resident.h"

#include <unistd.h>

static const size_t counts[] = {1, 0, 1000, 30001, most};

/* Each call reads what the last one wrote, with nothing between them. */
static void chain()
{
    Vector vector;
    for (size_t count : counts) {
        vector.set_seed(count);
        vector.fill(count);
        for (int i = 0; i < 9; i++)
            vector.sum(count);
        vector.expect(count, count, 9);
    }
}

/* Nothing orders the two streams but gcomm, and they take different paths in turn. */
static void two_streams()
{
    Vector first, second;
    for (size_t count : counts) {
        first.set_seed(1), second.set_seed(2);
        first.fill(count), second.fill(counts[3]);
        for (int i = 0; i < 5; i++)
            first.sum(count), second.sum(counts[3]);
        first.expect(count, 1, 5), second.expect(counts[3], 2, 5);
    }
}

/* On one node. The ranks queue the two teams in opposite orders, so both must fit on the GPU at once. */
static void two_teams()
{
    Vector all, node;
    for (size_t count : counts) {
        all.set_seed(1), node.set_seed(2);
        all.fill(count), node.fill(count);
        for (int i = 0; i < 6; i++) {
            if ((i + (count > 1 ? rank : 0)) % 2)
                all.sum(count);
            else
                node.sum(count, GCOMM_NODE);
        }
        all.expect(count, 1, 3), node.expect(count, 2, 3);
    }
}

/* The capture forks onto a second stream, and replays mix with plain calls. Run first, it holds the set-up
 * too. */
static void graph()
{
    Vector vector, forked;
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    for (size_t count : counts) {
        cudaGraph_t captured;
        cudaGraphExec_t runnable;
        CHECK(cudaStreamBeginCapture(vector.stream, cudaStreamCaptureModeGlobal));
        CHECK(cudaMemcpyAsync(forked.seed, vector.seed, sizeof(unsigned), cudaMemcpyDefault, vector.stream));
        CHECK(cudaEventRecord(event, vector.stream));
        CHECK(cudaStreamWaitEvent(forked.stream, event));
        vector.fill(count), forked.fill(count);
        vector.sum(count), vector.sum(count), forked.sum(count);
        CHECK(cudaEventRecord(event, forked.stream));
        CHECK(cudaStreamWaitEvent(vector.stream, event));
        CHECK(cudaStreamEndCapture(vector.stream, &captured));
        CHECK(cudaGraphInstantiate(&runnable, captured));
        for (unsigned replay = 0; replay < 3; replay++) {
            vector.set_seed(replay);
            CHECK(cudaGraphLaunch(runnable, vector.stream));
            vector.sum(count);
            vector.expect(count, replay, 3), forked.expect(count, replay, 1);
        }
    }
}

/* Rank 0 must come back from its call, since the others make theirs only after the barrier. */
static void never_blocks()
{
    Vector vector;
    vector.sum(1);
    for (size_t count : counts) {
        vector.set_seed(7);
        vector.fill(count);
        if (rank == 0)
            vector.sum(count);
        gcomm_barrier(world);
        if (rank != 0)
            vector.sum(count);
        vector.expect(count, 7, 1);
    }
}

/* Rank 0's send must go on while its receive waits for what follows from that. Ranks past 2 never call. */
static void pipeline()
{
    const size_t count = 10 << 20;
    if (rank > 2)
        return;
    unsigned *data[2], last = 0, seed = 5;
    Vector vector;
    for (auto &buffer : data)
        CHECK(cudaMalloc(&buffer, count * sizeof(unsigned)));
    CHECK(cudaMemcpyAsync(data[0] + count - 1, &seed, sizeof seed, cudaMemcpyDefault, vector.stream));
    for (size_t length : {size_t(1), count}) {
        gcomm_group_begin();
        gcomm_recv_on_stream(data[1] + count - length, length, GCOMM_U32, (rank + 2) % 3, world,
                             vector.stream);
        if (rank == 0)
            gcomm_send_on_stream(data[0] + count - length, length, GCOMM_U32, 1, world, vector.stream);
        gcomm_group_end();
        if (rank > 0)
            gcomm_send_on_stream(data[1] + count - length, length, GCOMM_U32, (rank + 1) % 3, world,
                                 vector.stream);
        CHECK(cudaMemcpyAsync(&last, data[1] + count - 1, sizeof last, cudaMemcpyDefault, vector.stream));
        CHECK(cudaMemsetAsync(data[1], 0, count * sizeof(unsigned), vector.stream));
        CHECK(cudaStreamSynchronize(vector.stream));
        if (last != seed)
            errx(EXIT_FAILURE, "rank %d: %u came round the ring", rank, last);
    }
}

/* The root runs ahead, and changes its buffer between calls. Each rank adds up what it gets. */
static __global__ void add_into(unsigned *sums, const unsigned *data, size_t count)
{
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        sums[i] += data[i];
}

static void runs_ahead()
{
    Vector vector, sums;
    add_into<<<1, 1, 0, vector.stream>>>(nullptr, nullptr, 0);
    for (size_t count : counts) {
        vector.set_seed(0), vector.fill(count);
        CHECK(cudaMemsetAsync(sums.data, 0, most * sizeof(unsigned), vector.stream));
        for (int turn = 0; turn < 2 * size; turn++) {
            if (rank == turn / 2)
                vector.fill(count);
            for (int again = 0; again < 6; again++)
                gcomm_broadcast_on_stream(vector.data, vector.data, count, GCOMM_U32, turn / 2, world,
                                          vector.stream);
            if (turn % 2)
                add_into<<<1, 512, 0, vector.stream>>>(sums.data, vector.data, count);
        }
        gcomm_barrier_on_stream(world, vector.stream);
        CHECK(cudaStreamSynchronize(vector.stream));
        sums.expect(count, 0, 1);
    }
}

/* One thread is three ranks, as a program with three GPUs would be: on a stream each, and then all on one. */
static void one_thread()
{
    const int siblings = 3;
    gcomm_team_t teams[siblings];
    Vector vectors[siblings];
    gcomm_team_expand(world, siblings, teams);
    int own_rank = rank, own_size = size;
    size = gcomm_size(teams[0]);
    for (size_t count : counts) {
        for (int shares_stream = 0; shares_stream < 2; shares_stream++) {
            for (int i = 0; i < siblings; i++) {
                rank = gcomm_rank(teams[i]);
                vectors[i].set_seed(9), vectors[i].fill(count);
            }
            CHECK(cudaDeviceSynchronize());
            gcomm_group_begin();
            for (int i = 0; i < siblings; i++)
                gcomm_allreduce_on_stream(vectors[i].data, vectors[i].data, count, GCOMM_U32, GCOMM_SUM,
                                          teams[i], vectors[shares_stream ? 0 : i].stream);
            gcomm_group_end();
            for (auto &vector : vectors)
                vector.expect(count, 9, 1);
        }
    }
    /* More calls for each rank than the driver queues. */
    gcomm_group_begin();
    for (int i = 0; i < siblings; i++)
        for (int call = 0; call < 1500; call++)
            gcomm_barrier_on_stream(teams[i], i ? vectors[i].stream : nullptr);
    gcomm_group_end();
    gcomm_group_begin();
    for (auto team : teams)
        gcomm_team_free(team);
    gcomm_group_end();
    rank = own_rank, size = own_size;
}

/* Each rank's ones are counted at the ends of the vector, and on both sides of 2^31 and 2^32. */
static void counts_past_four_billion()
{
    const size_t count = (4ULL << 30) + 4099,
                 spots[] = {0, (1ULL << 31) - 1, 1ULL << 31, 1ULL << 32, count - 1};
    char *data, found;
    CHECK(cudaMalloc(&data, count));
    CHECK(cudaMemset(data, 1, count));
    gcomm_allreduce_on_stream(data, data, count, GCOMM_U8, GCOMM_SUM, world, nullptr);
    if (rank > 0)
        CHECK(cudaMemset(data, 0, count));
    gcomm_broadcast_on_stream(data, data, count, GCOMM_U8, 0, world, nullptr);
    for (size_t spot : spots) {
        CHECK(cudaMemcpy(&found, data + spot, 1, cudaMemcpyDefault));
        if (found != size)
            errx(EXIT_FAILURE, "rank %d: element %zu is %d", rank, spot, found);
    }
}

/* Prints KiB of host and of GPU memory for each rank, where all share one GPU. */
static void footprint()
{
    const size_t bytes = 256 << 20;
    char *data;
    CHECK(cudaMalloc(&data, bytes));
    CHECK(cudaMemset(data, 1, bytes));
    size_t gpu_before = free_on_gpu();
    long host_before = resident_kib();
    for (size_t count = 1; count <= bytes; count *= 16) {
        gcomm_allreduce_on_stream(data, data, count, GCOMM_U8, GCOMM_MAX, GCOMM_WORLD, nullptr);
        gcomm_allreduce(data, data, count, GCOMM_U8, GCOMM_MAX, GCOMM_WORLD);
    }
    size_t gpu_after = free_on_gpu();
    if (rank == 0)
        printf("%ld %zu\n", resident_kib() - host_before, (gpu_before - gpu_after) / size >> 10);
}

/* A team's end must not wait for another team's kernel, nor a device's end crash the library's threads. */
static void frees_and_resets()
{
    Vector vector, waiting;
    gcomm_team_t team;
    gcomm_team_dup(world, &team);
    vector.sum(1), vector.sum(1, team);
    if (rank == 0)
        gcomm_recv_on_stream(waiting.data, 1, GCOMM_U32, 1, world, waiting.stream);
    gcomm_team_free(team);
    if (rank == 1)
        gcomm_send_on_stream(waiting.data, 1, GCOMM_U32, 0, world, waiting.stream);
    free_on_gpu();
    CHECK(cudaDeviceReset());
    usleep(300000);
}

static void teams_come_and_go()
{
    Vector vector;
    size_t free_before = 0;
    for (int turn = 0; turn < 6; turn++) {
        gcomm_team_t team;
        void *memory;
        gcomm_team_dup(world, &team);
        gcomm_alloc(30 << 20, GCOMM_MEMORY_GPU, team, &memory);
        vector.set_seed(turn), vector.fill(most);
        vector.sum(most, team);
        gcomm_free(memory, team);
        gcomm_team_free(team);
        vector.expect(most, turn, 1);
        free_before = turn ? free_before : free_on_gpu();
    }
    if (free_on_gpu() + (20 << 20) < free_before)
        errx(EXIT_FAILURE, "the teams that were freed have kept their GPU memory");
}

const Scene scenes_of_calls[] = {
    SCENE(chain),
    SCENE(two_streams),
    SCENE(two_teams),
    SCENE(graph),
    SCENE(never_blocks),
    SCENE(pipeline),
    SCENE(runs_ahead),
    SCENE(one_thread),
    SCENE(counts_past_four_billion),
    SCENE(footprint),
    SCENE(frees_and_resets),
    SCENE(teams_come_and_go),
    {},
};
