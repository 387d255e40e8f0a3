/* Moves one transfer a step further, without waiting: through a pipe on the node, or over a link. */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/mover.h"
#include "libgcomm/collective/select.h"

static inline struct wire *wire_of(const struct lane *lane, const struct transfer *transfer)
{
    struct wire **wires = lane->wires[transfer->route][transfer->way != TRANSFER_OUT];
    return wires ? wires[transfer->peer] : NULL;
}

/* The sender makes the wire, and so never waits for the receiver's call; for collectives between nodes, the
 * lower rank does. Until then the other finds it not open. */
gcomm_status_t wire_open(struct lane *lane, const struct transfer *transfer, struct wire **opened);

gcomm_status_t wire_advance_on_link(struct wire *wire, struct transfer *transfer, const struct mover *mover,
                                    bool *has_moved);

static inline bool wire_may_go_on(const struct transfer *transfer, size_t bytes)
{
    return !transfer->follows || transfer[-transfer->follows].done >= transfer->done + bytes;
}

/* For a large transfer, which the receiver may read from the sender's buffer instead. Returns false once it
 * is clear that it must go through the pipe. */
bool wire_offer(const struct lane *lane, struct wire *wire, struct transfer *transfer, bool *has_moved);

/* The same for a message that may be on a GPU: it goes through a depot, until it keeps to itself. */
gcomm_status_t wire_offer_in_depot(const struct lane *lane, struct wire *wire, struct transfer *transfer,
                                   bool *has_moved);
gcomm_status_t wire_take_offer(const struct lane *lane, struct wire *wire, struct transfer *transfer,
                               const struct mover *mover);

static inline gcomm_status_t wire_advance_in_pipe(const struct lane *lane, struct wire *wire,
                                                  struct transfer *transfer, const struct mover *mover,
                                                  bool *has_moved)
{
    struct pipe *pipe = &wire->pipe;
    uint32_t bytes = MIN(transfer->bytes - transfer->done, pipe_chunk_bytes(pipe));
    if (transfer->way == TRANSFER_OUT) {
        bool offers = select_offers(transfer->bytes) && !transfer->keeps_to_itself;
        if (offers && mover && mover->may_use_depots && transfer->route == ROUTE_MESSAGE)
            return wire_offer_in_depot(lane, wire, transfer, has_moved);
        if ((offers && !mover && wire_offer(lane, wire, transfer, has_moved)) ||
            !wire_may_go_on(transfer, bytes) || !pipe_has_room(pipe, bytes))
            return GCOMM_OK;
        TRY(mover_copy(mover, MOVE_FROM_USER, pipe_data(pipe, bytes), transfer->from + transfer->done, bytes,
                       false));
        pipe_post(pipe, transfer->call, bytes, false);
    } else if (!pipe_has_chunk(pipe) || !wire_may_go_on(transfer, bytes)) {
        return GCOMM_OK;
    } else if (!call_equals(pipe_slot(pipe)->call, transfer->call)) {
        return channel_fail_mismatch(&lane->channel, transfer->call, transfer->peer, pipe_slot(pipe)->call);
    } else if (pipe_slot(pipe)->is_question) {
        *has_moved = true;
        return wire_take_offer(lane, wire, transfer, mover);
    } else if (transfer->way == TRANSFER_PEEK) {
        transfer->from = pipe_data(pipe, bytes);
    } else {
        TRY(mover_copy(mover, MOVE_TO_USER, transfer->to + transfer->done, pipe_data(pipe, bytes), bytes,
                       select_streaming(lane->layout, transfer->bytes)));
        pipe_release(pipe, bytes);
    }
    transfer->done += bytes;
    transfer->is_done = transfer->done == transfer->bytes;
    *has_moved = true;
    return GCOMM_OK;
}
