/* Messages between ranks on different nodes. Each starts with its sender's call. */
#pragma once

#include "libgcomm/transport/links.h"

struct tcp_link {
    const struct channel *channel;
    int peer;
    int fd;
};

struct tcp_link tcp_adopt(const struct channel *channel, int peer, int fd);

/* What is left of one. */
struct tcp_message {
    struct call call;
    size_t call_left;
    char *data;
    size_t data_left;
};

static inline bool tcp_is_done(const struct tcp_message *message)
{
    return !message->call_left && !message->data_left;
}

/* These two do not wait. They only ever set `has_moved`. */
gcomm_status_t tcp_send_some(const struct tcp_link *link, struct tcp_message *message, bool *has_moved);
gcomm_status_t tcp_receive_some(const struct tcp_link *link, struct call call, struct tcp_message *message,
                                bool *has_moved);

/* Whether nothing waits for room at the receiver. Linux would drop that some minutes after the sender's exit.
 */
bool tcp_has_sent_all(const struct tcp_link *link);

/* For a wait that has lasted. Fails once the other node has stopped answering. */
gcomm_status_t tcp_check_path(const struct tcp_link *link);

/* A side without a buffer is left out. */
struct tcp_transfer {
    const void *out;
    size_t out_bytes;
    void *in;
    size_t in_bytes;
};

/* Sends and receives at the same time, so that neither end waits for the other to read. */
gcomm_status_t tcp_exchange(const struct tcp_link *link, struct call call, struct tcp_transfer transfer);
