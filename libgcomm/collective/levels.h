/* Collectives over several nodes, in levels. A node's ranks put their data together on its stage, share the
 * work of moving it between nodes, and each take what they need. So it crosses the wire once for each node.
 */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/mover.h"
#include "libgcomm/collective/piece.h"

/* Every rank gets the result. The lane is connected. */
gcomm_status_t levels_reduce(struct lane *lane, const struct piece *piece);

/* Each rank gets its own. `send` has a block of `bytes` for each, `stride` apart. */
gcomm_status_t levels_reduce_blocks(struct lane *lane, const struct piece *piece, size_t stride);

/* For a call that select_moves_in_levels. */
gcomm_status_t levels_move(struct lane *lane, const struct work *work, const struct mover *mover);
