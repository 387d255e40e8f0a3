#include "libgcomm/collective/relay.h"

#include "libgcomm/base/pinned.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/net_allreduce.h"
#include "libgcomm/collective/relay_copier.h"
#include "libgcomm/collective/select.h"

enum {
    PAGE_BYTES = 4096,
};

_Static_assert((int)GPU_SERVERS == (int)SELECT_MOST_STRANDS, "each strand has its server");

static const struct gpu_command the_end = {.is_last = true};

/* In pinned memory. */
struct relay {
    struct gpu_mailbox mailbox;
    struct gpu_exchange_head request;
    struct copier copiers[GPU_SERVERS];
    sem_t announced;
    atomic_bool is_stopping;
    pthread_t thread;
    struct lane lane;
    struct strands *strands;
    struct transfer transfers[GPU_MAX_TRANSFERS];
};

static size_t slot_bytes(const struct layout *layout, int servers, bool is_summed_on_node)
{
    return MIN(is_summed_on_node ? select_box_bytes(layout) : select_stage_bytes(layout),
               (size_t)GPU_STAGING_BYTES / 2 / servers / PAGE_BYTES * PAGE_BYTES);
}

/* Such a call can be done in the slots, piece by piece. */
static bool is_one_vector(const struct work *work)
{
    return work_combines(work) && !work_sends_blocks(work);
}

struct gpu_exchange_head relay_plan(const struct layout *layout, const struct work *work,
                                    bool is_summed_on_node)
{
    int servers = select_strands(layout, work);
    size_t first =
        MIN(span_slice(work->bytes, 0, servers).bytes, slot_bytes(layout, servers, is_summed_on_node));
    return (struct gpu_exchange_head){.send = work->send,
                                      .recv = work->recv,
                                      .bytes = work->bytes,
                                      .scale = work->scale,
                                      .brought_bytes = is_one_vector(work) ? first : 0,
                                      .servers = servers,
                                      .is_summed_on_node = is_summed_on_node};
}

static gcomm_status_t reduce_in_slot(const struct relay *relay, struct lane *lane, struct work piece,
                                     char *slot)
{
    piece.send = piece.recv = slot;
    if (!relay->request.is_summed_on_node)
        return host_collective(lane, &piece, NULL);
    gcomm_op_t op = HAS_OPERAND(piece.op) ? GCOMM_SUM : piece.op;
    TRY(lane_connect(lane));
    return net_allreduce(lane, &(struct piece){piece.call, reduction_find(piece.type, op), false, slot, slot,
                                               piece.bytes, &piece});
}

static gcomm_status_t bring(struct copier *copier, const struct work *piece, struct copier_slot *slot)
{
    return copier_command(copier, (struct gpu_command){slot->data, piece->send, piece->bytes, false}, slot);
}

/* While the host has one piece, the GPU takes the last one away and brings the next. */
static gcomm_status_t reduce_in_pipeline(const struct relay *relay, struct lane *lane,
                                         const struct work *share, struct copier *copier)
{
    struct span all = {0, share->bytes};
    struct work piece = work_part(share, span_part(all, 0, copier->slot_bytes));
    if (lane->strand)
        TRY(bring(copier, &piece, copier->slots));
    for (size_t index = 0;; index++) {
        struct copier_slot *slot = &copier->slots[index % 2];
        struct work next =
            work_part(share, span_part(all, (index + 1) * copier->slot_bytes, copier->slot_bytes));
        if (next.bytes)
            TRY(bring(copier, &next, &copier->slots[(index + 1) % 2]));
        TRY(copier_await(copier, slot));
        TRY(reduce_in_slot(relay, lane, piece, slot->data));
        TRY(copier_command(
            copier, (struct gpu_command){piece.recv, slot->data, piece.recv_bytes, !next.bytes}, slot));
        if (!next.bytes)
            return GCOMM_OK;
        piece = next;
    }
}

static gcomm_status_t do_share(struct lane *lane, const struct work *share, void *context)
{
    struct relay *relay = context;
    struct copier *copier = &relay->copiers[lane->strand];
    if (is_one_vector(share))
        return reduce_in_pipeline(relay, lane, share, copier);
    TRY(host_collective(lane, share, &copier->mover));
    return copier_command(copier, the_end, NULL);
}

