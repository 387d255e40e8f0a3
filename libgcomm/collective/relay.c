#include "libgcomm/collective/relay.h"

#include "libgcomm/base/backoff.h"
#include "libgcomm/base/pinned.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/select.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

/* In pinned memory. */
struct relay {
    struct mover mover; /* first, so that it leads back here */
    _Alignas(SHM_LINE_BYTES) char bounce[SELECT_PIECE_BYTES];
    struct gpu_mailbox mailbox;
    uint64_t taken; /* of the posts */
    sem_t announced;
    atomic_bool is_stopping;
    pthread_t thread;
    struct lane lane;
    struct transfer transfers[GPU_MAX_TRANSFERS];
};

static gcomm_status_t await_kernel(struct relay *relay, const uint64_t *count, uint64_t expected)
{
    for (int64_t since = clock_now_ns(); __atomic_load_n(count, __ATOMIC_ACQUIRE) != expected;) {
        long nap_ns = backoff_yield_or_nap(since);
        if (!nap_ns)
            continue;
        TRY(standing_check(relay->lane.channel.waiter.standing));
        if (relay->is_stopping)
            return FAIL(GCOMM_ERR_CUDA, "the GPU has stopped working on the team's call");
        nanosleep(&(struct timespec){.tv_nsec = nap_ns}, NULL);
    }
    return GCOMM_OK;
}

static gcomm_status_t command(struct relay *relay, char *to, const char *from, size_t bytes)
{
    struct gpu_mailbox *mailbox = &relay->mailbox;
    mailbox->to = to;
    mailbox->from = from;
    mailbox->bytes = bytes;
    __atomic_store_n(&mailbox->commanded, mailbox->commanded + 1, __ATOMIC_RELEASE);
    for (int server = 0; to && server < GPU_SERVERS; server++)
        TRY(await_kernel(relay, &mailbox->served[server], mailbox->commanded));
    return GCOMM_OK;
}

static gcomm_status_t copy(const struct mover *mover, enum move move, char *to, const char *from,
                           size_t bytes)
{
    struct relay *relay = (struct relay *)mover;
    for (size_t done = 0; done < bytes; done += sizeof relay->bounce) {
        size_t part = MIN(bytes - done, sizeof relay->bounce);
        if (move == MOVE_TO_USER)
            memcpy(relay->bounce, from + done, part);
        TRY(command(relay, move == MOVE_FROM_USER ? relay->bounce : to + done,
                    move == MOVE_TO_USER ? relay->bounce : from + done, part));
        if (move == MOVE_FROM_USER)
            memcpy(to + done, relay->bounce, part);
    }
    return GCOMM_OK;
}

static gcomm_status_t reduce(struct relay *relay, const struct gpu_exchange_head *request)
{
    struct call call = request->launch.call;
    struct call_fields fields = call_fields(call);
    struct work work = {call,
                        fields.kind,
                        fields.type,
                        fields.op,
                        (int)call.detail,
                        request->send,
                        request->recv,
                        fields.count * type_size(fields.type),
                        .scale = request->scale};
    return host_collective(&relay->lane, &work, &relay->mover);
}

static gcomm_status_t move(struct relay *relay, const struct gpu_exchange_arguments *request)
{
    const struct gpu_launch *launch = &request->head.launch;
    bool is_message = launch->route == GPU_MESSAGE;
    int count = 0;
    for (uint32_t i = 0; i < request->head.transfer_count; i++) {
        const struct gpu_transfer *given = &request->transfers[i];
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
    return exchange(&relay->lane, relay->transfers, count, &relay->mover);
}

static gcomm_status_t take_call(struct relay *relay)
{
    const struct gpu_exchange_arguments *request = &relay->mailbox.request;
    TRY(standing_check(relay->lane.channel.waiter.standing));
    TRY(await_kernel(relay, &relay->mailbox.posted, ++relay->taken));
    standing_forget_wait(relay->lane.channel.waiter);
    TRY(request->head.transfer_count ? move(relay, request) : reduce(relay, &request->head));
    return command(relay, NULL, NULL, 0);
}

/* After a failure, the watch lets the kernels go. */
static void *serve(void *argument)
{
    struct relay *relay = argument;
    gcomm_status_t status = GCOMM_OK;
    while (status == GCOMM_OK && TEMP_FAILURE_RETRY(sem_wait(&relay->announced)) == 0 && !relay->is_stopping)
        status = take_call(relay);
    if (status != GCOMM_OK && !relay->is_stopping)
        standing_fail(relay->lane.channel.waiter.standing, "a stream", status);
    return NULL;
}

gcomm_status_t relay_start(struct team *team, struct relay **started)
{
    struct relay *relay;
    TRY(pinned_take(sizeof *relay, (void **)&relay));
    relay->mover.copy = copy;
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

gcomm_status_t relay_announce(struct relay *relay, CUstream stream, struct gpu_mailbox **mailbox)
{
    *mailbox = &relay->mailbox;
    return CUDA_STATUS(cuLaunchHostFunc, stream, wake_thread, relay);
}

void relay_release(struct relay *relay)
{
    relay->is_stopping = true;
    sem_post(&relay->announced);
    pthread_join(relay->thread, NULL);
    lane_release(&relay->lane);
    pinned_give_back(relay);
}
