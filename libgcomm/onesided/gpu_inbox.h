/* The host's way to its GPU's memory, from any thread. It only leaves orders in pinned memory, since a CUDA
 * call could wait for a kernel that waits for them. A thread of its own launches the agent. */
#pragma once

#include "libgcomm/onesided/frame.h"

/* In the PE's context. */
gcomm_status_t gpu_inbox_start(void);
void gpu_inbox_stop(void);

/* For any of the GPU's global memory. An error ends the step. */
extern const struct frame_gpu gpu_inbox;
