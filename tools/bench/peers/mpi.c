/* The benchmark on an MPI library. scripts/compare builds it with each mpicc. */
#include "tools/bench/subject.h"

#include <mpi.h>
#include <stdlib.h>

static int rank, size;

static double largest(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

static bool has(enum call_kind kind, bool on_stream, bool in_place)
{
    return !on_stream && (!in_place || kind <= CALL_ALLREDUCE || kind == CALL_BROADCAST);
}

static MPI_Datatype datatype(gcomm_type_t type)
{
    switch (type) {
    case GCOMM_I32:
        return MPI_INT32_T;
    case GCOMM_I64:
        return MPI_INT64_T;
    case GCOMM_F32:
        return MPI_FLOAT;
    case GCOMM_F64:
        return MPI_DOUBLE;
    default:
        bench_die("MPI is compared on i32, i64, f32 and f64");
    }
}

static void call_with_counts(const struct bench_call *call, MPI_Datatype type)
{
    int counts[size], offsets[size];
    for (int peer = 0; peer < size; peer++) {
        counts[peer] = (int)call->counts[peer];
        offsets[peer] = (int)call->offsets[peer];
    }
    if (call->kind == CALL_ALLGATHERV)
        MPI_Allgatherv(call->send, counts[rank], type, call->recv, counts, offsets, type, MPI_COMM_WORLD);
    else
        MPI_Alltoallv(call->send, counts, offsets, type, call->recv, counts, offsets, type, MPI_COMM_WORLD);
}

static void make_call(const struct bench_call *call)
{
    const void *send = call->send;
    void *recv = call->recv;
    int count = (int)call->count;
    MPI_Datatype type = datatype(call->type);
    switch (call->kind) {
    case CALL_BARRIER:
        MPI_Barrier(MPI_COMM_WORLD);
        break;
    case CALL_ALLREDUCE:
        MPI_Allreduce(send == recv ? MPI_IN_PLACE : send, recv, count, type, MPI_SUM, MPI_COMM_WORLD);
        break;
    case CALL_REDUCE:
        MPI_Reduce(send, recv, count, type, MPI_SUM, 0, MPI_COMM_WORLD);
        break;
    case CALL_REDUCE_SCATTER:
        MPI_Reduce_scatter_block(send, recv, count, type, MPI_SUM, MPI_COMM_WORLD);
        break;
    case CALL_BROADCAST:
        MPI_Bcast(recv, count, type, 0, MPI_COMM_WORLD);
        break;
    case CALL_SCATTER:
        MPI_Scatter(send, count, type, recv, count, type, 0, MPI_COMM_WORLD);
        break;
    case CALL_GATHER:
        MPI_Gather(send, count, type, recv, count, type, 0, MPI_COMM_WORLD);
        break;
    case CALL_ALLGATHER:
        MPI_Allgather(send, count, type, recv, count, type, MPI_COMM_WORLD);
        break;
    case CALL_ALLTOALL:
        MPI_Alltoall(send, count, type, recv, count, type, MPI_COMM_WORLD);
        break;
    case CALL_SEND:
        MPI_Sendrecv(send, count, type, (rank + 1) % size, 0, recv, count, type, (rank + size - 1) % size, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        break;
    default:
        call_with_counts(call, type);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *device = getenv("GCOMM_DEVICE");
    struct bench_subject subject = {"MPI",
                                    rank,
                                    size,
                                    device ? (int)strtol(device, NULL, 10) : 0,
                                    .largest = largest,
                                    .has = has,
                                    .call = make_call};
    int status = bench_run(&subject, argc, argv);
    MPI_Finalize();
    return status;
}
