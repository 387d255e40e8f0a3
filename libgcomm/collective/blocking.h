/* Calls that return when they are done. They take any memory, which may differ from rank to rank. */
#pragma once

#include "libgcomm/collective/team.h"

gcomm_status_t blocking_collective(struct team *team, struct work *work);

gcomm_status_t blocking_messages(struct team *team, struct transfer *transfers, int count);

/* A barrier that shows `call`. */
gcomm_status_t blocking_meet(struct team *team, struct call call);
