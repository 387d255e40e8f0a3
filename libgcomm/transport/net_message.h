/* What is left of a message between nodes: first its sender's call, then its data. */
#pragma once

#include "common/call.h"

#include <sys/param.h>

/* The caller may reuse, or read, whatever `data` has moved past. */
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

static inline char *net_call_rest(struct net_message *message)
{
    return (char *)(&message->call + 1) - message->call_left;
}

static inline void net_advance(struct net_message *message, size_t bytes)
{
    size_t of_call = MIN(bytes, message->call_left);
    message->call_left -= of_call;
    message->data += bytes - of_call;
    message->data_left -= bytes - of_call;
}
