/* Calls on streams between ranks whose GPUs cannot map one another. A thread takes each through the host's
 * algorithms, while the call's kernel copies for it. So the thread makes no CUDA call, which could wait
 * behind that kernel, and a graph needs nothing kept for it. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/collective/stream_order.h"
#include "libgcomm/collective/team.h"

struct relay;

gcomm_status_t relay_start(struct team *team, struct relay **started);

/* Completes the head of the stream's next kernel, and makes the thread look for that. With `work` the relay
 * does the call whole, and otherwise the kernel's transfers that are marked for it. */
gcomm_status_t relay_announce(struct relay *relay, const struct stream_turn *turn, const struct work *work,
                              struct gpu_exchange_head *head);

/* Once no stream uses it. */
void relay_release(struct relay *relay);
