/* usage: speed gpu | host | host-with-cuda
 *
 * gpu: checks MPI_Allgather on GPU buffers from 1 B to 64 MiB for each rank, and times it against copying
 * through pinned host memory by hand. The others time calls on host buffers against the MPI's own functions.
 * Each line has the bytes, gcomm's time, the other, and their ratio. Times are medians, in microseconds. */
#include "gpu.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BYTES = 64 << 20,
    SAMPLES = 15,
};

#define FUNCTIONS(X) \
    X(Send) X(Isend) X(Irecv) X(Waitall) X(Allreduce) X(Allgather) X(Bcast) X(Allgatherv) X(Alltoallv)
#define FIELD(name) __typeof__(MPI_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define PROVIDED(name) MPI_##name,
#define FIND_STOCK(name) stock.name = (__typeof__(stock.name))dlsym(library, "PMPI_" #name);
static struct {
    FUNCTIONS(FIELD)
} provided = {FUNCTIONS(PROVIDED)}, stock, *mpi;

static int rank, size, bytes;
static char *gpu_send, *gpu_recv, *send, *recv;
static int *counts, *displacements;

static void on_gpu(void)
{
    MPI_Allgather(gpu_send, bytes, MPI_BYTE, gpu_recv, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void allgather(void)
{
    mpi->Allgather(send, bytes, MPI_BYTE, recv, bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void by_hand(void)
{
    gpu_copy(send, gpu_send, bytes);
    allgather();
    gpu_copy(gpu_recv, recv, (size_t)bytes * size);
}

static void allreduce(void)
{
    mpi->Allreduce(send, recv, bytes / 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void bcast(void)
{
    mpi->Bcast(send, bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void allgatherv(void)
{
    mpi->Allgatherv(send, bytes, MPI_BYTE, recv, counts, displacements, MPI_BYTE, MPI_COMM_WORLD);
}

static void alltoallv(void)
{
    mpi->Alltoallv(send, counts, displacements, MPI_BYTE, recv, counts, displacements, MPI_BYTE,
                   MPI_COMM_WORLD);
}

static void exchange(void)
{
    MPI_Request requests[2];
    mpi->Irecv(recv, bytes, MPI_BYTE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
    mpi->Isend(send, bytes, MPI_BYTE, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
    mpi->Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void to_nobody(void)
{
    mpi->Send(send, bytes, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* The two take turns, so that both meet the same noise. */
static void measure(const char *name, void (*call)(void), void (*other)(void), int repeats)
{
    double samples[2][SAMPLES];
    for (int turn = 0; turn < 2 * SAMPLES; turn++) {
        mpi = turn % 2 ? &stock : &provided;
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        for (int i = 0; i < repeats; i++)
            (turn % 2 ? other : call)();
        samples[turn % 2][turn / 2] = (MPI_Wtime() - start) / repeats * 1e6;
    }
    MPI_Allreduce(MPI_IN_PLACE, samples, 2 * SAMPLES, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        qsort(samples[i], SAMPLES, sizeof(double), compare);
    double own = samples[0][SAMPLES / 2], theirs = samples[1][SAMPLES / 2];
    if (rank == 0)
        printf("%s %d %.3f %.3f %.2f\n", name, bytes, own, theirs, theirs / own);
}

static char value(int owner, int index)
{
    return (char)(((unsigned)index * 2654435761U >> 24) + owner * 37 + bytes % 251);
}

static bool is_right(int block_bytes)
{
    bytes = block_bytes;
    size_t total = (size_t)bytes * size;
    for (int i = 0; i < bytes; i++)
        send[i] = value(rank, i);
    memset(recv, 1, total + 1);
    gpu_copy(gpu_send, send, bytes);
    gpu_copy(gpu_recv, recv, total + 1);
    on_gpu();
    gpu_copy(recv, gpu_recv, total + 1);
    int wrong = recv[total] != 1;
    for (int owner = 0; owner < size; owner++)
        for (int i = 0; i < bytes; i++)
            wrong += recv[(size_t)owner * bytes + i] != value(owner, i);
    return !wrong;
}

static void time_gpu(void)
{
    gpu_send = gpu_allocate(MOST_BYTES);
    gpu_recv = gpu_allocate((size_t)MOST_BYTES * size + 1);
    send = gpu_allocate_pinned(MOST_BYTES);
    recv = gpu_allocate_pinned((size_t)MOST_BYTES * size + 1);
    for (int power = 1; power <= MOST_BYTES; power *= 2) {
        if (!is_right(power / 2 + 1) || !is_right(power))
            MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        measure("allgather", on_gpu, by_hand, bytes > 1 << 20 ? 1 : 5);
    }
}

static void time_host(void)
{
#define CALL(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } calls[] = {CALL(to_nobody), CALL(exchange),   CALL(allreduce), CALL(allgather),
                 CALL(bcast),     CALL(allgatherv), CALL(alltoallv)};
    static const int sizes[] = {8, 4 << 10, 16 << 10, 128 << 10, 1 << 20};
    counts = calloc(size, sizeof *counts);
    displacements = calloc(size, sizeof *displacements);
    for (size_t call = 0; call < sizeof calls / sizeof *calls; call++) {
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            bytes = sizes[i];
            for (int peer = 0; peer < size; peer++) {
                counts[peer] = bytes;
                displacements[peer] = peer * bytes;
            }
            send = calloc(size, bytes);
            recv = calloc(size, bytes);
            measure(calls[call].name, calls[call].run, calls[call].run, 10 + (8 << 20) / (bytes + 2000));
            free(send);
            free(recv);
        }
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    Dl_info file;
    dladdr((void *)MPI_Comm_rank, &file);
    void *library = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    FUNCTIONS(FIND_STOCK)
    const char *mode = argc > 1 ? argv[1] : "host";
    if (strcmp(mode, "host") != 0)
        gpu_start();
    if (strcmp(mode, "gpu") == 0)
        time_gpu();
    else
        time_host();
    return MPI_Finalize();
}
