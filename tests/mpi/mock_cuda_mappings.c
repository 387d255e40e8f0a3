/* The mock driver's memory that processes share: a handle is a memfd. With MOCK_CUDA=hidden each process has
 * a GPU of its own and sees no other. With MOCK_CUDA=spoilt what a process imports is not what was exported.
 */
#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GRANULE_BYTES = 2 << 20,
    SPOILT_BYTES = 1 << 30,
};

static bool is_in_mode(const char *wanted)
{
    const char *mode = getenv("MOCK_CUDA");
    return mode && strcmp(mode, wanted) == 0;
}

static CUresult result_of(bool has_worked)
{
    return has_worked ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 2;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev)
{
    *canAccessPeer = true;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    int words[sizeof *uuid / sizeof(int)] = {dev, is_in_mode("hidden") ? getpid() : 0};
    memcpy(uuid, words, sizeof words);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *prop,
                                       CUmemAllocationGranularity_flags option)
{
    *granularity = GRANULE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *ptr, size_t size, size_t alignment, CUdeviceptr addr,
                             unsigned long long flags)
{
    *ptr = (CUdeviceptr)mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return result_of(*ptr != (CUdeviceptr)MAP_FAILED);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *prop,
                     unsigned long long flags)
{
    *handle = memfd_create("mock", MFD_CLOEXEC);
    return result_of(ftruncate((int)*handle, (off_t)size) == 0);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    return result_of(close((int)handle) == 0);
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    return result_of(mmap((void *)ptr, size, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)handle, 0) !=
                     MAP_FAILED);
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t size, const CUmemAccessDesc *desc, size_t count)
{
    return result_of(mprotect((void *)ptr, size, PROT_READ | PROT_WRITE) == 0);
}

CUresult cuMemExportToShareableHandle(void *shareableHandle, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType handleType, unsigned long long flags)
{
    *(int *)shareableHandle = dup((int)handle);
    return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *osHandle,
                                        CUmemAllocationHandleType shHandleType)
{
    if (is_in_mode("spoilt"))
        return cuMemCreate(handle, SPOILT_BYTES, NULL, 0);
    *handle = dup((int)(intptr_t)osHandle);
    return CUDA_SUCCESS;
}
