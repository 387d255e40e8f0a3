/* Host memory for copies of GPU buffers. Pinning is slow, so it is kept for later calls. */
#pragma once

#include "libgcomm/base/cuda.h"

struct lease {
    char *memory;
    size_t bytes;
    bool is_pooled;
};

/* Both need a current context. Memory of which little will be used is neither pinned nor kept. */
gcomm_status_t pool_take(size_t bytes, size_t used_bytes, struct lease *lease);
gcomm_status_t pool_give_back(struct lease lease);
