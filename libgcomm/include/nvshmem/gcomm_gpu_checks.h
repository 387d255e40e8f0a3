/* Checks arguments, for kernels and for the host. Programs include nvshmem.h.
 *
 * Besides what gcomm_gpu_places.h needs, the includer has `gcomm_gpu_refuse(kind, first, second)`, which does
 * not return. */
#ifndef GCOMM_GPU_CHECKS_H
#define GCOMM_GPU_CHECKS_H

#include "gcomm_gpu_places.h"

GCOMM_GPU_INLINE void gcomm_gpu_check_address(const void *address, uint64_t bytes)
{
    if (bytes && !gcomm_gpu_is_symmetric(address, bytes))
        gcomm_gpu_refuse(GCOMM_GPU_NOT_SYMMETRIC, (uintptr_t)address, bytes);
}

/* Gives its slot, or -1. */
GCOMM_GPU_INLINE int gcomm_gpu_check_pe(int pe)
{
    int slot = gcomm_gpu_slot_of(pe);
    if (slot < 0 && (unsigned)pe >= (unsigned)gcomm_gpu.pe_count)
        gcomm_gpu_refuse(GCOMM_GPU_NOT_A_PE, pe, 0);
    return slot;
}

/* It leaves room for a product with a team's size. */
GCOMM_GPU_INLINE uint64_t gcomm_gpu_check_count(uint64_t count, uint64_t element_bytes)
{
    if (count >> 44)
        gcomm_gpu_refuse(GCOMM_GPU_TOO_MANY, count, 0);
    return count * element_bytes;
}

/* The bytes from the first element to the end of the last. */
GCOMM_GPU_INLINE uint64_t gcomm_gpu_check_extent(const struct gcomm_gpu_transfer *call, ptrdiff_t stride)
{
    uint64_t bytes = gcomm_gpu_check_count(call->count, call->element_bytes);
    if (stride == 1 || !bytes)
        return bytes;
    if (stride < 1 || (double)stride * (double)bytes > 1e18)
        gcomm_gpu_refuse(GCOMM_GPU_NOT_A_STRIDE, stride, 0);
    return (bytes - call->element_bytes) * stride + call->element_bytes;
}

GCOMM_GPU_INLINE void gcomm_gpu_check_object(const void *at, unsigned bytes)
{
    gcomm_gpu_check_address(at, bytes);
    if ((uintptr_t)at % bytes)
        gcomm_gpu_refuse(GCOMM_GPU_MISALIGNED, (uintptr_t)at, bytes);
}

GCOMM_GPU_INLINE int gcomm_gpu_check_word(const struct gcomm_gpu_word *call)
{
    gcomm_gpu_check_object(call->at, call->bytes);
    if (call->is_signal && call->op != GCOMM_GPU_SET && call->op != GCOMM_GPU_ADD)
        gcomm_gpu_refuse(GCOMM_GPU_NOT_A_SIGNAL_OP, call->op, 0);
    return gcomm_gpu_check_pe(call->pe);
}

GCOMM_GPU_INLINE int gcomm_gpu_check_transfer(const struct gcomm_gpu_transfer *call)
{
    uint64_t dest_bytes = gcomm_gpu_check_extent(call, call->dest_stride);
    uint64_t source_bytes = gcomm_gpu_check_extent(call, call->source_stride);
    gcomm_gpu_check_address(call->is_get ? call->source : call->dest,
                            call->is_get ? source_bytes : dest_bytes);
    return gcomm_gpu_check_pe(call->pe);
}

GCOMM_GPU_INLINE void gcomm_gpu_check_watch(const struct gcomm_gpu_watch *call)
{
    gcomm_gpu_check_address(call->variables, gcomm_gpu_check_count(call->count, call->bytes));
    if ((unsigned)call->comparison > GCOMM_GPU_GE)
        gcomm_gpu_refuse(GCOMM_GPU_NOT_A_COMPARISON, call->comparison, 0);
}

/* Gives the bytes of one block. In place, the smaller buffer is the caller's block of the larger. */
GCOMM_GPU_INLINE uint64_t gcomm_gpu_check_collective(const struct gcomm_gpu_collective *call, int rank,
                                                     int size)
{
    uint64_t bytes = gcomm_gpu_check_count(call->count, call->element_bytes);
    bool is_alltoall = call->kind == GCOMM_GPU_ALLTOALL;
    uint64_t dest_bytes = is_alltoall || call->kind == GCOMM_GPU_FCOLLECT ? bytes * size : bytes;
    uint64_t source_bytes = is_alltoall || call->kind == GCOMM_GPU_REDUCESCATTER ? bytes * size : bytes;
    if (call->kind == GCOMM_GPU_BROADCAST && (unsigned)call->root >= (unsigned)size)
        gcomm_gpu_refuse(GCOMM_GPU_NOT_A_ROOT, call->root, size);
    gcomm_gpu_check_address(call->dest, dest_bytes);
    gcomm_gpu_check_address(call->source, source_bytes);
    uint64_t dest = (uintptr_t)call->dest, source = (uintptr_t)call->source, shift = rank * bytes;
    bool is_in_place = dest + (dest_bytes > bytes ? shift : 0) == source + (source_bytes > bytes ? shift : 0);
    if (source_bytes && dest < source + source_bytes && source < dest + dest_bytes &&
        (!is_in_place || (is_alltoall && size > 1)))
        gcomm_gpu_refuse(GCOMM_GPU_OVERLAP, dest, source);
    return bytes;
}

#endif
