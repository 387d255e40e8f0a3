/* Programs on the NCCL face, each of which checks its own results. They run on a GPU if there is one. */
#pragma once

#include "libgcomm/include/nccl/nccl.h"

#include <stdbool.h>

// clang-format off
#define SCENES(X)                                                                                      \
    X(calls) X(graph) X(init_forms) X(one_thread) X(two_each) X(split) X(shrink) X(revoke) X(killed)   \
    X(disagree) X(leaves) X(aborts) X(late) X(bad_joins) X(arguments) X(overdue) X(suspended)          \
    X(local_calls) X(stuck_split) X(open_group) X(stopped_maker) X(failed_join)
// clang-format on
#define SCENE_DECLARATION(name) void scene_##name(void);
SCENES(SCENE_DECLARATION)

/* Of the processes. */
extern int own_rank, process_count;
extern bool has_gpu;
extern cudaStream_t stream;

#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
#define OK(call) EXPECT((call) == ncclSuccess)
/* It fails so, and the last error matches a shell pattern. */
#define FAILS(call, result, pattern) EXPECT((call) == (result) && last_error_is(pattern))

_Noreturn void fail(const char *file, int line, const char *condition);
bool last_error_is(const char *pattern);

/* Through files in the current folder. Every process makes these calls in the same order. */
ncclUniqueId share_id(int maker);
void meet(void);

/* A communicator of all the processes. */
ncclComm_t join(void);

/* The state, once it is other than ncclInProgress. */
ncclResult_t await_comm(ncclComm_t comm);

/* For a call that has returned `queued`: waits for the stream, and gives the first error. */
ncclResult_t outcome(ncclResult_t queued, ncclComm_t comm);

cudaStream_t new_stream(void);
void synchronize(cudaStream_t which);

/* Memory for calls, which starts as a copy of `from`. */
void *upload(const void *from, size_t bytes);
void copy(void *to, const void *from, size_t bytes);

/* Sums rank + 1 over the communicator, which must be as given. */
void check_comm(ncclComm_t comm, int rank, int size);
