/* The CUDA driver, loaded at run time so that one build runs with and without a GPU. */
#pragma once

#include <cuda.h>

// clang-format off
#define CUDA_DRIVER_FUNCTIONS(X)                                                                         \
    X(cuInit) X(cuGetErrorString)                                                                        \
    X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetUuid_v2) X(cuDeviceGetAttribute)                     \
    X(cuDeviceCanAccessPeer) X(cuDevicePrimaryCtxRetain)                                                 \
    X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxGetDevice) X(cuCtxGetId) X(cuCtxSynchronize)            \
    X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuMemAlloc) X(cuMemHostAlloc)                               \
    X(cuMemHostRegister) X(cuMemHostUnregister) X(cuMemHostGetDevicePointer)                             \
    X(cuMemsetD8Async) X(cuMemcpyAsync) X(cuMemGetAllocationGranularity) X(cuMemCreate) X(cuMemRelease)  \
    X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess)               \
    X(cuMemExportToShareableHandle) X(cuMemImportFromShareableHandle)                                    \
    X(cuModuleLoadData) X(cuModuleGetFunction) X(cuFuncGetAttribute) X(cuLaunchKernelEx)                 \
    X(cuLaunchHostFunc) X(cuEventDestroy) X(cuMemFree)                                                   \
    X(cuStreamBeginCapture) X(cuStreamEndCapture) X(cuGraphInstantiate) X(cuGraphLaunch)                 \
    X(cuGraphDestroy) X(cuGraphExecDestroy)                                                              \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamGetCtx) X(cuStreamGetId)       \
    X(cuStreamGetCaptureInfo_v3) X(cuStreamBatchMemOp) X(cuStreamWaitEvent)                              \
    X(cuDeviceTotalMem) X(cuDeviceGetP2PAttribute) X(cuModuleGetGlobal)                                  \
    X(cuModuleUnload) X(cuStreamCreateWithPriority) X(cuLibraryGetModule)                                \
    X(cuThreadExchangeStreamCaptureMode) X(cuEventCreate) X(cuEventRecord) X(cuMemcpy2DAsync)
// clang-format on

/* cuda.h renames functions to their current versions, and these fields with them. */
#define CUDA_DRIVER_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
extern struct cuda_driver {
    CUDA_DRIVER_FUNCTIONS(CUDA_DRIVER_FIELD)
} cuda;

/* Fills `cuda`. Returns NULL, or why the driver cannot be used. */
const char *cuda_driver_load(void);

const char *cuda_driver_describe(CUresult result);
