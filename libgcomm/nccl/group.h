/* What a thread has begun since ncclGroupStart. Outside a group each of these takes effect at once. */
#pragma once

#include "libgcomm/nccl/job.h"

typedef ncclResult_t group_sequel(ncclComm_t comm);

/* For the result of every call that a group may have: an error fails the group too. */
ncclResult_t group_note(ncclResult_t result);

/* Takes over the caller's hold on a communicator that has a call in the group. */
ncclResult_t group_take_hold(const char *function, ncclComm_t comm);

/* Runs `sequel` after the group's calls, when the group holds no communicator. */
ncclResult_t group_then(const char *function, ncclComm_t comm, group_sequel *sequel);

/* Starts the job, and waits for it if it is blocking. A group waits at its end. */
ncclResult_t group_run(const struct job *job, size_t bytes);
