/* NVSHMEM's interface on libgcomm, for the host and for kernels. nvshmemx.h has its extensions. */
#ifndef GCOMM_NVSHMEM_H
#define GCOMM_NVSHMEM_H

#include "gcomm_nvshmem_host.h"

#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#ifdef __CUDACC__
#include "gcomm_gpu_moves.cuh"
#include "gcomm_gpu_reductions.cuh"

/* NOLINTBEGIN(cert-dcl59-cpp,misc-definitions-in-headers): each source file has its own */
namespace
{

/* Lets the library fill this source file's constant memory. */
struct gcomm_nv_module : gcomm_nvshmem_module {
    gcomm_nv_module() noexcept : gcomm_nvshmem_module{GCOMM_GPU_LAYOUT, copy, nullptr, false}
    {
        gcomm_nvshmem_add_module(this);
    }

    ~gcomm_nv_module()
    {
        gcomm_nvshmem_remove_module(this);
    }

    static const char *copy(const gcomm_gpu_state *state, cudaStream_t stream)
    {
        cudaError_t error =
            cudaMemcpyToSymbolAsync(gcomm_gpu, state, sizeof *state, 0, cudaMemcpyHostToDevice, stream);
        if (error == cudaSuccess)
            error = cudaStreamSynchronize(stream);
        return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
    }
} gcomm_nv_this_module;

} // namespace
/* NOLINTEND(cert-dcl59-cpp,misc-definitions-in-headers) */
#endif

#include "gcomm_nvshmem_forms.h"

#ifdef __CUDA_ARCH__
#define GCOMM_NV_CHOOSE(in_kernel, on_host) in_kernel
#else
#define GCOMM_NV_CHOOSE(in_kernel, on_host) on_host
#endif

GCOMM_NV_EITHER int nvshmem_n_pes(void)
{
    return GCOMM_NV_CHOOSE(gcomm_gpu_loaded().pe_count, gcomm_size(GCOMM_WORLD));
}

GCOMM_NV_EITHER int nvshmem_my_pe(void)
{
    return GCOMM_NV_CHOOSE(gcomm_gpu_loaded().pe, gcomm_rank(GCOMM_WORLD));
}

GCOMM_NV_EITHER int nvshmem_team_my_pe(nvshmem_team_t team)
{
    if (team == NVSHMEM_TEAM_WORLD || team == NVSHMEM_TEAM_INVALID)
        return team == NVSHMEM_TEAM_WORLD ? nvshmem_my_pe() : -1;
    return GCOMM_NV_CHOOSE(gcomm_gpu_read_head(team).rank, gcomm_rank(gcomm_nvshmem_team(__func__, team)));
}

GCOMM_NV_EITHER int nvshmem_team_n_pes(nvshmem_team_t team)
{
    if (team == NVSHMEM_TEAM_WORLD || team == NVSHMEM_TEAM_INVALID)
        return team == NVSHMEM_TEAM_WORLD ? nvshmem_n_pes() : -1;
    return GCOMM_NV_CHOOSE(gcomm_gpu_read_head(team).size, gcomm_size(gcomm_nvshmem_team(__func__, team)));
}

GCOMM_NV_EITHER int nvshmem_team_translate_pe(nvshmem_team_t src_team, int src_pe, nvshmem_team_t dest_team)
{
    if (dest_team == NVSHMEM_TEAM_INVALID || src_pe < 0 || src_pe >= nvshmem_team_n_pes(src_team))
        return -1;
    return GCOMM_NV_CHOOSE(gcomm_gpu_translate(src_team, src_pe, dest_team),
                           gcomm_translate_rank(gcomm_nvshmem_team(__func__, src_team), src_pe,
                                                gcomm_nvshmem_team(__func__, dest_team)));
}

GCOMM_NV_EITHER void *nvshmem_ptr(const void *dest, int pe)
{
    return GCOMM_NV_CHOOSE(gcomm_gpu_pointer(dest, pe), gcomm_nvshmem_ptr(dest, pe));
}

GCOMM_NV_EITHER void nvshmem_quiet(void)
{
    GCOMM_NV_CHOOSE(gcomm_gpu_quiet(), gcomm_nvshmem_quiet(__func__));
}

GCOMM_NV_EITHER void nvshmem_fence(void)
{
    GCOMM_NV_CHOOSE(gcomm_gpu_fence(), gcomm_nvshmem_quiet(__func__));
}

GCOMM_NV_EITHER void nvshmem_global_exit(int status)
{
    GCOMM_NV_CHOOSE(gcomm_gpu_refuse(GCOMM_GPU_EXIT, status, 0), gcomm_nvshmem_global_exit(status));
}

GCOMM_NV_EITHER void nvshmem_info_get_version(int *major, int *minor)
{
    *major = NVSHMEM_MAJOR_VERSION;
    *minor = NVSHMEM_MINOR_VERSION;
}

GCOMM_NV_EITHER void nvshmem_info_get_name(char *name)
{
    memcpy(name, NVSHMEM_VENDOR_STRING, sizeof NVSHMEM_VENDOR_STRING);
}

GCOMM_NV_GROUP_CALLS(GCOMM_NV_PLAIN, GCOMM_NV_PLAIN)
GCOMM_NV_STREAM_CALLS(GCOMM_NV_PLAIN)
GCOMM_NV_PLAIN_CALLS(GCOMM_NV_PLAIN)

#define nvshmem_sync nvshmem_team_sync

/* Programs count on getting the extensions with it. */
#include "nvshmemx.h"

#endif
