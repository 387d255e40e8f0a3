/* Each call, type and operation reaches its counterpart. libgcomm's own tests cover sizes and algorithms. */
#include "tests/nccl/scene.h"

#include <stdint.h>
#include <string.h>

enum {
    COUNT = 1001,
    MOST_RANKS = 8,
    ROOM = MOST_RANKS * COUNT,
    UNTOUCHED = -7,
};

static const struct format {
    int bytes, exponent_bits; /* 0 for an integer */
    bool is_signed;
} formats[ncclNumTypes] = {
    [ncclInt8] = {1, 0, true},     [ncclUint8] = {1, 0, false},     [ncclInt32] = {4, 0, true},
    [ncclUint32] = {4, 0, false},  [ncclInt64] = {8, 0, true},      [ncclUint64] = {8, 0, false},
    [ncclFloat16] = {2, 5, true},  [ncclFloat32] = {4, 8, true},    [ncclFloat64] = {8, 11, true},
    [ncclBfloat16] = {2, 8, true}, [ncclFloat8e4m3] = {1, 4, true}, [ncclFloat8e5m2] = {1, 5, true},
};

/* For a value of three significant bits at most. */
static uint64_t encode(struct format format, int value)
{
    int bits = 8 * format.bytes, fraction_bits = bits - 1 - format.exponent_bits;
    if (!format.exponent_bits || !value)
        return (uint64_t)(int64_t)value & UINT64_MAX >> (64 - bits);
    uint64_t size = value < 0 ? -value : value, power = 63 - __builtin_clzll(size);
    uint64_t exponent = power + (1 << (format.exponent_bits - 1)) - 1;
    return (uint64_t)(value < 0) << (bits - 1) | exponent << fraction_bits |
           (size - (1 << power)) << fraction_bits >> power;
}

static void check_reduction(ncclComm_t comm, uint64_t *buffer, ncclDataType_t type, ncclRedOp_t op, int own,
                            int expected)
{
    uint64_t value = encode(formats[type], own);
    copy(buffer, &value, sizeof value);
    OK(outcome(ncclAllReduce(buffer, buffer, 1, type, op, comm, stream), comm));
    copy(&value, buffer, sizeof value);
    EXPECT(value == encode(formats[type], expected));
}

/* The scalar on the device counts as it is at the call, and that on the host as it was before. */
static void check_scaled_sum(ncclComm_t comm, uint64_t *buffer, ncclDataType_t type, bool is_on_device)
{
    ncclRedOp_t op;
    uint64_t scalar = encode(formats[type], own_rank == 0 ? 3 : own_rank == 1 ? -1 : 0), other = 0;
    uint64_t *place = is_on_device ? buffer + 1 : &scalar;
    copy(buffer + 1, &other, sizeof other);
    OK(ncclRedOpCreatePreMulSum(&op, place, type, is_on_device ? ncclScalarDevice : ncclScalarHostImmediate,
                                comm));
    copy(buffer + 1, &scalar, sizeof scalar);
    memset(&scalar, 0, sizeof scalar);
    check_reduction(comm, buffer, type, op, 2, 4);
    OK(ncclRedOpDestroy(op, comm));
}

static void check_types(ncclComm_t comm)
{
    uint64_t *buffer = upload((uint64_t[2]){0}, 2 * sizeof *buffer);
    for (ncclDataType_t type = 0; type < ncclNumTypes; type++) {
        bool is_signed = formats[type].is_signed;
        check_reduction(comm, buffer, type, ncclSum, own_rank < 2 ? own_rank + 2 : 0, 5);
        check_reduction(comm, buffer, type, ncclProd, own_rank < 2 ? own_rank + 2 : 1, 6);
        check_reduction(comm, buffer, type, ncclMax, own_rank ? 2 : -1, is_signed ? 2 : -1);
        check_reduction(comm, buffer, type, ncclMin, own_rank ? 2 : -1, is_signed ? -1 : 2);
        check_reduction(comm, buffer, type, ncclAvg, own_rank ? 0 : process_count, 1);
        check_scaled_sum(comm, buffer, type, false);
        check_scaled_sum(comm, buffer, type, true);
    }
    OK(ncclMemFree(buffer));
}

static int given(int rank, int index)
{
    return rank * ROOM + index;
}

static int sum_at(int index)
{
    return given(process_count * (process_count - 1) / 2, process_count * index);
}

/* After `call`, element i of `recv` is `value` for the first `count`, and the rest are untouched. */
#define CHECK_CALL(call, count, value)                                \
    do {                                                              \
        copy(recv, untouched, sizeof untouched);                      \
        OK(outcome(call, comm));                                      \
        copy(result, recv, sizeof result);                            \
        for (int i = 0; i < ROOM; i++)                                \
            EXPECT(result[i] == (i < (count) ? (value) : UNTOUCHED)); \
    } while (0)

