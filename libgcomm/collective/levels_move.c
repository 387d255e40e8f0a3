#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/levels.h"
#include "libgcomm/collective/net_allgather.h"
#include "libgcomm/collective/node_tree.h"
#include "libgcomm/collective/select.h"

struct move_call {
    struct lane *lane;
    const struct layout *layout;
    const struct work *work;
    const struct mover *mover;
    bool streaming;
};

static gcomm_status_t put(const struct move_call *call, char *stage, struct span span)
{
    return mover_copy(call->mover, MOVE_FROM_USER, stage, call->work->send + span.offset, span.bytes, false);
}

static gcomm_status_t get(const struct move_call *call, struct span span, const char *stage)
{
    return mover_copy(call->mover, MOVE_TO_USER, call->work->recv + span.offset, stage, span.bytes,
                      call->streaming);
}

static int counterpart(const struct layout *layout, int node)
{
    return layout_node_members(layout, node)[layout->local_rank];
}

static gcomm_status_t allgather_part(const struct move_call *call, struct span part)
{
    const struct layout *layout = call->layout;
    struct gathering gathering = {call->work->call, lane_next_stage(call->lane), call->work, part};
    char *next = gathering.stage;
    for (int i = 0; i < layout->local_rank; i++)
        next += gathering_span_of(&gathering, layout_neighbours(layout)[i]).bytes;
    TRY(put(call, next, span_part(work_span_to(call->work, layout->rank), part.offset, part.bytes)));
    TRY(net_allgather(call->lane, &gathering));
    next = gathering.stage;
    for (int position = 0; position < layout->node_count; position++) {
        int node = net_node_at(layout, position);
        for (int i = 0; i < layout_node_size(layout, node); i++) {
            struct span span = gathering_span_of(&gathering, layout_node_members(layout, node)[i]);
            TRY(get(call, span, next));
            next += span.bytes;
        }
    }
    return GCOMM_OK;
}

static gcomm_status_t pass_stripe_on(const struct move_call *call, struct node_tree tree, const char *data,
                                     size_t bytes)
{
    const struct layout *layout = call->layout;
    struct transfer transfers[1 + tree.arity], *next = transfers;
    if (tree.place)
        *next++ =
            transfer_part(call->work->call, TRANSFER_IN,
                          counterpart(layout, node_tree_node(tree, node_tree_parent(tree))), data, bytes);
    for (int child = node_tree_first_child(tree); child < node_tree_children_end(tree); child++, next++) {
        *next = transfer_part(call->work->call, TRANSFER_OUT,
                              counterpart(layout, node_tree_node(tree, child)), data, bytes);
        next->follows = tree.place ? next - transfers : 0;
    }
    return exchange(call->lane, transfers, (int)(next - transfers), NULL);
}

/* Each of a node's ranks takes one stripe down the tree. */
static gcomm_status_t broadcast_part(const struct move_call *call, struct span part)
{
    const struct layout *layout = call->layout;
    const struct work *work = call->work;
    struct node_tree tree = node_tree_from(layout, work->root, select_broadcast_arity(layout, work->bytes));
    int stripes = select_stripes(part.bytes, layout->fewest_per_node);
    struct span stripe = span_slice(part.bytes, layout->local_rank, stripes);
    char *stage = lane_next_stage(call->lane);
    if (layout->rank == work->root)
        TRY(put(call, stage, part));
    if (!tree.place)
        TRY(shm_round(&call->lane->shm, work->call));
    if (layout->local_rank < stripes)
        TRY(pass_stripe_on(call, tree, stage + stripe.offset, stripe.bytes));
    if (tree.place)
        TRY(shm_round(&call->lane->shm, work->call));
    return layout->rank == work->root && work->send == work->recv ? GCOMM_OK : get(call, part, stage);
}

/* The ranks of a node that give blocks, or that get them. */
struct side {
    const int *ranks;
    int count;
};

static struct side side_of(const struct move_call *call, enum party party, int node, int root_node)
{
    if (party == PARTY_ROOT)
        return (struct side){&call->work->root, node == root_node};
    return (struct side){layout_node_members(call->layout, node), layout_node_size(call->layout, node)};
}

/* All the blocks that one node has for another, giver by giver. */
struct bundle {
    struct side givers, getters;
    char *data;
    size_t bytes;
};

