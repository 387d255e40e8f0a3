#include "libgcomm/onesided/gpu_heap.h"

#include "libgcomm/collective/blocking.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/symmetric.h"
#include "libgcomm/onesided/arena.h"
#include "libgcomm/onesided/gpu_pe.h"
#include "libgcomm/transport/gpu_mapping.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_ALIGNMENT = 512, /* as cudaMalloc's */
    MOST_ALIGNMENT = 2 << 20,
    LEAST_BACKING_BYTES = 32 << 20,
};

static struct window *window;
static struct arena arena;
static struct backing {
    struct backing *next;
    struct gpu_mapping *mapping;
} * backings;

/* Unless every PE has the memory, it only describes why not. */
static gcomm_status_t grow(struct team *world, struct call call, size_t end)
{
    size_t backed = gpu_pe.state.heap_bytes;
    size_t bytes = MIN(MAX(end - backed, LEAST_BACKING_BYTES), window->part_bytes - backed);
    struct gpu_mapping *mapping = NULL;
    gpu_mapping_create_within(window->gpu, backed, bytes, world->layout.local_rank, &mapping);
    int32_t lacking = mapping ? INT32_MAX : world->layout.rank;
    gcomm_status_t status = host_combine(&world->lane, call, GCOMM_I32, GCOMM_MIN, &lacking, sizeof lacking);
    if (status != GCOMM_OK || !mapping || lacking != INT32_MAX) {
        gpu_mapping_release(mapping);
        TRY(status);
        error_describe("the GPU of PE %d has no %zu MiB more for the heap, which has %zu", lacking,
                       bytes >> 20, backed >> 20);
        return GCOMM_OK;
    }
    struct backing *backing = malloc(sizeof *backing);
    if (!backing)
        return FAIL_SYSTEM("allocate a list of mappings");
    *backing = (struct backing){backings, mapping};
    backings = backing;
    gpu_pe_write(&gpu_pe.state.heap_bytes, backed + mapping->part_bytes);
    return gpu_share_mapping(world, mapping);
}

static gcomm_status_t take(struct team *world, struct call call, struct heap_wish wish, void **block)
{
    size_t offset = ARENA_FULL;
    *block = NULL;
    if (wish.alignment > MOST_ALIGNMENT) {
        error_describe("the alignment is more than %d MiB", MOST_ALIGNMENT >> 20);
        return GCOMM_OK;
    }
    if (wish.bytes <= window->part_bytes)
        TRY(arena_take(&arena, wish.bytes, MAX(wish.alignment, LEAST_ALIGNMENT), &offset));
    if (offset == ARENA_FULL) {
        error_describe("the smallest GPU has %zu MiB, of which the heap has taken %" PRIu64,
                       window->part_bytes >> 20, gpu_pe.state.heap_bytes >> 20);
        return GCOMM_OK;
    }
    if (!gpu_pe_resolve(offset, wish.bytes))
        TRY(grow(world, call, offset + wish.bytes));
    if (!(*block = gpu_pe_resolve(offset, wish.bytes))) {
        arena_give_back(&arena, offset);
    } else if (wish.is_zeroed) {
        TRY_CUDA(cuMemsetD8Async, cuda_address(*block), 0, wish.bytes, gpu_pe.stream);
        TRY_CUDA(cuStreamSynchronize, gpu_pe.stream);
    }
    return GCOMM_OK;
}

gcomm_status_t gpu_heap_open(struct team *world, struct call call)
{
    CUdevice device;
    size_t bytes;
    void *books;
    TRY_CUDA(cuCtxGetDevice, &device);
    TRY_CUDA(cuDeviceTotalMem, &bytes, device);
    TRY(host_combine(&world->lane, call, GCOMM_U64, GCOMM_MIN, &bytes, sizeof bytes));
    TRY(symmetric_reserve(world, call, bytes, gpu_pe.context, (void **)&gpu_pe.state.heap));
    window = symmetric_find(world, gpu_pe.state.heap);
    gpu_pe.state.slot_bytes = (int64_t)window->part_bytes;
    TRY(arena_create(window->part_bytes, &arena));
    TRY(take(world, call, (struct heap_wish){sizeof(struct gcomm_gpu_books), 1, true}, &books));
    return books ? GCOMM_OK : GCOMM_ERR_SYSTEM;
}

gcomm_status_t gpu_heap_allocate(struct team *world, struct call call, struct heap_wish wish, void **block)
{
    TRY(IN_CONTEXT(gpu_pe.context, OUTSIDE_CAPTURE(take(world, call, wish, block))));
    return blocking_meet(world, call);
}

bool gpu_heap_has_block(const void *block, uint32_t *serial)
{
    size_t offset = (uintptr_t)block - (uintptr_t)gpu_pe.state.heap;
    *serial = call_mix(0, offset);
    return offset && arena_block_bytes(&arena, offset);
}

gcomm_status_t gpu_heap_free(struct team *world, struct call call, void *block)
{
    arena_give_back(&arena, (char *)block - gpu_pe.state.heap);
    return blocking_meet(world, call);
}

void gpu_heap_close(void)
{
    gpu_pe_write(&gpu_pe.state.heap_bytes, 0);
    for (struct backing *backing; (backing = backings); free(backing)) {
        gpu_mapping_release(backing->mapping);
        backings = backing->next;
    }
    arena_release(&arena);
    symmetric_drop(window);
}
