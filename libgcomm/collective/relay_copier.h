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

static inline size_t copier_slot_bytes(int servers)
{
    return (size_t)GPU_STAGING_BYTES / 2 / servers / SHM_LINE_BYTES * SHM_LINE_BYTES;
}

/* With the standing and `is_stopping` set, for each kernel. */
void copier_begin(struct copier *copier, struct gpu_mailbox *mailbox, int server, int servers);

/* `slot` is the one that the command uses, or NULL. */
gcomm_status_t copier_command(struct copier *copier, struct gpu_command command, struct copier_slot *slot);

/* Until the GPU is done with it. */
gcomm_status_t copier_await(const struct copier *copier, const struct copier_slot *slot);

/* For each failed look at what the GPU is to write. */
gcomm_status_t copier_pause(const struct copier *copier, int64_t since_ns);

/* Both take whole words. */
gcomm_status_t copier_read_lines(const struct copier *copier, void *to, const struct gpu_line *lines,
                                 size_t bytes, uint64_t stamp);
void copier_write_lines(struct gpu_line *lines, const char *from, size_t bytes, uint64_t stamp);