static struct bundle bundle_of(const struct move_call *call, char *stage, int from, int to, int root_node)
{
    const struct layout *layout = call->layout;
    const struct call_traits *traits = call_traits(call->work->kind);
    struct bundle bundle = {side_of(call, traits->givers, from, root_node),
                            side_of(call, traits->getters, to, root_node), stage, call->work->bytes};
    bundle.data += layout->node_start[from == layout->node ? to : from] * bundle.bytes * layout->local_size;
    bundle.bytes *= (size_t)bundle.givers.count * bundle.getters.count;
    return bundle;
}

static gcomm_status_t pack(const struct move_call *call, struct bundle bundle)
{
    size_t giver = bundle.givers.count > 1 ? call->layout->local_rank : 0;
    for (int i = 0; i < bundle.getters.count && work_gives(call->work, call->layout->rank); i++)
        TRY(put(call, bundle.data + (giver * bundle.getters.count + i) * call->work->bytes,
                work_span_to(call->work, bundle.getters.ranks[i])));
    return GCOMM_OK;
}

static gcomm_status_t unpack(const struct move_call *call, struct bundle bundle)
{
    size_t getter = bundle.getters.count > 1 ? call->layout->local_rank : 0;
    for (int i = 0; i < bundle.givers.count && work_gets(call->work, call->layout->rank); i++)
        TRY(get(call, work_span_from(call->work, bundle.givers.ranks[i]),
                bundle.data + ((size_t)i * bundle.getters.count + getter) * call->work->bytes));
    return GCOMM_OK;
}

static gcomm_status_t trade_bundles(const struct move_call *call, char *out, char *in, int root_node)
{
    const struct layout *layout = call->layout;
    TRY(lane_allocate_transfers(call->lane));
    struct transfer *next = call->lane->transfers;
    for (int node = 0; node < layout->node_count; node++) {
        if (node == layout->node || (node + layout->node) % layout->fewest_per_node != layout->local_rank)
            continue;
        struct bundle bundles[] = {[TRANSFER_OUT] = bundle_of(call, out, layout->node, node, root_node),
                                   [TRANSFER_IN] = bundle_of(call, in, node, layout->node, root_node)};
        for (int way = TRANSFER_OUT; way <= TRANSFER_IN; way++)
            if (bundles[way].givers.count && bundles[way].getters.count)
                *next++ = transfer_part(call->work->call, way, counterpart(layout, node), bundles[way].data,
                                        bundles[way].bytes);
    }
    return exchange(call->lane, call->lane->transfers, (int)(next - call->lane->transfers), NULL);
}

/* Small blocks, in one message from each node to each. */
static gcomm_status_t move_in_bundles(const struct move_call *call)
{
    struct lane *lane = call->lane;
    int own = call->layout->node, nodes = call->layout->node_count;
    int root_node = call_has_root(call->work->kind) ? layout_node_of(call->layout, call->work->root) : -1;
    char *out = lane_next_stage(lane);
    for (int node = 0; node < nodes; node++)
        TRY(pack(call, bundle_of(call, out, own, node, root_node)));
    TRY(shm_round(&lane->shm, call->work->call));
    char *in = lane_next_stage(lane);
    TRY(trade_bundles(call, out, in, root_node));
    TRY(unpack(call, bundle_of(call, out, own, own, root_node)));
    TRY(shm_round(&lane->shm, call->work->call));
    for (int node = 0; node < nodes; node++)
        if (node != own)
            TRY(unpack(call, bundle_of(call, in, node, own, root_node)));
    return GCOMM_OK;
}

gcomm_status_t levels_move(struct lane *lane, const struct work *work, const struct mover *mover)
{
    const struct layout *layout = lane->layout;
    struct move_call call = {lane, layout, work, mover, select_streaming(layout, work->recv_bytes)};
    TRY(lane_connect(lane));
    if (call_traits(work->kind)->getters != PARTY_ALL || work->kind == CALL_ALLTOALL)
        return move_in_bundles(&call);
    size_t most = select_staged_part_bytes(layout, work), offset = 0;
    do {
        struct span part = span_part((struct span){0, work->bytes}, offset, most);
        TRY(work->kind == CALL_BROADCAST ? broadcast_part(&call, part) : allgather_part(&call, part));
        offset += most;
    } while (offset < work->bytes);
    return GCOMM_OK;
}
