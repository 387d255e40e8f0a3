/* NVSHMEM's extensions on libgcomm: calls on streams and by warps and blocks, and collective launch. */
#include "nvshmem.h"

#ifndef GCOMM_NVSHMEMX_H
#define GCOMM_NVSHMEMX_H

GCOMM_NV_GROUP_CALLS(GCOMM_NV_ON_STREAM, GCOMM_NV_ONLY_STREAM)
GCOMM_NV_STREAM_CALLS(GCOMM_NV_ON_STREAM)
GCOMM_NV_ON_STREAM(, void, _signal_op, (uint64_t * sig_addr, uint64_t signal, int sig_op, int pe),
                   GCOMM_NV_SIGNAL_OP)
GCOMM_NV_ON_STREAM(, void, _signal_wait_until, (uint64_t * sig_addr, int cmp, uint64_t cmp_value),
                   GCOMM_NV_SIGNAL_WAIT())

#ifdef __CUDACC__
GCOMM_NV_GROUP_CALLS(GCOMM_NV_WARP_AND_BLOCK, GCOMM_NV_WARP_AND_BLOCK)
#endif

#define nvshmemx_hostlib_init_attr nvshmemx_init_attr
#define nvshmemx_hostlib_finalize nvshmem_finalize
#define nvshmemx_sync_warp nvshmemx_team_sync_warp
#define nvshmemx_sync_block nvshmemx_team_sync_block
#define nvshmemx_sync_on_stream nvshmemx_team_sync_on_stream

GCOMM_NV_EITHER void nvshmemx_vendor_get_version_info(int *major, int *minor, int *patch)
{
    *major = NVSHMEM_VENDOR_MAJOR_VERSION;
    *minor = NVSHMEM_VENDOR_MINOR_VERSION;
    *patch = NVSHMEM_VENDOR_PATCH_VERSION;
}

/* There is no multicast. */
GCOMM_NV_EITHER void *nvshmemx_mc_ptr(nvshmem_team_t team, const void *ptr)
{
    (void)team;
    (void)ptr;
    return NULL;
}

/* These two are here, since only the program's own CUDA runtime knows its kernels. */
static inline int nvshmemx_collective_launch_query_gridsize(const void *func, dim3 blockDims, void **args,
                                                            size_t sharedMem, int *gridsize)
{
    int threads = (int)(blockDims.x * blockDims.y * blockDims.z), each = 0;
    cudaError_t error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, func, threads, sharedMem);
    (void)args;
    *gridsize = gcomm_nvshmem_blocks(__func__, each, threads);
    return error == cudaSuccess ? NVSHMEMX_SUCCESS : NVSHMEMX_ERROR_INVALID_VALUE;
}

static inline int nvshmemx_collective_launch(const void *func, dim3 gridDims, dim3 blockDims, void **args,
                                             size_t sharedMem, cudaStream_t stream)
{
    cudaError_t error = cudaSuccess;
    if (gridDims.x && gridDims.y && gridDims.z) {
        gcomm_nvshmem_blocks(__func__, 0, 0); /* sets the GPU up */
    } else {
        nvshmemx_collective_launch_query_gridsize(func, blockDims, args, sharedMem, (int *)&gridDims.x);
        gridDims.y = gridDims.z = 1;
    }
    if ((error = cudaLaunchCooperativeKernel(func, gridDims, blockDims, args, sharedMem, stream)) ==
        cudaSuccess)
        return NVSHMEMX_SUCCESS;
    fprintf(stderr,
            "gcomm: %s on PE %d: %s; nvshmemx_collective_launch_query_gridsize gives the largest grid\n",
            __func__, nvshmem_my_pe(), cudaGetErrorString(error));
    return NVSHMEMX_ERROR_COLLECTIVE_LAUNCH_FAILED;
}

#endif
