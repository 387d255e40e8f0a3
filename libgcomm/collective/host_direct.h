/* Large collectives on one node, straight between the ranks' buffers: symmetric ones, or any that the kernel
 * lets them attach. First the ranks tell one another where their buffers are. */
#pragma once

#include "libgcomm/collective/lane.h"

enum placing {
    PLACED_ON_GPU,  /* where the team's kernels can work on all of it */
    PLACED_ON_HOST, /* likewise for the host */
    PLACED_ELSEWHERE,
};

enum direct_outcome {
    DIRECT_DONE,
    DIRECT_ALL_ON_GPUS,
    DIRECT_NOT_POSSIBLE,
};

/* Every rank calls it, and gets the same outcome. */
gcomm_status_t host_direct(struct lane *lane, const struct work *work, enum placing placing,
                           enum direct_outcome *outcome);
