#include "libgcomm/collective/shrink.h"

#include "libgcomm/collective/blocking.h"
#include "libgcomm/collective/gpu.h"

static gcomm_status_t meet(struct team *team, enum call_kind kind, const char *function)
{
    struct call call = call_make(kind, 0, 0, 0);
    standing_begin_collective(&team->standing, call);
    gcomm_status_t status = kind == CALL_FREE_TEAM ? gpu_drain(team) : GCOMM_OK;
    if (status == GCOMM_OK)
        status = blocking_meet(team, call);
    standing_end_call(&team->standing);
    return status == GCOMM_OK ? GCOMM_OK : standing_fail(&team->standing, function, status);
}

/* All ranks read the same faults in the same order, so the survivors need no vote: they meet in the team that
 * the log implies, and if that is struck as well, in the next. */
gcomm_status_t team_shrink(struct team *team, const char *function, struct team **survivors)
{
    struct standing *standing = &team->standing;
    *survivors = team;
    if (standing_check(standing) == GCOMM_OK && meet(team, CALL_SHRINK, function) == GCOMM_OK)
        return GCOMM_OK;
    gpu_quiesce(team);
    for (;;) {
        struct team *attempt;
        gcomm_status_t status = team_recreate(team, &attempt);
        if (status != GCOMM_OK)
            return standing_refuse(standing, function, status);
        status = meet(attempt, CALL_SHRINK, function);
        if (status == GCOMM_OK) {
            /* Only now: to a survivor that lagged, a closed link would look like another loss. */
            parking_discard_links(progress_parking(team->lane.channel.progress), standing->id,
                                  attempt->standing.epoch, -1);
            team_disconnect(team);
            standing_retire(standing);
            team->is_shrunk = true;
            *survivors = attempt;
            return GCOMM_OK;
        }
        attempt->failed = team->failed;
        team->failed = attempt;
        /* Any other cause might only come up again. */
        if (status != GCOMM_ERR_PEER)
            return status;
    }
}

void team_drop(struct team *team)
{
    struct standing *standing = &team->standing;
    parking_discard_links(progress_parking(team->lane.channel.progress), standing->id, standing->epoch,
                          team->layout.rank);
    team_disconnect(team);
    standing_close(standing);
    team_destroy(team);
}

gcomm_status_t team_free(struct team *team, const char *function)
{
    struct standing *standing = &team->standing;
    if (team->is_shrunk) {
        team_destroy(team);
        return GCOMM_OK;
    }
    gcomm_status_t status = GCOMM_OK, earlier = standing_check(standing);
    if (earlier == GCOMM_OK)
        status = meet(team, CALL_FREE_TEAM, function);
    else
        standing_fail(standing, function, earlier);
    if (earlier != GCOMM_OK || status != GCOMM_OK)
        gpu_quiesce(team);
    team_drop(team);
    return status;
}
