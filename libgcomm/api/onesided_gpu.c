#include "libgcomm/api/onesided_gpu.h"

#include "libgcomm/api/onesided_call.h"
#include "libgcomm/onesided/gpu_core.h"
#include "libgcomm/onesided/gpu_errands.h"
#include "libgcomm/onesided/gpu_faults.h"
#include "libgcomm/onesided/gpu_heap.h"

static _Thread_local const char *checked_function;

static _Noreturn void gcomm_gpu_refuse(int kind, uint64_t first, uint64_t second)
{
    gpu_fault_describe(kind, first, second);
    gcommi_refuse(checked_function, "%s", error_message());
}

#include <gcomm_gpu_checks.h>

#define ON_GPU(function, expression) gcommi_settle(function, IN_CONTEXT(gpu_pe.context, expression))

void gcommi_gpu_refuse(const char *function, enum gcomm_gpu_fault_kind kind, uint64_t number)
{
    checked_function = function;
    gcomm_gpu_refuse(kind, number, 0);
}

bool gcommi_gpu_is_chosen(void)
{
    CUcontext context = NULL;
    if (!memory_is_all_pageable() && !cuda_driver_load() && cuda.cuInit(0) == CUDA_SUCCESS)
        cuda.cuCtxGetCurrent(&context);
    return context;
}

void gcommi_gpu_open(const char *function, struct gcomm_gpu_state *for_kernels)
{
    struct call call = call_make(CALL_GPU_SETUP, 0, 0, 0);
    struct team *world = onesided_begin(function, call);
    onesided_end(world, function, gpu_core_open(world, call, for_kernels));
}

void gcommi_gpu_close(const char *function)
{
    struct call call = call_make(CALL_SHMEM_FINALIZE, 0, 0, 0);
    struct team *world = onesided_begin(function, call);
    onesided_end(world, function, IN_CONTEXT(gpu_pe.context, gpu_core_close(world, call)));
}

void *gcommi_gpu_allocate(const char *function, struct heap_wish wish)
{
    return onesided_allocate(function, wish, gpu_heap_allocate);
}

void gcommi_gpu_free(const char *function, void *block)
{
    struct call call = call_make(CALL_FREE, 0, 0, 0);
    if (!gpu_heap_has_block(block, &call.detail))
        onesided_refuse_block(function, block);
    struct team *world = onesided_begin(function, call);
    onesided_end(world, function, gpu_heap_free(world, call, block));
}

void gcommi_gpu_set_team(const char *function, int index, gcomm_team_t team)
{
    ON_GPU(function, gpu_core_set_team(index, team ? world_find_team(team) : NULL));
}

void gcommi_gpu_tell_module(const char *function, void *handle, bool is_library,
                            const struct gcomm_gpu_state *state)
{
    ON_GPU(function, gpu_core_tell_module(handle, is_library, state));
}

int gcommi_gpu_count_blocks(const char *function, int each, int threads)
{
    int count = 0;
    ON_GPU(function, gpu_core_count_blocks(world_find_team(GCOMM_WORLD), each, threads, &count));
    return count;
}

void *gcommi_gpu_pointer(const void *address, int pe)
{
    return gcomm_gpu_pointer(address, pe);
}

bool gcommi_gpu_pin(const char *function, void *address, size_t bytes)
{
    if (memory_inspect(address).kind != MEMORY_PAGEABLE)
        return false;
    ON_GPU(function, CUDA_STATUS(cuMemHostRegister, address, bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
    return true;
}

void gcommi_gpu_unpin(const char *function, void *address)
{
    ON_GPU(function, CUDA_STATUS(cuMemHostUnregister, address));
}

gcomm_stream_t gcommi_gpu_own_stream(void)
{
    return gpu_pe.stream;
}

uint64_t gcommi_gpu_await(const char *function, gcomm_stream_t stream)
{
    ON_GPU(function, CUDA_STATUS(cuStreamSynchronize, stream));
    return gpu_pe.state.news->result;
}

void gcommi_gpu_await_all(const char *function)
{
    ON_GPU(function, cuda_synchronize());
}

static gcomm_status_t queue_transfer(const struct gcomm_gpu_transfer *call, CUstream stream)
{
    int slot = gcomm_gpu_check_transfer(call);
    struct gcomm_gpu_word signal = gcomm_gpu_signal_of(call);
    if (call->signal_op != GCOMM_GPU_NO_SIGNAL)
        gcomm_gpu_check_word(&signal);
    return gpu_errands_transfer(
        call, slot < 0 ? NULL : gcomm_gpu_view(call->is_get ? call->source : call->dest, slot), stream);
}

static bool is_out_of_reach(const void *array)
{
    return array && memory_inspect(array).kind == MEMORY_PAGEABLE;
}

static gcomm_status_t queue(const struct gpu_errand *errand, CUstream stream)
{
    const struct gcomm_gpu_watch *watch = &errand->watch;
    if (errand->deed == GPU_DEED_TRANSFER)
        return queue_transfer(&errand->transfer, stream);
    if (errand->deed == GPU_DEED_WORD)
        gcomm_gpu_check_word(&errand->word);
    if (errand->deed == GPU_DEED_WATCH) {
        gcomm_gpu_check_watch(watch);
        if (is_out_of_reach(watch->indexes) || is_out_of_reach(watch->exclusions) ||
            is_out_of_reach(watch->values))
            return FAIL(GCOMM_ERR_ARGUMENT, "an array is in ordinary host memory; pass GPU or pinned memory");
    }
    return gpu_errands_queue(*errand, stream);
}

void gcommi_gpu_queue(const char *function, const struct gpu_errand *errand, gcomm_stream_t stream)
{
    checked_function = function;
    ON_GPU(function, queue(errand, stream));
}

void gcommi_gpu_check_collective(const char *function, const struct gcomm_gpu_collective *call, int rank,
                                 int size)
{
    checked_function = function;
    gcomm_gpu_check_collective(call, rank, size);
}
