/* What a team needs on its GPU, set up once and ahead of any kernel that waits. Nothing here involves other
 * ranks: see gpu_peers.h. */
#pragma once

#include "libgcomm/collective/gpu_kernel_set.h"
#include "libgcomm/collective/gpu_select.h"
#include "libgcomm/collective/gpu_watch.h"
#include "libgcomm/collective/relay.h"
#include "libgcomm/collective/stream_order.h"
#include "libgcomm/transport/gpu_mapping.h"

/* A rank of the same node. */
struct gpu_peer {
    bool is_met, is_mapped;
    bool takes_turns; /* with this rank, on one GPU */
    int process, device, blocks;
    CUuuid gpu;
    struct gpu_pipe pipe;
};

struct gpu_team {
    CUcontext context;
    int device;
    CUstream stream; /* its own */
    CUevent tie;
    const struct gpu_kernel_set *kernels;
    bool is_under_mps;
    int blocks; /* that it may keep waiting */
    /* On the node. Where that has too many ranks, it is alone. */
    int rank, size;
    struct gpu_mapping *scratch;
    struct gpu_signals *signals;
    struct stream_order order;
    struct gpu_watch watch;
    struct relay *relay; /* once it is needed */
    struct gpu_peer peers[GPU_MAX_RANKS];
    bool has_noticed;
    bool was_light[2]; /* the last kernel that was queued, and the last that was captured */

    /* From its first collective on: */
    bool is_agreed;
    bool is_connected; /* all its ranks map one another */
    struct gpu_capacity capacity;
    struct bulletins bulletins;
};

/* Sets team->gpu, in the current context. A failure leaves what gpu_release takes. */
gcomm_status_t gpu_team_create(struct team *team);

gcomm_status_t gpu_team_refuse_context(int device);

/* The peer's index in `peers`, or -1. */
static inline int gpu_team_index_of(const struct team *team, int peer)
{
    if (team->layout.local_size > GPU_MAX_RANKS)
        return peer == team->layout.rank ? 0 : -1;
    return layout_local_rank_of(&team->layout, peer);
}
