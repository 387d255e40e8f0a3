/* A CUDA driver for machines without a GPU. Its device memory faults when the CPU touches it. */
#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MEMORY_BYTES = 1 << 30,
    ALIGNMENT = 256,
};

static char *device, *contents;
static atomic_size_t used;
static CUcontext only_context = (CUcontext)&used;
static _Thread_local CUcontext current;

/* A scene may use these. */
void (*mock_on_libgcomm_call)(void);
int mock_context_id, mock_managed[64];
atomic_int mock_waits;

static bool is_on_device(CUdeviceptr address)
{
    return address - (CUdeviceptr)device < used;
}

static char *reach(CUdeviceptr address)
{
    return is_on_device(address) ? contents + (address - (CUdeviceptr)device) : (char *)address;
}

CUresult cuInit(unsigned Flags)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (!device) {
        device = mmap(NULL, MEMORY_BYTES, PROT_NONE, flags, -1, 0);
        contents = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    *pctx = only_context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = current;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    current = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId)
{
    *ctxId = 1 + mock_context_id;
    return CUDA_SUCCESS;
}

/* libgcomm asks this once in each large call on a node. Since the memory is on another device, it then does
 * without kernels. */
CUresult cuCtxGetDevice(CUdevice *ordinal) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    if (mock_on_libgcomm_call)
        mock_on_libgcomm_call();
    *ordinal = 1;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    *dptr = (CUdeviceptr)device + atomic_fetch_add(&used, (bytesize + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    return used <= MEMORY_BYTES ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    *pp = mmap(NULL, bytesize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return *pp != MAP_FAILED ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    *phStream = CU_STREAM_LEGACY;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr ptr)
{
    bool is_managed = ptr - (CUdeviceptr)mock_managed < sizeof mock_managed;
    bool is_known = is_managed || is_on_device(ptr);
    for (unsigned i = 0; i < numAttributes; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *(CUcontext *)data[i] = is_known ? only_context : NULL;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *(int *)data[i] = is_managed;
        else
            *(int *)data[i] =
                attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && is_known ? CU_MEMORYTYPE_DEVICE : 0;
    }
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    mock_waits++;
    return current ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    return cuStreamSynchronize(NULL);
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    memcpy(reach(dst), reach(src), ByteCount);
    return cuStreamSynchronize(hStream);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    bool is_to_device = pCopy->dstMemoryType == CU_MEMORYTYPE_DEVICE;
    CUdeviceptr to = is_to_device ? pCopy->dstDevice : (CUdeviceptr)pCopy->dstHost;
    CUdeviceptr from = is_to_device ? (CUdeviceptr)pCopy->srcHost : pCopy->srcDevice;
    if (is_on_device(to) != is_to_device || is_on_device(from) == is_to_device ||
        pCopy->WidthInBytes > pCopy->srcPitch || pCopy->WidthInBytes > pCopy->dstPitch)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t row = 0; row < pCopy->Height; row++)
        memcpy(reach(to + row * pCopy->dstPitch), reach(from + row * pCopy->srcPitch), pCopy->WidthInBytes);
    return cuStreamSynchronize(hStream);
}
