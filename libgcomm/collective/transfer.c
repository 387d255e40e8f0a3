#include "libgcomm/collective/transfer.h"

#include "libgcomm/collective/node_tree.h"
#include "libgcomm/collective/select.h"

/* Field by field: a copy of a struct that has just been built stalls. */
static inline void begin(struct transfer *transfer, const struct work *work, struct span span, int peer,
                         enum transfer_route route)
{
    transfer->call.word = work->kind == CALL_ALLTOALLV
                              ? call_with_count(work->call, span.bytes / type_size(work->type)).word
                              : work->call.word;
    transfer->call.detail = work->call.detail;
    transfer->call.turn = work->call.turn;
    transfer->bytes = span.bytes;
    transfer->done = 0;
    transfer->peer = peer;
    transfer->route = route;
    transfer->is_done = false;
}

static inline void go_out(struct transfer *transfer, const struct work *work, int peer,
                          enum transfer_route route)
{
    struct span span = work_span_to(work, peer);
    begin(transfer, work, span, peer, route);
    transfer->way = TRANSFER_OUT;
    transfer->from = work->send + span.offset;
    transfer->follows = 0;
    transfer->keeps_to_itself = work_swaps_in_place(work);
}

static inline void come_in(struct transfer *transfer, const struct work *work, int peer,
                           enum transfer_route route)
{
    struct span span = work_span_from(work, peer);
    begin(transfer, work, span, peer, route);
    transfer->way = TRANSFER_IN;
    transfer->to = work->recv + span.offset;
    transfer->follows = work_swaps_in_place(work);
}

void transfer_of_message(const struct work *work, struct transfer *transfer)
{
    begin(transfer, work, (struct span){0, work->bytes}, work->root, ROUTE_MESSAGE);
    transfer->call.word = call_with_kind(work->call, CALL_SEND).word;
    transfer->call.detail = 0;
    transfer->way = work->kind == CALL_SEND ? TRANSFER_OUT : TRANSFER_IN;
    transfer->from = work->send;
    transfer->to = work->recv;
    transfer->follows = transfer->keeps_to_itself = 0;
}

/* The rank that takes the data in at a node, or for a `child`, the one that sends it on to that. */
static int agent_at(const struct layout *layout, const struct work *work, struct node_tree tree, int place,
                    int child)
{
    int node = node_tree_node(tree, place), first = 0;
    const int *members = layout_node_members(layout, node);
    while (!place && members[first] != work->root)
        first++;
    return members[(first + (child ? 1 + (child - 1) % tree.arity : 0)) % layout_node_size(layout, node)];
}

/* Down a tree of nodes, as it comes. A node's ranks each serve another child. */
static struct transfer *list_broadcast_tree(const struct layout *layout, const struct work *work,
                                            struct transfer *first)
{
    struct node_tree tree = node_tree_from(layout, work->root, select_broadcast_arity(layout, work->bytes));
    int leader = agent_at(layout, work, tree, tree.place, 0);
    struct transfer *next = first;
    if (leader != layout->rank)
        come_in(next++, work, leader, ROUTE_NODE);
    else if (tree.place)
        come_in(next++, work, agent_at(layout, work, tree, node_tree_parent(tree), tree.place),
                ROUTE_COLLECTIVE);
    if (leader == layout->rank && layout->local_size > 1)
        go_out(next++, work, leader, ROUTE_NODE);
    for (int child = node_tree_first_child(tree); child < node_tree_children_end(tree); child++)
        if (agent_at(layout, work, tree, tree.place, child) == layout->rank)
            go_out(next++, work, agent_at(layout, work, tree, child, 0), ROUTE_COLLECTIVE);
    for (struct transfer *onward = first + 1; layout->rank != work->root && onward < next; onward++) {
        onward->from = work->recv;
        onward->bytes = work->bytes;
        onward->follows = onward - first;
    }
    return next;
}

static inline struct transfer *list_pairs(const struct layout *layout, const struct work *work,
                                          bool may_share, struct transfer *next)
{
    int rank = layout->rank, size = layout->size;
    bool gives = work_gives(work, rank), gets = work_gets(work, rank);
    bool shares = may_share && layout->local_size > 2 && !work_sends_blocks(work) &&
                  call_traits(work->kind)->getters == PARTY_ALL;
    bool meets_only_root = call_has_root(work->kind) && rank != work->root;
    if (shares && gives)
        go_out(next++, work, rank, ROUTE_NODE);
    /* In each turn, two ranks are each other's peer. */
    for (int turn = 0; turn < (meets_only_root ? 1 : size); turn++) {
        int peer = meets_only_root ? work->root : turn - rank + (turn < rank ? size : 0);
        bool is_shared = shares && layout_local_rank_of(layout, peer) >= 0;
        if (peer != rank && gives && work_gets(work, peer) && !is_shared)
            go_out(next++, work, peer, ROUTE_COLLECTIVE);
        if (peer != rank && gets && work_gives(work, peer))
            come_in(next++, work, peer, is_shared ? ROUTE_NODE : ROUTE_COLLECTIVE);
    }
    return next;
}

int transfer_list(const struct layout *layout, const struct work *work, bool may_share,
                  struct transfer *transfers)
{
    int rank = layout->rank;
    struct transfer *next = may_share && work->kind == CALL_BROADCAST && layout->node_count > 1
                                ? list_broadcast_tree(layout, work, transfers)
                                : list_pairs(layout, work, may_share, transfers);
    if (work_gives(work, rank) && work_gets(work, rank)) {
        go_out(next, work, rank, ROUTE_COLLECTIVE);
        next->way = TRANSFER_COPY;
        next->to = work->recv + work_span_from(work, rank).offset;
        next += next->bytes && next->to != next->from;
    }
    return (int)(next - transfers);
}

static struct transfer *find_own(int rank, enum transfer_way way, struct transfer *next,
                                 const struct transfer *end)
{
    while (next < end && (next->peer != rank || next->way != way))
        next++;
    return next;
}

gcomm_status_t transfer_pair_own_messages(int rank, struct transfer *transfers, int *count)
{
    struct transfer *end = transfers + *count, *send = transfers, *recv = transfers;
    for (;; recv++) {
        send = find_own(rank, TRANSFER_OUT, send, end);
        recv = find_own(rank, TRANSFER_IN, recv, end);
        if (send == end && recv == end)
            break;
        if (send == end || recv == end || !call_equals(send->call, recv->call))
            return FAIL(GCOMM_ERR_ARGUMENT,
                        "%s is with the caller itself; put it in one group with its other end, of the same "
                        "count and type",
                        call_describe(transfer_own_message(send == end ? recv : send)).text);
        send->way = TRANSFER_COPY;
        send->to = recv->to;
    }
    *count = 0;
    for (const struct transfer *each = transfers; each < end; each++)
        if (each->peer != rank || each->way != TRANSFER_IN)
            transfers[(*count)++] = *each;
    return GCOMM_OK;
}
