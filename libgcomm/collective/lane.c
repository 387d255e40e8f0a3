#include "libgcomm/collective/lane.h"

#include "libgcomm/collective/select.h"

#include <stdlib.h>

void lane_init(struct lane *lane, const struct layout *layout, struct progress *progress,
               struct waiter waiter, int strand)
{
    *lane = (struct lane){.layout = layout,
                          .channel = {progress, waiter, layout->members, .rank = layout->rank},
                          .strand = strand};
    lane->channel = lane_channel(lane, LANE_ROUNDS);
}

static gcomm_status_t prepare_for_nodes(struct lane *lane)
{
    const struct layout *layout = lane->layout;
    struct channel channel = lane_channel(lane, LANE_STAGE);
    TRY(segment_share(&channel, layout_neighbours(layout), layout->local_size, 2 * select_stage_bytes(layout),
                      &lane->stage));
    lane->received = aligned_alloc(SHM_LINE_BYTES, lane->shm.box_bytes);
    return lane->received ? GCOMM_OK : FAIL_SYSTEM("allocate a network buffer");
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
    if (layout->node_count > 1)
        TRY(prepare_for_nodes(lane));
    lane->connected = true;
    return GCOMM_OK;
}

gcomm_status_t lane_allocate_transfers(struct lane *lane)
{
    if (!lane->transfers)
        lane->transfers = calloc(2 * (size_t)lane->layout->size, sizeof *lane->transfers);
    return lane->transfers ? GCOMM_OK : FAIL_SYSTEM("allocate a list of transfers");
}

char *lane_next_stage(struct lane *lane)
{
    lane->stage_half = !lane->stage_half;
    return lane->stage.base + lane->stage_half * lane->stage.bytes / 2;
}

static void release_wires(struct wire **wires, int count)
{
    for (int peer = 0; wires && peer < count; peer++) {
        if (!wires[peer])
            continue;
        segment_release(&wires[peer]->pipe.segment);
        depot_release(wires[peer]->depot);
        net_close(&wires[peer]->own_link);
        free(wires[peer]->bounce);
        free(wires[peer]);
    }
    free(wires);
}

void lane_release(struct lane *lane)
{
    segment_release(&lane->shm.segment);
    segment_release(&lane->stage);
    for (int route = 0; route < ROUTE_COUNT; route++)
        for (int way = TRANSFER_OUT; way <= TRANSFER_IN; way++)
            release_wires(lane->wires[route][way], lane->layout->size);
    free(lane->received);
    free(lane->staging);
    free(lane->transfers);
    *lane = (struct lane){.layout = lane->layout, .channel = lane->channel, .strand = lane->strand};
}
