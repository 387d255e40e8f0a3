#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/host_reduce.h"
#include "libgcomm/collective/levels.h"
#include "libgcomm/collective/net_allgather.h"
#include "libgcomm/collective/net_allreduce.h"
#include "libgcomm/collective/select.h"

/* Floats are divided before they are first rounded, lest a node's sum overflow; integers, last. */
static bool divides_last(const struct piece *piece)
{
    return piece->whole->op == GCOMM_AVG && type_is_integer(piece->whole->type);
}

static struct piece as_sum(struct piece piece)
{
    if (piece.whole->op == GCOMM_AVG)
        piece.reduction = reduction_find(piece.whole->type, GCOMM_SUM);
    return piece;
}

/* The other ranks' parts lie `offset` into their boxes. */
static void reduce_on_node(const struct lane *lane, const struct piece *slice, size_t offset)
{
    const struct shm *shm = &lane->shm;
    char *sources[shm->size];
    for (int rank = 0; rank < shm->size; rank++)
        sources[rank] = rank == shm->rank ? (char *)slice->send : shm_box(shm, rank) + offset;
    cpu_reduce(divides_last(slice) ? as_sum(*slice).reduction : slice->reduction,
               &(struct cpu_reduce_job){sources, shm->size, slice->recv, slice->bytes,
                                        .operand = lane->layout->size});
}

static void divide_if_due(const struct lane *lane, const struct piece *slice)
{
    if (divides_last(slice))
        cpu_reduce(slice->reduction, &(struct cpu_reduce_job){&slice->recv, 1, slice->recv, slice->bytes,
                                                              .operand = lane->layout->size});
}

static gcomm_status_t reduce_across_nodes(struct lane *lane, const struct piece *slice)
{
    struct piece sum = as_sum(*slice);
    /* Even alone, a reduction divides, and saturates an 8-bit infinity. */
    if (lane->shm.size > 1 || slice->whole->op == GCOMM_AVG || slice->whole->type == GCOMM_F8_E5M2) {
        reduce_on_node(lane, slice, 0);
        sum.send = sum.recv;
    }
    TRY(net_allreduce(lane, &sum));
    divide_if_due(lane, slice);
    return GCOMM_OK;
}

static void combine_gathered(const struct lane *lane, const struct piece *chunk, const char *gathered,
                             char *room)
{
    struct piece sums = as_sum(*chunk);
    sums.send = gathered;
    if (sums.bytes)
        net_combine_gathered(lane->layout, &sums, room);
    divide_if_due(lane, chunk);
}

static gcomm_status_t reduce_by_gathering(struct lane *lane, const struct piece *chunk,
                                          const struct piece *staged)
{
    if (lane->shm.rank == 0)
        reduce_on_node(lane, staged, 0);
    TRY(net_allgather(lane, &(struct gathering){chunk->call, staged->recv, .span.bytes = chunk->bytes}));
    combine_gathered(lane, chunk, staged->recv, lane->received);
    return GCOMM_OK;
}

static gcomm_status_t reduce_chunk(struct lane *lane, const struct piece *chunk, int owners)
{
    struct shm *shm = &lane->shm;
    bool gathers = select_gathers_sums(lane->layout, chunk->bytes);
    if (shm->size == 1)
        return reduce_across_nodes(lane, chunk);
    struct piece staged = *chunk;
    staged.recv = lane_next_stage(lane);
    host_hand_out_slices(shm, chunk, gathers ? 1 : owners);
    TRY(shm_swap_boxes(shm, chunk->call));
    if (gathers)
        return reduce_by_gathering(lane, chunk, &staged);
    struct piece slice = piece_slice(&staged, shm->rank, owners);
    if (shm->rank < owners)
        TRY(reduce_across_nodes(lane, &slice));
    TRY(shm_round(shm, chunk->call));
    cpu_copy(chunk->recv, staged.recv, chunk->bytes, chunk->streaming, chunk->send + chunk->bytes);
    return GCOMM_OK;
}

gcomm_status_t levels_reduce(struct lane *lane, const struct piece *piece)
{
    return host_reduce_in_chunks(lane, piece, select_slice_owners(lane->layout, piece->bytes), reduce_chunk);
}

/* On each node a block is summed by the rank with its owner's local rank, counted round and round. This lists
 * the owners that a rank of this node sums for, as peers, and returns how many. */
static int list_owners(const struct layout *layout, int summer, struct transfer *transfers)
{
    int count = 0;
    for (int node = 0; node < layout->node_count; node++)
        for (int i = summer; i < layout_node_size(layout, node); i += layout->local_size)
            transfers[count++].peer = layout_node_members(layout, node)[i];
    return count;
}

static gcomm_status_t reduce_blocks(struct lane *lane, const struct piece *chunk, size_t stride)
{
    const struct layout *layout = lane->layout;
    struct shm *shm = &lane->shm;
    struct transfer *transfers = lane->transfers, *next = transfers;
    size_t bytes = chunk->bytes;
    for (int turn = 1; turn < shm->size; turn++)
        for (int i = list_owners(layout, shm_after(shm, turn), transfers); i-- > 0;)
            cpu_copy(shm_box(shm, shm_after(shm, turn)) + i * bytes, chunk->send + transfers[i].peer * stride,
                     bytes, false, NULL);
    char *sums = lane_next_stage(lane) + shm->rank * shm->box_bytes;
    TRY(shm_swap_boxes(shm, chunk->call));
    for (int i = 0, count = list_owners(layout, shm->rank, transfers); i < count; i++) {
        int owner = transfers[i].peer;
        struct piece block = *chunk;
        block.send += owner * stride;
        block.recv = owner == layout->rank ? lane->received : sums + i * bytes;
        reduce_on_node(lane, &block, i * bytes);
        if (owner != layout->rank)
            *next++ = transfer_part(chunk->call, TRANSFER_OUT, owner, block.recv, bytes);
    }
    for (int position = 1; position < layout->node_count; position++) {
        int node = net_node_at(layout, position);
        *next++ = transfer_part(chunk->call, TRANSFER_IN,
                                layout_node_members(layout, node)[shm->rank % layout_node_size(layout, node)],
                                lane->received + position * bytes, bytes);
    }
    TRY(exchange(lane, transfers, (int)(next - transfers), NULL));
    combine_gathered(lane, chunk, lane->received, sums);
    return GCOMM_OK;
}

gcomm_status_t levels_reduce_blocks(struct lane *lane, const struct piece *piece, size_t stride)
{
    size_t most = select_summed_block_bytes(lane->layout);
    TRY(lane_allocate_transfers(lane));
    for (size_t offset = 0; offset < piece->bytes; offset += most) {
        struct piece chunk = piece_part(piece, offset, most);
        TRY(reduce_blocks(lane, &chunk, stride));
    }
    return GCOMM_OK;
}
