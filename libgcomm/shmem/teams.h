/* OpenSHMEM's teams. A context is only a team under another type: all share the process's links. */
#pragma once

#include "libgcomm/shmem/face.h"

#include <sys/queue.h>

struct gcomm_shmem_team {
    LIST_ENTRY(gcomm_shmem_team) entry;
    gcomm_team_t team;
    int rank, size;
    int *pes; /* in the world, by rank */
    int context_count;
};

void teams_open(const char *function);

/* After a barrier. */
void teams_close(void);

/* Refuses SHMEM_TEAM_INVALID. */
struct gcomm_shmem_team *teams_find(const char *function, shmem_team_t handle);

int teams_translate(const char *function, shmem_ctx_t ctx, int pe);

/* What that PE of the context is in the world. */
FACE_INLINE int teams_world_pe(const char *function, shmem_ctx_t ctx, int pe)
{
    return ctx == SHMEM_CTX_DEFAULT ? pe : teams_translate(function, ctx, pe);
}
