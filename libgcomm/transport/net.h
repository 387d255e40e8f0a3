/* A stream of messages each way between ranks on different nodes. Each starts with its sender's call. The two
 * ends may cut a message's data into different parts. */
#pragma once

#include "libgcomm/transport/links.h"
#include "libgcomm/transport/net_message.h"

struct net_link {
    bool is_open;
    struct channel channel;
    int peer;
    struct link_end end;
};

/* One end dials, which never waits for the other's call. That finds the link not open until then. */
gcomm_status_t net_open(const struct channel *channel, int peer, bool dials, struct net_link *link);

/* Takes one that is not open too. */
void net_close(struct net_link *link);

/* For a call that has failed in the middle of a message. From then on no card touches the message's data, and
 * the link can only be closed. The peer sees no end until then. */
void net_abandon(const struct net_link *link);

/* These two do not wait. They only ever set `has_moved`. A message is given to them until it is done. */
gcomm_status_t net_send_some(const struct net_link *link, struct net_message *message, bool *has_moved);
gcomm_status_t net_receive_some(const struct net_link *link, struct call call, struct net_message *message,
                                bool *has_moved);

/* For what link_end_send_some or link_end_receive_some has returned. */
gcomm_status_t net_describe(const struct net_link *link, gcomm_status_t status);

/* Whether all that net_send_some has taken will arrive, even if the sender exits now. */
bool net_has_sent_all(const struct net_link *link);

/* For a wait that has lasted. Fails once the other node has stopped answering. */
gcomm_status_t net_check_path(const struct net_link *link);
