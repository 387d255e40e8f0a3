#include "libgcomm/nvshmem/teams.h"

#include "libgcomm/api/onesided_gpu.h"

_Static_assert(GCOMM_GPU_MAX_TEAMS == 64, "a word has a bit for each");

static struct nvshmem_team teams[GCOMM_GPU_MAX_TEAMS];

/* The world is gcomm's own, and so shares its order of calls. */
void teams_open(const char *function)
{
    teams[NVSHMEM_TEAM_WORLD].team = GCOMM_WORLD;
    gcommi_settle(function, gcomm_team_dup(GCOMM_NODE, &teams[NVSHMEM_TEAM_SHARED].team));
    gcommi_settle(function, gcomm_team_dup(GCOMM_NODE, &teams[NVSHMEMX_TEAM_NODE].team));
    gcommi_settle(function, gcomm_team_split(GCOMM_WORLD, gcomm_rank(GCOMM_NODE), 0,
                                             &teams[NVSHMEMX_TEAM_SAME_MYPE_NODE].team));
}

static void show(const char *function, nvshmem_team_t handle)
{
    gcommi_gpu_set_team(function, handle, teams[handle].team);
}

void teams_show_to_gpu(const char *function, bool is_node_near)
{
    gcomm_team_t *shared = &teams[NVSHMEM_TEAM_SHARED].team;
    if (!is_node_near) {
        gcommi_settle(function, gcomm_team_free(*shared));
        gcommi_settle(function,
                      gcomm_team_split(teams[NVSHMEMX_TEAM_NODE].team, gcomm_rank(GCOMM_NODE), 0, shared));
    }
    for (nvshmem_team_t handle = 0; handle <= NVSHMEMX_TEAM_SAME_MYPE_NODE; handle++)
        show(function, handle);
    gcommi_settle(function, gcomm_barrier(GCOMM_WORLD));
}

void teams_close(const char *function)
{
    for (nvshmem_team_t handle = NVSHMEM_TEAM_WORLD + 1; handle < GCOMM_GPU_MAX_TEAMS; handle++)
        gcommi_settle(function, gcomm_team_free(teams[handle].team));
    memset(teams, 0, sizeof teams);
}

void teams_check_open(const char *function)
{
    if (!teams[NVSHMEM_TEAM_WORLD].team)
        gcommi_refuse(function, GCOMMI_CLOSED_TEXT);
}

const struct nvshmem_team *teams_find(const char *function, nvshmem_team_t handle)
{
    if ((unsigned)handle < GCOMM_GPU_MAX_TEAMS && teams[handle].team)
        return &teams[handle];
    teams_check_open(function);
    gcommi_gpu_refuse(function, GCOMM_GPU_NOT_A_TEAM, handle);
}

gcomm_team_t gcomm_nvshmem_team(const char *function, nvshmem_team_t team)
{
    return teams_find(function, team)->team;
}

bool teams_add(const char *function, gcomm_team_t parent, struct nvshmem_team part, nvshmem_team_t *handle)
{
    uint64_t taken = 0;
    for (int index = 0; index < GCOMM_GPU_MAX_TEAMS && part.team; index++)
        taken |= (uint64_t)(teams[index].team != NULL) << index;
    gcommi_settle(function, gcomm_allreduce(&taken, &taken, 1, GCOMM_U64, GCOMM_OR, parent));
    if (!~taken) {
        gcommi_settle(function, gcomm_team_free(part.team));
        return false;
    }
    if (part.team) {
        teams[ *handle = __builtin_ctzll(~taken)] = part;
        show(function, *handle);
    }
    /* No peer's kernel may write to the team before it has been cleared. */
    gcommi_settle(function, gcomm_barrier(parent));
    return true;
}

void teams_remove(const char *function, nvshmem_team_t handle)
{
    gcommi_settle(function, gcomm_team_free(teams[handle].team));
    teams[handle].team = NULL;
    show(function, handle);
}
