#include "libgcomm/onesided/remote.h"

#include "libgcomm/base/backoff.h"
#include "libgcomm/onesided/outbox.h"
#include "libgcomm/onesided/wait.h"
#include "libgcomm/transport/net.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/timerfd.h>

enum {
    BURST_NS = 20 * 1000,
    DELAY_NS = 100 * 1000,
};

struct target {
    struct target *next;
    int pe;
    atomic_bool is_quiet; /* it has no work, and nothing to confirm */
    pthread_mutex_t lock;
    struct net_link link;
    struct outbox outbox;
};

static struct channel channel;
static struct target *_Atomic *targets; /* by PE */
static struct target *_Atomic first_target;
static int timer;
static atomic_bool is_timer_set, has_unsent;
static _Atomic int64_t sent_ns;

gcomm_status_t remote_prepare(const struct channel *own, int *made_timer)
{
    channel = *own;
    if (!(targets = calloc(roster_size(channel_roster(own)), sizeof *targets)))
        return FAIL_SYSTEM("allocate a list of links");
    *made_timer = timer = DESCRIPTOR_OPEN(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
    return timer < 0 ? FAIL_SYSTEM("create a timer") : GCOMM_OK;
}

static gcomm_status_t find_target(int pe, struct target **found)
{
    if ((*found = targets[pe]))
        return GCOMM_OK;
    struct target *target = calloc(1, sizeof *target);
    if (!target)
        return FAIL_SYSTEM("allocate a link");
    target->pe = pe;
    target->is_quiet = true;
    pthread_mutex_init(&target->lock, NULL);
    /* Listed first, so that a quiet finds whichever wins. One that loses stays quiet. */
    for (target->next = first_target; !atomic_compare_exchange_weak(&first_target, &target->next, target);)
        continue;
    if (atomic_compare_exchange_strong(&targets[pe], found, target))
        *found = target;
    return GCOMM_OK;
}

/* A link within the node carries packets, so the target answers with a stream. */
static gcomm_status_t open_within_node(int pe, struct net_link *link)
{
    int packets, stream;
    TRY(channel_dial(&channel, pe, &packets));
    TRY(channel_read_post(&channel, pe, packets, &(char){0}, 1, &stream));
    *link = (struct net_link){true, channel, pe, {.fd = stream}};
    return GCOMM_OK;
}

static gcomm_status_t dial(struct target *target)
{
    struct wait wait = {CALL_REMOTE, .peer = target->pe};
    wait_show(&wait);
    gcomm_status_t status = channel_is_local(&channel, target->pe)
                                ? open_within_node(target->pe, &target->link)
                                : net_open(&channel, target->pe, true, &target->link);
    wait_end(&wait);
    return status;
}

static void set_timer(void)
{
    if (!is_timer_set && !atomic_exchange(&is_timer_set, true))
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = DELAY_NS}, NULL);
}

static void let_go(struct target *target)
{
    const struct outbox *outbox = &target->outbox;
    bool has_work = outbox_has_work(outbox), has_frame = outbox->frame.bytes;
    atomic_store_explicit(&target->is_quiet, !has_work && !outbox->has_unconfirmed, memory_order_release);
    pthread_mutex_unlock(&target->lock);
    if (has_frame && !has_unsent)
        has_unsent = true;
    if (has_work)
        set_timer();
}

/* One step of a wait. It lets go of the lock while it pauses. */
static gcomm_status_t advance(struct target *target, struct wait *wait)
{
    bool has_moved = false, is_time_to_look = false;
    TRY(net_describe(&target->link, outbox_advance(&target->outbox, target->link.end, &has_moved)));
    if (has_moved) {
        wait_end(wait);
        return GCOMM_OK;
    }
    pthread_mutex_unlock(&target->lock);
    gcomm_status_t status = wait_pause(wait, &is_time_to_look);
    pthread_mutex_lock(&target->lock);
    return status == GCOMM_OK && is_time_to_look ? net_check_path(&target->link) : status;
}

