/* Turns calls into kernels on a stream. The context is current, and becomes the team's. */
#pragma once

#include "libgcomm/collective/gpu_team.h"

gcomm_status_t gpu_queue_collective(struct team *team, const struct work *work, CUstream stream);

gcomm_status_t gpu_queue_messages(struct team *team, const struct transfer *transfers, int count,
                                  CUstream stream);
