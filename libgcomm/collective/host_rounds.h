/* Moves blocks among the ranks of one node, where each needs all the others' and so none could run ahead. */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/mover.h"

/* Gives each rank `bytes` of its block of `send`, in one round, and points `received[rank]` at what came from
 * it. That stays until the next round. The caller's own is left where it is. The lane is connected. */
gcomm_status_t host_deal(struct lane *lane, struct call call, const char *send, size_t stride, size_t bytes,
                         const struct mover *mover, char **received);

/* The most that host_deal takes. */
static inline size_t host_deal_limit(const struct shm *shm)
{
    return shm->size == 2 ? shm->note_bytes : shm->box_bytes;
}

gcomm_status_t host_alltoall(struct lane *lane, const struct work *work, const struct mover *mover);

/* Takes blocks that differ too. */
gcomm_status_t host_allgather(struct lane *lane, const struct work *work, const struct mover *mover);
