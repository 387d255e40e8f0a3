#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/piece.h"

/* Reduces `recv`, of a box's size at most, in place among the ranks that have the caller's local rank.
 *
 * The order is a fixed tree. The first nodes pair up until a power of two is left; those leaves then combine
 * with their neighbours, level by level, the lower on the left. */
gcomm_status_t net_allreduce(struct lane *lane, const struct piece *piece);
