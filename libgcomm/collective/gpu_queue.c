#include "libgcomm/collective/gpu_queue.h"

#include "libgcomm/collective/gpu_peers.h"
#include "libgcomm/collective/select.h"

/* One call's kernels. */
struct queue {
    struct team *team;
    struct stream_turn turn;
    struct gpu_launch launch;
};

static gcomm_status_t begin(struct queue *queue, struct team *team, struct call call, enum gpu_route route,
                            CUstream stream)
{
    struct gpu_team *gpu = team->gpu;
    queue->team = team;
    TRY(stream_order_begin(&gpu->order, stream, &queue->turn));
    queue->launch = (struct gpu_launch){
        .call = call,
        .number = standing_call_number(&team->standing),
        .signals = gpu->signals,
        .scratch = gpu->scratch->base,
        .scratch_stride = gpu->scratch->part_bytes,
        .rank = gpu->rank,
        .size = gpu->size,
        .route = route,
        .is_counted = !queue->turn.captured,
    };
    return GCOMM_OK;
}

/* A light kernel admits the next while it may still wait, and the two must leave room for another team's.
 * One that may need the relay follows the whole of what was queued before it, unless it is light. */
static bool starts_early(const struct queue *queue, bool is_light)
{
    struct gpu_team *gpu = queue->team->gpu;
    bool follows_light = gpu->was_light[queue->turn.captured];
    gpu->was_light[queue->turn.captured] = is_light;
    return gpu->kernels->can_start_early && (is_light || !(follows_light || gpu->relay));
}

/* `arguments` starts with the struct gpu_launch. */
static gcomm_status_t launch(struct queue *queue, CUfunction kernel, struct gpu_shape shape,
                             struct gpu_launch *arguments)
{
    *arguments = queue->launch;
    arguments->is_light = shape.is_light;
    queue->turn.self_counted += arguments->is_counted ? shape.blocks : 0;
    return cuda_launch(kernel, shape.blocks, shape.threads, arguments, queue->turn.stream,
                       starts_early(queue, shape.is_light));
}

static gcomm_status_t launch_direct(struct queue *queue, const struct work *work, struct gpu_shape shape)
{
    const struct gpu_team *gpu = queue->team->gpu;
    struct gpu_direct_arguments arguments = {
        .send = work->send,
        .recv = work->recv,
        .bytes = work->bytes,
        .stride = work_sends_blocks(work) ? work->bytes : 0,
        .capacity = shape.capacity,
        .root = call_has_root(work->kind) ? work->root : -1,
        .operand = work_operand(work, queue->team->layout.size),
    };
    CUfunction kernel = work_combines(work) ? gpu->kernels->direct[reduction_find(work->type, work->op)]
                                            : gpu->kernels->gathering;
    return launch(queue, kernel, shape, &arguments.launch);
}

/* The address that a buffer has for a peer, or NULL. */
static char *translate(const struct gpu_peer *peer, const char *buffer, size_t bytes)
{
    return bytes ? window_translate(buffer, bytes, peer->process, peer->device) : WORK_NO_BUFFER;
}

static char *moved_back(const char *pointer, size_t bytes)
{
    return cuda_pointer(cuda_address(pointer) - bytes);
}

/* In a team that returns errors, a rank must not be written to after its stream has been let go. */
static void place_buffers(const struct team *team, const struct work *work, struct gpu_sliced_arguments *call)
{
    const struct gpu_team *gpu = team->gpu;
    size_t send_shift = call->givers == PARTY_OWNER ? gpu->rank * work->bytes : 0;
    size_t recv_shift = call->getters == PARTY_OWNER ? gpu->rank * work->bytes : 0;
    call->send = moved_back(work->send, send_shift);
    call->recv = moved_back(work->recv, recv_shift);
    call->is_offered =
        gpu->capacity.may_spin && call->scaling < 0 && gpu->size > 1 &&
        (call->getters == PARTY_OWNER || !standing_returns_errors(&team->standing)) &&
        (!work_combines(work) || (cuda_address(work->send) | call->direct.slice_bytes) % GPU_PACK_BYTES == 0);
    for (int index = 0; index < gpu->size && call->is_offered; index++) {
        if (index == gpu->rank)
            continue;
        const char *send = translate(&gpu->peers[index], work->send, work->send_bytes);
        const char *recv = translate(&gpu->peers[index], work->recv, work->recv_bytes);
        call->is_offered = send && recv;
        call->offers[index] = (struct gpu_offer){moved_back(send, send_shift), moved_back(recv, recv_shift)};
    }
}

