/* The algorithms that combine one piece. The lane is connected, unless they say otherwise. */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/piece.h"

/* With no bytes it is a barrier. On one node it also leaves the result to a root alone. */
gcomm_status_t host_reduce_vector(struct lane *lane, const struct piece *piece);

/* On one node. `send` has a block of `bytes` for each rank, `stride` apart. */
gcomm_status_t host_reduce_blocks(struct lane *lane, const struct piece *piece, size_t stride);

/* On one node, for a root, which the others do not wait for. It needs no connected lane. */
gcomm_status_t host_reduce_in_pipes(struct lane *lane, const struct piece *piece);
