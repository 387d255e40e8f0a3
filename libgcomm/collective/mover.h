/* How the host's algorithms reach the user's buffers, where those may be on a GPU. */
#pragma once

#include "kernels/cpu_reduce.h"
#include "libgcomm/base/error.h"

#include <string.h>

enum move {
    MOVE_FROM_USER,
    MOVE_TO_USER,
    MOVE_WITHIN_USER,
};

struct mover {
    gcomm_status_t (*copy)(const struct mover *mover, enum move move, char *to, const char *from,
                           size_t bytes);
    bool may_use_depots; /* the thread may call CUDA, and wait for the GPU */
};

/* With NULL for the mover, all is host memory. */
static inline gcomm_status_t mover_copy(const struct mover *mover, enum move move, char *to, const char *from,
                                        size_t bytes, bool streaming)
{
    if (to == from || !bytes)
        return GCOMM_OK;
    if (mover)
        return mover->copy(mover, move, to, from, bytes);
    cpu_copy(to, from, bytes, streaming, NULL);
    return GCOMM_OK;
}
