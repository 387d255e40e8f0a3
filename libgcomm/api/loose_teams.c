/* loose.h: teams that come of one, how a rank leaves, and its GPU. */
#include "libgcomm/api/loose.h"

#include "libgcomm/api/request.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/shrink.h"
#include "libgcomm/transport/circle.h"

gcomm_status_t gcommi_split(gcomm_team_t team, int color, int key, gcomm_team_t *part)
{
    TRY(gcomm_team_split(team, color, key, part));
    if (*part)
        circle_hold(world_find_team(team)->standing.roster);
    return GCOMM_OK;
}

gcomm_status_t gcommi_pick(gcomm_team_t team, const int *ranks, int count, gcomm_team_t *part)
{
    struct team *picked;
    TRY(team_pick(world_find_team(team), ranks, count, &picked));
    gcomm_status_t status = world_add_team(picked, part);
    if (status == GCOMM_OK)
        circle_hold(picked->standing.roster);
    else
        team_drop(picked);
    return status;
}

void gcommi_withdraw(gcomm_team_t team, const char *deed)
{
    struct team *found = world_find_team(team);
    standing_withdraw(&found->standing, found->layout.rank, deed, true);
}

gcomm_status_t gcommi_drain(gcomm_team_t team)
{
    struct team *found = world_find_team(team);
    TRY(gpu_drain(found));
    return request_check_team(found, "a stream");
}

void gcommi_leave(gcomm_team_t team, const char *deed)
{
    struct team *found = world_find_team(team);
    const struct roster *roster = found->standing.roster;
    gpu_drain(found);
    standing_withdraw(&found->standing, found->layout.rank, deed, false);
    standing_linger(&found->standing);
    world_remove_team(found);
    team_drop(found);
    circle_let_go(roster);
}

gcomm_status_t gcommi_find_device(int ordinal, struct gcommi_device *device)
{
    *device = (struct gcommi_device){NULL, ordinal};
    return gpu_find_device(&device->ordinal, &device->context);
}

gcomm_status_t gcommi_settle_on_device(gcomm_team_t team, struct gcommi_device device)
{
    return device.context ? request_prepare_gpu(world_find_team(team), "the set-up of its GPU",
                                                device.context, (struct gpu_needs){.has_collectives = true})
                          : GCOMM_OK;
}

gcomm_status_t gcommi_device_allocate(struct gcommi_device device, size_t bytes, void **pointer)
{
    return gpu_allocate(device.context, bytes, pointer);
}

gcomm_status_t gcommi_device_free(void *pointer)
{
    return gpu_free(pointer);
}

gcomm_status_t gcommi_device_read(struct gcommi_device device, void *to, const void *from, size_t bytes,
                                  gcomm_stream_t stream)
{
    return gpu_read(device.context, to, from, bytes, stream);
}
