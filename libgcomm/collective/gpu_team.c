#include "libgcomm/collective/gpu_team.h"

#include "libgcomm/base/pinned.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/select.h"

#include <stdlib.h>

static int mps_percentage(void)
{
    const char *limit = getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE");
    double percentage = limit ? strtod(limit, NULL) : 0;
    return percentage >= 1 && percentage < 100 ? (int)(percentage + 0.5) : 100;
}

/* It cannot ask the others, who may be in no team with it, and so assumes the worst. */
static gcomm_status_t measure_blocks(const struct team *team, struct gpu_team *gpu)
{
    const struct roster *roster = team->standing.roster;
    struct gpu_sharing sharing = {.percentage = 100,
                                  .siblings = team->siblings,
                                  .servers =
                                      team->layout.size > gpu->size ? select_most_strands(&team->layout) : 0};
    int is_under_mps, neighbours = 0;
    TRY_CUDA(cuDeviceGetAttribute, &sharing.multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
             gpu->device);
    TRY_CUDA(cuDeviceGetAttribute, &is_under_mps, CU_DEVICE_ATTRIBUTE_MPS_ENABLED, gpu->device);
    for (int rank = 0; rank < roster_size(roster); rank++)
        neighbours += roster_is_on_this_node(roster, rank);

    if (is_under_mps)
        sharing.percentage = mps_percentage();
    sharing.processes = !is_under_mps ? 1 : sharing.percentage < 100 ? 100 / sharing.percentage : neighbours;
    gpu->is_under_mps = is_under_mps;
    gpu->blocks = gpu_select_blocks(sharing);
    return GCOMM_OK;
}

gcomm_status_t gpu_team_create(struct team *team)
{
    struct gpu_team *gpu = team->gpu = calloc(1, sizeof *team->gpu);
    if (!gpu)
        return FAIL_SYSTEM("allocate a team's GPU state");
    gpu->rank = gpu_team_index_of(team, team->layout.rank);
    gpu->size = team->layout.local_size > GPU_MAX_RANKS ? 1 : team->layout.local_size;
    TRY_CUDA(cuCtxGetCurrent, &gpu->context);
    TRY_CUDA(cuCtxGetDevice, &gpu->device);
    TRY(measure_blocks(team, gpu));
    TRY(gpu_kernel_set_find(gpu->context, &gpu->kernels));
    TRY_CUDA(cuStreamCreate, &gpu->stream, CU_STREAM_NON_BLOCKING);
    TRY_CUDA(cuEventCreate, &gpu->tie, CU_EVENT_DISABLE_TIMING);
    TRY(gpu_mapping_create(sizeof(struct gpu_scratch), gpu->size, gpu->rank, &gpu->scratch));
    struct gpu_scratch *own =
        (struct gpu_scratch *)(gpu->scratch->base + gpu->rank * gpu->scratch->part_bytes);
    TRY_CUDA(cuMemsetD8Async, cuda_address(own), 0, sizeof *own, gpu->stream);
    TRY_CUDA(cuStreamSynchronize, gpu->stream);
    TRY(pinned_take(sizeof *gpu->signals, (void **)&gpu->signals));
    TRY(stream_order_init(&gpu->order, &own->finished));
    gpu->peers[gpu->rank] = (struct gpu_peer){.is_met = true, .is_mapped = true, .blocks = gpu->blocks};
    TRY_CUDA(cuDeviceGetUuid_v2, &gpu->peers[gpu->rank].gpu, gpu->device);
    gpu->watch = (struct gpu_watch){team, gpu->signals, .bulletins = &gpu->bulletins};
    return gpu_watch_start(&gpu->watch);
}

gcomm_status_t gpu_team_refuse_context(int device)
{
    return FAIL(GCOMM_ERR_ARGUMENT,
                "the team works on device %d, in the context of its first call; keep a rank's buffers and "
                "streams there",
                device);
}

gcomm_status_t gpu_drain(struct team *team)
{
    /* A set-up that has failed has queued nothing. */
    return team->gpu && team->gpu->order.finished
               ? IN_CONTEXT(team->gpu->context, stream_order_drain(&team->gpu->order, team->gpu->stream))
               : GCOMM_OK;
}

/* These two go on past errors: a context that has failed takes its resources with it. */
void gpu_quiesce(struct team *team)
{
    if (!team->gpu)
        return;
    gpu_watch_stop(&team->gpu->watch);
    cuda.cuCtxPushCurrent(team->gpu->context);
    cuda.cuCtxSynchronize();
    cuda.cuCtxPopCurrent(&(CUcontext){0});
}

void gpu_release(struct team *team)
{
    struct gpu_team *gpu = team->gpu;
    if (!gpu)
        return;
    cuda.cuCtxPushCurrent(gpu->context);
    gpu_watch_stop(&gpu->watch);
    if (gpu->relay)
        relay_release(gpu->relay);
    bulletins_release(&gpu->bulletins);
    stream_order_release(&gpu->order);
    gpu_mapping_release(gpu->scratch);
    pinned_give_back(gpu->signals);
    if (gpu->tie)
        cuda.cuEventDestroy(gpu->tie);
    if (gpu->stream)
        cuda.cuStreamDestroy(gpu->stream);
    cuda.cuCtxPopCurrent(&(CUcontext){0});
    free(gpu);
    team->gpu = NULL;
}
