#include "libgcomm/onesided/core.h"

#include "libgcomm/onesided/dismissal.h"
#include "libgcomm/onesided/heap.h"
#include "libgcomm/onesided/remote.h"
#include "libgcomm/onesided/server.h"
#include "libgcomm/onesided/wait.h"

#define CORE_TEAM_ID BOARD_SPLIT_ID(0)

enum purpose {
    PURPOSE_REQUESTS,
    PURPOSE_DISMISSAL,
};

/* A slot of its own on the board, as one thread may wait for a flag while another is in a collective. */
static struct standing standing;

static void take_link(struct link_key key, struct link_end end)
{
    if (key.purpose == PURPOSE_REQUESTS)
        server_take_link(end, (int)key.from);
    else
        dismissal_take_link(end);
}

static struct channel channel_for(const struct team *world, enum purpose purpose)
{
    return (struct channel){world->lane.channel.progress,
                            {&standing, BOARD_HOST},
                            world->layout.members,
                            world->layout.rank,
                            purpose};
}

gcomm_status_t core_serve(const struct team *world)
{
    static bool serves;
    struct channel channel = channel_for(world, PURPOSE_REQUESTS);
    int timer;
    if (serves)
        return GCOMM_OK;
    serves = true;
    TRY(remote_prepare(&channel, &timer));
    return server_start(standing.roster, timer);
}

gcomm_status_t core_start(struct team *world, struct call call)
{
    const struct standing *worlds = &world->standing;
    standing = (struct standing){worlds->roster, NULL, CORE_TEAM_ID, worlds->founders,
                                 .founder_count = worlds->founder_count};
    TRY(standing_open(&standing, worlds->slot->name));
    wait_prepare(&standing);
    if (world->layout.node_count > 1)
        TRY(core_serve(world));
    struct channel channel = channel_for(world, PURPOSE_DISMISSAL);
    dismissal_prepare(&channel);
    parking_divert(progress_parking(channel.progress), CORE_TEAM_ID, take_link);
    return heap_open(world, call);
}

struct standing *core_standing(void)
{
    return standing.slot ? &standing : NULL;
}
