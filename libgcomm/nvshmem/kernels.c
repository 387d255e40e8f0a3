/* nvshmemx.h: collective launch, and kernels that the program loads through CUDA's driver. */
#include "libgcomm/nvshmem/gpu.h"

int gcomm_nvshmem_blocks(const char *function, int each, int threads)
{
    gpu_set_up(function);
    return gcommi_gpu_count_blocks(function, each, threads);
}

static int tell(const char *function, void *handle, bool is_library)
{
    gpu_set_up(function);
    gcommi_gpu_tell_module(function, handle, is_library, &gpu_state);
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_cumodule_init(struct CUmod_st *module)
{
    return tell(__func__, module, false);
}

int nvshmemx_culibrary_init(struct CUlib_st *library)
{
    return tell(__func__, library, true);
}

/* Nothing is kept for either. */
int nvshmemx_cumodule_finalize(struct CUmod_st *module)
{
    return module ? NVSHMEMX_SUCCESS : NVSHMEMX_ERROR_INVALID_VALUE;
}

int nvshmemx_culibrary_finalize(struct CUlib_st *library)
{
    return library ? NVSHMEMX_SUCCESS : NVSHMEMX_ERROR_INVALID_VALUE;
}
