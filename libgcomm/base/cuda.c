#include "libgcomm/base/cuda.h"

gcomm_status_t cuda_enter(CUcontext context, CUcontext *before)
{
    TRY_CUDA(cuCtxGetCurrent, before);
    return *before == context ? GCOMM_OK : CUDA_STATUS(cuCtxSetCurrent, context);
}

gcomm_status_t cuda_synchronize(void)
{
    return cuda_status("cuCtxSynchronize", cuda.cuCtxSynchronize());
}

gcomm_status_t cuda_context_of(struct memory_facts memory, CUcontext *context)
{
    /* Pinned and managed memory serve every device, so the thread's own comes first. */
    TRY_CUDA(cuCtxGetCurrent, context);
    if (*context && memory.kind != MEMORY_DEVICE)
        return GCOMM_OK;
    *context = memory.context;
    return *context ? GCOMM_OK : CUDA_STATUS(cuDevicePrimaryCtxRetain, context, memory.device);
}

gcomm_status_t cuda_load_module(const void *image, CUmodule *module)
{
    CUresult result = cuda.cuModuleLoadData(module, image);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return FAIL(GCOMM_ERR_UNSUPPORTED, "this libgcomm has no code for this GPU: it needs sm_80 or later, "
                                           "and its target in `configure --with-cuda-arch`");
    return cuda_status("cuModuleLoadData", result);
}

gcomm_status_t cuda_launch(CUfunction kernel, unsigned blocks, unsigned threads, void *arguments,
                           CUstream stream, bool starts_early)
{
    CUlaunchAttribute start_early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                     .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {blocks, 1, 1, threads, 1, 1, .hStream = stream, &start_early, starts_early};
    return CUDA_STATUS(cuLaunchKernelEx, &config, kernel, &arguments, NULL);
}

gcomm_status_t cuda_copy(void *to, const void *from, size_t bytes, CUstream stream)
{
    return to == from || !bytes
               ? GCOMM_OK
               : CUDA_STATUS(cuMemcpyAsync, cuda_address(to), cuda_address(from), bytes, stream);
}

gcomm_status_t cuda_copy_and_wait(void *to, const void *from, size_t bytes, CUstream stream)
{
    TRY(cuda_copy(to, from, bytes, stream));
    return CUDA_STATUS(cuStreamSynchronize, stream);
}

CUstreamBatchMemOpParams cuda_write_operation(const void *word, uint32_t value)
{
    return (CUstreamBatchMemOpParams){.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_32,
                                                     .address = cuda_address(word),
                                                     .value = value}};
}

CUstreamBatchMemOpParams cuda_wait_operation(const void *word, uint32_t value)
{
    return (CUstreamBatchMemOpParams){.waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_32,
                                                    .address = cuda_address(word),
                                                    .value = value,
                                                    .flags = CU_STREAM_WAIT_VALUE_GEQ}};
}
