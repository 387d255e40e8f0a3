#include "libgcomm/collective/net_allgather.h"

#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/select.h"

static size_t bytes_between(const struct layout *layout, const struct gathering *gathering, int first,
                            int end)
{
    if (!gathering->blocks)
        return (end - first) * gathering->span.bytes;
    size_t bytes = 0;
    for (int position = first; position < end; position++) {
        int node = net_node_at(layout, position);
        for (int i = 0; i < layout_node_size(layout, node); i++)
            bytes += gathering_span_of(gathering, layout_node_members(layout, node)[i]).bytes;
    }
    return bytes;
}

/* The ranks that take part in one trade, and the caller's place among them. */
struct crew {
    int size, index;
};

/* Returns how many transfers that makes: none if the bytes are too few for the caller to get a stripe. */
static int list_stripe(const struct layout *layout, struct crew crew, struct transfer whole,
                       struct transfer *stripe)
{
    int stripes = select_stripes(whole.bytes, crew.size);
    struct span span = span_slice(whole.bytes, crew.index, stripes);
    *stripe =
        transfer_part(whole.call, whole.way, layout_node_members(layout, whole.peer)[layout->local_rank],
                      whole.from + span.offset, span.bytes);
    return crew.index < stripes;
}

/* Brings the `count` parts from `position` on, and gives as many to the node that has this one there. */
static int list_trade(const struct layout *layout, const struct gathering *gathering, struct crew crew,
                      int position, int count, struct transfer *transfers)
{
    int giver = net_node_at(layout, position);
    int taker = powerof2(layout->node_count) ? giver : net_node_at(layout, layout->node_count - position);
    int listed = list_stripe(layout, crew,
                             transfer_part(gathering->call, TRANSFER_OUT, taker, gathering->stage,
                                           bytes_between(layout, gathering, 0, count)),
                             transfers);
    return listed +
           list_stripe(layout, crew,
                       transfer_part(gathering->call, TRANSFER_IN, giver,
                                     gathering->stage + bytes_between(layout, gathering, 0, position),
                                     bytes_between(layout, gathering, position, position + count)),
                       transfers + listed);
}

/* Small trades have a few ranks each. In large ones, all take part. */
static gcomm_status_t trade(struct lane *lane, const struct gathering *gathering, int held, int trades)
{
    const struct layout *layout = lane->layout;
    bool is_large = select_shares_every_trade(held * gathering->span.bytes);
    int crew_size = layout->fewest_per_node / (is_large ? 1 : trades), count = 0;
    struct transfer transfers[2 * trades];
    for (int turn = 0, position = held; turn < trades; turn++, position += held)
        if (layout->local_rank / crew_size == (is_large ? 0 : turn))
            count += list_trade(layout, gathering, (struct crew){crew_size, layout->local_rank % crew_size},
                                position, MIN(held, layout->node_count - position), transfers + count);
    return exchange(lane, transfers, count, NULL);
}

gcomm_status_t net_allgather(struct lane *lane, const struct gathering *gathering)
{
    int nodes = lane->layout->node_count, radix = select_gathering_radix(lane->layout);
    for (int held = 1; held < nodes; held *= radix) {
        TRY(shm_round(&lane->shm, gathering->call));
        TRY(trade(lane, gathering, held, MIN(radix, howmany(nodes, held)) - 1));
    }
    return shm_round(&lane->shm, gathering->call);
}
