#include "libgcomm/transport/tcp.h"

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

void tcp_prepare(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, true);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, MOST_PROBES);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
}

/* The daemons' heartbeats may take other paths. TCP_USER_TIMEOUT would also end a link whose reader is only
 * slow.
 */
gcomm_status_t tcp_check_path(int fd, const struct roster *roster, int peer)
{
    uint32_t seconds = roster->node_timeout + MARGIN_SECONDS;
    struct tcp_info state = {0};
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state});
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

static gcomm_status_t move_some(int fd, move_function *move, struct net_message *message, bool *has_moved)
{
    struct iovec parts[] = {{net_call_rest(message), message->call_left},
                            {message->data, message->data_left}};
    if (net_is_done(message))
        return GCOMM_OK;
    ssize_t moved =
        move(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved < 0 && (errno == EAGAIN || errno == EINTR))
        return GCOMM_OK;
    if (moved == 0 || (moved < 0 && (errno == ECONNRESET || errno == EPIPE)))
        return GCOMM_ERR_PEER;
    if (moved < 0)
        return GCOMM_ERR_SYSTEM;
    net_advance(message, moved);
    *has_moved = true;
    return GCOMM_OK;
}

gcomm_status_t tcp_send_some(int fd, struct net_message *message, bool *has_moved)
{
    return move_some(fd, send_parts, message, has_moved);
}

gcomm_status_t tcp_receive_some(int fd, struct net_message *message, bool *has_moved)
{
    return move_some(fd, recvmsg, message, has_moved);
}

bool tcp_has_sent_all(int fd)
{
    struct pollfd broken = {.fd = fd};
    int unsent = 0;
    return ioctl(fd, SIOCOUTQNSD, &unsent) || !unsent || poll(&broken, 1, 0) > 0;
}

bool tcp_peer_has_left(int fd)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLRDHUP}, 1, 0) > 0;
}
