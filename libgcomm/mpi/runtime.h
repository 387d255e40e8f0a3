/* libgcomm, which is loaded only once a call needs it: a process without GPU buffers never sees it. */
#pragma once

#include "libgcomm/api/for_mpi.h"

// clang-format off
#define RUNTIME_FUNCTIONS(X)                                                                          \
    X(gcomm_size) X(gcomm_barrier) X(gcomm_broadcast) X(gcomm_reduce) X(gcomm_allreduce) \
    X(gcomm_reduce_scatter) X(gcomm_gather) X(gcomm_scatter) X(gcomm_allgather) X(gcomm_allgatherv)   \
    X(gcomm_alltoall) X(gcomm_alltoallv_on_stream)                                                    \
    X(gcommi_task_rank) X(gcommi_end_step) X(gcommi_team_of) X(gcommi_while_waiting)
// clang-format on

#define RUNTIME_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
extern struct runtime {
    RUNTIME_FUNCTIONS(RUNTIME_FIELD)
} runtime;

/* Fills `runtime`. Returns NULL, or why it cannot be used. */
const char *runtime_load(void);

/* Prints one message for the step, and ends it. */
__attribute__((cold, format(printf, 2, 3))) _Noreturn void runtime_fail(const char *function,
                                                                        const char *format, ...);

/* For a status of libgcomm/base. */
void runtime_check(const char *function, gcomm_status_t status);

/* Zeroed. It ends the step if memory has run out. */
void *runtime_allocate(const char *function, size_t count, size_t size);
