/* onesided.h: teams. */
#include "libgcomm/api/onesided_call.h"
#include "libgcomm/collective/shrink.h"

/* A split that cannot be made must fail at every PE. */
static bool all_have_room(const char *function, gcomm_team_t parent, int wanted)
{
    int32_t spare = standing_count_room(world_roster()) - wanted;
    gcommi_settle(function, gcomm_allreduce(&spare, &spare, 1, GCOMM_I32, GCOMM_MIN, parent));
    return spare >= 0;
}

bool gcommi_team_split_strided(const char *function, gcomm_team_t parent, int start, int stride, int size,
                               gcomm_team_t *part)
{
    if (!layout_has_stride(gcomm_size(parent), start, stride, size) || !all_have_room(function, parent, 1))
        return false;
    gcommi_settle(function, gcomm_team_split_strided(parent, start, stride, size, part));
    return true;
}

bool gcommi_team_split_2d(const char *function, gcomm_team_t parent, int width, gcomm_team_t *row,
                          gcomm_team_t *column)
{
    if (width < 1 || !all_have_room(function, parent, 2))
        return false;
    gcommi_settle(function, gcomm_team_split(parent, gcomm_rank(parent) / width, 0, row));
    gcommi_settle(function, gcomm_team_split(parent, gcomm_rank(parent) % width, 0, column));
    return true;
}

gcomm_team_t gcommi_team_found(const char *function, uint64_t id, int start, int stride, int size)
{
    struct team *team;
    gcomm_team_t handle;
    if (team_found_strided(world_find_team(GCOMM_WORLD), id, start, stride, size, &team) != GCOMM_OK ||
        world_add_team(team, &handle) != GCOMM_OK)
        gcommi_refuse(function, "%s", error_message());
    return handle;
}

void gcommi_team_drop(gcomm_team_t team)
{
    struct team *found = world_find_team(team);
    world_remove_team(found);
    team_drop(found);
}
