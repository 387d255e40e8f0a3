/* What one rank sends another, or copies for itself. Messages are lists of them, and so is every collective
 * that only moves data. */
#pragma once

#include "libgcomm/collective/layout.h"
#include "libgcomm/collective/work.h"

enum transfer_way {
    TRANSFER_OUT,
    TRANSFER_IN,
    TRANSFER_COPY,
    TRANSFER_PEEK, /* like IN for one chunk of a pipe, but it only sets `from`: see exchange_release */
};

/* Each has wires of its own, so that a message may be under way during a collective. */
enum transfer_route {
    ROUTE_COLLECTIVE,
    ROUTE_MESSAGE,
    ROUTE_NODE, /* from one rank to all others on its node at once */
    ROUTE_COUNT,
};

struct transfer {
    struct call call; /* as it travels */
    const char *from;
    char *to;
    size_t bytes;
    size_t done;
    int peer;
    uint8_t way, route;
    /* If not 0, it gets no further than the one so many before it in the list: it passes on what that
     * receives, or overwrites what that sends. */
    uint8_t follows;
    bool keeps_to_itself; /* the receiver is not to read its buffer */
    bool is_done;
};

/* `transfers` has room for two for each rank. Their order cannot deadlock if they are done a few at a time,
 * and the copy comes last. Only if `may_share` do any take ROUTE_NODE, or pass data on. Returns how many
 * there are. */
int transfer_list(const struct layout *layout, const struct work *work, bool may_share,
                  struct transfer *transfers);

/* For a collective's algorithm, on the library's own memory. */
static inline struct transfer transfer_part(struct call call, enum transfer_way way, int peer,
                                            const char *data, size_t bytes)
{
    return (struct transfer){
        call, data, (char *)data, bytes, .peer = peer, .way = way, .route = ROUTE_COLLECTIVE};
}

void transfer_of_message(const struct work *work, struct transfer *transfer);

/* The call as the user made it. */
static inline struct call transfer_own_message(const struct transfer *transfer)
{
    return call_at_end(transfer->call, transfer->way == TRANSFER_OUT ? CALL_SEND : CALL_RECV, transfer->peer);
}

/* Turns each send to the caller itself, with its receive, into a copy. Fails if they do not pair up. */
gcomm_status_t transfer_pair_own_messages(int rank, struct transfer *transfers, int *count);
