/* The thread that serves PEs of other nodes whatever this one is doing, and sends what this one has put off.
 * It sleeps whenever it has nothing to do, since it may share a core with the program. */
#pragma once

#include "libgcomm/transport/link_end.h"

/* It calls remote_tick whenever `timer` has run out. */
gcomm_status_t server_start(const struct roster *own, int timer);

/* From any thread. */
void server_take_link(struct link_end end, int pe);
