/* A collective through host memory, on any number of nodes. */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/mover.h"

/* The call has its turn. */
gcomm_status_t host_collective(struct lane *lane, const struct work *work, const struct mover *mover);

/* For the library's own needs: every rank gets the `op` of all ranks' data. */
gcomm_status_t host_combine(struct lane *lane, struct call call, gcomm_type_t type, gcomm_op_t op, void *data,
                            size_t bytes);

static inline gcomm_status_t host_combine_bytes(struct lane *lane, struct call call, gcomm_op_t op,
                                                void *data, size_t bytes)
{
    return host_combine(lane, call, GCOMM_U8, op, data, bytes);
}
