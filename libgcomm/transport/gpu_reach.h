/* Which GPUs a rank's own can map. From two of these, both ranks come to the same verdict. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/base/cuda.h"
#include "libgcomm/boot/roster.h"

struct gpu_reach {
    CUuuid own, reached[GPU_MAX_RANKS];
    int count;
};

/* For the current context. It asks beforehand, so that no CUDA call has to fail. */
gcomm_status_t gpu_reach_find(struct gpu_reach *reach);

bool gpu_reach_is_mutual(const struct gpu_reach *a, const struct gpu_reach *b);

void gpu_reach_notice_lack(const struct roster *roster);
