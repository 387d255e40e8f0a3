/* How the ranks come to take the same way. */
#include "scene.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    COUNT = 40000,
    THREADS = 3,
};

static int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/* On the host if `gpu` is NULL. */
static void sum(int *gpu, int value, MPI_Comm comm)
{
    int size, *host = malloc(COUNT * sizeof *host);
    MPI_Comm_size(comm, &size);
    CHECK(host);
    for (int i = 0; i < COUNT; i++)
        host[i] = value + i;
    if (gpu)
        gpu_copy(gpu, host, COUNT * sizeof *host);
    MPI_Allreduce(MPI_IN_PLACE, gpu ? gpu : host, COUNT, MPI_INT, MPI_SUM, comm);
    if (gpu)
        gpu_copy(host, gpu, COUNT * sizeof *host);
    for (int i = 0; i < COUNT; i++)
        CHECK(host[i] == size * (value + i));
    free(host);
}

/* After many host calls the votes are rare. One GPU buffer between two of them brings them back. */
void scene_votes(void)
{
    int *gpu = gpu_allocate(COUNT * sizeof *gpu), before = scene_direct_calls;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    for (int i = 0; i < 100; i++)
        sum(NULL, i, comm);
    sum(gpu, 1, comm);
    CHECK(scene_direct_calls == before);
    for (int i = 0; i < 32; i++)
        sum(NULL, i, comm);
    for (int i = 0; i < 4; i++) {
        sum(gpu, i, comm);
        sum(world_rank() ? gpu : NULL, i, comm);
    }
    CHECK(!gpu_mock_hook() || scene_direct_calls == before + 4);
}

/* Rank 0's buffers take the quick way. The others' are asked about, and are at times on the GPU. */
void scene_uneven_votes(void)
{
    int rank = world_rank(), size, ones[MOST_RANKS], places[MOST_RANKS], in[MOST_RANKS], out[MOST_RANKS];
    int *gpu = gpu_allocate(sizeof out);
    static _Thread_local int elsewhere[MOST_RANKS];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_size(comm, &size);
    for (int turn = 0; turn < 150; turn++) {
        int *to = !rank ? out : turn == 140 ? gpu : elsewhere;
        for (int i = 0; i < size; i++) {
            ones[i] = 1;
            places[i] = i;
            in[i] = turn + rank;
        }
        if (turn % 3)
            MPI_Alltoallv(in, ones, places, MPI_INT, to, ones, places, MPI_INT, comm);
        else
            MPI_Allgatherv(in, 1, MPI_INT, to, ones, places, MPI_INT, comm);
        gpu_copy(in, to, sizeof in);
        for (int i = 0; i < size; i++)
            CHECK(in[i] == turn + i);
    }
    MPI_Comm_free(&comm);
}

/* The same for calls just below and above the size that has votes, with one rank's buffers asked about. */
void scene_quick_and_slow_votes(void)
{
    enum {
        MOST = 2049
    };
    static _Thread_local int elsewhere[2][MOST_RANKS * MOST];
    int rank = world_rank(), size, on_stack[2][MOST_RANKS * MOST], counts[MOST_RANKS], places[MOST_RANKS];
    int *in = rank == 1 ? elsewhere[0] : on_stack[0], *out = rank == 1 ? elsewhere[1] : on_stack[1];
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_size(comm, &size);
    for (int turn = 0; turn < 400; turn++) {
        int whole = MOST - turn / 5 % 2, count = (MOST - 1) / size + turn / 5 % 2, root = turn / 10 % size;
        for (int i = 0; i < size * MOST; i++)
            in[i] = out[i] = turn;
        for (int i = 0; i < size; i++) {
            counts[i] = count;
            places[i] = i * count;
        }
        void *own = rank == root ? MPI_IN_PLACE : in;
        int at_root = rank == root ? count : 0;
        if (turn % 5 == 0)
            MPI_Gather(own, count - at_root, MPI_INT, out, at_root, MPI_INT, root, comm);
        else if (turn % 5 == 1)
            MPI_Scatter(out, at_root, MPI_INT, own, count - at_root, MPI_INT, root, comm);
        else if (turn % 5 == 2)
            MPI_Bcast(out, whole, MPI_INT, root, comm);
        else if (turn % 5 == 3)
            MPI_Allgatherv(in, count, MPI_INT, out, counts, places, MPI_INT, comm);
        else
            MPI_Allreduce(in, out, whole, MPI_INT, MPI_SUM, comm);
        CHECK(in[0] == turn && out[0] == (turn % 5 == 4 ? size * turn : turn));
    }
    MPI_Comm_free(&comm);
}

/* Only with the mock driver. */
void scene_changed_gpu(void)
{
    int *gpu = gpu_allocate(COUNT * sizeof *gpu);
    for (int i = 0; i < 3; i++) {
        sum(gpu, i, MPI_COMM_WORLD);
        *gpu_mock_variable("mock_context_id") = world_rank();
    }
}

static void send_from_inside(void)
{
    usleep(50 * 1000);
    MPI_Ssend(&(int){7}, 1, MPI_INT, 0, 1, MPI_COMM_WORLD);
}

/* Rank 1 needs rank 0's MPI before it comes to the call, and under the mock driver again inside libgcomm. */
void scene_progress(void)
{
    int *gpu = gpu_allocate(COUNT * sizeof *gpu), rank = world_rank(), values[2] = {0, 7};
    void (**hook)(void) = gpu_mock_hook(), (*usual)(void) = hook ? *hook : NULL;
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int tag = 0; rank == 0 && tag < (hook ? 2 : 1); tag++) {
        values[tag] = 0;
        MPI_Irecv(&values[tag], 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    }
    if (rank == 1) {
        usleep(50 * 1000);
        MPI_Ssend(&(int){7}, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    if (rank == 1 && hook)
        *hook = send_from_inside;
    sum(gpu, 0, MPI_COMM_WORLD);
    if (hook)
        *hook = usual;
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    CHECK(rank != 0 || (values[0] == 7 && values[1] == 7));
}

static void *work(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    gpu_start();
    int *gpu = gpu_allocate(COUNT * sizeof *gpu), rank = world_rank();
    for (int i = 0, echo; i < 10; i++) {
        MPI_Request request;
        sum(gpu, i, comm);
        MPI_Irecv(gpu, 1, MPI_INT, rank, 0, comm, &request);
        MPI_Send(&i, 1, MPI_INT, rank, 0, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        gpu_copy(&echo, gpu, sizeof echo);
        CHECK(echo == i);
    }
    return NULL;
}

/* Their communicators have the same ranks, and so one team. */
void scene_threads(void)
{
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    int level;
    MPI_Query_thread(&level);
    CHECK(level == MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, &comms[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
