/* The algorithms that combine one piece on one node. The lane is connected, unless they say otherwise. */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/piece.h"

/* Cuts the piece into chunks that fill each owner's box. It is inline so that `reduce_chunk` is too. */
__attribute__((always_inline)) static inline gcomm_status_t host_reduce_in_chunks(
    struct lane *lane, const struct piece *piece, int owners,
    gcomm_status_t (*reduce_chunk)(struct lane *lane, const struct piece *chunk, int owners))
{
    size_t most = owners * lane->shm.box_bytes, offset = 0;
    do {
        struct piece chunk = piece_part(piece, offset, most);
        TRY(reduce_chunk(lane, &chunk, owners));
        offset += most;
    } while (offset < piece->bytes);
    return GCOMM_OK;
}

/* Puts each other owner's slice into its box. */
void host_hand_out_slices(const struct shm *shm, const struct piece *chunk, int owners);

/* With no bytes it is a barrier. It also leaves the result to a root alone. */
gcomm_status_t host_reduce_vector(struct lane *lane, const struct piece *piece);

/* `send` has a block of `bytes` for each rank, `stride` apart. */
gcomm_status_t host_reduce_blocks(struct lane *lane, const struct piece *piece, size_t stride);

/* For a root, which the others do not wait for. It needs no connected lane. */
gcomm_status_t host_reduce_in_pipes(struct lane *lane, const struct piece *piece);
