/* Sets the one-sided layer up. PEs are the ranks of GCOMM_WORLD. */
#pragma once

#include "libgcomm/collective/team.h"

/* Every PE calls it, once, within `call`. */
gcomm_status_t core_start(struct team *world, struct call call);

/* Starts to serve requests, unless it does. On one node, only GPUs need that. */
gcomm_status_t core_serve(const struct team *world);

/* That of its waits and errors. NULL until it has started. */
struct standing *core_standing(void);
