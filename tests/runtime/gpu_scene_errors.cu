/* gpu_scene: ranks that disagree, leave or come late. */
#include "tests/runtime/gpu_scene.cuh"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void expect_failure_and_shrink(Vector &vector, gcomm_status_t status, const char *words)
{
    CHECK(cudaStreamSynchronize(vector.stream));
    if (gcomm_team_status(world) != status || !strstr(gcomm_error_message(), words))
        errx(EXIT_FAILURE, "rank %d: expected '%s', not '%s'", rank, words, gcomm_error_message());
    if (gcomm_team_shrink(world, &world) != GCOMM_OK)
        errx(EXIT_FAILURE, "%s", gcomm_error_message());
    rank = gcomm_rank(world);
    size = gcomm_size(world);
    vector.set_seed(3);
    vector.fill(most);
    vector.sum(1), vector.sum(0);
    vector.fill(most);
    vector.sum(most);
    vector.expect(most, 3, 1);
    /* So that nobody fails the team while another is still in a good call. */
    gcomm_barrier(world);
}

static void asks_for_codes()
{
    gcomm_team_set_errors(world, GCOMM_ERRORS_RETURN);
}

/* The last rank differs in each way, in each pair of algorithms, with more calls queued behind. */
static void disagrees_and_goes_on()
{
    static const struct {
        size_t count, odd_count;
        gcomm_type_t odd_type;
        gcomm_op_t odd_op;
    } cases[] = {
        {4, 4, GCOMM_F32, GCOMM_SUM},           {4, 0, GCOMM_U32, GCOMM_SUM},
        {4, most, GCOMM_U32, GCOMM_SUM},        {most, most, GCOMM_U32, GCOMM_MAX},
        {most, most - 1, GCOMM_U32, GCOMM_SUM},
    };
    Vector vector;
    vector.sum(1);
    size_t free_before = free_on_gpu();
    for (auto one : cases) {
        if (rank == size - 1)
            gcomm_allreduce_on_stream(vector.data, vector.data, one.odd_count, one.odd_type, one.odd_op,
                                      world, vector.stream);
        else
            vector.sum(one.count);
        for (int i = 0; i < 4; i++)
            vector.sum(one.count);
        expect_failure_and_shrink(vector, GCOMM_ERR_MISMATCH, "called allreduce_on_stream(");
    }
    if (free_on_gpu() + (20 << 20) < free_before)
        errx(EXIT_FAILURE, "the teams that failed have kept their GPU memory");
}

/* The last rank expects more than comes, as lines and as plain chunks, or takes another root. */
static void moves_and_disagrees()
{
    Vector vector;
    for (size_t count : {size_t(4), most - 1}) {
        if (rank == 0)
            gcomm_send_on_stream(vector.data, count, GCOMM_U32, size - 1, world, vector.stream);
        if (rank == size - 1)
            gcomm_recv_on_stream(vector.data, count + 1, GCOMM_U32, 0, world, vector.stream);
        gcomm_barrier_on_stream(world, vector.stream);
        expect_failure_and_shrink(vector, GCOMM_ERR_MISMATCH, "called recv_on_stream(");
        gcomm_broadcast_on_stream(vector.data, vector.data, count, GCOMM_U32, rank == size - 1, world,
                                  vector.stream);
        gcomm_barrier_on_stream(world, vector.stream);
        expect_failure_and_shrink(vector, GCOMM_ERR_MISMATCH, "_on_stream");
    }
}

static void the_sender_leaves()
{
    Vector vector;
    vector.sum(1);
    free_on_gpu();
    if (rank == 0)
        gcomm_recv_on_stream(vector.data, 4, GCOMM_U32, size - 1, world, vector.stream);
    CHECK(cudaStreamSynchronize(vector.stream));
}

static void loses_the_last_rank()
{
    Vector vector;
    vector.sum(1);
    free_on_gpu();
    if (rank == size - 1)
        exit(EXIT_SUCCESS);
    vector.sum(4), vector.sum(most);
    expect_failure_and_shrink(vector, GCOMM_ERR_PEER, "rank ");
}

/* Only the kernels know of a replay. */
static void replays_another_graph()
{
    Vector vector;
    cudaGraphExec_t runnable[2];
    for (int i = 0; i < 2; i++) {
        cudaGraph_t captured;
        CHECK(cudaStreamBeginCapture(vector.stream, cudaStreamCaptureModeGlobal));
        vector.sum(3 + i);
        CHECK(cudaStreamEndCapture(vector.stream, &captured));
        CHECK(cudaGraphInstantiate(&runnable[i], captured));
    }
    CHECK(cudaGraphLaunch(runnable[rank == 0], vector.stream));
    CHECK(cudaStreamSynchronize(vector.stream));
    puts("returned");
}

static void blocks_instead()
{
    Vector vector;
    vector.sum(4);
    if (rank == 0)
        gcomm_allreduce(vector.data, vector.data, 4, GCOMM_U32, GCOMM_SUM, world);
    else
        vector.sum(4);
    CHECK(cudaStreamSynchronize(vector.stream));
    puts("returned");
}

static void comes_late()
{
    Vector vector;
    vector.sum(1);
    free_on_gpu();
    vector.set_seed(5);
    vector.fill(4);
    if (rank == size - 1)
        sleep(3);
    vector.sum(4);
    vector.expect(4, 5, 1);
}

const Scene scenes_of_errors[] = {
    SCENE(asks_for_codes),
    SCENE(disagrees_and_goes_on),
    SCENE(moves_and_disagrees),
    SCENE(the_sender_leaves),
    SCENE(loses_the_last_rank),
    SCENE(replays_another_graph),
    SCENE(blocks_instead),
    SCENE(comes_late),
    {},
};
