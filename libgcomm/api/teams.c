/* gcomm.h: what a team is, how new ones are made, and what its errors do. */
#include "libgcomm/api/group.h"
#include "libgcomm/collective/shrink.h"
#include "libgcomm/collective/symmetric.h"

int gcomm_rank(gcomm_team_t team)
{
    struct team *found = world_find_team(team);
    return found ? found->layout.rank : (request_refuse(NULL, __func__), -1);
}

int gcomm_size(gcomm_team_t team)
{
    struct team *found = world_find_team(team);
    return found ? found->layout.size : (request_refuse(NULL, __func__), -1);
}

int gcomm_translate_rank(gcomm_team_t from, int rank, gcomm_team_t to)
{
    struct team *source = world_find_team(from), *target = world_find_team(to);
    if (source && target && rank >= 0 && rank < source->layout.size)
        return layout_rank_of(&target->layout, source->layout.members[rank]);
    if (source && target)
        error_describe("%d is not a rank of the team; pass 0 to %d", rank, source->layout.size - 1);
    request_refuse(source, __func__);
    return -1;
}

int gcomm_device(void)
{
    return world_roster()->device;
}

gcomm_status_t gcomm_team_set_scale(gcomm_team_t team, double scale)
{
    FIND_TEAM(found, team);
    found->scale = scale;
    return GCOMM_OK;
}

static gcomm_status_t split(const struct request *request)
{
    struct team *parts[BOARD_MAX_TEAMS];
    gcomm_team_t *handles = request->out;
    TRY(request_begin(request->team, request->function, request->work.call));
    gcomm_status_t status = team_split(request->team, request->work.call, request->wish, parts);
    for (int i = 0; status == GCOMM_OK && request->wish.color != GCOMM_NO_COLOR && i < request->wish.count;
         i++)
        status = world_add_team(parts[i], &handles[i]);
    return request_end(request->team, request->function, status);
}

static gcomm_status_t submit_split(struct request request, gcomm_team_t *handles)
{
    int room = standing_count_room(request.team->standing.roster);
    if (!handles)
        error_describe("the result's address is NULL; pass that of a gcomm_team_t");
    else if (request.wish.color != GCOMM_NO_COLOR && request.wish.count > room)
        error_describe("a process holds %d teams at most, and this one has %d; free those that are done",
                       BOARD_MAX_TEAMS, BOARD_MAX_TEAMS - room);
    else
        request.out = handles;
    if (!request.out)
        return request_refuse(request.team, request.function);
    request.act = split;
    TRY(group_add_or_run(&request));
    if (request.wish.color == GCOMM_NO_COLOR)
        *handles = NULL;
    return GCOMM_OK;
}

gcomm_status_t gcomm_team_split(gcomm_team_t team, int color, int key, gcomm_team_t *part)
{
    FIND_TEAM(found, team);
    if (color < GCOMM_NO_COLOR)
        return REFUSE(found, "the color, %d, is negative; pass 0 or more, or GCOMM_NO_COLOR", color);
    return submit_split(
        (struct request){found, __func__, work_without_data(CALL_SPLIT), .wish = {color, key, 1}}, part);
}

gcomm_status_t gcomm_team_split_strided(gcomm_team_t team, int start, int stride, int size,
                                        gcomm_team_t *part)
{
    FIND_TEAM(found, team);
    int64_t last = start + (int64_t)stride * (size - 1LL), distance = found->layout.rank - (int64_t)start;
    if (!layout_has_stride(found->layout.size, start, stride, size))
        return REFUSE(
            found, "%d ranks from %d, %d apart, are not all different ranks of the team; keep within 0 to %d",
            size, start, stride, found->layout.size - 1);
    int index = stride ? (int)(distance / stride) : 0;
    bool is_member = index >= 0 && index < size && index * (int64_t)stride == distance;
    struct request request = {found, __func__, work_without_data(CALL_SPLIT_STRIDED),
                              .wish = {is_member ? 0 : GCOMM_NO_COLOR, index, 1}};
    request.work.call.detail = call_mix(call_mix(call_mix(0, start), last), size);
    return submit_split(request, part);
}

