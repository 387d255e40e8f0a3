#include "libgcomm/transport/net.h"

#include "libgcomm/base/descriptor.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>

enum {
    PROBE_SECONDS = 3,
    MOST_PROBES = 127, /* so that the kernel leaves the verdict to a rank that waits */
    UNANSWERED_PACKETS = 3,
    MARGIN_SECONDS = 5, /* gcommd speaks first, and only once, where it sees the same */
};

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

gcomm_status_t net_open(const struct channel *channel, int peer, bool dials, struct net_link *link)
{
    int fd;
    TRY((dials ? channel_dial : channel_take)(channel, peer, &fd));
    if (fd < 0)
        return GCOMM_OK;
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, MOST_PROBES);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
    *link = (struct net_link){true, *channel, peer, fd};
    return GCOMM_OK;
}

void net_close(struct net_link *link)
{
    if (link->is_open)
        descriptor_close(link->fd);
    link->is_open = false;
}

/* The daemons' heartbeats may take other paths. TCP_USER_TIMEOUT would also end a link whose reader is only
 * slow.
 */
gcomm_status_t net_check_path(const struct net_link *link)
{
    const struct roster *roster = channel_roster(&link->channel);
    int peer = channel_process(&link->channel, link->peer);
    uint32_t seconds = roster->node_timeout + MARGIN_SECONDS;
    struct tcp_info state = {0};
    getsockopt(link->fd, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state});
    if (MAX(state.tcpi_retransmits, state.tcpi_probes) < UNANSWERED_PACKETS ||
        state.tcpi_last_ack_recv < seconds * 1000)
        return GCOMM_OK;
    return FAIL(GCOMM_ERR_SYSTEM,
                "%s has had no answer from %s, the node of rank %d, for %u s; check the network between them",
                roster_node_name(roster, roster->rank), roster_node_name(roster, peer), peer, seconds);
}

typedef ssize_t move_function(int fd, struct msghdr *message, int flags);

static ssize_t send_parts(int fd, struct msghdr *message, int flags)
{
    return sendmsg(fd, message, flags);
}

static gcomm_status_t move_some(const struct net_link *link, move_function *move, struct net_message *message,
                                bool *has_moved)
{
    struct iovec parts[] = {{(char *)(&message->call + 1) - message->call_left, message->call_left},
                            {message->data, message->data_left}};
    if (net_is_done(message))
        return GCOMM_OK;
    ssize_t moved =
        move(link->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved < 0 && (errno == EAGAIN || errno == EINTR))
        return GCOMM_OK;
    if (moved == 0 || (moved < 0 && (errno == ECONNRESET || errno == EPIPE)))
        return channel_fail_missing(&link->channel, link->peer);
    if (moved < 0)
        return FAIL(GCOMM_ERR_SYSTEM, "the link to rank %d failed: %m",
                    channel_process(&link->channel, link->peer));
    size_t of_call = MIN((size_t)moved, message->call_left);
    message->call_left -= of_call;
    message->data += moved - of_call;
    message->data_left -= moved - of_call;
    *has_moved = true;
    return GCOMM_OK;
}

gcomm_status_t net_send_some(const struct net_link *link, struct net_message *message, bool *has_moved)
{
    return move_some(link, send_parts, message, has_moved);
}

gcomm_status_t net_receive_some(const struct net_link *link, struct call call, struct net_message *message,
                                bool *has_moved)
{
    TRY(move_some(link, recvmsg, message, has_moved));
    if (!message->call_left && !call_equals(message->call, call))
        return channel_fail_mismatch(&link->channel, call, link->peer, message->call);
    return GCOMM_OK;
}

bool net_has_sent_all(const struct net_link *link)
{
    struct pollfd broken = {.fd = link->fd};
    int unsent = 0;
    return ioctl(link->fd, SIOCOUTQNSD, &unsent) || !unsent || poll(&broken, 1, 0) > 0;
}
