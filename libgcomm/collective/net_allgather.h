/* Gathers every node's part on every node's stage. In each step a node's ranks trade with a node each, so the
 * more ranks the nodes have, the fewer the steps. */
#pragma once

#include "libgcomm/collective/lane.h"

/* The parts lie one after another, by position. */
struct gathering {
    struct call call;
    char *stage;
    /* A part has this span of the block of each of its node's ranks; without blocks, just so many bytes. */
    const struct work *blocks;
    struct span span;
};

/* Once this rank has written its share of the first part. It ends with a round. */
gcomm_status_t net_allgather(struct lane *lane, const struct gathering *gathering);

/* The caller's node is the first. With a power of two, every trade goes both ways on one link. */
static inline int net_node_at(const struct layout *layout, int position)
{
    return powerof2(layout->node_count) ? layout->node ^ position
                                        : (layout->node + position) % layout->node_count;
}

static inline int net_position_of(const struct layout *layout, int node)
{
    int nodes = layout->node_count;
    return powerof2(nodes) ? layout->node ^ node : (node - layout->node + nodes) % nodes;
}

static inline struct span gathering_span_of(const struct gathering *gathering, int rank)
{
    return span_part(work_span_from(gathering->blocks, rank), gathering->span.offset, gathering->span.bytes);
}
