/* Asks another process whether one of its ranks still takes part in a team. Its progress thread answers. */
#pragma once

#include "libgcomm/boot/farewell.h"
#include "libgcomm/boot/roster.h"

/* It does not wait for a process that is stopped or gone, and then gives an empty farewell. */
struct farewell inquiry_make(const struct roster *roster, int process, uint64_t team_id, int rank);
