/* The host interface of NCCL 2.28, served by libgcomm. Types, values and layouts are those of that release,
 * so a program that was built against either header runs on gcomm's libnccl.so.2. */
#ifndef GCOMM_NCCL_H
#define GCOMM_NCCL_H

#include <limits.h>
#include <stddef.h>

/* Programs count on getting CUDA's runtime and its short floats from here. */
#if __has_include(<cuda_runtime.h>)
#include <cuda_runtime.h>
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#endif
#else
typedef struct CUstream_st *cudaStream_t;
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define NCCL_MAJOR 2
#define NCCL_MINOR 28
#define NCCL_PATCH 9
#define NCCL_SUFFIX ""
/* Up to 2.8 the minor number had one digit. */
#define NCCL_VERSION(major, minor, patch) \
    ((major) * ((major) > 2 || (minor) > 8 ? 10000 : 1000) + 100 * (minor) + (patch))
#define NCCL_VERSION_CODE NCCL_VERSION(NCCL_MAJOR, NCCL_MINOR, NCCL_PATCH)

typedef struct ncclComm *ncclComm_t;
#define NCCL_COMM_NULL NULL

typedef enum {
    ncclSuccess,
    ncclUnhandledCudaError,
    ncclSystemError,
    ncclInternalError,
    ncclInvalidArgument,
    ncclInvalidUsage,
    ncclRemoteError,
    ncclInProgress,
    ncclNumResults
} ncclResult_t;

typedef enum {
    ncclInt8,
    ncclUint8,
    ncclInt32,
    ncclUint32,
    ncclInt64,
    ncclUint64,
    ncclFloat16,
    ncclFloat32,
    ncclFloat64,
    ncclBfloat16,
    ncclFloat8e4m3,
    ncclFloat8e5m2,
    ncclNumTypes,
    ncclChar = ncclInt8,
    ncclInt = ncclInt32,
    ncclHalf = ncclFloat16,
    ncclFloat = ncclFloat32,
    ncclDouble = ncclFloat64
} ncclDataType_t;

/* Values from ncclNumOps on come from ncclRedOpCreatePreMulSum. */
typedef enum {
    ncclSum,
    ncclProd,
    ncclMax,
    ncclMin,
    ncclAvg,
    ncclNumOps,
    ncclMaxRedOp = INT_MAX
} ncclRedOp_t;

typedef enum {
    ncclScalarDevice,
    ncclScalarHostImmediate
} ncclScalarResidence_t;

#define NCCL_UNIQUE_ID_BYTES 128
typedef struct {
    char internal[NCCL_UNIQUE_ID_BYTES];
} ncclUniqueId;

#define NCCL_CONFIG_UNDEF_INT INT_MIN
#define NCCL_CONFIG_UNDEF_PTR NULL
#define NCCL_CTA_POLICY_DEFAULT 0
#define NCCL_CTA_POLICY_EFFICIENCY 1
#define NCCL_CTA_POLICY_ZERO 2

/* gcomm reads `blocking`. The later fields tune NVIDIA's algorithms. */
typedef struct ncclConfig_v22800 {
    size_t size;
    unsigned magic, version;
    int blocking;
    int cgaClusterSize, minCTAs, maxCTAs;
    const char *netName;
    int splitShare, trafficClass;
    const char *commName;
    int collnetEnable, CTAPolicy, shrinkShare, nvlsCTAs, nChannelsPerNetPeer, nvlinkCentricSched;
} ncclConfig_t;

#define GCOMM_NCCL_CONFIG_MAGIC 0xcafebeef
#define GCOMM_NCCL_TWO_UNSET NCCL_CONFIG_UNDEF_INT, NCCL_CONFIG_UNDEF_INT
#define NCCL_CONFIG_INITIALIZER                                                                       \
    {                                                                                                 \
        sizeof(ncclConfig_t), GCOMM_NCCL_CONFIG_MAGIC, NCCL_VERSION_CODE, GCOMM_NCCL_TWO_UNSET,       \
            GCOMM_NCCL_TWO_UNSET, NCCL_CONFIG_UNDEF_PTR, GCOMM_NCCL_TWO_UNSET, NCCL_CONFIG_UNDEF_PTR, \
            GCOMM_NCCL_TWO_UNSET, GCOMM_NCCL_TWO_UNSET, GCOMM_NCCL_TWO_UNSET                          \
    }

typedef struct ncclSimInfo_v22200 {
    size_t size;
    unsigned magic, version;
    float estimatedTime;
} ncclSimInfo_t;

#define NCCL_UNDEF_FLOAT (-1.0f)
#define NCCL_SIM_INFO_INITIALIZER                                              \
    {                                                                          \
        sizeof(ncclSimInfo_t), 0x74685283, NCCL_VERSION_CODE, NCCL_UNDEF_FLOAT \
    }

#define NCCL_SPLIT_NOCOLOR (-1)
#define NCCL_SHRINK_DEFAULT 0
#define NCCL_SHRINK_ABORT 1
#define NCCL_REVOKE_DEFAULT 0

typedef struct ncclWindow_vidmem *ncclWindow_t;
#define NCCL_WIN_DEFAULT 0
#define NCCL_WIN_COLL_SYMMETRIC 1
#define NCCL_WIN_REQUIRED_ALIGNMENT 4096

/* Each function has a second name, with a p in front, by which a profiler that replaces it reaches it. */
#define GCOMM_NCCL_TWINS(result, name, parameters) \
    result name parameters;                        \
    result p##name parameters
#define GCOMM_NCCL_CALL(name, ...) GCOMM_NCCL_TWINS(ncclResult_t, name, (__VA_ARGS__))

/* ---- The library, and errors ---- */

