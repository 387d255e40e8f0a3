/* Queues the host's one-sided calls on a stream, as errands or as copies. They have been checked. It is all
 * in the PE's context. */
#pragma once

#include "kernels/gpu_errands.h"
#include "libgcomm/onesided/gpu_pe.h"

/* For all but a transfer. */
gcomm_status_t gpu_errands_queue(struct gpu_errand errand, CUstream stream);

gcomm_status_t gpu_errands_transfer(const struct gcomm_gpu_transfer *call, char *near_view, CUstream stream);
