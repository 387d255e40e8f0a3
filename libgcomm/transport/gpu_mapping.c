#include "libgcomm/transport/gpu_mapping.h"

#include "libgcomm/base/descriptor.h"

#include <stdlib.h>
#include <sys/param.h>

static CUdeviceptr address_of(const struct gpu_mapping *mapping, int part)
{
    return cuda_address(mapping->base) + part * (mapping->outer ? mapping->outer : mapping)->part_bytes;
}

static gcomm_status_t map(struct gpu_mapping *mapping, int part, CUmemGenericAllocationHandle memory)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, mapping->device},
                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    TRY_CUDA(cuMemMap, address_of(mapping, part), mapping->part_bytes, 0, memory, 0);
    mapping->is_mapped[part] = true;
    return CUDA_STATUS(cuMemSetAccess, address_of(mapping, part), mapping->part_bytes, &access, 1);
}

static gcomm_status_t allocate(struct gpu_mapping *mapping, int own)
{
    TRY_CUDA(cuCtxGetCurrent, &mapping->context);
    TRY_CUDA(cuCtxGetDevice, &mapping->device);
    CUmemAllocationProp properties = {
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
        .location = {CU_MEM_LOCATION_TYPE_DEVICE, mapping->device},
    };
    size_t granule;
    CUdeviceptr base = cuda_address(mapping->base);
    TRY_CUDA(cuMemGetAllocationGranularity, &granule, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    mapping->part_bytes = roundup(MAX(mapping->part_bytes, 1), granule);
    if (!mapping->outer)
        TRY_CUDA(cuMemAddressReserve, &base, mapping->part_count * mapping->part_bytes, granule, 0, 0);
    mapping->base = cuda_pointer(base);
    if (own < 0)
        return GCOMM_OK;
    TRY_CUDA(cuMemCreate, &mapping->own, mapping->part_bytes, &properties, 0);
    return map(mapping, own, mapping->own);
}

static gcomm_status_t create(const struct gpu_mapping *plan, int own, struct gpu_mapping **created)
{
    struct gpu_mapping *mapping = calloc(1, sizeof *mapping + plan->part_count * sizeof *mapping->is_mapped);
    if (!mapping)
        return FAIL_SYSTEM("allocate a list of mappings");
    *mapping = *plan;
    gcomm_status_t status = allocate(mapping, own);
    if (status == GCOMM_OK)
        *created = mapping;
    else
        gpu_mapping_release(mapping);
    return status;
}

gcomm_status_t gpu_mapping_create(size_t bytes, int part_count, int own, struct gpu_mapping **created)
{
    return create(&(struct gpu_mapping){.part_bytes = bytes, .part_count = part_count}, own, created);
}

gcomm_status_t gpu_mapping_reserve(size_t bytes, int part_count, struct gpu_mapping **created)
{
    return gpu_mapping_create(bytes, part_count, -1, created);
}

gcomm_status_t gpu_mapping_create_within(const struct gpu_mapping *outer, size_t offset, size_t bytes,
                                         int own, struct gpu_mapping **created)
{
    return create(&(struct gpu_mapping){.base = outer->base + offset, bytes, outer, outer->part_count}, own,
                  created);
}

gcomm_status_t gpu_mapping_export(const struct gpu_mapping *mapping, int *fd)
{
    TRY_CUDA(cuMemExportToShareableHandle, fd, mapping->own, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
    *fd = descriptor_adopt(*fd);
    return *fd >= 0 ? GCOMM_OK : FAIL_SYSTEM("pass GPU memory to a rank");
}

gcomm_status_t gpu_mapping_import(struct gpu_mapping *mapping, int part, int fd)
{
    CUmemGenericAllocationHandle memory;
    TRY_CUDA(cuMemImportFromShareableHandle, &memory, cuda_pointer(fd),
             CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    gcomm_status_t status = map(mapping, part, memory);
    cuda.cuMemRelease(memory);
    return status;
}

void gpu_mapping_release(struct gpu_mapping *mapping)
{
    if (!mapping)
        return;
    for (int part = 0; part < mapping->part_count; part++)
        if (mapping->is_mapped[part])
            cuda.cuMemUnmap(address_of(mapping, part), mapping->part_bytes);
    if (mapping->base && !mapping->outer)
        cuda.cuMemAddressFree(cuda_address(mapping->base), mapping->part_count * mapping->part_bytes);
    if (mapping->own)
        cuda.cuMemRelease(mapping->own);
    free(mapping);
}
