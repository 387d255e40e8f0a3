#include "libgcomm/collective/gpu_watch.h"

#include "common/clock.h"
#include "libgcomm/base/thread.h"

enum {
    TICK_NS = 100 * 1000 * 1000,
    /* Replays of a graph all show one number, so gcommd must get to see the gap between two waits. */
    TICKS_UNTIL_SHOWN = 4,
};

#define READ(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define TAKE(field) __atomic_exchange_n(&(field), 0, __ATOMIC_ACQ_REL)

struct stall {
    uint64_t sequence, number;
    int ticks; /* 0 while no stream waits */
    int64_t since_ns;
    int suspect; /* at the last tick, or -1 */
};

/* What the kernel showed last. Peers are local ranks. */
struct sight {
    uint64_t sequence, number;
    struct call call;
    uint32_t awaited; /* a bit for each peer */
};

static int rank_of(const struct gpu_watch *watch, int peer)
{
    return layout_neighbours(&watch->team->layout)[peer];
}

static struct call read_call(const struct call *call)
{
    return (struct call){READ(call->word), READ(call->detail), READ(call->turn)};
}

/* Of the messages that it waits for, the first stands for the call. */
static struct sight take_sight(const struct gpu_watch *watch)
{
    struct gpu_signals *signals = watch->signals;
    const struct layout *layout = &watch->team->layout;
    struct sight sight = {READ(signals->sequence), READ(signals->number), .call = read_call(&signals->call)};
    for (int peer = MIN(layout->local_size, GPU_MAX_RANKS); peer-- > 0;) {
        for (int way = GPU_OUT; way <= GPU_IN; way++) {
            struct call message = {.word = TAKE(signals->awaited[way][peer])};
            sight.awaited |= (uint32_t)(message.word || READ(signals->meets_all)) << peer;
            if (message.word && sight.number & BOARD_MESSAGE)
                sight.call =
                    call_at_end(message, way == GPU_OUT ? CALL_SEND : CALL_RECV, rank_of(watch, peer));
        }
    }
    sight.awaited &= ~(1U << layout->local_rank % GPU_MAX_RANKS);
    return sight;
}

/* NULL unless the sight is of a collective, and the ranks compare theirs. */
static struct bulletin *bulletin_of(const struct gpu_watch *watch, const struct sight *sight, int peer)
{
    struct bulletin *all = watch->bulletins->all;
    return all && !(sight->number & BOARD_MESSAGE) ? &all[peer] : NULL;
}

static bool is_in_another_call(const struct sight *sight, const struct bulletin *peer)
{
    return peer && peer->sequence == sight->sequence &&
           !call_equals(board_read_call(&peer->call), sight->call);
}

static int find_suspect(const struct gpu_watch *watch, const struct sight *sight)
{
    for (int peer = 0; peer < GPU_MAX_RANKS; peer++)
        if (sight->awaited >> peer & 1 &&
            (is_in_another_call(sight, bulletin_of(watch, sight, peer)) ||
             channel_peer_is_gone(&watch->team->lane.channel, rank_of(watch, peer))))
            return peer;
    return -1;
}

/* It takes two ticks: a peer may have been writing its bulletin, or have done its part just before it left.
 */
static gcomm_status_t examine_peers(const struct gpu_watch *watch, const struct sight *sight,
                                    struct stall *stall)
{
    struct channel channel = watch->team->lane.channel;
    channel.waiter.side = BOARD_STREAM;
    int peer = find_suspect(watch, sight);
    if (peer >= 0 && peer == stall->suspect) {
        const struct bulletin *bulletin = bulletin_of(watch, sight, peer);
        if (is_in_another_call(sight, bulletin))
            return channel_fail_mismatch(&channel, sight->call, rank_of(watch, peer),
                                         board_read_call(&bulletin->call));
        standing_show_stream(channel.waiter.standing, sight->number, sight->call);
        return channel_fail_missing(&channel, rank_of(watch, peer));
    }
    stall->suspect = peer;
    for (peer = 0; peer < GPU_MAX_RANKS; peer++) {
        const struct bulletin *bulletin = bulletin_of(watch, sight, peer);
        if (sight->awaited >> peer & 1 && (!bulletin || bulletin->sequence < sight->sequence))
            return channel_check_wait(&channel, rank_of(watch, peer), stall->since_ns);
    }
    /* All have come, but one may have left a loose team since. */
    return channel_inquire(&channel, rank_of(watch, stall->ticks % watch->team->layout.local_size));
}

static gcomm_status_t look_in(const struct gpu_watch *watch, struct stall *stall)
{
    struct gpu_signals *signals = watch->signals;
    struct team *team = watch->team;
    uint64_t disagreeing = READ(signals->disagreeing_peer);
    if (disagreeing)
        return channel_fail_mismatch(&team->lane.channel, read_call(&signals->own_call),
                                     rank_of(watch, (int)disagreeing - 1), read_call(&signals->peers_call));
    bool waits = TAKE(signals->has_spun) || READ(signals->is_held);
    struct sight sight = take_sight(watch);
    if (!waits || sight.sequence != stall->sequence || sight.number != stall->number || !stall->ticks)
        *stall = (struct stall){sight.sequence, sight.number, .since_ns = clock_now_ns(), .suspect = -1};
    stall->ticks += waits;
    standing_show_stream(&team->standing, stall->ticks >= TICKS_UNTIL_SHOWN ? sight.number : 0, sight.call);
    if (!waits)
        return GCOMM_OK;
    TRY(standing_check(&team->standing));
    if (stall->ticks == 1)
        return GCOMM_OK;
    struct bulletin *own = bulletin_of(watch, &sight, team->layout.local_rank);
    if (own) {
        board_write_call(&own->call, sight.call);
        own->sequence = sight.sequence;
    }
    return examine_peers(watch, &sight, stall);
}

static void *keep_watch(void *argument)
{
    struct gpu_watch *watch = argument;
    struct stall stall = {0};
    gcomm_status_t status = GCOMM_OK;
    while (status == GCOMM_OK && !thread_await_within(&watch->stop, TICK_NS))
        status = look_in(watch, &stall);
    if (status != GCOMM_OK)
        standing_fail(&watch->team->standing, "a stream", status);
    standing_show_stream(&watch->team->standing, 0, (struct call){0});
    __atomic_store_n(&watch->signals->is_cancelled, 1, __ATOMIC_RELEASE);
    bulletins_jam_gates(watch->bulletins);
    return NULL;
}

gcomm_status_t gpu_watch_start(struct gpu_watch *watch)
{
    sem_init(&watch->stop, 0, 0);
    TRY(thread_start("gcomm-watch", keep_watch, watch, &watch->thread));
    watch->is_running = true;
    return GCOMM_OK;
}

void gpu_watch_stop(struct gpu_watch *watch)
{
    if (!watch->is_running)
        return;
    sem_post(&watch->stop);
    pthread_join(watch->thread, NULL);
    watch->is_running = false;
}
