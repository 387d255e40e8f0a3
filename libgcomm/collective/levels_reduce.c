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

static void reduce_on_node(const struct lane *lane, const struct piece *slice)
{
    const struct shm *shm = &lane->shm;
    char *sources[shm->size];
    for (int rank = 0; rank < shm->size; rank++)
        sources[rank] = rank == shm->rank ? (char *)slice->send : shm_box(shm, rank);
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
        reduce_on_node(lane, slice);
        sum.send = sum.recv;
    }
    TRY(net_allreduce(lane, &sum));
    divide_if_due(lane, slice);
    return GCOMM_OK;
}

static gcomm_status_t reduce_by_gathering(struct lane *lane, const struct piece *chunk,
                                          const struct piece *staged)
{
    if (lane->shm.rank == 0)
        reduce_on_node(lane, staged);
    TRY(net_allgather(lane, &(struct gathering){chunk->call, staged->recv, .span.bytes = chunk->bytes}));
    struct piece sums = as_sum(*chunk);
    sums.send = staged->recv;
    if (sums.bytes)
        net_combine_gathered(lane, &sums);
    divide_if_due(lane, chunk);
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
    int owners = select_slice_owners(lane->layout, piece->bytes);
    size_t most = owners * lane->shm.box_bytes, offset = 0;
    do {
        struct piece chunk = piece_part(piece, offset, most);
        TRY(reduce_chunk(lane, &chunk, owners));
        offset += most;
    } while (offset < piece->bytes);
    return GCOMM_OK;
}
