#include "libgcomm/collective/relay.h"

#include "common/clock.h"
#include "libgcomm/base/pinned.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/relay_pieces.h"
#include "libgcomm/collective/select.h"

_Static_assert((int)GPU_SERVERS == (int)SELECT_MOST_STRANDS, "each strand has its server");

/* In pinned memory. */
struct relay {
    struct gpu_mailbox mailbox;
    struct gpu_exchange_head request;
    const struct team *team;
    uint64_t last_stamp;
    struct copier copiers[GPU_SERVERS];
    sem_t announced;
    atomic_bool is_stopping;
    pthread_t thread;
    struct lane lane;
    struct strands *strands;
    struct transfer transfers[GPU_MAX_TRANSFERS];
};

static gcomm_status_t do_share(struct lane *lane, const struct work *share, void *context)
{
    struct relay *relay = context;
    return relay_pieces_run(lane, &relay->request, share, &relay->copiers[lane->strand]);
}

static gcomm_status_t do_collective(struct relay *relay)
{
    struct work work = relay_pieces_work(relay->lane.layout, &relay->request);
    return strands_run(&relay->strands, &relay->lane, &work, relay->request.servers, do_share, relay);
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
    return copier_command(relay->copiers, (struct gpu_command){.is_last = true}, NULL);
}

static gcomm_status_t take_request(struct relay *relay)
{
    struct gpu_mailbox *mailbox = &relay->mailbox;
    for (int64_t since = clock_now_ns(); !__atomic_load_n(&mailbox->is_posted, __ATOMIC_ACQUIRE);) {
        uint64_t stamp = __atomic_load_n(&mailbox->asked->stamp, __ATOMIC_RELAXED);
        if (stamp != relay->last_stamp) {
            TRY(copier_read_lines(relay->copiers, &relay->request, mailbox->asked, sizeof relay->request,
                                  stamp));
            relay->request.launch.call.turn = stamp;
            relay->last_stamp = stamp;
            return GCOMM_OK;
        }
        TRY(copier_pause(relay->copiers, since));
    }
    mailbox->is_posted = false;
    relay->request = mailbox->request.head;
    return GCOMM_OK;
}

static gcomm_status_t take_call(struct relay *relay)
{
    const struct gpu_exchange_head *request = &relay->request;
    TRY(standing_check(relay->lane.channel.waiter.standing));
    TRY(take_request(relay));
    for (int i = 0; i < request->servers; i++)
        copier_begin(&relay->copiers[i], &relay->mailbox, i, request->servers);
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
        relay->copiers[i] = (struct copier){.standing = &team->standing, .is_stopping = &relay->is_stopping};
    relay->team = team;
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
gcomm_status_t relay_announce(struct relay *relay, const struct stream_turn *turn, const struct work *work,
                              struct gpu_exchange_head *head)
{
    head->mailbox = &relay->mailbox;
    /* One CPU is left to the program, which likely spins as it waits for the stream. */
    if (work)
        TRY(relay_pieces_plan(relay->lane.layout, work, relay->team->cpus - 1, head));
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
