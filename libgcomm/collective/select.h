/* Picks each algorithm on the host, and its shape. Every choice rests only on facts that all ranks of the
 * team share. Those on the path of every small call are inline. */
#pragma once

#include "libgcomm/collective/layout.h"
#include "libgcomm/collective/work.h"

enum {
    /* Reductions go piece by piece, so that a rank whose data is on a GPU can stage each in turn. */
    SELECT_PIECE_BYTES = 1 << 20,
    SELECT_WINDOW_BYTES = 256 << 10, /* the same, for a transfer between nodes */
    /* From here on, an exchange between nodes is halved at each level instead of repeated. */
    SELECT_HALVING_BYTES = 32 << 10,
    SELECT_MOST_STRANDS = 8, /* that a node's ranks have together */
    SELECT_CALLS_WORTH_A_SETUP =
        1000, /* small ones, which kernels would each make some microseconds shorter */
    SELECT_VOTING_BROADCAST_BYTES = 32 << 10,
    SELECT_SHADOW_BYTES = 256 << 10,

    SELECT_DIRECT_READ_BYTES = 8 << 10, /* the most that a rank reads from its peers' notes to reduce it */
    SELECT_PIPED_READ_BYTES = 32 << 10, /* the same for a root, from their pipes */
    SELECT_DEALT_NOTE_BYTES = 512,
    SELECT_SHARED_SCATTER_BYTES = 4 << 10,
    SELECT_OFFERING_BYTES = 16 << 10,
    SELECT_ASKING_BYTES = 64 << 10,
    SELECT_STREAMING_RANK_BYTES = 2 << 20,
    SELECT_STREAMING_NODE_BYTES = 16 << 20,
};

size_t select_note_bytes(const struct layout *layout);
size_t select_box_bytes(const struct layout *layout);

/* Of a pipe to one rank of the caller's node, or to all. */
uint32_t select_ring_bytes(const struct layout *layout, bool is_shared);

/* See strands.h. */
int select_most_strands(const struct layout *layout);
int select_strands(const struct layout *layout, const struct work *work, int cpus);

/* Of each half of a lane's stage. */
size_t select_stage_bytes(const struct layout *layout);

/* How much of each block a broadcast or an all-gather has on it at once. */
size_t select_staged_part_bytes(const struct layout *layout, const struct work *work);

/* Among how many of a node's ranks, up to `most`, the bytes for another node are shared. */
int select_stripes(size_t bytes, int most);

/* By what factor each step of net_allgather.h multiplies the parts that a node holds. */
int select_gathering_radix(const struct layout *layout);

/* There, for so many bytes from each of a node's ranks. */
bool select_shares_every_trade(size_t bytes);

/* Whether every node gets the sums of all the others, instead of combining them on the way. */
bool select_gathers_sums(const struct layout *layout, size_t bytes);

/* How much of each block levels_reduce_blocks takes at once. */
size_t select_summed_block_bytes(const struct layout *layout);

/* Whether a call between nodes uses that. It sends half as much as an all-reduce, but in more messages. */
bool select_scatters_sums(const struct layout *layout, const struct work *work);

/* See levels.h. Otherwise the data goes from rank to rank. */
bool select_moves_in_levels(const struct layout *layout, const struct work *work);

int select_broadcast_arity(const struct layout *layout, size_t bytes);

/* How many ranks of each node reduce a slice. With none, every rank reduces everything, in one hop. */
int select_slice_owners(const struct layout *layout, size_t bytes);

size_t select_block_piece_bytes(const struct layout *layout);

/* Of one block. */
static inline size_t select_piece_bytes(const struct layout *layout, bool has_blocks)
{
    return has_blocks ? select_block_piece_bytes(layout) : SELECT_PIECE_BYTES;
}

static inline size_t select_staging_bytes(const struct layout *layout)
{
    return MAX(SELECT_PIECE_BYTES, layout->size * select_block_piece_bytes(layout));
}

static inline bool select_reduces_in_pipes(const struct layout *layout, size_t bytes)
{
    return layout->node_count == 1 &&
           (layout->size == 2 || bytes * (layout->size - 1) <= SELECT_PIPED_READ_BYTES);
}

/* Whether a sender lets the receiver of a transfer read it where it is. */
static inline bool select_offers(size_t bytes)
{
    return bytes > SELECT_OFFERING_BYTES;
}

/* Whether the root writes all blocks once, for all to read, instead of a few lines for each rank. */
static inline bool select_scatters_to_all(const struct layout *layout, size_t bytes)
{
    return layout->node_count == 1 && layout->size > 2 && bytes * layout->size <= SELECT_SHARED_SCATTER_BYTES;
}

/* Otherwise in boxes. */
static inline bool select_deals_in_notes(const struct layout *layout, size_t bytes)
{
    return layout->size == 2 || bytes * (layout->size - 1) <= SELECT_DEALT_NOTE_BYTES;
}

/* Whether a message is too large for the caches to be of use. */
static inline bool select_streaming(const struct layout *layout, size_t bytes)
{
    return bytes >= SELECT_STREAMING_RANK_BYTES &&
           bytes * layout->most_per_node >= SELECT_STREAMING_NODE_BYTES;
}

bool select_is_worth_asking(const struct layout *layout, const struct work *work);

/* Whether the ranks first tell one another where their buffers are: see host_direct.h. */
static inline bool select_asks_for_buffers(const struct layout *layout, const struct work *work)
{
    return work->bytes * layout->size > SELECT_ASKING_BYTES && select_is_worth_asking(layout, work);
}

/* Otherwise, whether they may vote on staying on their GPUs. A broadcast's root would rather run ahead. */
static inline bool select_may_vote(const struct layout *layout, const struct work *work)
{
    return layout->node_count == 1 && layout->size > 1 && work->kind != CALL_BARRIER &&
           (work->kind != CALL_BROADCAST || work->bytes > SELECT_VOTING_BROADCAST_BYTES);
}

/* This rests on the rank's own facts, and the others need not know. */
static inline bool select_fits_shadows(const struct work *work)
{
    return MAX(work->send_bytes, work->recv_bytes) <= SELECT_SHADOW_BYTES;
}

/* For a call on a stream that cannot stay on GPUs. Otherwise only its transfers to other nodes are relayed.
 */
bool select_relays_whole(const struct layout *layout, const struct work *work);

/* Whether one copy by the kernel beats two through shared memory. */
bool select_attaches(const struct layout *layout, const struct work *work);
