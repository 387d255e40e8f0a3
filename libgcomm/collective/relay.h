/* Calls on streams between ranks whose GPUs cannot map one another. A thread takes each through the host's
 * algorithms, while the call's kernel copies for it. So the thread makes no CUDA call, which could wait
 * behind that kernel, and a graph needs nothing kept for it. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/collective/stream_order.h"
#include "libgcomm/collective/team.h"

struct relay;

gcomm_status_t relay_start(struct team *team, struct relay **started);

/* Has the relay do `work` itself, instead of a list of transfers. With `is_summed_on_node` it is a slice that
 * the node's GPUs have reduced, and goes only to the ranks that have the caller's local rank. */
struct gpu_exchange_head relay_plan(const struct layout *layout, const struct work *work,
                                    bool is_summed_on_node);

/* Makes the thread look for one more kernel, which posts to `mailbox`. */
gcomm_status_t relay_announce(struct relay *relay, const struct stream_turn *turn,
                              struct gpu_mailbox **mailbox);

/* Once no stream uses it. */
void relay_release(struct relay *relay);
