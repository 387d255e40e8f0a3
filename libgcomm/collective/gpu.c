/* Finds the context that a call belongs to, from its buffers and its stream, and does the call there. */
#include "libgcomm/collective/gpu.h"

#include "libgcomm/collective/gpu_peers.h"
#include "libgcomm/collective/gpu_queue.h"

struct buffers {
    struct memory_facts send, recv; /* each as the other, if it is not used */
    bool is_any_used;
};

gcomm_status_t gpu_load_driver(void)
{
    const char *problem = cuda_driver_load();
    return problem ? FAIL(GCOMM_ERR_UNSUPPORTED, "this call needs CUDA, but %s", problem) : GCOMM_OK;
}

static struct buffers inspect(const struct work *work)
{
    struct buffers buffers = {.is_any_used = work->send_bytes || work->recv_bytes};
    if (buffers.is_any_used)
        buffers.recv = buffers.send = memory_inspect(work->send_bytes ? work->send : work->recv);
    if (work->send_bytes && work->recv_bytes && work->send != work->recv)
        buffers.recv = memory_inspect(work->recv);
    return buffers;
}

gcomm_status_t gpu_find_own_context(const struct team *team, gpu_context_t *context)
{
    *context = team->gpu ? team->gpu->context : NULL;
    if (*context)
        return GCOMM_OK;
    TRY(gpu_load_driver());
    TRY_CUDA(cuInit, 0);
    return cuda_context_of((struct memory_facts){.device = MAX(team->standing.roster->device, 0)}, context);
}

static bool is_on_another_device(struct memory_facts memory, int device)
{
    return memory.kind == MEMORY_DEVICE && memory.device != device;
}

static gcomm_status_t find_context(const struct team *team, struct buffers buffers, CUstream stream,
                                   CUcontext *context)
{
    const struct gpu_team *gpu = team->gpu;
    struct memory_facts telling = buffers.send.kind > buffers.recv.kind ? buffers.send : buffers.recv;
    if (!gpu_is_legacy_stream(stream) && stream != CU_STREAM_PER_THREAD)
        TRY_CUDA(cuStreamGetCtx, stream, context);
    else if (!buffers.is_any_used || (gpu && (telling.kind != MEMORY_DEVICE || !telling.context)))
        TRY(gpu_find_own_context(team, context));
    else
        TRY(cuda_context_of(telling, context));
    int device = gpu ? gpu->device : 0;
    if (!gpu)
        TRY(IN_CONTEXT(*context, CUDA_STATUS(cuCtxGetDevice, &device)));
    if ((gpu && *context != gpu->context) || is_on_another_device(buffers.send, device) ||
        is_on_another_device(buffers.recv, device))
        return gpu_team_refuse_context(device);
    return GCOMM_OK;
}

gcomm_status_t gpu_find_context(const struct team *team, const struct work *work, gcomm_stream_t stream,
                                gpu_context_t *context)
{
    TRY(gpu_load_driver());
    struct buffers buffers = inspect(work);
    if (buffers.is_any_used && (buffers.send.kind == MEMORY_PAGEABLE || buffers.recv.kind == MEMORY_PAGEABLE))
        return FAIL(GCOMM_ERR_ARGUMENT,
                    "`%s` is ordinary host memory, which a stream cannot use; pass device, managed or pinned "
                    "memory, or call gcomm_%s",
                    buffers.send.kind == MEMORY_PAGEABLE && work->send_bytes ? "send" : "recv",
                    call_traits(work->kind)->name);
    return find_context(team, buffers, stream, context);
}

gcomm_status_t gpu_collective_on_stream(struct team *team, const struct work *work, gcomm_stream_t stream,
                                        gpu_context_t context)
{
    team->has_used_streams = true;
    return IN_CONTEXT(context, gpu_queue_collective(team, work, stream));
}

gcomm_status_t gpu_messages_on_stream(struct team *team, const struct transfer *transfers, int count,
                                      gcomm_stream_t stream, gpu_context_t context)
{
    team->has_used_streams = true;
    return IN_CONTEXT(context, gpu_queue_messages(team, transfers, count, stream));
}

gcomm_status_t gpu_prepare(struct team *team, gpu_context_t context, struct gpu_needs needs)
{
    return IN_CONTEXT(context, gpu_peers_prepare(team, needs));
}

static gcomm_status_t follow(const struct gpu_team *gpu, CUstream leader, CUstream follower)
{
    TRY_CUDA(cuEventRecord, gpu->tie, leader);
    return CUDA_STATUS(cuStreamWaitEvent, follower, gpu->tie, 0);
}

gcomm_status_t gpu_fork(struct team *team, gcomm_stream_t stream, gpu_context_t context)
{
    TRY(gpu_prepare(team, context, (struct gpu_needs){0}));
    return IN_CONTEXT(context, follow(team->gpu, stream, team->gpu->stream));
}

gcomm_status_t gpu_join(struct team *team, gcomm_stream_t stream, gpu_context_t context)
{
    return team->gpu && team->gpu->tie ? IN_CONTEXT(context, follow(team->gpu, team->gpu->stream, stream))
                                       : GCOMM_OK;
}

gcomm_stream_t gpu_own_stream(const struct team *team)
{
    return team->gpu->stream;
}

bool gpu_takes(const struct team *team, const struct work *work)
{
    struct buffers buffers = inspect(work);
    return !cuda_driver_load() && buffers.send.kind >= MEMORY_MANAGED &&
           buffers.recv.kind >= MEMORY_MANAGED &&
           find_context(team, buffers, CU_STREAM_LEGACY, &(CUcontext){0}) == GCOMM_OK;
}

/* Not on the default stream, where it would hold up the calls of other threads. */
static gcomm_status_t queue_and_wait(struct team *team, const struct work *work)
{
    TRY(gpu_peers_prepare(team, (struct gpu_needs){0}));
    TRY(follow(team->gpu, CU_STREAM_LEGACY, team->gpu->stream));
    TRY(gpu_queue_collective(team, work, team->gpu->stream));
    TRY_CUDA(cuStreamSynchronize, team->gpu->stream);
    return standing_check(&team->standing);
}

gcomm_status_t gpu_collective_blocking(struct team *team, const struct work *work)
{
    CUcontext context;
    TRY(find_context(team, inspect(work), CU_STREAM_LEGACY, &context));
    return IN_CONTEXT(context, queue_and_wait(team, work));
}

static gcomm_status_t copy(const struct mover *mover, enum move move, char *to, const char *from,
                           size_t bytes)
{
    (void)mover;
    struct memory_facts telling = memory_inspect(move == MOVE_FROM_USER ? from : to);
    if (move == MOVE_WITHIN_USER && telling.kind < MEMORY_MANAGED)
        telling = memory_inspect(from);
    if (telling.kind < MEMORY_MANAGED) {
        memcpy(to, from, bytes);
        return GCOMM_OK;
    }
    CUcontext context;
    TRY(gpu_load_driver());
    TRY(cuda_context_of(telling, &context));
    return IN_CONTEXT(context, cuda_copy_and_wait(to, from, bytes, CU_STREAM_LEGACY));
}

const struct mover gpu_mover = {copy, .may_use_depots = true};
