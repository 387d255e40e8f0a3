/* Each wait for the GPU costs more than a small call on the host, so such a call has only two. */
#include "libgcomm/base/pinned.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/select.h"

/* One of the call's two buffers. */
struct side {
    char *gpu, *shadow; /* `gpu` is NULL if it has no shadow */
    size_t bytes;
    const struct span *blocks;
    CUcontext context;
};

static gcomm_status_t cast(struct team *team, struct side *side, size_t offset, char **buffer)
{
    struct memory_facts memory = side->bytes ? memory_inspect(*buffer) : (struct memory_facts){0};
    if (memory.kind < MEMORY_MANAGED)
        return GCOMM_OK;
    TRY(gpu_load_driver());
    TRY(cuda_context_of(memory, &side->context));
    if (!team->shadows)
        TRY(IN_CONTEXT(side->context,
                       OUTSIDE_CAPTURE(pinned_take(2 * SELECT_SHADOW_BYTES, (void **)&team->shadows))));
    side->gpu = *buffer;
    *buffer = side->shadow = team->shadows + offset;
    return GCOMM_OK;
}

/* What lies between the blocks is not the call's. */
static gcomm_status_t copy_blocks(const struct side *side, int size, char *to, const char *from)
{
    struct span run = {0, side->blocks ? 0 : side->bytes};
    for (const struct span *block = side->blocks; block && block < side->blocks + size; block++) {
        if (block->bytes && block->offset != run.offset + run.bytes) {
            TRY(cuda_copy(to + run.offset, from + run.offset, run.bytes, CU_STREAM_LEGACY));
            run = (struct span){block->offset, 0};
        }
        run.bytes += block->bytes;
    }
    return cuda_copy_and_wait(to + run.offset, from + run.offset, run.bytes, CU_STREAM_LEGACY);
}

gcomm_status_t gpu_collective_in_shadows(struct team *team, const struct work *work,
                                         gcomm_status_t (*run)(struct team *team, const struct work *work))
{
    struct work shadowed = *work;
    struct side send = {.bytes = work->send_bytes, .blocks = work->send_blocks};
    struct side recv = {.bytes = work->recv_bytes, .blocks = work->recv_blocks};
    int size = team->layout.size;
    team->shadowed_calls++;
    TRY(cast(team, &send, 0, (char **)&shadowed.send));
    if (work->kind == CALL_BROADCAST && send.gpu == work->recv)
        shadowed.recv = send.shadow;
    else
        TRY(cast(team, &recv, SELECT_SHADOW_BYTES, &shadowed.recv));
    if (send.gpu)
        TRY(IN_CONTEXT(send.context, copy_blocks(&send, size, send.shadow, send.gpu)));
    TRY(run(team, &shadowed));
    return recv.gpu ? IN_CONTEXT(recv.context, copy_blocks(&recv, size, recv.gpu, recv.shadow)) : GCOMM_OK;
}

void gpu_release_shadows(struct team *team)
{
    pinned_give_back(team->shadows);
    team->shadows = NULL;
}
