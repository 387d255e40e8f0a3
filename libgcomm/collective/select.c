#include "libgcomm/collective/select.h"

enum {
    LINE_BYTES = 64,
    PAGE_BYTES = 4096,
    PAIR_NOTE_BYTES = 64 << 10,
    NOTE_BYTES = 32 << 10,
    NODE_CHUNK_BYTES = 512 << 10,   /* a rank's boxes together: they stay in its L2 */
    NETWORK_CHUNK_BYTES = 1 << 20,  /* larger, since every chunk costs system calls */
    NETWORK_SLICE_BYTES = 16 << 10, /* the least that is worth a connection of its own */
    LEAST_SHARE_BYTES = 64 << 10,
    LEAST_STAGED_BLOCK_BYTES = 256,
    GATHERED_SUMS_BYTES = 32 << 10,
    BUNDLED_BLOCK_BYTES = 16 << 10,
    STRIPED_BROADCAST_BYTES = 64 << 10,
    SHARED_TRADE_BYTES = 48 << 10,
    BUSY_NODE_RANKS = 4, /* enough to need no strands */
    SCATTERED_SUM_BYTES = 4 << 10,
    MOST_ARITY = 8,
    RINGS_BYTES = 1 << 20, /* a rank's pipes to all its peers together */
    LEAST_RING_BYTES = 16 << 10,
    MOST_RING_BYTES = 256 << 10,

    ASKING_TOTAL_BYTES = 64 << 10,
    ASKING_BROADCAST_BYTES = 128 << 10, /* later, since asking keeps the root from running ahead */
    ASKING_ROOTED_BLOCK_BYTES = 64 << 10,
};

size_t select_note_bytes(const struct layout *layout)
{
    return layout->node_count > 1 ? 0 : layout->size <= 2 ? PAIR_NOTE_BYTES : NOTE_BYTES;
}

int select_most_strands(const struct layout *layout)
{
    return layout->node_count == 1 || layout->most_per_node >= BUSY_NODE_RANKS
               ? 1
               : SELECT_MOST_STRANDS / layout->most_per_node;
}

size_t select_box_bytes(const struct layout *layout)
{
    size_t chunk = layout->node_count > 1 ? NETWORK_CHUNK_BYTES : NODE_CHUNK_BYTES;
    return roundup(chunk / MAX(layout->most_per_node * select_most_strands(layout), 4), PAGE_BYTES);
}

uint32_t select_ring_bytes(const struct layout *layout, bool is_shared)
{
    uint32_t bytes = MOST_RING_BYTES;
    while (!is_shared && bytes > LEAST_RING_BYTES && (size_t)bytes * (layout->local_size - 1) > RINGS_BYTES)
        bytes /= 2;
    return bytes;
}

int select_strands(const struct layout *layout, const struct work *work, int cpus)
{
    size_t most = work->recv_blocks || cpus < 1 ? 1 : MIN(select_most_strands(layout), cpus);
    return (int)MAX(MIN(work->bytes / LEAST_SHARE_BYTES, most), 1);
}

size_t select_stage_bytes(const struct layout *layout)
{
    return MAX(layout->most_per_node * select_box_bytes(layout),
               (size_t)layout->size * LEAST_STAGED_BLOCK_BYTES);
}

size_t select_staged_part_bytes(const struct layout *layout, const struct work *work)
{
    return select_stage_bytes(layout) / (work_receives_blocks(work) ? layout->size : 1) / LINE_BYTES *
           LINE_BYTES;
}

int select_stripes(size_t bytes, int most)
{
    return (int)MIN(1 + bytes / NETWORK_SLICE_BYTES, (size_t)most);
}

int select_gathering_radix(const struct layout *layout)
{
    int radix = MIN(layout->fewest_per_node + 1, MOST_ARITY);
    while (powerof2(layout->node_count) && !powerof2(radix))
        radix--;
    return radix;
}

