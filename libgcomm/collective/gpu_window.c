/* Symmetric memory on GPUs. */
#include "libgcomm/base/descriptor.h"
#include "libgcomm/collective/gpu_peers.h"

static bool is_other_mapped(const struct team *team, int local_rank)
{
    return local_rank != team->layout.local_rank && gpu_is_mapped(team, local_rank);
}

static gcomm_status_t take_part(const struct channel *channel, int rank, struct gpu_mapping *mapping,
                                int part)
{
    int memory;
    TRY(channel_await_post(channel, rank, &(char){0}, 1, &memory));
    gcomm_status_t status = gpu_mapping_import(mapping, part, memory);
    descriptor_close(memory);
    return status;
}

gcomm_status_t gpu_share_mapping(struct team *team, struct gpu_mapping *mapping)
{
    const struct layout *layout = &team->layout;
    struct channel channel = lane_channel(&team->lane, LANE_WINDOWS);
    int memory;
    TRY(gpu_mapping_export(mapping, &memory));
    gcomm_status_t status = GCOMM_OK;
    for (int i = 0; i < layout->local_size && status == GCOMM_OK; i++)
        if (is_other_mapped(team, i))
            status = channel_post(&channel, layout_neighbours(layout)[i], "", 1, memory);
    descriptor_close(memory);
    for (int i = 0; i < layout->local_size && status == GCOMM_OK; i++)
        if (is_other_mapped(team, i))
            status = take_part(&channel, layout_neighbours(layout)[i], mapping, i);
    return status;
}

static gcomm_status_t map_window(struct team *team, size_t bytes, struct window *window)
{
    const struct layout *layout = &team->layout;
    TRY(gpu_peers_prepare(team, (struct gpu_needs){.has_collectives = true}));
    TRY(window->is_bare ? gpu_mapping_reserve(bytes, layout->local_size, &window->gpu)
                        : gpu_mapping_create(bytes, layout->local_size, layout->local_rank, &window->gpu));
    window->base = window->gpu->base;
    window->part_bytes = window->gpu->part_bytes;
    return window->is_bare ? GCOMM_OK : gpu_share_mapping(team, window->gpu);
}

gcomm_status_t gpu_map_window(struct team *team, gpu_context_t context, size_t bytes, struct window *window,
                              int *device)
{
    TRY(IN_CONTEXT(context, OUTSIDE_CAPTURE(map_window(team, bytes, window))));
    *device = window->gpu->device;
    return GCOMM_OK;
}

void gpu_drain_window(const struct window *window)
{
    if (window->gpu)
        (void)IN_CONTEXT(window->gpu->context, cuda_synchronize());
}

void gpu_unmap_window(struct window *window)
{
    gpu_mapping_release(window->gpu);
}
