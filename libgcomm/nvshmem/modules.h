/* The program's source files with kernels, each of which has its own copy of the state. */
#pragma once

#include <gcomm_nvshmem_host.h>

/* Gives it to those that lack it, on the thread's current GPU. */
void modules_load(const char *function, const struct gcomm_gpu_state *state, gcomm_stream_t stream);

/* They all lack it afterwards. */
void modules_forget(void);
