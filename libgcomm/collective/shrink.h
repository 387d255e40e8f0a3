/* How a team ends. An error here has been through standing_fail, in the name of the API's `function`. */
#pragma once

#include "libgcomm/collective/team.h"

/* Every member that is left calls it. `survivors` is the team itself if that has not failed. Otherwise the
 * team keeps only its layout. */
gcomm_status_t team_shrink(struct team *team, const char *function, struct team **survivors);

/* Every member calls it. It is freed whatever happens, and if it had failed, without waiting for others. */
gcomm_status_t team_free(struct team *team, const char *function);

/* The same without a call, once no member can be in one. */
void team_drop(struct team *team);