gcomm_status_t gcomm_team_dup(gcomm_team_t team, gcomm_team_t *copy)
{
    FIND_TEAM(found, team);
    return submit_split((struct request){found, __func__, work_without_data(CALL_DUP), .wish.count = 1},
                        copy);
}

gcomm_status_t gcomm_team_expand(gcomm_team_t team, int count, gcomm_team_t *handles)
{
    FIND_TEAM(found, team);
    if (count < 1)
        return REFUSE(found, "the count, %d, is too small; pass 1 or more", count);
    return submit_split(
        (struct request){found, __func__, work_without_data(CALL_EXPAND), .wish.count = count}, handles);
}

static gcomm_status_t free_team(const struct request *request)
{
    struct team *team = request->team;
    if (symmetric_find(team, NULL)) {
        error_describe("the team still has symmetric memory; give that to gcomm_free first");
        return request_refuse(team, request->function);
    }
    TRY(request_refuse_if_busy(team, request->function));
    world_remove_team(team);
    return team_free(team, request->function);
}

gcomm_status_t gcomm_team_free(gcomm_team_t team)
{
    if (!team)
        return GCOMM_OK;
    FIND_TEAM(found, team);
    if (!BOARD_IS_SPLIT(found->standing.id))
        return REFUSE(found,
                      "GCOMM_WORLD, GCOMM_NODE and their survivors last as long as the program; free only "
                      "teams that were split from them");
    return group_add_or_run(
        &(struct request){found, __func__, work_without_data(CALL_FREE_TEAM), .act = free_team});
}

gcomm_status_t gcomm_team_set_errors(gcomm_team_t team, gcomm_errors_t errors)
{
    FIND_TEAM(found, team);
    if (errors != GCOMM_ERRORS_FATAL && errors != GCOMM_ERRORS_RETURN)
        return REFUSE(found, "%d is neither GCOMM_ERRORS_FATAL nor GCOMM_ERRORS_RETURN", errors);
    if (errors == GCOMM_ERRORS_RETURN && found->layout.size > 1 && world_roster()->daemon < 0)
        return FAIL(GCOMM_ERR_UNSUPPORTED,
                    "this launcher cannot tell all ranks of an error, so errors stay fatal; "
                    "start the program with `srun --gcomm` or `gcomm run`");
    if (!found->is_shrunk)
        found->standing.slot->returns_errors = errors == GCOMM_ERRORS_RETURN;
    return GCOMM_OK;
}

gcomm_status_t gcomm_team_status(gcomm_team_t team)
{
    FIND_TEAM(found, team);
    return request_check_team(found, __func__);
}

static gcomm_status_t shrink(const struct request *request)
{
    struct team *team = request->team, *shrunk;
    if (team->is_shrunk) {
        error_describe("the team has been shrunk already; pass the team that came of it");
        return request_refuse(team, request->function);
    }
    if (!standing_returns_errors(&team->standing))
        TRY(request_check_team(team, request->function));
    TRY(request_refuse_if_busy(team, request->function));
    TRY(team_shrink(team, request->function, &shrunk));
    if (shrunk != team && world_add_team(shrunk, request->out) != GCOMM_OK)
        return standing_fail(&shrunk->standing, request->function, GCOMM_ERR_SYSTEM);
    *(gcomm_team_t *)request->out = shrunk->handle;
    return GCOMM_OK;
}

gcomm_status_t gcomm_team_shrink(gcomm_team_t team, gcomm_team_t *survivors)
{
    FIND_TEAM(found, team);
    if (!survivors)
        return REFUSE(found, "`survivors` is NULL; pass the address of a gcomm_team_t");
    return group_add_or_run(
        &(struct request){found, __func__, work_without_data(CALL_SHRINK), .act = shrink, .out = survivors});
}

const char *gcomm_error_message(void)
{
    return error_message();
}
