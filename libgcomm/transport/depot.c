#include "libgcomm/transport/depot.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/gpu_mapping.h"
#include "libgcomm/transport/gpu_reach.h"

#include <stdlib.h>

struct depot {
    CUcontext context;
    struct gpu_mapping *mapping; /* NULL at a receiver that cannot reach it */
};

typedef gcomm_status_t opening(struct depot *depot, const struct channel *channel, int peer);

static gcomm_status_t open_as_sender(struct depot *depot, const struct channel *channel, int peer)
{
    struct gpu_reach own;
    int memory;
    TRY(gpu_reach_find(&own));
    TRY(gpu_mapping_create(DEPOT_BYTES, 1, 0, &depot->mapping));
    TRY(gpu_mapping_export(depot->mapping, &memory));
    gcomm_status_t status = channel_post(channel, peer, &own, sizeof own, memory);
    descriptor_close(memory);
    return status;
}

static gcomm_status_t open_as_receiver(struct depot *depot, const struct channel *channel, int peer)
{
    struct gpu_reach own, senders;
    int memory;
    TRY(gpu_reach_find(&own));
    TRY(channel_await_post(channel, peer, &senders, sizeof senders, &memory));
    gcomm_status_t status = GCOMM_OK;
    if (!gpu_reach_is_mutual(&own, &senders))
        gpu_reach_notice_lack(channel_roster(channel));
    else if ((status = gpu_mapping_reserve(DEPOT_BYTES, 1, &depot->mapping)) == GCOMM_OK)
        status = gpu_mapping_import(depot->mapping, 0, memory);
    descriptor_close(memory);
    return status;
}

/* Sets `usable` to the depot, or to NULL. */
static gcomm_status_t find(struct depot **depot, const struct channel *channel, int peer, const char *buffer,
                           opening *open, const struct depot **usable)
{
    struct memory_facts memory = memory_inspect(buffer);
    CUcontext context;
    *usable = NULL;
    if (memory.kind < MEMORY_MANAGED || cuda_driver_load())
        return GCOMM_OK;
    TRY(cuda_context_of(memory, &context));
    if (!*depot) {
        if (!(*depot = calloc(1, sizeof **depot)))
            return FAIL_SYSTEM("allocate a connection");
        (*depot)->context = context;
        TRY(IN_CONTEXT(context, OUTSIDE_CAPTURE(open(*depot, channel, peer))));
    }
    *usable = (*depot)->mapping && (*depot)->context == context ? *depot : NULL;
    return GCOMM_OK;
}

gcomm_status_t depot_fill(struct depot **depot, const struct channel *channel, int peer, const char *from,
                          size_t bytes, bool *is_filled)
{
    const struct depot *usable;
    TRY(find(depot, channel, peer, from, open_as_sender, &usable));
    *is_filled = usable;
    return usable ? IN_CONTEXT(usable->context,
                               cuda_copy_and_wait(usable->mapping->base, from, bytes, CU_STREAM_LEGACY))
                  : GCOMM_OK;
}

gcomm_status_t depot_fetch(struct depot **depot, const struct channel *channel, int peer, char *to,
                           size_t bytes, bool *is_fetched)
{
    const struct depot *usable;
    TRY(find(depot, channel, peer, to, open_as_receiver, &usable));
    *is_fetched = usable;
    return usable ? IN_CONTEXT(usable->context,
                               cuda_copy_and_wait(to, usable->mapping->base, bytes, CU_STREAM_LEGACY))
                  : GCOMM_OK;
}

void depot_release(struct depot *depot)
{
    if (depot)
        gpu_mapping_release(depot->mapping);
    free(depot);
}
