/* All that the rest of the library asks of GPUs. A build without CUDA has it too, in gpu_absent.c. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/collective/mover.h"
#include "libgcomm/collective/team.h"
#include "libgcomm/transport/window.h"

typedef struct CUctx_st *gpu_context_t;

/* CU_STREAM_LEGACY is 1. Most other streams wait for it, and it for them. */
static inline bool gpu_is_legacy_stream(gcomm_stream_t stream)
{
    return (uintptr_t)stream <= 1;
}

gcomm_status_t gpu_load_driver(void);

/* Makes `device` the thread's current one, unless the program has used CUDA already. */
gcomm_status_t gpu_adopt_device(int device);

/* Of that device, or with -1 of the thread's current one. The context is NULL if the process has no GPU. */
gcomm_status_t gpu_find_device(int *ordinal, gpu_context_t *context);

/* Memory that no other rank maps. */
gcomm_status_t gpu_allocate(gpu_context_t context, size_t bytes, void **pointer);
gcomm_status_t gpu_free(void *pointer);

/* Copies to the host after the stream's earlier work, and waits. */
gcomm_status_t gpu_read(gpu_context_t context, void *to, const void *from, size_t bytes,
                        gcomm_stream_t stream);

/* The context of a call on a stream. GCOMM_ERR_ARGUMENT if the team cannot use its buffers there. */
gcomm_status_t gpu_find_context(const struct team *team, const struct work *work, gcomm_stream_t stream,
                                gpu_context_t *context);

/* That of a call without buffers: the team's, the thread's, or that of the rank's device. */
gcomm_status_t gpu_find_own_context(const struct team *team, gpu_context_t *context);

gcomm_status_t gpu_collective_on_stream(struct team *team, const struct work *work, gcomm_stream_t stream,
                                        gpu_context_t context);
gcomm_status_t gpu_messages_on_stream(struct team *team, const struct transfer *transfers, int count,
                                      gcomm_stream_t stream, gpu_context_t context);

struct gpu_needs {
    bool has_collectives;
    const struct transfer *messages;
    int message_count;
};

/* Whether such calls can be queued without waiting for other ranks. They prepare what they need themselves.
 */
bool gpu_is_prepared(const struct team *team, struct gpu_needs needs);
gcomm_status_t gpu_prepare(struct team *team, gpu_context_t context, struct gpu_needs needs);

/* The team's own stream is made to follow `stream`, and then `stream` to follow it. */
gcomm_status_t gpu_fork(struct team *team, gcomm_stream_t stream, gpu_context_t context);
gcomm_status_t gpu_join(struct team *team, gcomm_stream_t stream, gpu_context_t context);
gcomm_stream_t gpu_own_stream(const struct team *team);

/* Whether gpu_collective_blocking can use the buffers. */
bool gpu_takes(const struct team *team, const struct work *work);

/* Whether the team's kernels have turned out to take turns, or to go through the host. */
bool gpu_is_known_to_be_slow(const struct team *team);

/* Needs every rank to call it. */
gcomm_status_t gpu_collective_blocking(struct team *team, const struct work *work);

/* For blocking calls that go through the host. */
extern const struct mover gpu_mover;

/* Instead, if select_fits_shadows: `run` gets the call on copies of its GPU buffers in pinned memory. */
gcomm_status_t gpu_collective_in_shadows(struct team *team, const struct work *work,
                                         gcomm_status_t (*run)(struct team *team, const struct work *work));
void gpu_release_shadows(struct team *team);

/* Every rank calls it. It sets the window's base, part_bytes and gpu. */
gcomm_status_t gpu_map_window(struct team *team, gpu_context_t context, size_t bytes, struct window *window,
                              int *device);

/* Every rank calls it, to map the other parts of a mapping that it has created. */
gcomm_status_t gpu_share_mapping(struct team *team, struct gpu_mapping *mapping);

/* Whether the caller and that rank of its node map each other's GPU memory. */
bool gpu_is_mapped(const struct team *team, int local_rank);

/* These two take a window on the host too. The first waits for all work on its GPU. */
void gpu_drain_window(const struct window *window);
void gpu_unmap_window(struct window *window);

/* Waits for the team's calls on streams. */
gcomm_status_t gpu_drain(struct team *team);

/* For a team that has failed: lets its streams go, and waits for the whole context. */
void gpu_quiesce(struct team *team);

/* After either. */
void gpu_release(struct team *team);
