/* The process's place in its step, found on the first call through any API face, and its teams. */
#pragma once

#include "libgcomm/collective/team.h"

/* Each of these ends the step if the other ranks cannot be found. */
const struct roster *world_roster(void);

/* Returns NULL, and describes the error, if `handle` is no team. */
struct team *world_find_team(gcomm_team_t handle);

/* Returns NULL instead, and leaves the thread's GPU alone. */
const struct roster *world_try_roster(struct progress **progress);

gcomm_status_t world_add_team(struct team *team, gcomm_team_t *handle);

void world_remove_team(const struct team *team);