GCOMM_NCCL_CALL(ncclGetVersion, int *version);
GCOMM_NCCL_TWINS(const char *, ncclGetErrorString, (ncclResult_t result));
/* The cause of the process's last error. `comm` may be NULL. */
GCOMM_NCCL_TWINS(const char *, ncclGetLastError, (ncclComm_t comm));
/* ncclInProgress while a non-blocking call goes on; otherwise whether the communicator has failed. */
GCOMM_NCCL_CALL(ncclCommGetAsyncError, ncclComm_t comm, ncclResult_t *state);
GCOMM_NCCL_TWINS(void, ncclResetDebugInit, (void));

/* ---- Communicators. Each works on the GPU that was current when it, or its parent, was made. ---- */

/* One process makes an id, and the program hands it to every rank. It serves one communicator. */
GCOMM_NCCL_CALL(ncclGetUniqueId, ncclUniqueId *id);
GCOMM_NCCL_CALL(ncclCommInitRank, ncclComm_t *comm, int size, ncclUniqueId id, int rank);
GCOMM_NCCL_CALL(ncclCommInitRankConfig, ncclComm_t *comm, int size, ncclUniqueId id, int rank,
                ncclConfig_t *config);
GCOMM_NCCL_CALL(ncclCommInitRankScalable, ncclComm_t *comm, int size, int rank, int id_count,
                ncclUniqueId *ids, ncclConfig_t *config);
/* All ranks in this process, on `devices`, or with NULL on 0 to size - 1. A device may be repeated. */
GCOMM_NCCL_CALL(ncclCommInitAll, ncclComm_t *comms, int size, const int *devices);
GCOMM_NCCL_CALL(ncclCommSplit, ncclComm_t comm, int color, int key, ncclComm_t *new_comm,
                ncclConfig_t *config);
/* Only the ranks that stay call it. */
GCOMM_NCCL_CALL(ncclCommShrink, ncclComm_t comm, int *excluded, int excluded_count, ncclComm_t *new_comm,
                ncclConfig_t *config, int flags);

GCOMM_NCCL_CALL(ncclCommCount, ncclComm_t comm, int *size);
GCOMM_NCCL_CALL(ncclCommUserRank, ncclComm_t comm, int *rank);
GCOMM_NCCL_CALL(ncclCommCuDevice, ncclComm_t comm, int *device);

/* None of these waits for the other ranks to call it. The first two wait for the rank's queued calls, and
 * the others end them. A revoked communicator can still be split, shrunk and destroyed. */
GCOMM_NCCL_CALL(ncclCommFinalize, ncclComm_t comm);
GCOMM_NCCL_CALL(ncclCommDestroy, ncclComm_t comm);
GCOMM_NCCL_CALL(ncclCommRevoke, ncclComm_t comm, int flags);
GCOMM_NCCL_CALL(ncclCommAbort, ncclComm_t comm);

/* ---- Collectives and messages. A block is `count` elements; gcomm.h has each call's buffers. ---- */

#define GCOMM_NCCL_DATA const void *send, void *recv, size_t count, ncclDataType_t type
#define GCOMM_NCCL_QUEUE ncclComm_t comm, cudaStream_t stream

GCOMM_NCCL_CALL(ncclAllReduce, GCOMM_NCCL_DATA, ncclRedOp_t op, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclReduce, GCOMM_NCCL_DATA, ncclRedOp_t op, int root, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclReduceScatter, GCOMM_NCCL_DATA, ncclRedOp_t op, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclBroadcast, GCOMM_NCCL_DATA, int root, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclBcast, void *buffer, size_t count, ncclDataType_t type, int root, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclScatter, GCOMM_NCCL_DATA, int root, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclGather, GCOMM_NCCL_DATA, int root, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclAllGather, GCOMM_NCCL_DATA, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclAlltoAll, GCOMM_NCCL_DATA, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclSend, const void *send, size_t count, ncclDataType_t type, int peer, GCOMM_NCCL_QUEUE);
GCOMM_NCCL_CALL(ncclRecv, void *recv, size_t count, ncclDataType_t type, int peer, GCOMM_NCCL_QUEUE);

/* A sum in which this rank's elements are first multiplied by `*scalar`, which has their type. */
GCOMM_NCCL_CALL(ncclRedOpCreatePreMulSum, ncclRedOp_t *op, void *scalar, ncclDataType_t type,
                ncclScalarResidence_t residence, ncclComm_t comm);
GCOMM_NCCL_CALL(ncclRedOpDestroy, ncclRedOp_t op, ncclComm_t comm);

GCOMM_NCCL_CALL(ncclGroupStart, void);
GCOMM_NCCL_CALL(ncclGroupEnd, void);
/* Ends the group without making its calls, and fails: gcomm has no estimate of their time. */
GCOMM_NCCL_CALL(ncclGroupSimulateEnd, ncclSimInfo_t *estimate);

/* ---- Memory. Every call takes any buffer, and registering one does not change its speed. ---- */

GCOMM_NCCL_CALL(ncclMemAlloc, void **pointer, size_t bytes);
GCOMM_NCCL_CALL(ncclMemFree, void *pointer);
GCOMM_NCCL_CALL(ncclCommRegister, ncclComm_t comm, void *buffer, size_t bytes, void **handle);
GCOMM_NCCL_CALL(ncclCommDeregister, ncclComm_t comm, void *handle);
GCOMM_NCCL_CALL(ncclCommWindowRegister, ncclComm_t comm, void *buffer, size_t bytes, ncclWindow_t *window,
                int flags);
GCOMM_NCCL_CALL(ncclCommWindowDeregister, ncclComm_t comm, ncclWindow_t window);

#ifdef __cplusplus
}
#endif

#endif