static gcomm_status_t do_collective(struct relay *relay)
{
    const struct gpu_exchange_head *request = &relay->request;
    const struct layout *layout = relay->lane.layout;
    struct call call = request->launch.call;
    struct call_fields fields = call_fields(call);
    struct work work = {call,          fields.kind,      fields.type,
                        fields.op,     (int)call.detail, request->send,
                        request->recv, request->bytes,   .scale = request->scale};
    work.send_bytes =
        work_gives(&work, layout->rank) * work.bytes * (work_sends_blocks(&work) ? layout->size : 1);
    work.recv_bytes =
        work_gets(&work, layout->rank) * work.bytes * (work_receives_blocks(&work) ? layout->size : 1);
    return strands_run(&relay->strands, &relay->lane, &work, request->servers, do_share, relay);
}

static gcomm_status_t do_transfers(struct relay *relay)
{
    const struct gpu_launch *launch = &relay->request.launch;
    bool is_message = launch->route == GPU_MESSAGE;
    int count = 0;
    for (uint32_t i = 0; i < relay->request.transfer_count; i++) {
        const struct gpu_transfer *given = &relay->mailbox.request.transfers[i];
        if (given->peer != GPU_RELAYED)
            continue;
        relay->transfers[count++] = (struct transfer){
            .call = {given->word, is_message ? 0 : launch->call.detail, is_message ? 0 : launch->call.turn},
            .from = given->from,
            .to = given->to,
            .bytes = given->bytes,
            .peer = given->team_peer,
            .way = given->way == GPU_OUT ? TRANSFER_OUT : TRANSFER_IN,
            .route = is_message ? ROUTE_MESSAGE : ROUTE_COLLECTIVE,
            .follows = given->follows_previous,
        };
    }
    TRY(exchange(&relay->lane, relay->transfers, count, &relay->copiers->mover));
    return copier_command(relay->copiers, the_end, NULL);
}

static gcomm_status_t take_call(struct relay *relay)
{
    struct gpu_mailbox *mailbox = &relay->mailbox;
    const struct gpu_exchange_head *request = &relay->request;
    TRY(standing_check(relay->lane.channel.waiter.standing));
    TRY(copier_await_count(relay->copiers, &mailbox->is_posted, true));
    mailbox->is_posted = false;
    relay->request = mailbox->request.head;
    size_t bytes = slot_bytes(relay->lane.layout, request->servers, request->is_summed_on_node);
    for (int i = 0; i < request->servers; i++)
        copier_begin(&relay->copiers[i], mailbox->staging + 2 * bytes * i, bytes);
    standing_forget_wait(relay->lane.channel.waiter);
    return request->transfer_count ? do_transfers(relay) : do_collective(relay);
}

/* After a failure, the watch lets the kernels go. */
static void *serve(void *argument)
{
    struct relay *relay = argument;
    gcomm_status_t status = GCOMM_OK;
    while (status == GCOMM_OK && (thread_await(&relay->announced), !relay->is_stopping))
        status = take_call(relay);
    if (status != GCOMM_OK && !relay->is_stopping)
        standing_fail(relay->lane.channel.waiter.standing, "a stream", status);
    return NULL;
}

gcomm_status_t relay_start(struct team *team, struct relay **started)
{
    struct relay *relay;
    TRY(pinned_take(sizeof *relay, (void **)&relay));
    for (int i = 0; i < GPU_SERVERS; i++)
        relay->copiers[i] = (struct copier){.server = &relay->mailbox.servers[i],
                                            .standing = &team->standing,
                                            .is_stopping = &relay->is_stopping};
    sem_init(&relay->announced, 0, 0);
    lane_init(&relay->lane, &team->layout, team->lane.channel.progress,
              (struct waiter){&team->standing, BOARD_STREAM}, 0);
    gcomm_status_t status = thread_start("gcomm-relay", serve, relay, &relay->thread);
    if (status == GCOMM_OK)
        *started = relay;
    else
        pinned_give_back(relay);
    return status;
}

/* The driver runs all streams' callbacks on one thread, so this one must not wait for other ranks. */
static void wake_thread(void *relay)
{
    sem_post(&((struct relay *)relay)->announced);
}

/* A callback takes longer than a small call, but nothing else tells of a graph's replay. */
gcomm_status_t relay_announce(struct relay *relay, const struct stream_turn *turn,
                              struct gpu_mailbox **mailbox)
{
    *mailbox = &relay->mailbox;
    if (turn->captured)
        return CUDA_STATUS(cuLaunchHostFunc, turn->stream, wake_thread, relay);
    wake_thread(relay);
    return GCOMM_OK;
}

void relay_release(struct relay *relay)
{
    relay->is_stopping = true;
    sem_post(&relay->announced);
    pthread_join(relay->thread, NULL);
    strands_release(relay->strands);
    lane_release(&relay->lane);
    pinned_give_back(relay);
}
