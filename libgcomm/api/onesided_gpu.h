/* The same as onesided.h, for the GPU's heap. Only a build with CUDA has it. */
#pragma once

#include "kernels/gpu_errands.h"
#include "libgcomm/api/onesided.h"

#include <gcomm_gpu_state.h>

/* For a fault with one number. */
_Noreturn void gcommi_gpu_refuse(const char *function, enum gcomm_gpu_fault_kind kind, uint64_t number);

/* Whether the thread has a current GPU. It may come before gcommi_open. */
bool gcommi_gpu_is_chosen(void);

/* Every PE calls these four, while gcommi_open holds. Peers may use the GPU only after a later barrier. */
void gcommi_gpu_open(const char *function, struct gcomm_gpu_state *for_kernels);
void gcommi_gpu_close(const char *function);
void *gcommi_gpu_allocate(const char *function, struct heap_wish wish);
void gcommi_gpu_free(const char *function, void *block);

/* See gpu_core.h. */
void gcommi_gpu_set_team(const char *function, int index, gcomm_team_t team);
void gcommi_gpu_tell_module(const char *function, void *handle, bool is_library,
                            const struct gcomm_gpu_state *state);
int gcommi_gpu_count_blocks(const char *function, int each, int threads);

void *gcommi_gpu_pointer(const void *address, int pe);

/* Returns false, and does nothing, for memory that GPUs reach anyway. */
bool gcommi_gpu_pin(const char *function, void *address, size_t bytes);
void gcommi_gpu_unpin(const char *function, void *address);

/* For calls that the host waits for. */
gcomm_stream_t gcommi_gpu_own_stream(void);

/* Gives the result of the stream's last errand that had one. */
uint64_t gcommi_gpu_await(const char *function, gcomm_stream_t stream);
void gcommi_gpu_await_all(const char *function);

/* Checks it too. */
void gcommi_gpu_queue(const char *function, const struct gpu_errand *errand, gcomm_stream_t stream);

void gcommi_gpu_check_collective(const char *function, const struct gcomm_gpu_collective *call, int rank,
                                 int size);
