/* The target's end of a link on which a PE of another node sends its requests. Nothing here waits, so one
 * guest never holds up another. */
#pragma once

#include "libgcomm/onesided/frame.h"
#include "libgcomm/transport/link_end.h"

#include <stdlib.h>

struct guest {
    struct link_end end;
    struct net_message incoming; /* the start of a frame, and then its rest */
    bool has_start;
    struct frame_outcome outcome;
    struct frame frame;
    struct frame_buffers buffers;
};

void guest_begin(struct guest *guest, struct link_end end);

static inline void guest_release(struct guest *guest)
{
    free(guest->buffers.staging);
}

/* Gets on with one frame. Returns false once the link is of no use. */
bool guest_advance(struct guest *guest, bool *has_moved);

static inline bool guest_is_replying(const struct guest *guest)
{
    return !net_is_done(&guest->outcome.replies) || !net_is_done(&guest->outcome.large_get);
}

/* Whether it only waits for the next frame. */
static inline bool guest_is_idle(const struct guest *guest)
{
    return !guest_is_replying(guest) && net_is_done(&guest->outcome.large_put) && !guest->has_start;
}
