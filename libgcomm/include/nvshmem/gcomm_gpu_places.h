/* Where a call's PE, data and signal are, for kernels and for the host. Programs include nvshmem.h.
 *
 * The includer has `gcomm_gpu`, its state, and defines GCOMM_GPU_INLINE. */
#ifndef GCOMM_GPU_PLACES_H
#define GCOMM_GPU_PLACES_H

#include "gcomm_gpu_calls.h"

/* The PE's place among the near ones, or -1. */
GCOMM_GPU_INLINE int gcomm_gpu_slot_of(int pe)
{
    int slot = pe - gcomm_gpu.near_pes[0];
    if ((unsigned)slot < (unsigned)gcomm_gpu.near_count && gcomm_gpu.near_pes[slot] == pe)
        return slot;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (slot = gcomm_gpu.near_count - 1; slot >= 0 && gcomm_gpu.near_pes[slot] != pe; slot--)
        continue;
    return slot;
}

GCOMM_GPU_INLINE char *gcomm_gpu_view(const void *address, int slot)
{
    return (char *)address + (slot - gcomm_gpu.own_slot) * gcomm_gpu.slot_bytes;
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_offset_of(const void *address)
{
    return (uintptr_t)address - (uintptr_t)gcomm_gpu.heap;
}

GCOMM_GPU_INLINE bool gcomm_gpu_is_symmetric(const void *address, uint64_t bytes)
{
    uint64_t offset = gcomm_gpu_offset_of(address);
    return offset < gcomm_gpu.heap_bytes && bytes <= gcomm_gpu.heap_bytes - offset;
}

/* NULL unless that PE is near. */
GCOMM_GPU_INLINE void *gcomm_gpu_pointer(const void *address, int pe)
{
    int slot = gcomm_gpu_slot_of(pe);
    return slot >= 0 && gcomm_gpu_is_symmetric(address, 1) ? gcomm_gpu_view(address, slot) : NULL;
}

GCOMM_GPU_INLINE struct gcomm_gpu_word gcomm_gpu_signal_of(const struct gcomm_gpu_transfer *call)
{
    struct gcomm_gpu_word word = {call->signal_at, call->signal, 0, call->pe, call->signal_op, 8,
                                  false,           true};
    return word;
}

#endif
