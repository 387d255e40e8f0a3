#include "libgcomm/collective/host.h"

#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/host_reduce.h"
#include "libgcomm/collective/host_rounds.h"
#include "libgcomm/collective/levels.h"
#include "libgcomm/collective/select.h"

#include <stdlib.h>

static inline gcomm_status_t reduce_piece(struct lane *lane, const struct piece *piece, size_t stride)
{
    const struct layout *layout = lane->layout;
    enum call_kind kind = piece->whole->kind;
    if (layout->size == 1 || (kind == CALL_REDUCE && select_reduces_in_pipes(layout, piece->bytes)))
        return host_reduce_in_pipes(lane, piece);
    TRY(lane_connect(lane));
    if (layout->node_count > 1)
        return select_scatters_sums(layout, piece->whole) ? levels_reduce_blocks(lane, piece, stride)
                                                          : levels_reduce(lane, piece);
    return kind == CALL_REDUCE_SCATTER ? host_reduce_blocks(lane, piece, stride)
                                       : host_reduce_vector(lane, piece);
}

/* Whether every rank gets the whole result, and keeps what it wants of it. */
static bool gets_too_much(const struct layout *layout, const struct work *work)
{
    return layout->node_count > 1 && call_traits(work->kind)->getters != PARTY_ALL &&
           !select_scatters_sums(layout, work);
}

static gcomm_status_t reduce_staged(struct lane *lane, const struct piece *piece, const struct mover *mover)
{
    const struct layout *layout = lane->layout;
    const struct work *whole = piece->whole;
    size_t bytes = piece->bytes, blocks = work_sends_blocks(whole) ? layout->size : 1;
    if (!lane->staging && !(lane->staging = malloc(select_staging_bytes(layout))))
        return FAIL_SYSTEM("allocate a staging buffer");
    char *staging = lane->staging, *result = staging + (blocks > 1 ? layout->rank * bytes : 0);
    bool is_contiguous = blocks == 1 || bytes == work_stride(whole);
    for (size_t i = 0; i < (is_contiguous ? 1 : blocks); i++)
        TRY(mover_copy(mover, MOVE_FROM_USER, staging + i * bytes, piece->send + i * work_stride(whole),
                       is_contiguous ? blocks * bytes : bytes, false));
    struct piece staged = {piece->call, piece->reduction, false, staging, result, bytes, whole};
    if (whole->op == GCOMM_SCALED_SUM) {
        cpu_reduce(piece->reduction,
                   &(struct cpu_reduce_job){&staging, 1, staging, blocks * bytes, .operand = whole->scale});
        staged.reduction = reduction_find(whole->type, GCOMM_SUM);
    }
    if (gets_too_much(layout, whole)) {
        staged.recv = staging;
        staged.bytes *= blocks;
    }
    TRY(reduce_piece(lane, &staged, bytes));
    return mover_copy(mover, MOVE_TO_USER, piece->recv, result, work_gets(whole, layout->rank) ? bytes : 0,
                      piece->streaming);
}

static gcomm_status_t reduce(struct lane *lane, const struct work *work, const struct mover *mover)
{
    const struct layout *layout = lane->layout;
    bool is_staged = mover || work->op == GCOMM_SCALED_SUM || gets_too_much(layout, work);
    struct piece all = {work->call,
                        reduction_find(work->type, work->op),
                        work->send != work->recv && select_streaming(layout, work->bytes),
                        work->send,
                        work->recv,
                        work->bytes,
                        work};
    size_t most = select_piece_bytes(layout, work_sends_blocks(work)), offset = 0;
    do {
        struct piece piece = piece_part(&all, offset, most);
        TRY(is_staged ? reduce_staged(lane, &piece, mover) : reduce_piece(lane, &piece, work_stride(work)));
        offset += most;
    } while (offset < work->bytes);
    return GCOMM_OK;
}

static gcomm_status_t scatter_to_all(struct lane *lane, const struct work *work, const struct mover *mover)
{
    const struct layout *layout = lane->layout;
    bool is_root = layout->rank == work->root;
    char blocks[SELECT_SHARED_SCATTER_BYTES];
    struct transfer all = {work->call,
                           work->send,
                           blocks,
                           work->bytes * layout->size,
                           .peer = work->root,
                           .way = is_root ? TRANSFER_OUT : TRANSFER_IN,
                           .route = ROUTE_NODE};
    TRY(exchange(lane, &all, 1, is_root ? mover : NULL));
    return mover_copy(mover, is_root ? MOVE_WITHIN_USER : MOVE_TO_USER, work->recv,
                      (is_root ? work->send : blocks) + layout->rank * work->bytes, work->bytes, false);
}

static gcomm_status_t move(struct lane *lane, const struct work *work, const struct mover *mover)
{
    TRY(lane_allocate_transfers(lane));
    int count = transfer_list(lane->layout, work, true, lane->transfers);
    /* With a root, a pipe's two copies run side by side. */
    for (int i = 0; select_offers(work->bytes) && call_has_root(work->kind) && i < count; i++)
        lane->transfers[i].keeps_to_itself = true;
    return exchange(lane, lane->transfers, count, mover);
}

gcomm_status_t host_collective(struct lane *lane, const struct work *work, const struct mover *mover)
{
    const struct layout *layout = lane->layout;
    bool is_on_a_node = layout->node_count == 1 && layout->size > 1;
    if (work_combines(work))
        return reduce(lane, work, mover);
    if (is_on_a_node && work->kind == CALL_ALLTOALL)
        return host_alltoall(lane, work, mover);
    if (is_on_a_node && (work->kind == CALL_ALLGATHER || work->kind == CALL_ALLGATHERV))
        return host_allgather(lane, work, mover);
    if (select_moves_in_levels(layout, work))
        return levels_move(lane, work, mover);
    if (work->kind == CALL_SCATTER && select_scatters_to_all(layout, work->bytes))
        return scatter_to_all(lane, work, mover);
    return move(lane, work, mover);
}

gcomm_status_t host_combine(struct lane *lane, struct call call, gcomm_type_t type, gcomm_op_t op, void *data,
                            size_t bytes)
{
    call.turn = lane->turn;
    return reduce(lane,
                  &(struct work){call, CALL_ALLREDUCE, type, op, .send = data, .recv = data, .bytes = bytes},
                  NULL);
}
