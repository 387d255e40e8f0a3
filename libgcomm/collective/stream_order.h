/* A team's calls share its buffers, so each follows the last even on another stream. An event after every
 * call would cost as much as a small call itself: instead the work counts itself off on the device, and only
 * a change of stream waits for that count. Within one capture, graph edges do the same. */
#pragma once

#include "libgcomm/base/cuda.h"

struct stream_order {
    uint32_t *finished; /* on the device */
    uint32_t queued;
    unsigned long long stream_id;

    CUevent captured;
    cuuint64_t capture_id;
    CUstream captured_stream;
};

struct stream_turn {
    CUstream stream;
    bool captured;
    uint32_t self_counted; /* what the turn's kernels add to `finished`, if they do */
};

/* `finished` is on the device, and 0. */
gcomm_status_t stream_order_init(struct stream_order *order, uint32_t *finished);

void stream_order_release(struct stream_order *order);

gcomm_status_t stream_order_begin(struct stream_order *order, CUstream stream, struct stream_turn *turn);
gcomm_status_t stream_order_end(struct stream_order *order, const struct stream_turn *turn);

/* Waits for the calls so far, on `stream`. Where graphs may hold some, that takes the whole context. */
gcomm_status_t stream_order_drain(struct stream_order *order, CUstream stream);
