/* The benchmark on an NCCL, gcomm's too. It runs under gcomm's launcher, so that both are bound alike, and
 * uses libgcomm outside the timed calls. scripts/compare builds it. */
#include "common/cuda_driver.h"
#include "common/reduction_table.h"
#include "tools/bench/subject.h"

#include <nccl.h>
#include <stdio.h>

static ncclUniqueId id;
static int rank, size;

static void check(ncclResult_t result)
{
    if (result != ncclSuccess)
        bench_die("NCCL: %s; %s", ncclGetErrorString(result), ncclGetLastError(NULL));
}

static ncclDataType_t datatype(gcomm_type_t type)
{
    switch (type) {
    case GCOMM_I32:
        return ncclInt32;
    case GCOMM_I64:
        return ncclInt64;
    case GCOMM_F16:
        return ncclFloat16;
    case GCOMM_BF16:
        return ncclBfloat16;
    case GCOMM_F32:
        return ncclFloat32;
    case GCOMM_F64:
        return ncclFloat64;
    default:
        bench_die("NCCL is compared on i32, i64 and the floats");
    }
}

/* In the first call, like gcomm's own set-up. */
static ncclComm_t communicator(void)
{
    static ncclComm_t made;
    if (!made)
        check(ncclCommInitRank(&made, size, id, rank));
    return made;
}

static bool has(enum call_kind kind, bool on_stream, bool in_place)
{
    (void)on_stream;
    return kind != CALL_BARRIER && (!in_place || kind <= CALL_ALLGATHER);
}

static char *allocate_symmetric(size_t bytes, bool on_gpu)
{
    void *memory;
    ncclWindow_t window;
    (void)on_gpu;
    check(ncclMemAlloc(&memory, bytes));
    check(ncclCommWindowRegister(communicator(), memory, bytes, &window, NCCL_WIN_COLL_SYMMETRIC));
    return memory;
}

/* NCCL has no calls for these. */
static ncclResult_t call_in_messages(const struct bench_call *call, ncclDataType_t type, ncclComm_t world)
{
    check(ncclGroupStart());
    for (int peer = 0; peer < size; peer++) {
        size_t offset = call->kind == CALL_SEND ? 0 : call->offsets[peer] * type_size(call->type);
        bool gathers = call->kind == CALL_ALLGATHERV;
        if (call->kind != CALL_SEND || peer == (rank + 1) % size)
            check(ncclSend((const char *)call->send + (gathers ? 0 : offset),
                           call->counts[gathers ? rank : peer], type, peer, world, call->stream));
        if (call->kind != CALL_SEND || rank == (peer + 1) % size)
            check(ncclRecv((char *)call->recv + offset, call->counts[peer], type, peer, world, call->stream));
    }
    return ncclGroupEnd();
}

static ncclResult_t queue(const struct bench_call *call, ncclComm_t world)
{
#define DATA call->send, call->recv, call->count, datatype(call->type)
    switch (call->kind) {
    case CALL_ALLREDUCE:
        return ncclAllReduce(DATA, ncclSum, world, call->stream);
    case CALL_REDUCE:
        return ncclReduce(DATA, ncclSum, 0, world, call->stream);
    case CALL_REDUCE_SCATTER:
        return ncclReduceScatter(DATA, ncclSum, world, call->stream);
    case CALL_BROADCAST:
        return ncclBroadcast(DATA, 0, world, call->stream);
    case CALL_SCATTER:
        return ncclScatter(DATA, 0, world, call->stream);
    case CALL_GATHER:
        return ncclGather(DATA, 0, world, call->stream);
    case CALL_ALLGATHER:
        return ncclAllGather(DATA, world, call->stream);
    case CALL_ALLTOALL:
        return ncclAlltoAll(DATA, world, call->stream);
    default:
        return call_in_messages(call, datatype(call->type), world);
    }
}

static void call_on_stream(const struct bench_call *call)
{
    check(queue(call, communicator()));
}

static void call_and_wait(const struct bench_call *call)
{
    call_on_stream(call);
    if (cuda.cuStreamSynchronize(call->stream) != CUDA_SUCCESS)
        bench_die("NCCL's stream failed");
}

int main(int argc, char **argv)
{
    int version;
    char name[sizeof "NCCL 999.99.99"];
    check(ncclGetVersion(&version));
    snprintf(name, sizeof name, "NCCL %u.%u.%u", version / 10000U % 1000, version / 100U % 100,
             version % 100U);
    rank = gcomm_rank(GCOMM_WORLD);
    size = gcomm_size(GCOMM_WORLD);
    struct bench_subject subject = {
        .name = name,
        .rank = rank,
        .size = size,
        .device = gcomm_device() < 0 ? 0 : gcomm_device(),
        .largest = bench_largest_in_world,
        .has = has,
        .allocate_symmetric = allocate_symmetric,
        .call = call_and_wait,
        .call_on_stream = call_on_stream,
    };
    if (subject.rank == 0)
        check(ncclGetUniqueId(&id));
    gcomm_broadcast(&id, &id, sizeof id, GCOMM_U8, 0, GCOMM_WORLD);
    return bench_run(&subject, argc, argv);
}