static ncclResult_t bcast(const int *send, int *recv, int root, ncclComm_t comm)
{
    if (own_rank == root)
        copy(recv, send, COUNT * sizeof *send);
    return ncclBcast(recv, COUNT, ncclInt, root, comm, stream);
}

/* The two ends name different types, and one message is empty and has no partner. */
static ncclResult_t pass_on(const int *send, int *recv, ncclComm_t comm)
{
    OK(ncclGroupStart());
    OK(ncclRecv(recv, COUNT * sizeof *recv, ncclChar, (own_rank + 1) % process_count, comm, stream));
    OK(ncclGroupStart());
    OK(ncclSend(NULL, 0, ncclInt, 0, comm, stream));
    OK(ncclSend(send, COUNT, ncclInt, (own_rank + process_count - 1) % process_count, comm, stream));
    OK(ncclGroupEnd());
    return ncclGroupEnd();
}

void scene_calls(void)
{
    static int own[ROOM], untouched[ROOM], result[ROOM];
    ncclComm_t comm = join();
    int root = process_count - 1, all = process_count * COUNT, offset = own_rank * COUNT, device;
    bool is_root = own_rank == root;
    for (int i = 0; i < ROOM; i++) {
        own[i] = given(own_rank, i);
        untouched[i] = UNTOUCHED;
    }
    int *send = upload(own, sizeof own), *recv = upload(own, sizeof own);
    void *handle;
    ncclWindow_t window;
    OK(ncclCommCuDevice(comm, &device));
    EXPECT(device == (has_gpu ? 0 : -1));
    OK(ncclCommRegister(comm, send, sizeof own, &handle));
    OK(ncclCommWindowRegister(comm, recv, sizeof own, &window, NCCL_WIN_COLL_SYMMETRIC));
#define DATA send, recv, COUNT, ncclInt
    CHECK_CALL(ncclAllReduce(DATA, ncclSum, comm, stream), COUNT, sum_at(i));
    CHECK_CALL(ncclAllReduce(NULL, NULL, 0, ncclInt, ncclSum, comm, stream), 0, 0);
    CHECK_CALL(ncclReduce(DATA, ncclSum, root, comm, stream), is_root * COUNT, sum_at(i));
    CHECK_CALL(ncclReduceScatter(DATA, ncclSum, comm, stream), COUNT, sum_at(offset + i));
    CHECK_CALL(ncclBroadcast(DATA, root, comm, stream), COUNT, given(root, i));
    CHECK_CALL(bcast(send, recv, root, comm), COUNT, given(root, i));
    CHECK_CALL(ncclScatter(DATA, root, comm, stream), COUNT, given(root, offset + i));
    CHECK_CALL(ncclGather(DATA, root, comm, stream), is_root * all, given(i / COUNT, i % COUNT));
    CHECK_CALL(ncclAllGather(DATA, comm, stream), all, given(i / COUNT, i % COUNT));
    CHECK_CALL(ncclAlltoAll(DATA, comm, stream), all, given(i / COUNT, offset + i % COUNT));
    CHECK_CALL(pass_on(send, recv, comm), COUNT, given((own_rank + 1) % process_count, i));
    check_types(comm);
    OK(ncclCommDeregister(comm, handle));
    OK(ncclCommWindowDeregister(comm, window));
    OK(ncclCommFinalize(comm));
    OK(ncclCommDestroy(comm));
    OK(ncclMemFree(send));
    OK(ncclMemFree(recv));
}

/* The communicator's very first calls are captured. */
void scene_graph(void)
{
    EXPECT(has_gpu);
#ifdef HAVE_CUDA
    ncclComm_t comm = join();
    int values[2] = {1, 0}, *buffer = upload(values, sizeof values), expected = 1;
    ncclRedOp_t on_device;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    OK(ncclRedOpCreatePreMulSum(&on_device, buffer, ncclInt, ncclScalarDevice, comm));
    EXPECT(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
    FAILS(ncclAllReduce(buffer, buffer, 1, ncclInt, on_device, comm, stream), ncclInvalidUsage,
          "*while its stream is captured*");
    OK(ncclAllReduce(buffer, buffer, 1, ncclInt, ncclSum, comm, stream));
    OK(ncclGroupStart());
    OK(ncclSend(buffer, 1, ncclInt, (own_rank + 1) % process_count, comm, stream));
    OK(ncclRecv(buffer + 1, 1, ncclInt, (own_rank + process_count - 1) % process_count, comm, stream));
    OK(ncclGroupEnd());
    EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    EXPECT(cudaGraphInstantiate(&runnable, graph, 0) == cudaSuccess);
    for (int i = 0; i < 5; i++, expected *= process_count)
        EXPECT(cudaGraphLaunch(runnable, stream) == cudaSuccess);
    copy(values, buffer, sizeof values);
    EXPECT(values[0] == expected && values[1] == expected);
    EXPECT(cudaGraphExecDestroy(runnable) == cudaSuccess && cudaGraphDestroy(graph) == cudaSuccess);
    OK(ncclCommDestroy(comm));
#endif
}
