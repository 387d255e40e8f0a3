/* libgcomm's teams, one for each list of ranks. Communicators with the same ranks share one, and none is ever
 * freed: that would wait for the other ranks, which MPI_Comm_free in practice does not. */
#pragma once

#include "libgcomm/base/cuda.h"

struct mpi_team {
    struct mpi_team *next;
    gcomm_team_t team; /* NULL until the ranks have first agreed to use it */
    unsigned long long context_id;
    int size;
    int ranks[]; /* in MPI_COMM_WORLD */
};

/* Returns NULL unless the caller could use the team of those ranks now, in that context. Otherwise
 * teams_release must follow. It never waits. */
struct mpi_team *teams_acquire(const char *function, const int *ranks, int size, int own, CUcontext context);

/* Once all its ranks have acquired it. */
gcomm_team_t teams_open(const char *function, struct mpi_team *team);

void teams_release(void);
