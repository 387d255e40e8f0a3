/* nvshmem.h: making and destroying teams. */
#include "libgcomm/nvshmem/gpu.h"
#include "libgcomm/nvshmem/teams.h"

static gcomm_team_t find_parent(const char *function, nvshmem_team_t handle)
{
    if (handle == NVSHMEM_TEAM_INVALID)
        return NULL;
    gpu_set_up(function);
    return teams_find(function, handle)->team;
}

static struct nvshmem_team describe(gcomm_team_t part, const nvshmem_team_config_t *config, long mask)
{
    return (struct nvshmem_team){part, .context_count = config && mask & NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS
                                                            ? config->num_contexts
                                                            : 0};
}

int nvshmem_team_split_strided(nvshmem_team_t parent_team, int start, int stride, int size,
                               const nvshmem_team_config_t *config, long config_mask,
                               nvshmem_team_t *new_team)
{
    gcomm_team_t parent = find_parent(__func__, parent_team), part;
    *new_team = NVSHMEM_TEAM_INVALID;
    return !parent || !gcommi_team_split_strided(__func__, parent, start, stride, size, &part) ||
           !teams_add(__func__, parent, describe(part, config, config_mask), new_team);
}

int nvshmem_team_split_2d(nvshmem_team_t parent_team, int xrange, const nvshmem_team_config_t *xaxis_config,
                          long xaxis_mask, nvshmem_team_t *xaxis_team,
                          const nvshmem_team_config_t *yaxis_config, long yaxis_mask,
                          nvshmem_team_t *yaxis_team)
{
    gcomm_team_t parent = find_parent(__func__, parent_team), row, column;
    *xaxis_team = *yaxis_team = NVSHMEM_TEAM_INVALID;
    if (!parent || !gcommi_team_split_2d(__func__, parent, xrange, &row, &column))
        return 1;
    bool has_row = teams_add(__func__, parent, describe(row, xaxis_config, xaxis_mask), xaxis_team);
    if (teams_add(__func__, parent, describe(column, yaxis_config, yaxis_mask), yaxis_team))
        return 0;
    if (has_row)
        teams_remove(__func__, *xaxis_team);
    *xaxis_team = NVSHMEM_TEAM_INVALID;
    return 1;
}

void nvshmem_team_get_config(nvshmem_team_t team, nvshmem_team_config_t *config)
{
    if (team != NVSHMEM_TEAM_INVALID)
        config->num_contexts = teams_find(__func__, team)->context_count;
}

void nvshmem_team_destroy(nvshmem_team_t team)
{
    if (team == NVSHMEM_TEAM_INVALID)
        return;
    teams_find(__func__, team);
    if (team <= NVSHMEMX_TEAM_SAME_MYPE_NODE)
        gcommi_refuse(__func__, "the team is predefined; destroy only teams that came of a split");
    /* Its last flags may still be on their way. */
    gcomm_nvshmem_quiet(__func__);
    teams_remove(__func__, team);
}
