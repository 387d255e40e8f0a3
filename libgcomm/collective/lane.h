/* One sequence of calls on host memory, with the connections and the memory that it has needed so far. */
#pragma once

#include "libgcomm/collective/transfer.h"
#include "libgcomm/transport/depot.h"
#include "libgcomm/transport/net.h"
#include "libgcomm/transport/pipe.h"

/* The first are the routes. */
enum lane_purpose {
    LANE_ROUNDS = ROUTE_COUNT,
    LANE_STAGE,
    LANE_WINDOWS,
    LANE_STATICS,
    LANE_GPU_PEERS,
    LANE_GPU_BULLETINS,
    LANE_DEPOTS,
    LANE_PURPOSE_COUNT,
};

/* Carries transfers one way between two ranks. */
struct wire {
    bool is_open, is_local;
    uint64_t taken_in_pass; /* by a transfer that is not done */
    struct pipe pipe;
    struct depot *depot;
    struct net_link *link; /* `own_link`, or that of the wire which goes the other way */
    struct net_link own_link;
    bool has_attached, cannot_attach; /* as its reader and its writer know */
    bool is_begun;                    /* an offer in the pipe, or a window on the link */
    struct net_message message;
    size_t window_bytes; /* that `message` was last given */
    char *bounce;
};

struct lane {
    const struct layout *layout;
    struct channel channel;
    int strand; /* see strands.h */
    uint32_t turn;
    bool connected;
    struct shm shm;
    struct segment stage; /* two halves, in which the node's ranks keep what passes between nodes */
    bool stage_half;
    char *received; /* a box's worth, from another node */
    char *staging;  /* a piece of a reduction */

    struct transfer *transfers;
    struct wire **wires[ROUTE_COUNT][TRANSFER_IN + 1]; /* by peer */
    uint64_t pass;

    bool has_attached, cannot_attach;
};

void lane_init(struct lane *lane, const struct layout *layout, struct progress *progress,
               struct waiter waiter, int strand);

static inline struct channel lane_channel(const struct lane *lane, int purpose)
{
    struct channel channel = lane->channel;
    channel.purpose = (lane->strand * BOARD_SIDE_COUNT + channel.waiter.side) * LANE_PURPOSE_COUNT + purpose;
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

/* The other half of the stage. Its last readers are done, provided that there has been a round since it was
 * last given. The lane is connected. */
char *lane_next_stage(struct lane *lane);

/* Leaves it as from lane_init. */
void lane_release(struct lane *lane);
