#include "libgcomm/transport/links.h"

#include "libgcomm/base/backoff.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/dial.h"
#include "libgcomm/transport/inquiry.h"

#include <errno.h>
#include <poll.h>

enum {
    AWAIT_LOOK_MS = 25,
    INQUIRY_NS = 200 * 1000 * 1000,
};

static struct link_key key_of(const struct channel *channel, int from, int to)
{
    const struct standing *standing = channel->waiter.standing;
    return (struct link_key){standing->id, standing->epoch, channel->purpose, from, to};
}

bool channel_peer_is_gone(const struct channel *channel, int peer)
{
    const struct roster *roster = channel_roster(channel);
    int process = channel_process(channel, peer);
    if (channel->waiter.standing->leaver == peer + 1)
        return true;
    if (process == roster->rank)
        return false;
    return roster->daemon < 0 ? dial_is_refused(roster, process) : roster_has_departed(roster, process);
}

static gcomm_status_t inquire(const struct channel *channel, int peer, struct farewell *farewell)
{
    struct standing *standing = channel->waiter.standing;
    *farewell = (struct farewell){0};
    if (!standing->is_loose || peer == channel->rank)
        return GCOMM_OK;
    *farewell = inquiry_make(standing->roster, channel_process(channel, peer), standing->id, peer);
    standing->asked_ns = clock_now_ns();
    if (farewell->status != GCOMM_OK)
        return standing_share_failure(standing, farewell->status, farewell->text);
    if (*farewell->text)
        standing->leaver = peer + 1;
    if (farewell->has_quit)
        standing->quitter = peer + 1;
    return GCOMM_OK;
}

gcomm_status_t channel_inquire(const struct channel *channel, int peer)
{
    return inquire(channel, peer, &(struct farewell){0});
}

gcomm_status_t channel_check_wait(const struct channel *channel, int peer, int64_t since_ns)
{
    const struct standing *standing = channel->waiter.standing;
    TRY(standing_check_wait(channel->waiter, channel_process(channel, peer), since_ns));
    return standing->is_loose && clock_now_ns() - MAX(since_ns, standing->asked_ns) >= INQUIRY_NS
               ? channel_inquire(channel, peer)
               : GCOMM_OK;
}

gcomm_status_t channel_fail_missing(const struct channel *channel, int peer)
{
    struct farewell farewell;
    TRY(inquire(channel, peer, &farewell));
    if (!*farewell.text)
        return standing_fail_missing(channel->waiter.standing, channel_process(channel, peer));
    return FAIL(GCOMM_ERR_PEER, "rank %d on %s %s while rank %d was waiting for it", peer,
                roster_node_name(channel_roster(channel), channel_process(channel, peer)), farewell.text,
                channel->rank);
}

gcomm_status_t channel_dial(const struct channel *channel, int peer, int *fd)
{
    struct link_key key = key_of(channel, channel->rank, peer);
    if (channel_process(channel, peer) == channel_roster(channel)->rank)
        return parking_link_within(progress_parking(channel->progress), key, fd);
    TRY(dial_rank(channel->waiter, channel_process(channel, peer), key, fd));
    return *fd < 0 ? channel_fail_missing(channel, peer) : GCOMM_OK;
}

gcomm_status_t channel_take_end(const struct channel *channel, int peer, struct link_end *end)
{
    return parking_take_link(progress_parking(channel->progress), key_of(channel, peer, channel->rank), 0,
                             end);
}

static gcomm_status_t take_local(const struct channel *channel, int peer, int timeout_ms, int *fd)
{
    struct link_end end;
    TRY(parking_take_link(progress_parking(channel->progress), key_of(channel, peer, channel->rank),
                          timeout_ms, &end));
    *fd = end.fd;
    return GCOMM_OK;
}

gcomm_status_t channel_take(const struct channel *channel, int peer, int *fd)
{
    return take_local(channel, peer, 0, fd);
}

gcomm_status_t channel_await(const struct channel *channel, int peer, int *fd)
{
    int64_t since = clock_now_ns();
    for (bool gone = false;; gone = channel_peer_is_gone(channel, peer)) {
        TRY(take_local(channel, peer, gone ? 0 : AWAIT_LOOK_MS, fd));
        if (*fd >= 0)
            return GCOMM_OK;
        TRY(gone ? channel_fail_missing(channel, peer) : channel_check_wait(channel, peer, since));
    }
}

/* `ulimit -n` also bounds how many descriptors a user may have in flight, until the ranks have taken them. */
static gcomm_status_t pass(const struct channel *channel, int peer, int link, const void *message,
                           size_t size, int passed)
{
    for (int64_t since = clock_now_ns(); local_socket_send(link, message, size, &passed, 1);
         poll(NULL, 0, 1)) {
        if (errno == EPIPE || errno == ECONNRESET)
            return channel_fail_missing(channel, peer);
        if (errno != ETOOMANYREFS)
            return FAIL_SYSTEM("pass shared memory to a rank");
        TRY(channel_check_wait(channel, peer, since));
    }
    return GCOMM_OK;
}

gcomm_status_t channel_post(const struct channel *channel, int peer, const void *message, size_t size,
                            int passed)
{
    int link;
    TRY(channel_dial(channel, peer, &link));
    gcomm_status_t status = pass(channel, peer, link, message, size, passed);
    descriptor_close(link);
    return status;
}

gcomm_status_t channel_read_post(const struct channel *channel, int peer, int link, void *message,
                                 size_t size, int *passed)
{
    gcomm_status_t status =
        standing_await_descriptor(channel->waiter, channel_process(channel, peer), link, POLLIN);
    *passed = -1;
    ssize_t length = status == GCOMM_OK ? local_socket_receive(link, message, size, passed, 1) : 0;
    descriptor_close(link);
    TRY(status);
    if (length <= 0)
        return channel_fail_missing(channel, peer);
    errno = EMFILE; /* the only reason for a descriptor not to arrive */
    *passed = descriptor_adopt(*passed);
    return *passed >= 0 ? GCOMM_OK : FAIL_SYSTEM("receive shared memory");
}

gcomm_status_t channel_fail_mismatch(const struct channel *channel, struct call call, int peer,
                                     struct call peers_call)
{
    int own = channel_roster(channel)->rank, other = channel_process(channel, peer);
    /* Two ranks of one process differ only in the team. */
    bool by_team = own == other && channel->waiter.standing->is_loose;
    return FAIL(
        GCOMM_ERR_MISMATCH, "%s",
        call_describe_mismatch(by_team ? channel->rank : own, call, by_team ? peer : other, peers_call).text);
}
