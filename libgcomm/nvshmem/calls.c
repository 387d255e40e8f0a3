/* nvshmem.h: the host's puts, gets, atomics, waits and collectives, which all go through a stream. */
#include "libgcomm/nvshmem/gpu.h"
#include "libgcomm/nvshmem/teams.h"

/* The library's own stream may have calls that nobody has waited for. */
static bool has_unawaited;

static gcomm_stream_t choose(const gcomm_stream_t *stream)
{
    return stream ? *stream : gcommi_gpu_own_stream();
}

static uint64_t await(const char *function, const gcomm_stream_t *stream)
{
    has_unawaited &= stream != NULL;
    return gcommi_gpu_await(function, choose(stream));
}

static uint64_t run(const char *function, const struct gpu_errand *errand, const gcomm_stream_t *stream,
                    bool waits)
{
    gpu_require(function);
    gcommi_gpu_queue(function, errand, choose(stream));
    has_unawaited |= !stream;
    return waits ? await(function, stream) : 0;
}

uint64_t gcomm_nvshmem_word(const char *function, const struct gcomm_gpu_word *call,
                            const gcomm_stream_t *stream)
{
    return run(function, &(struct gpu_errand){GPU_DEED_WORD, call->fetches, .word = *call}, stream,
               !stream || call->fetches);
}

uint64_t gcomm_nvshmem_transfer(const char *function, const struct gcomm_gpu_transfer *call,
                                const gcomm_stream_t *stream)
{
    return run(function, &(struct gpu_errand){GPU_DEED_TRANSFER, .transfer = *call}, stream,
               !stream && !call->is_nbi);
}

uint64_t gcomm_nvshmem_watch(const char *function, const struct gcomm_gpu_watch *call,
                             const gcomm_stream_t *stream)
{
    return run(function, &(struct gpu_errand){GPU_DEED_WATCH, !stream, .watch = *call}, stream, !stream);
}

/* A stream completes by itself what it does to near PEs. */
static void quiet(const char *function, const gcomm_stream_t *stream)
{
    gpu_require(function);
    if (has_unawaited)
        await(function, NULL);
    if (gpu_state.mail)
        run(function, &(struct gpu_errand){.deed = GPU_DEED_QUIET}, stream, !stream);
}

void gcomm_nvshmem_quiet(const char *function)
{
    teams_check_open(function);
    if (gpu_state.heap)
        quiet(function, NULL);
}

void nvshmemx_quiet_on_stream(gcomm_stream_t stream)
{
    quiet(__func__, &stream);
}

static gcomm_status_t queue_on_gcomm(const struct gcomm_gpu_collective *call, gcomm_team_t team,
                                     gcomm_stream_t stream)
{
    size_t bytes = call->count * call->element_bytes;
    switch (call->kind) {
    case GCOMM_GPU_BROADCAST:
        return gcomm_broadcast_on_stream(call->source, call->dest, bytes, GCOMM_U8, call->root, team, stream);
    case GCOMM_GPU_FCOLLECT:
        return gcomm_allgather_on_stream(call->source, call->dest, bytes, GCOMM_U8, team, stream);
    case GCOMM_GPU_ALLTOALL:
        return gcomm_alltoall_on_stream(call->source, call->dest, bytes, GCOMM_U8, team, stream);
    case GCOMM_GPU_REDUCE:
        return gcomm_allreduce_on_stream(call->source, call->dest, call->count, call->type, call->op, team,
                                         stream);
    case GCOMM_GPU_REDUCESCATTER:
        return gcomm_reduce_scatter_on_stream(call->source, call->dest, call->count, call->type, call->op,
                                              team, stream);
    default:
        return gcomm_barrier_on_stream(team, stream);
    }
}

/* gcomm's own kernels do not stand in for the agent. Where a PE may need that to get here, the PEs first
 * meet in a kernel that does. */
uint64_t gcomm_nvshmem_collective(const char *function, const struct gcomm_gpu_collective *call,
                                  const gcomm_stream_t *stream)
{
    gpu_set_up(function);
    const struct nvshmem_team *team = teams_find(function, call->team);
    bool has_data = call->kind != GCOMM_GPU_BARRIER && call->kind != GCOMM_GPU_SYNC;
    struct gpu_errand meeting = {GPU_DEED_BARRIER,
                                 .barrier = {.team = call->team, has_data ? GCOMM_GPU_SYNC : call->kind}};
    if (has_data)
        gcommi_gpu_check_collective(function, call, gcomm_rank(team->team), gcomm_size(team->team));
    if (stream && has_unawaited && call->kind == GCOMM_GPU_BARRIER)
        await(function, NULL);
    if (gpu_state.mail)
        gcommi_gpu_queue(function, &meeting, choose(stream));
    if (has_data || !gpu_state.mail)
        gcommi_settle(function, queue_on_gcomm(call, team->team, choose(stream)));
    if (!stream) {
        await(function, NULL);
        gcommi_settle(function, gcomm_team_status(team->team));
    }
    return 0;
}
