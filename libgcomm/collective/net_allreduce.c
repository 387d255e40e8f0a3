#include "libgcomm/collective/net_allreduce.h"

#include "kernels/cpu_reduce.h"
#include "libgcomm/collective/select.h"

#include <sys/param.h>

enum {
    PAIR_SLOT = LANE_MAX_PARTNERS - 1,
};

struct stretch {
    char *data;
    size_t bytes;
};

struct tree {
    int levels;
    int pairs; /* the leaves that stand for two nodes */
    int leaf;
};

static gcomm_status_t swap(const struct tcp_link *link, const struct piece *piece, struct stretch out,
                           struct stretch in)
{
    return tcp_exchange(link, piece->call, (struct tcp_transfer){out.data, out.bytes, in.data, in.bytes});
}

/* Sends `given`, and combines what the partner sends into `kept`. */
static gcomm_status_t trade(struct lane *lane, const struct tcp_link *link, const struct piece *piece,
                            struct stretch given, struct stretch kept, bool is_left)
{
    TRY(swap(link, piece, given, (struct stretch){lane->received, kept.bytes}));
    char *sources[2];
    sources[!is_left] = kept.data;
    sources[is_left] = lane->received;
    cpu_reduce(piece->reduction,
               &(struct cpu_reduce_job){
                   .sources = sources, .source_count = 2, .result = kept.data, .bytes = kept.bytes});
    return GCOMM_OK;
}

/* Large spans are halved on the way up and put together on the way down; small ones are traded whole. */
static gcomm_status_t reduce_among_leaves(struct lane *lane, const struct piece *piece, struct tree tree)
{
    struct stretch kept[LANE_MAX_PARTNERS], given[LANE_MAX_PARTNERS], span = {piece->recv, piece->bytes};
    int halved = 0;
    for (int level = 0; level < tree.levels; level++) {
        int leaf = tree.leaf ^ 1 << level;
        bool is_left = tree.leaf < leaf;
        const struct tcp_link *link;
        TRY(lane_partner(lane, level, leaf + MIN(leaf, tree.pairs), &link));
        given[level] = kept[level] = span;
        if (span.bytes >= SELECT_HALVING_BYTES && level + 1 < tree.levels) {
            size_t half = roundup(span.bytes / 2, SHM_LINE_BYTES);
            struct stretch halves[] = {{span.data, half}, {span.data + half, span.bytes - half}};
            given[level] = halves[is_left];
            kept[level] = span = halves[!is_left];
            halved++;
        }
        TRY(trade(lane, link, piece, given[level], kept[level], is_left));
    }
    while (halved-- > 0)
        TRY(swap(&lane->partners[halved], piece, kept[halved], given[halved]));
    return GCOMM_OK;
}

gcomm_status_t net_allreduce(struct lane *lane, const struct piece *piece)
{
    int node = lane->layout->node, levels = 31 - __builtin_clz(lane->layout->node_count);
    struct tree tree = {.levels = levels, .pairs = lane->layout->node_count - (1 << levels)};
    tree.leaf = node - MIN((node + 1) / 2, tree.pairs);
    if (node >= 2 * tree.pairs)
        return reduce_among_leaves(lane, piece, tree);

    const struct tcp_link *link;
    struct stretch whole = {piece->recv, piece->bytes}, nothing = {0};
    TRY(lane_partner(lane, PAIR_SLOT, node ^ 1, &link));
    if (node % 2) {
        TRY(swap(link, piece, whole, nothing));
        return swap(link, piece, nothing, whole);
    }
    TRY(trade(lane, link, piece, nothing, whole, true));
    TRY(reduce_among_leaves(lane, piece, tree));
    return swap(link, piece, whole, nothing);
}