static gcomm_status_t launch_sliced(struct queue *queue, const struct work *work, struct gpu_shape shape)
{
    const struct gpu_team *gpu = queue->team->gpu;
    bool scales = work->op == GCOMM_SCALED_SUM;
    struct gpu_sliced_arguments arguments = {
        .bytes = shape.bytes,
        .staged = shape.staged,
        .direct = shape.direct,
        .operand = work_operand(work, queue->team->layout.size),
        .reduction =
            work_combines(work) ? (int)reduction_find(work->type, scales ? GCOMM_SUM : work->op) : -1,
        .scaling = scales ? (int)reduction_find(work->type, work->op) : -1,
        .root = work->root,
        .givers = call_traits(work->kind)->givers,
        .getters = call_traits(work->kind)->getters,
        .capacity = shape.capacity,
        .first_owner = shape.first_owner,
        .only_step = -1,
    };
    CUfunction kernel =
        work_combines(work) ? gpu->kernels->sliced[arguments.reduction] : gpu->kernels->moving;
    place_buffers(queue->team, work, &arguments);
    if (gpu->capacity.may_spin)
        return launch(queue, kernel, shape, &arguments.launch);
    /* A kernel that spun would hold the GPU for its whole turn, while the peer that it waits for cannot run.
     * An even number of steps lets every call begin on the first gate; a step too many does nothing. */
    queue->launch.is_counted = false;
    for (uint32_t step = 0; step < roundup(shape.staged.steps, 2); step++) {
        arguments.only_step = (int)step;
        TRY(launch(queue, kernel, shape, &arguments.launch));
        TRY(bulletins_queue_barrier(&gpu->bulletins, (int)step % 2, &gpu->signals->is_held,
                                    queue->turn.stream));
    }
    return GCOMM_OK;
}

static struct gpu_transfer plan_transfer(struct team *team, const struct transfer *transfer, int fan)
{
    const struct gpu_team *gpu = team->gpu;
    int index = gpu_team_index_of(team, transfer->peer);
    const struct gpu_peer *peer = index >= 0 && gpu->peers[index].is_mapped ? &gpu->peers[index] : NULL;
    struct gpu_transfer planned = {
        .from = transfer->from,
        .to = transfer->way == TRANSFER_OUT ? NULL : transfer->to,
        .bytes = transfer->bytes,
        .word = transfer->call.word,
        .team_peer = transfer->peer,
        .peer = peer ? index : GPU_RELAYED,
        .way = transfer->way == TRANSFER_OUT  ? GPU_OUT
               : transfer->way == TRANSFER_IN ? GPU_IN
                                              : GPU_COPY,
        .follows_previous = transfer->follows,
    };
    if (!gpu->has_noticed && layout_local_rank_of(&team->layout, transfer->peer) >= 0)
        gpu_peers_notice(team, index);
    if (planned.way == GPU_COPY)
        gpu_select_copy_chunks(gpu->blocks, fan, &planned);
    else if (peer)
        gpu_select_chunks(peer->pipe, fan, &planned);
    if (peer && !transfer->keeps_to_itself && planned.way == GPU_OUT && !planned.is_stamped)
        planned.to = translate(peer, planned.from, planned.bytes);
    return planned;
}

/* `relayed` is as for relay_announce. */
static gcomm_status_t launch_exchange(struct queue *queue, struct gpu_exchange_arguments *arguments,
                                      const struct work *relayed)
{
    struct gpu_team *gpu = queue->team->gpu;
    struct gpu_exchange_head *head = &arguments->head;
    bool relays = relayed || head->servers;
    head->pipe_bytes = gpu_select_pipe_bytes(gpu->size);
    if (relays && !gpu->relay)
        TRY(OUTSIDE_CAPTURE(relay_start(queue->team, &gpu->relay)));
    if (relays)
        TRY(relay_announce(gpu->relay, &queue->turn, relayed, head));
    struct gpu_shape shape = {.blocks = head->lane_blocks + head->servers, .threads = GPU_THREADS};
    shape.is_light = !(relays && queue->turn.captured) && gpu_select_is_light(gpu->blocks, shape.blocks);
    return launch(queue, gpu_kernel_set_exchange(gpu->kernels, (int)head->transfer_count), shape,
                  &head->launch);
}

