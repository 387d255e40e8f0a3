/* What a rank does on its GPU outside any team. */
#include "libgcomm/base/cuda.h"
#include "libgcomm/collective/gpu.h"

gcomm_status_t gpu_adopt_device(int device)
{
    /* Where there is no driver, a program that needs one will hear of it. */
    if (cuda_driver_load() || cuda.cuInit(0) != CUDA_SUCCESS)
        return GCOMM_OK;
    CUcontext context;
    int count;
    TRY_CUDA(cuCtxGetCurrent, &context);
    TRY_CUDA(cuDeviceGetCount, &count);
    /* A wrapper that has changed CUDA_VISIBLE_DEVICES has made the choice. */
    if (context || device >= count)
        return GCOMM_OK;
    TRY_CUDA(cuDevicePrimaryCtxRetain, &context, device);
    return CUDA_STATUS(cuCtxSetCurrent, context);
}

gcomm_status_t gpu_find_device(int *ordinal, gpu_context_t *context)
{
    *context = NULL;
    if (cuda_driver_load())
        return GCOMM_OK;
    CUresult result = cuda.cuInit(0);
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY)
        return GCOMM_OK;
    TRY(cuda_status("cuInit", result));
    int count;
    TRY_CUDA(cuDeviceGetCount, &count);
    if (*ordinal >= count)
        return FAIL(GCOMM_ERR_ARGUMENT, "there is no device %d; pass 0 to %d", *ordinal, count - 1);
    if (*ordinal < 0)
        TRY_CUDA(cuCtxGetCurrent, context);
    if (*context)
        return CUDA_STATUS(cuCtxGetDevice, ordinal);
    *ordinal = MAX(*ordinal, 0);
    return CUDA_STATUS(cuDevicePrimaryCtxRetain, context, *ordinal);
}

gcomm_status_t gpu_allocate(gpu_context_t context, size_t bytes, void **pointer)
{
    CUdeviceptr address = 0;
    TRY(IN_CONTEXT(context, OUTSIDE_CAPTURE(CUDA_STATUS(cuMemAlloc, &address, bytes))));
    *pointer = cuda_pointer(address);
    return GCOMM_OK;
}

gcomm_status_t gpu_free(void *pointer)
{
    struct memory_facts memory = memory_inspect(pointer);
    if (memory.kind != MEMORY_DEVICE || !memory.context || cuda_driver_load())
        return FAIL(GCOMM_ERR_ARGUMENT, "%p did not come from this allocator, or has been freed", pointer);
    return IN_CONTEXT(memory.context, OUTSIDE_CAPTURE(CUDA_STATUS(cuMemFree, cuda_address(pointer))));
}

static gcomm_status_t read_in_order(void *to, const void *from, size_t bytes, CUstream stream)
{
    CUstreamCaptureStatus capture;
    TRY_CUDA(cuStreamGetCaptureInfo_v3, stream, &capture, NULL, NULL, NULL, NULL, NULL);
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return FAIL(
            GCOMM_ERR_UNSUPPORTED,
            "a value in GPU memory cannot be read while its stream is captured; pass it from the host");
    return cuda_copy_and_wait(to, from, bytes, stream);
}

gcomm_status_t gpu_read(gpu_context_t context, void *to, const void *from, size_t bytes,
                        gcomm_stream_t stream)
{
    if (memory_inspect(from).kind == MEMORY_PAGEABLE)
        return FAIL(GCOMM_ERR_ARGUMENT, "%p is ordinary host memory; pass an address that the GPU can read",
                    from);
    return IN_CONTEXT(context, OUTSIDE_CAPTURE(read_in_order(to, from, bytes, stream)));
}
