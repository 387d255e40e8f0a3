/* NVSHMEM's teams. A handle is an index, the same at all members, into this table and the GPU's. */
#pragma once

#include <gcomm_nvshmem_host.h>

struct nvshmem_team {
    gcomm_team_t team;
    int context_count;
};

void teams_open(const char *function);

/* Every PE calls it. Unless they are near one another, each has NVSHMEM_TEAM_SHARED to itself. */
void teams_show_to_gpu(const char *function, bool is_node_near);

void teams_close(const char *function);

/* Refuses a call that is not between teams_open and teams_close. */
void teams_check_open(const char *function);

/* Refuses any that is not there. */
const struct nvshmem_team *teams_find(const char *function, nvshmem_team_t handle);

/* Every member of `parent` calls it, with its part or NULL. It returns false at all if they have no index in
 * common, and frees the part. */
bool teams_add(const char *function, gcomm_team_t parent, struct nvshmem_team part, nvshmem_team_t *handle);

void teams_remove(const char *function, nvshmem_team_t handle);
