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
