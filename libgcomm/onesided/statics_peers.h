/* Makes the program's variables symmetric. */
#pragma once

#include "libgcomm/collective/team.h"

/* Every PE calls it, within `call`. If they run different programs, it leaves the variables out. */
gcomm_status_t statics_share(struct team *world, struct call call, bool *are_symmetric);
