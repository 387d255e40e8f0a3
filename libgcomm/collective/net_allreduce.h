/* Combines the nodes' sums in a fixed tree. The first nodes pair up until a power of two is left; those
 * leaves then combine with their neighbours, level by level, the lower on the left. */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/piece.h"

/* Among the ranks that have the caller's local rank, for a box's size at most. It may be in place. */
gcomm_status_t net_allreduce(struct lane *lane, const struct piece *piece);

/* For sums that lie at `send` as net_allgather would put them. `room` is as large as they are together. */
void net_combine_gathered(const struct layout *layout, const struct piece *piece, char *room);
