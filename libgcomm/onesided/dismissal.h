/* Ends all PEs at one's wish, without an error, under any launcher. The news goes down a tree, and nobody
 * leaves before all have it: the others would take that for a loss. */
#pragma once

#include "libgcomm/transport/links.h"

void dismissal_prepare(const struct channel *own);

/* Once it returns, the other PEs have flushed their streams, and exit with 0 when the caller has ended. If
 * another PE has begun the same, it may never return. */
gcomm_status_t dismissal_announce(void);

/* From any thread. */
void dismissal_take_link(struct link_end end);

/* For a thread of the library's. Exit handlers would pull things away from under the program's. */
_Noreturn void dismissal_leave(int status);
