/* What the files about the PE's GPU share. gpu_core.c fills it. */
#pragma once

#include "libgcomm/base/cuda.h"

#include <gcomm_gpu_state.h>

extern struct gpu_pe {
    CUcontext context;
    CUstream stream; /* for calls that the host waits for */
    CUfunction runner, agent;
    bool can_start_early;
    /* Its `heap_bytes` are those that have memory, where the kernels' are all that may get some. */
    struct gcomm_gpu_state state;
} gpu_pe;

#define gcomm_gpu gpu_pe.state
#define GCOMM_GPU_INLINE static inline
#include <gcomm_gpu_places.h>

/* The mail and the news are shared with a GPU. */
static inline uint64_t gpu_pe_read(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void gpu_pe_write(uint64_t *word, uint64_t value) /* NOLINT(readability-non-const-parameter) */
{
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

/* NULL unless those bytes of the heap have memory. */
static inline char *gpu_pe_resolve(uint64_t offset, size_t bytes)
{
    uint64_t backed = gpu_pe_read(&gpu_pe.state.heap_bytes);
    return offset < backed && bytes <= backed - offset ? gpu_pe.state.heap + offset : NULL;
}
