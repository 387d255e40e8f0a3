/* One sequence of calls on host memory, with the connections and the memory that it has needed so far. */
#pragma once

#include "libgcomm/collective/transfer.h"
#include "libgcomm/transport/pipe.h"
#include "libgcomm/transport/tcp.h"

enum {
    LANE_MAX_PARTNERS = 32, /* one for each level of the tree over nodes, and one outside it */
};

/* The first are the routes. */
enum lane_purpose {
    LANE_ROUNDS = ROUTE_COUNT,
    LANE_WINDOWS,
    LANE_GPU_PEERS,
    LANE_GPU_BULLETINS,
    LANE_PURPOSE_COUNT,
};

/* Carries transfers one way between two ranks. */
struct wire {
    bool is_open, is_local;
    uint64_t taken_in_pass; /* by a transfer that is not done */
    struct pipe pipe;
    struct tcp_link link;
    bool has_attached, cannot_attach; /* as its reader and its writer know */
    bool is_begun;                    /* an offer in the pipe, or a window on the link */
    struct tcp_message message;
    size_t window_bytes; /* that `message` was last given */
    char *bounce;
};

struct lane {
    const struct layout *layout;
    struct channel channel;
    uint32_t turn;
    bool connected;
    struct shm shm;
    struct tcp_link partners[LANE_MAX_PARTNERS];
    char *received; /* a box's worth, from another node */
    char *staging;  /* a piece of a reduction */

    struct transfer *transfers;
    struct wire **wires[ROUTE_COUNT][TRANSFER_IN + 1]; /* by peer */
    uint64_t pass;

    bool has_attached, cannot_attach;
};

void lane_init(struct lane *lane, const struct layout *layout, struct progress *progress,
               struct waiter waiter);

static inline struct channel lane_channel(const struct lane *lane, int purpose)
{
    struct channel channel = lane->channel;
    channel.purpose = channel.waiter.side * LANE_PURPOSE_COUNT + purpose;
    return channel;
}

gcomm_status_t lane_connect_first(struct lane *lane);

/* Before a round. Every rank calls it. */
static inline gcomm_status_t lane_connect(struct lane *lane)
{
    return lane->connected ? GCOMM_OK : lane_connect_first(lane);
}

/* Makes room for transfer_list. */
gcomm_status_t lane_allocate_transfers(struct lane *lane);

/* The link to the rank on `node` that has the caller's local rank. `slot` is always the same for it. */
gcomm_status_t lane_partner(struct lane *lane, int slot, int node, const struct tcp_link **link);

/* Leaves it as from lane_init. */
void lane_release(struct lane *lane);
