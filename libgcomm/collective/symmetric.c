#include "libgcomm/collective/symmetric.h"

#include "libgcomm/collective/blocking.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/transport/window.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

size_t symmetric_most_host_bytes(const struct layout *layout)
{
    struct sysinfo machine;
    return sysinfo(&machine) ? SIZE_MAX
                             : (machine.totalram + machine.totalswap) * machine.mem_unit / layout->local_size;
}

static gcomm_status_t map_on_host(struct team *team, size_t bytes, struct window *window)
{
    const struct layout *layout = &team->layout;
    struct channel channel = lane_channel(&team->lane, LANE_WINDOWS);
    if (bytes > symmetric_most_host_bytes(layout))
        return FAIL(GCOMM_ERR_SYSTEM,
                    "%zu bytes for each of %d ranks is more memory than the node has; ask for less", bytes,
                    layout->local_size);
    /* A page more keeps the ranks' parts out of one another's cache sets. */
    window->part_bytes = roundup(bytes, (size_t)getpagesize()) + getpagesize();
    TRY(segment_share(&channel, layout_neighbours(layout), layout->local_size,
                      layout->local_size * window->part_bytes, &window->host));
    window->base = window->host.base;
    return GCOMM_OK;
}

static gcomm_status_t swap_views(struct team *team, struct call call, int device, struct window *window)
{
    const struct layout *layout = &team->layout;
    struct window_view *views = calloc(layout->size, sizeof *views);
    if (!views)
        return FAIL_SYSTEM("allocate a list of mappings");
    views[layout->rank] = (struct window_view){team->standing.roster->rank, device, window->base};
    gcomm_status_t status =
        host_combine_bytes(&team->lane, call, GCOMM_OR, views, layout->size * sizeof *views);
    for (int i = 0; i < layout->local_size; i++)
        if (device == WINDOW_ON_HOST || gpu_is_mapped(team, i))
            window->views[window->view_count++] = views[layout_neighbours(layout)[i]];
    free(views);
    return status;
}

static void release(struct window *window)
{
    segment_release(&window->host);
    gpu_unmap_window(window);
    free(window);
}

static gcomm_status_t add_window(struct team *team, struct call call, size_t bytes, gpu_context_t context,
                                 bool is_bare, void **pointer)
{
    /* Nothing is made until all are known to want the same. */
    TRY(blocking_meet(team, call));
    struct window *window = calloc(1, sizeof *window + team->layout.local_size * sizeof *window->views);
    if (!window)
        return FAIL_SYSTEM("allocate a list of mappings");
    window->is_bare = is_bare;
    int device = WINDOW_ON_HOST;
    gcomm_status_t status =
        context ? gpu_map_window(team, context, bytes, window, &device) : map_on_host(team, bytes, window);
    if (status == GCOMM_OK)
        status = swap_views(team, call, device, window);
    if (status != GCOMM_OK) {
        release(window);
        return status;
    }
    /* A shrunk team keeps the slot, and so its memory. */
    window->holder = team->standing.slot;
    window->serial = call_mix(call_mix(0, team->standing.epoch), team->standing.slot->begun);
    *pointer = window->own_part = window->base + team->layout.local_rank * window->part_bytes;
    window_add(window);
    return GCOMM_OK;
}

gcomm_status_t symmetric_allocate(struct team *team, struct call call, size_t bytes, gpu_context_t context,
                                  void **pointer)
{
    return add_window(team, call, bytes, context, false, pointer);
}

gcomm_status_t symmetric_reserve(struct team *team, struct call call, size_t bytes, gpu_context_t context,
                                 void **pointer)
{
    return add_window(team, call, bytes, context, true, pointer);
}

struct window *symmetric_find(const struct team *team, const void *pointer)
{
    return window_find(team->standing.slot, pointer);
}

void symmetric_drop(struct window *window)
{
    window_remove(window);
    release(window);
}

gcomm_status_t symmetric_free(struct team *team, struct call call, struct window *window)
{
    gcomm_status_t status = standing_check(&team->standing);
    gpu_drain_window(window);
    if (status == GCOMM_OK)
        status = blocking_meet(team, call);
    if (status == GCOMM_OK) {
        symmetric_drop(window);
        return GCOMM_OK;
    }
    window_remove(window);
    /* A peer that still has its part may point this rank to it, so the mapping stays. */
    segment_withdraw(&window->host);
    if (window->host.base)
        madvise(window->own_part, window->part_bytes, MADV_REMOVE);
    free(window->gpu);
    free(window);
    return status;
}
