#include "libgcomm/onesided/gpu_core.h"

#include "kernels/gpu_errands.h"
#include "libgcomm/base/pinned.h"
#include "libgcomm/collective/blocking.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/gpu_team.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/onesided/core.h"
#include "libgcomm/onesided/gpu_heap.h"
#include "libgcomm/onesided/gpu_inbox.h"
#include "libgcomm/onesided/gpu_pe.h"
#include "libgcomm/onesided/gpu_proxy.h"
#include "libgcomm/onesided/gpu_sentry.h"

#include <stdlib.h>

_Static_assert((int)GPU_MAX_RANKS <= GCOMM_GPU_MAX_NEAR, "all that are mapped may be near");

static CUmodule module;

/* Over PCIe, an atomic on a peer's memory is not atomic with the peer's own. */
static gcomm_status_t find_whether_atomics_reach(const struct gpu_team *gpu, bool *they_reach)
{
    int count;
    TRY_CUDA(cuDeviceGetCount, &count);
    for (CUdevice device = 0; device < count; device++) {
        CUuuid id;
        int is_supported = true;
        TRY_CUDA(cuDeviceGetUuid_v2, &id, device);
        for (int i = 0; i < gpu->size && device != gpu->device; i++)
            if (gpu->peers[i].is_mapped && cuda_is_same_gpu(&id, &gpu->peers[i].gpu))
                TRY_CUDA(cuDeviceGetP2PAttribute, &is_supported,
                         CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, gpu->device, device);
        *they_reach &= is_supported != 0;
    }
    return GCOMM_OK;
}

/* A node's PEs are all near one another, on every node, or none are. */
static gcomm_status_t find_near_pes(struct team *world, struct call call)
{
    const struct layout *layout = &world->layout;
    struct gcomm_gpu_state *state = &gpu_pe.state;
    struct {
        bool are_mapped, atomics_reach;
    } all = {true, true};
    for (int i = 0; i < layout->local_size; i++)
        all.are_mapped &= gpu_is_mapped(world, i);
    TRY(find_whether_atomics_reach(world->gpu, &all.atomics_reach));
    TRY(host_combine_bytes(&world->lane, call, GCOMM_AND, &all, sizeof all));
    state->has_near_atomics = all.atomics_reach;
    state->near_count = all.are_mapped ? layout->local_size : 1;
    state->own_slot = all.are_mapped ? layout->local_rank : 0;
    for (int slot = 0; slot < state->near_count; slot++)
        state->near_pes[slot] = all.are_mapped ? layout_neighbours(layout)[slot] : layout->rank;
    return GCOMM_OK;
}

gcomm_status_t gpu_core_tell_module(void *handle, bool is_library, const struct gcomm_gpu_state *state)
{
    CUmodule told = handle;
    CUdeviceptr constant;
    size_t bytes = 0;
    if (is_library)
        TRY_CUDA(cuLibraryGetModule, &told, handle);
    if (cuda.cuModuleGetGlobal(&constant, &bytes, told, "gcomm_gpu") != CUDA_SUCCESS ||
        bytes != sizeof *state)
        return FAIL(GCOMM_ERR_ARGUMENT,
                    "the module lacks gcomm's state; compile it with gcomm's nvshmem.h, and without -rdc");
    return cuda_copy_and_wait(cuda_pointer(constant), state, sizeof *state, gpu_pe.stream);
}

static gcomm_status_t load_kernels(const struct team *world, const struct gcomm_gpu_state *state)
{
    TRY(cuda_load_module(gpu_errands_image, &module));
    TRY_CUDA(cuModuleGetFunction, &gpu_pe.runner, module, "gpu_runner");
    TRY_CUDA(cuModuleGetFunction, &gpu_pe.agent, module, "gpu_agent");
    gpu_pe.can_start_early = world->gpu->kernels->can_start_early;
    return gpu_core_tell_module(module, false, state);
}