static gcomm_status_t launch_transfers(struct queue *queue, const struct transfer *transfers, int count,
                                       int fan)
{
    struct gpu_exchange_arguments arguments;
    arguments.head = (struct gpu_exchange_head){.transfer_count = count, .lane_blocks = !count};
    for (int i = 0; i < count; i++) {
        struct gpu_transfer planned = plan_transfer(queue->team, &transfers[i], fan);
        arguments.transfers[i] = planned;
        arguments.head.lane_blocks = MAX(arguments.head.lane_blocks, MIN(planned.lanes, planned.chunk_count));
        arguments.head.servers |= planned.peer == GPU_RELAYED;
    }
    return launch_exchange(queue, &arguments, NULL);
}

static gcomm_status_t launch_movement(struct queue *queue, const struct work *work)
{
    struct team *team = queue->team;
    TRY(lane_allocate_transfers(&team->lane));
    int count = transfer_list(&team->layout, work, false, team->lane.transfers), done = 0;
    /* The first kernel alone counts as the collective. */
    do {
        int part = MIN(count - done, GPU_MAX_TRANSFERS);
        TRY(launch_transfers(queue, team->lane.transfers + done, part,
                             gpu_select_fan(work->kind, team->gpu->size)));
        queue->launch.is_sequel = true;
        done += part;
    } while (done < count);
    return GCOMM_OK;
}

static gcomm_status_t launch_relayed(struct queue *queue, const struct work *work)
{
    struct gpu_exchange_arguments arguments;
    arguments.head = (struct gpu_exchange_head){0};
    return launch_exchange(queue, &arguments, work);
}

static gcomm_status_t launch_collective(struct queue *queue, const struct work *work)
{
    const struct team *team = queue->team;
    if (!team->gpu->is_connected)
        return select_relays_whole(&team->layout, work) ? launch_relayed(queue, work)
                                                        : launch_movement(queue, work);
    struct gpu_shape shape = gpu_select_shape(team->gpu->capacity, work);
    return shape.kernel == GPU_DIRECT   ? launch_direct(queue, work, shape)
           : shape.kernel == GPU_SLICED ? launch_sliced(queue, work, shape)
                                        : launch_movement(queue, work);
}

gcomm_status_t gpu_queue_collective(struct team *team, const struct work *work, CUstream stream)
{
    /* Even alone, a reduction scales, and saturates an 8-bit infinity. */
    bool changes_data = work_combines(work) && (work->op == GCOMM_SCALED_SUM || work->type == GCOMM_F8_E5M2);
    if (team->layout.size == 1 && !changes_data)
        return cuda_copy(work->recv + work_span_from(work, 0).offset,
                         work->send + work_span_to(work, 0).offset, work->bytes, stream);
    struct queue queue;
    TRY(gpu_peers_prepare(team, (struct gpu_needs){.has_collectives = true}));
    TRY(begin(&queue, team, work->call, GPU_COLLECTIVE, stream));
    TRY(launch_collective(&queue, work));
    return stream_order_end(&team->gpu->order, &queue.turn);
}

gcomm_status_t gpu_queue_messages(struct team *team, const struct transfer *transfers, int count,
                                  CUstream stream)
{
    struct queue queue;
    struct call first = transfer_own_message(transfers);
    TRY(gpu_peers_prepare(team, (struct gpu_needs){.messages = transfers, .message_count = count}));
    TRY(begin(&queue, team, first, GPU_MESSAGE, stream));
    TRY(launch_transfers(&queue, transfers, count, gpu_select_fan(CALL_SEND, team->gpu->size)));
    return stream_order_end(&team->gpu->order, &queue.turn);
}
