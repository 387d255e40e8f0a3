/* Sets the PE's GPU up for one-sided calls. Every PE calls the first two, after core_start. */
#pragma once

#include "libgcomm/collective/team.h"

#include <gcomm_gpu_state.h>

/* On the thread's current GPU. `for_kernels` is what each module's constant memory is to hold. */
gcomm_status_t gpu_core_open(struct team *world, struct call call, struct gcomm_gpu_state *for_kernels);

/* In the PE's context, like the rest. Nothing may be on its way. */
gcomm_status_t gpu_core_close(struct team *world, struct call call);

/* Tells kernels of the team, under that index; with NULL, that there is none. */
gcomm_status_t gpu_core_set_team(int index, const struct team *team);

/* Fills the constant memory of a CUmodule or a CUlibrary. */
gcomm_status_t gpu_core_tell_module(void *handle, bool is_library, const struct gcomm_gpu_state *state);

/* That a kernel may keep waiting, if a multiprocessor holds `each` of them. */
gcomm_status_t gpu_core_count_blocks(const struct team *world, int each, int threads, int *count);
