/* The embedded kernels, loaded once into each context. */
#pragma once

#include "common/reduction_table.h"
#include "libgcomm/base/cuda.h"

struct gpu_kernel_set {
    CUfunction direct[REDUCTION_COUNT], sliced[REDUCTION_COUNT];
    CUfunction gathering, moving; /* the same two for calls that combine nothing */
    CUfunction exchanges[3];      /* by GPU_EXCHANGE_CAPACITIES */
    bool can_start_early;         /* each awaits the stream's previous kernel itself */
};

/* `context` is current. All are loaded at once, because loading one later would wait for those that run. */
gcomm_status_t gpu_kernel_set_find(CUcontext context, const struct gpu_kernel_set **kernels);

/* The one with the least argument that holds so many. */
CUfunction gpu_kernel_set_exchange(const struct gpu_kernel_set *kernels, int transfer_count);
