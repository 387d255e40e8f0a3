/* Calls with large counts, for an MPI that has none. A program that looks for them, as mpi4py does, finds
 * gcomm's wrappers and takes them for the MPI's, so they must work. */
#pragma once

#include "libgcomm/mpi/buffers.h"

struct narrowing {
    int *arrays; /* the counts and displacements, or NULL */
    int position;
    int64_t *wide_position;
};

/* Rewrites the arguments for the form with ints. What does not fit becomes a count of -1, which the MPI
 * refuses. */
void narrowing_begin(struct narrowing *narrowing, const struct buffers *buffers);

void narrowing_end(const struct narrowing *narrowing);
