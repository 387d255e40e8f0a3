#include "libgcomm/collective/team.h"

#include "libgcomm/collective/gpu.h"

#include <stdlib.h>
#include <string.h>

/* With a slot, the team goes on in it. */
static gcomm_status_t form(struct team *team, const struct founding *founding, struct board_team *slot)
{
    struct standing *standing = &team->standing;
    size_t bytes = founding->member_count * sizeof *founding->members;
    *standing = (struct standing){founding->roster, slot, founding->id, malloc(bytes),
                                  .founder_count = founding->member_count};
    if (!standing->founders)
        return FAIL_SYSTEM("allocate a team");
    memcpy(standing->founders, founding->members, bytes);
    if (slot)
        standing_reopen(standing);
    TRY(layout_create(standing, founding->self, &team->layout));
    for (int rank = 0; rank < team->layout.size; rank++)
        team->siblings += team->layout.members[rank].process == founding->roster->rank;
    lane_init(&team->lane, &team->layout, founding->progress, (struct waiter){standing, BOARD_HOST}, 0);
    return slot ? GCOMM_OK : standing_open(standing, founding->name);
}

static gcomm_status_t create(const struct founding *founding, struct board_team *slot, struct team **created)
{
    struct team *team = calloc(1, sizeof *team);
    if (!team)
        return FAIL_SYSTEM("allocate a team");
    team->scale = 1;
    gcomm_status_t status = form(team, founding, slot);
    if (status == GCOMM_OK)
        *created = team;
    else
        team_destroy(team);
    return status;
}

gcomm_status_t team_create(const struct founding *founding, struct team **created)
{
    return create(founding, NULL, created);
}

gcomm_status_t team_recreate(const struct team *team, struct team **created)
{
    const struct standing *standing = &team->standing;
    struct founding founding = {standing->roster,
                                team->lane.channel.progress,
                                standing->id,
                                NULL,
                                standing->founders,
                                standing->founder_count,
                                team->layout.members[team->layout.rank]};
    TRY(create(&founding, standing->slot, created));
    (*created)->scale = team->scale;
    (*created)->siblings = team->siblings;
    return GCOMM_OK;
}

void team_disconnect(struct team *team)
{
    gpu_release(team);
    gpu_release_shadows(team);
    strands_release(team->strands);
    team->strands = NULL;
    if (team->lane.layout)
        lane_release(&team->lane);
    while (team->failed) {
        struct team *attempt = team->failed;
        team->failed = attempt->failed;
        attempt->failed = NULL;
        team_destroy(attempt);
    }
}

void team_destroy(struct team *team)
{
    team_disconnect(team);
    layout_release(&team->layout);
    free(team->standing.founders);
    free(team->blocks);
    free(team->picked);
    free(team);
}
