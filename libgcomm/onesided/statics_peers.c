#include "libgcomm/onesided/statics_peers.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/base/mapping.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/onesided/space.h"
#include "libgcomm/onesided/statics.h"

#include <stdlib.h>

static gcomm_status_t map_peers(const struct channel *channel, int peer, size_t bytes, char **base)
{
    int memory;
    TRY(channel_await_post(channel, peer, &(char){0}, 1, &memory));
    gcomm_status_t status = mapping_take(memory, bytes, base);
    descriptor_close(memory);
    return status;
}

/* In turns, so that few descriptors are on their way at once. */
static gcomm_status_t trade(struct team *world, const struct statics *statics, char **const *views)
{
    const struct layout *layout = &world->layout;
    struct channel channel = lane_channel(&world->lane, LANE_STATICS);
    for (int turn = 1, count = layout->local_size; turn < count; turn++) {
        int to = layout_neighbours(layout)[(layout->local_rank + turn) % count];
        int from = layout_neighbours(layout)[(layout->local_rank + count - turn) % count];
        char *base;
        TRY(channel_post(&channel, to, "", 1, statics->memory));
        TRY(map_peers(&channel, from, statics->bytes, &base));
        for (int i = 0; i < statics->count; i++)
            views[i][from] = base + statics->ranges[i].offset;
    }
    return GCOMM_OK;
}

gcomm_status_t statics_share(struct team *world, struct call call, bool *are_symmetric)
{
    const struct statics *statics;
    TRY(statics_move(&statics));
    uint64_t digests[] = {statics->digest, ~statics->digest};
    TRY(host_combine_bytes(&world->lane, call, GCOMM_OR, digests, sizeof digests));
    if (!(*are_symmetric = digests[0] == ~digests[1]))
        return GCOMM_OK;
    char **views[STATICS_MAX_RANGES];
    for (int i = 0; i < statics->count; i++) {
        if (!(views[i] = calloc(world->layout.size, sizeof **views)))
            return FAIL_SYSTEM("allocate a list of mappings");
        views[i][world->layout.rank] = statics->ranges[i].base;
        space_add(statics->ranges[i].base, statics->ranges[i].bytes, views[i]);
    }
    return trade(world, statics, views);
}
