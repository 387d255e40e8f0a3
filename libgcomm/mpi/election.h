/* Whether a collective goes through libgcomm. All ranks must take the same way, and none knows the others'
 * buffers, so they vote. Whether they do rests only on what MPI makes the same at all of them: the size of
 * the data, and the communicator's earlier votes. */
#pragma once

#include "libgcomm/mpi/buffers.h"

/* A quick look at a call without GPU buffers: true only if it has no vote. It has then been counted, and must
 * not come to election_serve. */
bool election_pass_over(const struct routine *routine, const word *arguments);

/* Returns true if the call has been made. */
bool election_serve(const struct buffers *buffers, bool uses_gpu);