bool select_shares_every_trade(size_t bytes)
{
    return bytes >= SHARED_TRADE_BYTES;
}

/* With fewer nodes or ranks it would save no hop. */
bool select_gathers_sums(const struct layout *layout, size_t bytes)
{
    return layout->node_count > 2 && layout->fewest_per_node > 1 &&
           bytes * layout->node_count <= MIN(GATHERED_SUMS_BYTES, select_box_bytes(layout));
}

size_t select_summed_block_bytes(const struct layout *layout)
{
    size_t blocks = (size_t)layout->node_count * howmany(layout->most_per_node, layout->fewest_per_node);
    return select_box_bytes(layout) / blocks / LINE_BYTES * LINE_BYTES;
}

bool select_scatters_sums(const struct layout *layout, const struct work *work)
{
    return work->kind == CALL_REDUCE_SCATTER &&
           MIN(work->bytes, select_summed_block_bytes(layout)) >= SCATTERED_SUM_BYTES;
}

bool select_moves_in_levels(const struct layout *layout, const struct work *work)
{
    if (layout->node_count == 1 || work->kind == CALL_ALLTOALLV)
        return false;
    if (work->kind == CALL_BROADCAST)
        return layout->fewest_per_node > 1 && work->bytes > STRIPED_BROADCAST_BYTES;
    if (work->kind == CALL_ALLGATHER || work->kind == CALL_ALLGATHERV)
        return layout->size > 2;
    return layout->most_per_node > 1 && work->bytes <= BUNDLED_BLOCK_BYTES &&
           work->bytes * layout->most_per_node * layout->size <= select_stage_bytes(layout);
}

/* A chain sends the least, but takes a window for each node to fill. */
int select_broadcast_arity(const struct layout *layout, size_t bytes)
{
    if (bytes / layout->fewest_per_node >= (size_t)(layout->node_count - 1) * SELECT_WINDOW_BYTES)
        return 1;
    return bytes > STRIPED_BROADCAST_BYTES ? 2 : MIN(MAX(layout->fewest_per_node, 2), MOST_ARITY);
}

int select_slice_owners(const struct layout *layout, size_t bytes)
{
    if (layout->node_count > 1)
        return select_stripes(bytes, layout->fewest_per_node);
    /* For a pair, slices would move as many bytes in two hops. */
    return layout->size <= 2 || bytes * (layout->size - 1) <= SELECT_DIRECT_READ_BYTES ? 0 : layout->size;
}

size_t select_block_piece_bytes(const struct layout *layout)
{
    return (size_t)MAX(SELECT_PIECE_BYTES / LINE_BYTES / layout->size, 1) * LINE_BYTES;
}

/* The ranks of an alltoallv know only their own counts. */
bool select_is_worth_asking(const struct layout *layout, const struct work *work)
{
    bool has_blocks = work_sends_blocks(work) || work_receives_blocks(work);
    if (layout->node_count > 1 || work->kind == CALL_ALLTOALLV)
        return false;
    if (call_has_root(work->kind))
        return work->bytes > (has_blocks ? ASKING_ROOTED_BLOCK_BYTES : ASKING_BROADCAST_BYTES);
    return work->bytes * (has_blocks ? layout->size : 1) > ASKING_TOTAL_BYTES;
}

/* Elsewhere all ranks are as busy either way, and the kernel's copy is the slower. */
bool select_attaches(const struct layout *layout, const struct work *work)
{
    return work->kind == CALL_SCATTER || work->kind == CALL_GATHER ||
           (work->kind == CALL_BROADCAST && layout->size == 2);
}

bool select_relays_whole(const struct layout *layout, const struct work *work)
{
    if (work_combines(work))
        return true;
    return layout->node_count > 1 && work->kind != CALL_ALLGATHERV && work->kind != CALL_ALLTOALLV &&
           (layout->most_per_node == 1 || work->kind == CALL_BROADCAST ||
            select_moves_in_levels(layout, work));
}
