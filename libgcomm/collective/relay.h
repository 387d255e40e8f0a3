/* Calls on streams between ranks whose GPUs cannot map one another. A thread takes each through the host's
 * algorithms, while the call's kernel copies for it. So the thread makes no CUDA call, which could wait
 * behind that kernel, and a graph needs nothing kept for it. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/base/cuda.h"
#include "libgcomm/collective/team.h"

struct relay;

gcomm_status_t relay_start(struct team *team, struct relay **started);

/* Wakes the thread when the stream gets here. The next kernel on it posts to `mailbox`. */
gcomm_status_t relay_announce(struct relay *relay, CUstream stream, struct gpu_mailbox **mailbox);

/* Once no stream uses it. */
void relay_release(struct relay *relay);
