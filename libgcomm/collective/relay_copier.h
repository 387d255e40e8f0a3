/* The host's side of one block that copies for the relay. Commands are queued, so the GPU fills or empties
 * one slot of pinned memory while the host works on the other. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/mover.h"

struct copier {
    struct mover mover; /* first, so that it leads back here */
    struct gpu_server *server;
    struct standing *standing;
    const atomic_bool *is_stopping;
    size_t slot_bytes;
    struct copier_slot {
        char *data;
        uint64_t last_command;
    } slots[2];
    bool turn;
};

/* With the server, the standing and `is_stopping` set, for each kernel. `staging` has room for two slots. */
void copier_begin(struct copier *copier, char *staging, size_t slot_bytes);

/* `slot` is the one that the command uses, or NULL. */
gcomm_status_t copier_command(struct copier *copier, struct gpu_command command, struct copier_slot *slot);

/* Until the GPU is done with it. */
gcomm_status_t copier_await(const struct copier *copier, const struct copier_slot *slot);

/* Until the GPU has counted to `least`. */
gcomm_status_t copier_await_count(const struct copier *copier, const uint64_t *count, uint64_t least);
