/* The calling side of a link. */
#pragma once

#include "libgcomm/boot/standing.h"
#include "libgcomm/transport/greeting.h"

/* Waits until the peer's program has started. Sets `fd` to -1 if it has ended. */
gcomm_status_t dial_rank(struct waiter waiter, int peer, struct link_key key, int *fd);

/* Connects without waiting for a rank that is late, or sets `fd` to -1. Returns whether it was refused. */
bool dial_glance(const struct roster *roster, int peer, int *fd);

/* Without gcommd a rank's endpoint ends with it. */
bool dial_is_refused(const struct roster *roster, int peer);
