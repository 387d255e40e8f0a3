/* The sizes at which the library changes its way, found by asking its selectors. */
#pragma once

#include "common/call.h"

enum {
    THRESHOLDS_MOST = 128,
};

/* Each is the first size of a block that takes a new way. They are the same at all ranks. Those of GPU
 * kernels need a team that has had a collective on a GPU. */
int thresholds_find(gcomm_team_t team, enum call_kind kind, bool on_streams, size_t limit,
                    size_t thresholds[THRESHOLDS_MOST]);
