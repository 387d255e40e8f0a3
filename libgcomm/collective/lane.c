#include "libgcomm/collective/lane.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/collective/select.h"

#include <stdlib.h>

void lane_init(struct lane *lane, const struct layout *layout, struct progress *progress,
               struct waiter waiter)
{
    *lane =
        (struct lane){.layout = layout, .channel = {progress, waiter, layout->members, .rank = layout->rank}};
    lane->channel = lane_channel(lane, LANE_ROUNDS);
}

gcomm_status_t lane_connect_first(struct lane *lane)
{
    const struct layout *layout = lane->layout;
    lane->shm = (struct shm){
        .channel = &lane->channel,
        .members = layout_neighbours(layout),
        .rank = layout->local_rank,
        .size = layout->local_size,
        .note_bytes = select_note_bytes(layout),
        .box_bytes = select_box_bytes(layout),
    };
    TRY(shm_connect(&lane->shm));
    if (layout->node_count > 1 && !(lane->received = aligned_alloc(SHM_LINE_BYTES, lane->shm.box_bytes)))
        return FAIL_SYSTEM("allocate a network buffer");
    lane->connected = true;
    return GCOMM_OK;
}

gcomm_status_t lane_allocate_transfers(struct lane *lane)
{
    if (!lane->transfers)
        lane->transfers = calloc(2 * (size_t)lane->layout->size, sizeof *lane->transfers);
    return lane->transfers ? GCOMM_OK : FAIL_SYSTEM("allocate a list of transfers");
}

gcomm_status_t lane_partner(struct lane *lane, int slot, int node, const struct tcp_link **link)
{
    *link = &lane->partners[slot];
    if ((*link)->channel)
        return GCOMM_OK;
    int fd, peer = layout_node_members(lane->layout, node)[lane->layout->local_rank];
    TRY((node > lane->layout->node ? channel_dial : channel_await)(&lane->channel, peer, &fd));
    lane->partners[slot] = tcp_adopt(&lane->channel, peer, fd);
    return GCOMM_OK;
}

static void close_link(const struct tcp_link *link)
{
    if (link->channel)
        descriptor_close(link->fd);
}

static void release_wires(struct wire **wires, int count)
{
    for (int peer = 0; wires && peer < count; peer++) {
        if (!wires[peer])
            continue;
        segment_release(&wires[peer]->pipe.segment);
        close_link(&wires[peer]->link);
        free(wires[peer]->bounce);
        free(wires[peer]);
    }
    free(wires);
}

void lane_release(struct lane *lane)
{
    segment_release(&lane->shm.segment);
    for (int slot = 0; slot < LANE_MAX_PARTNERS; slot++)
        close_link(&lane->partners[slot]);
    for (int route = 0; route < ROUTE_COUNT; route++)
        for (int way = TRANSFER_OUT; way <= TRANSFER_IN; way++)
            release_wires(lane->wires[route][way], lane->layout->size);
    free(lane->received);
    free(lane->staging);
    free(lane->transfers);
    *lane = (struct lane){.layout = lane->layout, .channel = lane->channel};
}
