#include "libgcomm/mpi/teams.h"

#include "libgcomm/mpi/abi.h"
#include "libgcomm/mpi/runtime.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_TEAMS = 16, /* each takes 54 MiB of the GPU */
};

/* One call at a time: threads could use a shared team in different orders, and the kernels of more than two
 * teams need not fit on a GPU. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mpi_team *teams, *candidate;
static int team_count;

static struct mpi_team *refuse(const char *obstacle)
{
    static bool has_noticed;
    if (!has_noticed)
        fprintf(stderr, "gcomm: MPI's collectives take GPU data through host memory, because %s\n", obstacle);
    has_noticed = true;
    return NULL;
}

static struct mpi_team *find(const char *function, const int *ranks, int size, int own, unsigned long long id)
{
    size_t bytes = size * sizeof *ranks;
    for (struct mpi_team *team = teams; team; team = team->next)
        if (team->size == size && memcmp(team->ranks, ranks, bytes) == 0)
            return team->context_id == id
                       ? team
                       : refuse("a rank has changed or reset its GPU; keep each rank on one");
    if (team_count >= MOST_TEAMS)
        return refuse("a rank has used them in too many different groups; use fewer communicators");
    if (runtime_load())
        return refuse(runtime_load());
    /* Unlike the others, this obstacle is the whole job's, so one rank speaks for all. */
    if (runtime.gcommi_task_rank() != ranks[own] || runtime.gcomm_size(GCOMM_WORLD) != abi_world_size())
        return own ? NULL
                   : refuse("another launcher has started the ranks; start them with "
                            "`srun --gcomm-provide=mpi`");
    free(candidate);
    candidate = runtime_allocate(function, 1, sizeof *candidate + bytes);
    *candidate = (struct mpi_team){.context_id = id, .size = size};
    memcpy(candidate->ranks, ranks, bytes);
    return candidate;
}

struct mpi_team *teams_acquire(const char *function, const int *ranks, int size, int own, CUcontext context)
{
    unsigned long long id;
    runtime_check(function, CUDA_STATUS(cuCtxGetId, context, &id));
    if (pthread_mutex_trylock(&lock))
        return NULL;
    struct mpi_team *team = find(function, ranks, size, own, id);
    if (!team)
        teams_release();
    return team;
}

gcomm_team_t teams_open(const char *function, struct mpi_team *team)
{
    if (!team->team) {
        team->team = runtime.gcommi_team_of(function, team->ranks, team->size);
        team->next = teams;
        teams = team;
        candidate = NULL;
        team_count++;
    }
    return team->team;
}

void teams_release(void)
{
    pthread_mutex_unlock(&lock);
}
