/* A stream of messages each way between ranks on different nodes. Each starts with its sender's call. The two
 * ends may cut a message's data into different parts. */
#pragma once

#include "libgcomm/transport/links.h"

struct net_link {
    bool is_open;
    struct channel channel;
    int peer;
    int fd;
};

/* One end dials, which never waits for the other's call. That finds the link not open until then. */
gcomm_status_t net_open(const struct channel *channel, int peer, bool dials, struct net_link *link);

/* Takes one that is not open too. */
void net_close(struct net_link *link);

/* What is left of one. The caller may reuse whatever `data` has moved past. */
struct net_message {
    struct call call;
    size_t call_left;
    char *data;
    size_t data_left;
};

static inline bool net_is_done(const struct net_message *message)
{
    return !message->call_left && !message->data_left;
}

/* These two do not wait. They only ever set `has_moved`. */
gcomm_status_t net_send_some(const struct net_link *link, struct net_message *message, bool *has_moved);
gcomm_status_t net_receive_some(const struct net_link *link, struct call call, struct net_message *message,
                                bool *has_moved);

/* Whether nothing waits for room at the receiver. Linux would drop that some minutes after the sender's exit.
 */
bool net_has_sent_all(const struct net_link *link);

/* For a wait that has lasted. Fails once the other node has stopped answering. */
gcomm_status_t net_check_path(const struct net_link *link);
