/* A collective that the relay does whole. It goes piece by piece through the host's algorithms, in pinned
 * memory: while the host has one piece, the GPU takes the last one away and brings the next. */
#pragma once

#include "libgcomm/collective/relay_copier.h"

/* Fills in a head that has its mailbox. */
gcomm_status_t relay_pieces_plan(const struct layout *layout, const struct work *work, int cpus,
                                 struct gpu_exchange_head *head);

/* The call that the head was planned for. */
struct work relay_pieces_work(const struct layout *layout, const struct gpu_exchange_head *head);

/* One strand's share of it. */
gcomm_status_t relay_pieces_run(struct lane *lane, const struct gpu_exchange_head *head,
                                const struct work *share, struct copier *copier);
