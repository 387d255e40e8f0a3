#include "libgcomm/collective/net_allreduce.h"

#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/net_allgather.h"
#include "libgcomm/collective/select.h"

enum {
    MOST_LEVELS = 31,
};

struct tree {
    int levels;
    int pairs; /* the leaves that stand for two nodes */
    int leaf;
};

static struct tree tree_of(const struct layout *layout)
{
    int levels = MOST_LEVELS - __builtin_clz(layout->node_count), pairs = layout->node_count - (1 << levels);
    return (struct tree){levels, pairs, layout->node - MIN((layout->node + 1) / 2, pairs)};
}

static int node_of_leaf(struct tree tree, int leaf)
{
    return leaf + MIN(leaf, tree.pairs);
}

static void combine(const struct piece *piece, const char *left, const char *right, char *result)
{
    char *sources[] = {(char *)left, (char *)right};
    cpu_reduce(piece->reduction, &(struct cpu_reduce_job){sources, 2, result, piece->bytes, .operand = 0});
}

/* Either side may be NULL. */
static gcomm_status_t swap(struct lane *lane, int node, const struct piece *out, const struct piece *in)
{
    int peer = layout_node_members(lane->layout, node)[lane->layout->local_rank], count = 0;
    struct transfer transfers[2];
    if (out)
        transfers[count++] = transfer_part(out->call, TRANSFER_OUT, peer, out->send, out->bytes);
    if (in)
        transfers[count++] = transfer_part(in->call, TRANSFER_IN, peer, in->recv, in->bytes);
    return exchange(lane, transfers, count, NULL);
}

/* Sends `given`, and combines `kept` with what the node sends. From then on its result is its input. */
static gcomm_status_t trade(struct lane *lane, int node, const struct piece *given, struct piece *kept)
{
    struct piece received = *kept;
    received.recv = lane->received;
    TRY(swap(lane, node, given, &received));
    if (node > lane->layout->node)
        combine(kept, kept->send, received.recv, kept->recv);
    else
        combine(kept, received.recv, kept->send, kept->recv);
    kept->send = kept->recv;
    return GCOMM_OK;
}

/* Large pieces are halved on the way up and put together on the way down; small ones are traded whole. */
static gcomm_status_t reduce_among_leaves(struct lane *lane, struct tree tree, int level, struct piece kept)
{
    if (level == tree.levels)
        return GCOMM_OK;
    int leaf = tree.leaf ^ 1 << level, node = node_of_leaf(tree, leaf);
    bool is_halved = kept.bytes >= SELECT_HALVING_BYTES && level + 1 < tree.levels;
    struct piece given = is_halved ? piece_slice(&kept, tree.leaf < leaf, 2) : kept;
    kept = is_halved ? piece_slice(&kept, tree.leaf > leaf, 2) : kept;
    TRY(trade(lane, node, &given, &kept));
    TRY(reduce_among_leaves(lane, tree, level + 1, kept));
    return is_halved ? swap(lane, node, &kept, &given) : GCOMM_OK;
}

gcomm_status_t net_allreduce(struct lane *lane, const struct piece *piece)
{
    int node = lane->layout->node;
    struct tree tree = tree_of(lane->layout);
    struct piece whole = *piece;
    if (node >= 2 * tree.pairs)
        return reduce_among_leaves(lane, tree, 0, whole);
    if (node % 2) {
        TRY(swap(lane, node - 1, &whole, NULL));
        return swap(lane, node - 1, NULL, &whole);
    }
    TRY(trade(lane, node + 1, NULL, &whole));
    TRY(reduce_among_leaves(lane, tree, 0, whole));
    return swap(lane, node + 1, &whole, NULL);
}

static const char *gathered_from(const struct layout *layout, const struct piece *piece, int node)
{
    return piece->send + net_position_of(layout, node) * piece->bytes;
}

/* Returns where the sum of so many levels from `leaf` on is. Any that has to be made goes to `room`, and the
 * memory after that is used meanwhile. */
static const char *combine_subtree(const struct layout *layout, const struct piece *piece, int leaf,
                                   int levels, char *room)
{
    struct tree tree = tree_of(layout);
    int node = node_of_leaf(tree, leaf);
    if (!levels && leaf >= tree.pairs)
        return gathered_from(layout, piece, node);
    const char *left =
        levels ? combine_subtree(layout, piece, leaf, levels - 1, room) : gathered_from(layout, piece, node);
    const char *right =
        levels ? combine_subtree(layout, piece, leaf + (1 << (levels - 1)), levels - 1, room + piece->bytes)
               : gathered_from(layout, piece, node + 1);
    combine(piece, left, right, room);
    return room;
}

void net_combine_gathered(const struct layout *layout, const struct piece *piece, char *room)
{
    memcpy(piece->recv, combine_subtree(layout, piece, 0, tree_of(layout).levels, room), piece->bytes);
}
