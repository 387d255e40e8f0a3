#include "libgcomm/api/for_mpi.h"

#include "libgcomm/api/world.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/collective/split.h"

#include <stdio.h>

int gcommi_task_rank(void)
{
    return roster_task_rank();
}

void gcommi_end_step(const char *function, const char *cause)
{
    /* Joining the job may overwrite it. */
    char copy[CLAIM_TEXT_SIZE];
    snprintf(copy, sizeof copy, "%s", cause);
    const struct roster *roster = world_roster();
    error_describe_call(function, "rank", roster->rank, copy);
    report_fatal_error(roster);
}

gcomm_team_t gcommi_team_of(const char *function, const int *ranks, int count)
{
    struct team *team;
    gcomm_team_t handle;
    if (team_pick(world_find_team(GCOMM_WORLD), ranks, count, &team) != GCOMM_OK ||
        world_add_team(team, &handle) != GCOMM_OK)
        gcommi_end_step(function, error_message());
    /* It would inherit the program's choice for the world. */
    gcomm_team_set_errors(handle, GCOMM_ERRORS_FATAL);
    return handle;
}

void gcommi_while_waiting(void (*run)(const void *argument), const void *argument)
{
    standing_chore = (struct chore){run, argument};
}
