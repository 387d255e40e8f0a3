/* New teams from the ranks of one. */
#pragma once

#include "libgcomm/collective/team.h"

struct wish {
    int color; /* or GCOMM_NO_COLOR */
    int key;
    int count; /* of ranks that the caller becomes */
};

/* Every rank calls it, within `call`. `parts` gets a team for each rank that the caller becomes, or none. */
gcomm_status_t team_split(struct team *team, struct call call, struct wish wish, struct team **parts);

/* Of ranks start, start + stride and so on, among which the caller is. Only they call it, and it waits for
 * nobody. They give the same `id`, which no earlier team has had. */
gcomm_status_t team_found_strided(const struct team *team, uint64_t id, int start, int stride, int size,
                                  struct team **part);

/* The same for those ranks, which include the caller. They need give no id, but call it equally often. */
gcomm_status_t team_pick(struct team *team, const int *ranks, int count, struct team **part);

/* A loose team that comes of no other, in which the caller is `rank`. It fills in the name and `self`. */
gcomm_status_t team_found_loose(struct founding founding, int rank, struct team **team);