static gcomm_status_t await_count(struct target *target, const uint64_t *count, uint64_t wanted)
{
    struct wait wait = {CALL_REMOTE, .peer = target->pe};
    while (*count < wanted)
        TRY(advance(target, &wait));
    wait_end(&wait);
    return GCOMM_OK;
}

static gcomm_status_t add(struct target *target, const struct frame_request *request, const void *payload,
                          void *reply)
{
    struct wait wait = {CALL_REMOTE, .peer = target->pe};
    while (!outbox_add(&target->outbox, request, payload, reply))
        TRY(advance(target, &wait));
    atomic_store_explicit(&target->is_quiet, false, memory_order_release);
    if (wait.spins)
        wait_end(&wait);
    return GCOMM_OK;
}

static gcomm_status_t send_now(struct target *target)
{
    return net_describe(&target->link, outbox_advance(&target->outbox, target->link.end, &(bool){false}));
}

static gcomm_status_t ask(struct target *target, const struct frame_request *request, const void *payload,
                          void *reply, bool awaits_reply)
{
    struct outbox *outbox = &target->outbox;
    if (!target->link.is_open)
        TRY(dial(target));
    bool is_first = !outbox->frame.bytes;
    TRY(add(target, request, payload, reply));
    if (awaits_reply)
        return await_count(target, &outbox->answered, outbox->asked);
    if (frame_is_large(request))
        return await_count(target, &outbox->frames_sent, outbox->frames_sent + 1);
    if (!is_first || clock_now_ns() - sent_ns < BURST_NS)
        return GCOMM_OK;
    TRY(send_now(target));
    sent_ns = clock_now_ns();
    return GCOMM_OK;
}

gcomm_status_t remote_ask(int pe, const struct frame_request *request, const void *payload, void *reply,
                          bool awaits_reply)
{
    struct target *target;
    TRY(find_target(pe, &target));
    pthread_mutex_lock(&target->lock);
    gcomm_status_t status = ask(target, request, payload, reply, awaits_reply);
    let_go(target);
    return status;
}

static gcomm_status_t ask_to_confirm(struct target *target)
{
    if (target->outbox.has_unconfirmed)
        TRY(add(target, &(struct frame_request){FRAME_CONFIRM, .bytes = 1}, NULL, NULL));
    return send_now(target);
}

static gcomm_status_t await_answers(struct target *target)
{
    return await_count(target, &target->outbox.answered, target->outbox.asked);
}

static gcomm_status_t visit_busy(gcomm_status_t (*visit)(struct target *target))
{
    for (struct target *target = first_target; target; target = target->next) {
        if (target->is_quiet)
            continue;
        pthread_mutex_lock(&target->lock);
        gcomm_status_t status = visit(target);
        let_go(target);
        TRY(status);
    }
    return GCOMM_OK;
}

gcomm_status_t remote_quiet(void)
{
    if (!first_target)
        return GCOMM_OK;
    TRY(visit_busy(ask_to_confirm));
    TRY(visit_busy(await_answers));
    atomic_store_explicit(&sent_ns, 0, memory_order_relaxed);
    return GCOMM_OK;
}

/* A link that has failed is left to the next wait on it. */
static void advance_all(void)
{
    has_unsent = false;
    for (struct target *target = first_target; target; target = target->next) {
        if (target->is_quiet)
            continue;
        if (pthread_mutex_trylock(&target->lock)) {
            set_timer();
            continue;
        }
        outbox_advance(&target->outbox, target->link.end, &(bool){false});
        let_go(target);
    }
}

void remote_flush(void)
{
    if (sent_ns)
        atomic_store_explicit(&sent_ns, 0, memory_order_relaxed);
    if (has_unsent)
        advance_all();
}

void remote_tick(void)
{
    is_timer_set = false;
    advance_all();
}
