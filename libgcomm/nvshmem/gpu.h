/* The PE's GPU is set up by the first collective call after the program has chosen it. */
#pragma once

#include "libgcomm/api/onesided_gpu.h"

#include <gcomm_nvshmem_host.h>

/* Has no heap until then. */
extern struct gcomm_gpu_state gpu_state;

/* For a collective call. Until then, every team has all PEs in it or in its like. */
void gpu_set_up(const char *function);

/* For any other. */
void gpu_require(const char *function);

void gpu_tear_down(const char *function);
