/* GPU memory in which one rank leaves data for another on its node. The hosts take turns at it, so no kernel
 * waits, and any kind of GPU buffer will do. */
#pragma once

#include "libgcomm/transport/links.h"

enum {
    DEPOT_BYTES = 8 << 20,
};

/* Each end has one, from its first use on. These two do nothing, and say so, unless the buffer is on the GPU
 * of that use and the ranks' GPUs reach each other. They return once the copy is done. */
struct depot;
gcomm_status_t depot_fill(struct depot **depot, const struct channel *channel, int peer, const char *from,
                          size_t bytes, bool *is_filled);
gcomm_status_t depot_fetch(struct depot **depot, const struct channel *channel, int peer, char *to,
                           size_t bytes, bool *is_fetched);

/* Takes NULL. */
void depot_release(struct depot *depot);
