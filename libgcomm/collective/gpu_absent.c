#include "libgcomm/collective/gpu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

static gcomm_status_t refuse(void)
{
    return FAIL(GCOMM_ERR_UNSUPPORTED,
                "this libgcomm was built without the CUDA Toolkit, and takes host memory only; "
                "build it with `configure --with-cuda=DIR`");
}

#define REFUSES(name, ...)           \
    gcomm_status_t name(__VA_ARGS__) \
    {                                \
        return refuse();             \
    }

#define GIVES(value, type, name, ...) \
    type name(__VA_ARGS__)            \
    {                                 \
        return value;                 \
    }

// clang-format off
REFUSES(gpu_find_context, const struct team *team, const struct work *work, gcomm_stream_t stream,
        gpu_context_t *context)
REFUSES(gpu_find_own_context, const struct team *team, gpu_context_t *context)
REFUSES(gpu_collective_on_stream, struct team *team, const struct work *work, gcomm_stream_t stream,
        gpu_context_t context)
REFUSES(gpu_messages_on_stream, struct team *team, const struct transfer *transfers, int count,
        gcomm_stream_t stream, gpu_context_t context)
REFUSES(gpu_prepare, struct team *team, gpu_context_t context, struct gpu_needs needs)
REFUSES(gpu_fork, struct team *team, gcomm_stream_t stream, gpu_context_t context)
REFUSES(gpu_join, struct team *team, gcomm_stream_t stream, gpu_context_t context)
REFUSES(gpu_collective_blocking, struct team *team, const struct work *work)
REFUSES(gpu_collective_in_shadows, struct team *team, const struct work *work,
        gcomm_status_t (*run)(struct team *team, const struct work *work))
REFUSES(depot_fill, struct depot **depot, const struct channel *channel, int peer, const char *from,
        size_t bytes, bool *is_filled)
REFUSES(depot_fetch, struct depot **depot, const struct channel *channel, int peer, char *to, size_t bytes,
        bool *is_fetched)
REFUSES(gpu_map_window, struct team *team, gpu_context_t context, size_t bytes, struct window *window,
        int *device)
REFUSES(gpu_allocate, gpu_context_t context, size_t bytes, void **pointer)
REFUSES(gpu_free, void *pointer)
REFUSES(gpu_read, gpu_context_t context, void *to, const void *from, size_t bytes, gcomm_stream_t stream)
static REFUSES(copy, const struct mover *mover, enum move move, char *to, const char *from, size_t bytes)

GIVES(GCOMM_OK, gcomm_status_t, gpu_adopt_device, int device)
GIVES((*context = NULL, GCOMM_OK), gcomm_status_t, gpu_find_device, int *ordinal, gpu_context_t *context)
GIVES(GCOMM_OK, gcomm_status_t, gpu_drain, struct team *team)
GIVES(NULL, gcomm_stream_t, gpu_own_stream, const struct team *team)
GIVES(false, bool, gpu_is_prepared, const struct team *team, struct gpu_needs needs)
GIVES(false, bool, gpu_takes, const struct team *team, const struct work *work)
GIVES(false, bool, gpu_is_mapped, const struct team *team, int local_rank)
GIVES(false, bool, gpu_is_known_to_be_slow, const struct team *team)
GIVES(, void, gpu_release_shadows, struct team *team)
GIVES(, void, depot_release, struct depot *depot)
GIVES(, void, gpu_drain_window, const struct window *window)
GIVES(, void, gpu_unmap_window, struct window *window)
GIVES(, void, gpu_quiesce, struct team *team)
GIVES(, void, gpu_release, struct team *team)

const struct mover gpu_mover = {.copy = copy};
// clang-format on

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
