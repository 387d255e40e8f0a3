/* The calls that make, start, complete and free requests with shadows. Each returns MPI's error code. */
#pragma once

#include "libgcomm/mpi/requests.h"

/* The request takes over `*arrays`, which the MPI may read for as long as it lasts. */
int completion_post(const struct buffers *buffers, int **arrays);

int completion_serve(const struct routine *routine, word *arguments);
