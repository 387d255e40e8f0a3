#include "libgcomm/transport/gpu_reach.h"

#include "libgcomm/boot/report.h"

#include <sys/param.h>

gcomm_status_t gpu_reach_find(struct gpu_reach *reach)
{
    CUdevice own;
    int count;
    *reach = (struct gpu_reach){0};
    TRY_CUDA(cuCtxGetDevice, &own);
    TRY_CUDA(cuDeviceGetUuid_v2, &reach->own, own);
    TRY_CUDA(cuDeviceGetCount, &count);
    for (CUdevice device = 0; device < MIN(count, GPU_MAX_RANKS); device++) {
        int is_accessible = device == own;
        if (!is_accessible)
            TRY_CUDA(cuDeviceCanAccessPeer, &is_accessible, own, device);
        if (is_accessible)
            TRY_CUDA(cuDeviceGetUuid_v2, &reach->reached[reach->count++], device);
    }
    return GCOMM_OK;
}

static bool reaches(const struct gpu_reach *from, const struct gpu_reach *to)
{
    for (int i = 0; i < from->count; i++)
        if (cuda_is_same_gpu(&from->reached[i], &to->own))
            return true;
    return false;
}

bool gpu_reach_is_mutual(const struct gpu_reach *a, const struct gpu_reach *b)
{
    return reaches(a, b) && reaches(b, a);
}

void gpu_reach_notice_lack(const struct roster *roster)
{
    report_notice(roster,
                  "GPU data goes through host memory, because a node's GPUs are hidden from one another or "
                  "lack peer access; "
                  "ask for them with --gpus-per-node, not --gpus-per-task, --gpu-bind or --gcomm-gpus=own");
}
