#include "libgcomm/transport/net.h"

#include "libgcomm/transport/tcp.h"

static gcomm_status_t dial(const struct channel *channel, int peer, struct link_end *end)
{
    TRY(channel_dial(channel, peer, &end->fd));
    gcomm_status_t status = verbs_dial(channel->waiter, channel_process(channel, peer), end->fd, &end->verbs);
    if (status != GCOMM_OK)
        link_end_close(*end);
    return status;
}

gcomm_status_t net_open(const struct channel *channel, int peer, bool dials, struct net_link *link)
{
    struct link_end end = {0};
    TRY((dials ? dial : channel_take_end)(channel, peer, &end));
    if (end.fd < 0)
        return GCOMM_OK;
    if (!dials)
        tcp_prepare(end.fd);
    *link = (struct net_link){true, *channel, peer, end};
    return GCOMM_OK;
}

void net_close(struct net_link *link)
{
    if (link->is_open)
        link_end_close(link->end);
    link->is_open = false;
}

void net_abandon(const struct net_link *link)
{
    if (link->end.verbs)
        verbs_halt(link->end.verbs);
}

gcomm_status_t net_describe(const struct net_link *link, gcomm_status_t status)
{
    if (status == GCOMM_OK)
        return GCOMM_OK;
    if (status != GCOMM_ERR_PEER)
        return FAIL(status, "the link to rank %d failed: %m; check the network between the nodes",
                    channel_process(&link->channel, link->peer));
    /* The verdict may take long, and until then the link would keep other teams from its buffers. */
    net_abandon(link);
    return channel_fail_missing(&link->channel, link->peer);
}

gcomm_status_t net_send_some(const struct net_link *link, struct net_message *message, bool *has_moved)
{
    return net_describe(link, link_end_send_some(link->end, message, has_moved));
}

gcomm_status_t net_receive_some(const struct net_link *link, struct call call, struct net_message *message,
                                bool *has_moved)
{
    TRY(net_describe(link, link_end_receive_some(link->end, message, has_moved)));
    if (!message->call_left && !call_equals(message->call, call))
        return channel_fail_mismatch(&link->channel, call, link->peer, message->call);
    return GCOMM_OK;
}

bool net_has_sent_all(const struct net_link *link)
{
    return link->end.verbs ? verbs_has_sent_all(link->end.verbs) : tcp_has_sent_all(link->end.fd);
}

gcomm_status_t net_check_path(const struct net_link *link)
{
    TRY(tcp_check_path(link->end.fd, channel_roster(&link->channel),
                       channel_process(&link->channel, link->peer)));
    return link->end.verbs ? verbs_check_path(link->end.verbs, tcp_peer_has_left(link->end.fd)) : GCOMM_OK;
}