static gcomm_status_t open_in_context(struct team *world, struct call call,
                                      struct gcomm_gpu_state *for_kernels)
{
    struct gcomm_gpu_state *state = &gpu_pe.state;
    *state = (struct gcomm_gpu_state){.pe = world->layout.rank, world->layout.size};
    TRY_CUDA(cuStreamCreate, &gpu_pe.stream, CU_STREAM_NON_BLOCKING);
    TRY(gpu_heap_open(world, call));
    TRY(find_near_pes(world, call));
    TRY(pinned_take(sizeof *state->news, (void **)&state->news));
    if (state->near_count < state->pe_count || !state->has_near_atomics)
        TRY(pinned_take(sizeof *state->mail, (void **)&state->mail));
    *for_kernels = *state;
    for_kernels->heap_bytes = state->slot_bytes;
    TRY(load_kernels(world, for_kernels));
    if (state->mail) {
        TRY(core_serve(world));
        TRY(gpu_inbox_start());
        TRY(gpu_proxy_start());
        frame_use_gpu(&gpu_inbox);
    }
    return gpu_sentry_start(world->standing.roster);
}

gcomm_status_t gpu_core_open(struct team *world, struct call call, struct gcomm_gpu_state *for_kernels)
{
    if (world->layout.size > GCOMM_GPU_MAX_PES)
        return FAIL(GCOMM_ERR_UNSUPPORTED, "there are more than %d PEs; start fewer", GCOMM_GPU_MAX_PES);
    TRY(gpu_find_own_context(world, &gpu_pe.context));
    return IN_CONTEXT(gpu_pe.context, OUTSIDE_CAPTURE(open_in_context(world, call, for_kernels)));
}

gcomm_status_t gpu_core_close(struct team *world, struct call call)
{
    TRY(blocking_meet(world, call));
    gpu_sentry_stop();
    if (gpu_pe.state.mail) {
        frame_use_gpu(NULL);
        gpu_proxy_stop();
        gpu_inbox_stop();
    }
    gpu_heap_close();
    pinned_give_back(gpu_pe.state.mail);
    pinned_give_back(gpu_pe.state.news);
    cuda.cuModuleUnload(module);
    cuda.cuStreamDestroy(gpu_pe.stream);
    gpu_pe = (struct gpu_pe){0};
    return GCOMM_OK;
}

static int slot_of(const struct layout *layout, int rank)
{
    return gcomm_gpu_slot_of(layout->members[rank].process);
}

static void describe(const struct layout *layout, struct gcomm_gpu_team *described)
{
    int first = slot_of(layout, 0), stride = layout->size > 1 ? slot_of(layout, 1) - first : 0;
    described->head =
        (struct gcomm_gpu_team_head){0, layout->size, layout->rank, true, (int8_t)first, (int8_t)stride};
    for (int rank = 0; rank < layout->size; rank++) {
        described->pes[rank] = layout->members[rank].process;
        described->head.is_near &=
            slot_of(layout, rank) >= 0 && slot_of(layout, rank) == first + rank * stride;
    }
}

gcomm_status_t gpu_core_set_team(int index, const struct team *team)
{
    struct gcomm_gpu_team *described = aligned_alloc(_Alignof(struct gcomm_gpu_team), sizeof *described);
    if (!described)
        return FAIL_SYSTEM("allocate a team");
    memset(described, 0, sizeof *described);
    if (team)
        describe(&team->layout, described);
    gcomm_status_t status = cuda_copy_and_wait(&((struct gcomm_gpu_books *)gpu_pe.state.heap)->teams[index],
                                               described, sizeof *described, gpu_pe.stream);
    free(described);
    return status;
}

gcomm_status_t gpu_core_count_blocks(const struct team *world, int each, int threads, int *count)
{
    const struct gpu_team *gpu = world->gpu;
    TRY_CUDA(cuDeviceGetAttribute, count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->device);
    /* MPS limits how many multiprocessors a PE gets, but may give the others the same ones. */
    int sharers = 1;
    for (int i = 0; i < gpu->size && gpu->is_under_mps; i++)
        sharers += i != gpu->rank && cuda_is_same_gpu(&gpu->peers[i].gpu, &gpu->peers[gpu->rank].gpu);
    *count = MAX(*count / sharers, 1);
    /* Blocks are dealt out evenly, so one multiprocessor has room for the agent only if all have nearly that.
     */
    int spared = MIN(howmany(GPU_AGENT_THREADS, MAX(threads, 1)), each) - 1;
    *count = gpu_pe.state.mail && each ? MAX(*count * (each - spared) - 1, 1) : *count * each;
    return GCOMM_OK;
}
