/* The collectives and the messages. */
#include "common/reduction_table.h"
#include "libgcomm/nccl/group.h"
#include "libgcomm/nccl/operations.h"

struct terms {
    gcomm_type_t type;
    gcomm_op_t op;
};

static ncclResult_t translate(const char *function, ncclComm_t comm, ncclDataType_t type, ncclRedOp_t op,
                              cudaStream_t stream, struct terms *terms)
{
    if (comm->is_revoked)
        return FACE_FAIL(ncclInvalidUsage, function,
                         "the communicator has been revoked; split, shrink or destroy it");
    CHECK(operations_find_type(function, type, &terms->type));
    return operations_find(function, comm, op, type, stream, &terms->op);
}

static ncclResult_t end(const char *function, ncclComm_t comm, ncclResult_t result)
{
    ncclResult_t kept = group_take_hold(function, comm);
    return group_note(result != ncclSuccess ? result : kept);
}

/* Without a GPU there are no streams, so the call takes host memory, and blocks. */
#define QUEUE(name, ...)                                                                               \
    face_settle(NULL, comm->device.context ? gcomm_##name##_on_stream(__VA_ARGS__, comm->team, stream) \
                                           : gcomm_##name(__VA_ARGS__, comm->team))

/* `call` may use `terms`. An empty one needs no partner. */
#define BODY(op, call)                                                                \
    {                                                                                 \
        struct terms terms;                                                           \
        CHECK(group_note(comm_hold_team(FUNCTION, comm)));                            \
        ncclResult_t result = translate(FUNCTION, comm, type, op, stream, &terms);    \
        return end(FUNCTION, comm, result == ncclSuccess && count ? (call) : result); \
    }

#define DATA send, recv, count, terms.type

/* NCCL's messages match by their bytes, whatever their types. */
#define MESSAGE(name, buffer)                                                                                \
    QUEUE(name, buffer, count > SIZE_MAX / sizeof(double) ? count : count * type_size(terms.type), GCOMM_U8, \
          peer)

// clang-format off
DEFINE(ncclAllReduce, GCOMM_NCCL_DATA, ncclRedOp_t op, GCOMM_NCCL_QUEUE)
    BODY(op, QUEUE(allreduce, DATA, terms.op))
DEFINE(ncclReduce, GCOMM_NCCL_DATA, ncclRedOp_t op, int root, GCOMM_NCCL_QUEUE)
    BODY(op, QUEUE(reduce, DATA, terms.op, root))
DEFINE(ncclReduceScatter, GCOMM_NCCL_DATA, ncclRedOp_t op, GCOMM_NCCL_QUEUE)
    BODY(op, QUEUE(reduce_scatter, DATA, terms.op))
DEFINE(ncclBroadcast, GCOMM_NCCL_DATA, int root, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, QUEUE(broadcast, DATA, root))
DEFINE(ncclBcast, void *buffer, size_t count, ncclDataType_t type, int root, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, QUEUE(broadcast, buffer, buffer, count, terms.type, root))
DEFINE(ncclScatter, GCOMM_NCCL_DATA, int root, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, QUEUE(scatter, DATA, root))
DEFINE(ncclGather, GCOMM_NCCL_DATA, int root, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, QUEUE(gather, DATA, root))
DEFINE(ncclAllGather, GCOMM_NCCL_DATA, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, QUEUE(allgather, DATA))
DEFINE(ncclAlltoAll, GCOMM_NCCL_DATA, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, QUEUE(alltoall, DATA))
DEFINE(ncclSend, const void *send, size_t count, ncclDataType_t type, int peer, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, MESSAGE(send, send))
DEFINE(ncclRecv, void *recv, size_t count, ncclDataType_t type, int peer, GCOMM_NCCL_QUEUE)
    BODY(ncclSum, MESSAGE(recv, recv))
// clang-format on
