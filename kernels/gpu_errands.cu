#include "kernels/gpu_errands.h"

/* So that the driver finds the state by its name. */
#define GCOMM_GPU_LINKAGE
#include <gcomm_gpu_meeting.cuh>

constexpr uint64_t AGENT_IDLE_NS = 200 * 1000;
/* cudaDeviceSynchronize waits for it. */
constexpr uint64_t AGENT_LIFE_NS = 2 * 1000 * 1000;

static __device__ void do_share_of(gcomm_gpu_transfer call)
{
    size_t share = gridDim.x == 1 ? call.count : (call.count / gridDim.x / 128 + 1) * 128;
    size_t first = min(blockIdx.x * share, call.count);
    call.dest = (char *)call.dest + first * call.dest_stride * call.element_bytes;
    call.source = (const char *)call.source + first * call.source_stride * call.element_bytes;
    call.count = min(share, call.count - first);
    gcomm_gpu_do_transfer(GCOMM_GPU_BLOCK, call);
}

extern "C" __global__ void __launch_bounds__(GPU_ERRAND_THREADS) gpu_runner(const struct gpu_errand errand)
{
#if __CUDA_ARCH__ >= 900
    /* The previous kernel has then ended, with the flush that any end has. */
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    uint64_t result = 0;
    if (errand.deed == GPU_DEED_WORD)
        result = gcomm_gpu_do_word(GCOMM_GPU_THREAD, errand.word);
    else if (errand.deed == GPU_DEED_TRANSFER)
        do_share_of(errand.transfer);
    else if (errand.deed == GPU_DEED_WATCH)
        result = gcomm_gpu_do_watch(GCOMM_GPU_THREAD, errand.watch);
    else if (errand.deed == GPU_DEED_BARRIER)
        gcomm_gpu_do_barrier(GCOMM_GPU_BLOCK, errand.barrier);
    else
        gcomm_gpu_far_quiet();
    if (errand.has_result)
        gcomm_gpu.news->result = result;
}

static __device__ bool await_order(uint64_t number, uint64_t born_ns)
{
    for (uint64_t since_ns = gcomm_gpu_now_ns(), now = since_ns;
         now - since_ns < AGENT_IDLE_NS && now - born_ns < AGENT_LIFE_NS; now = gcomm_gpu_now_ns())
        if (gcomm_gpu_has_order(number))
            return true;
    return false;
}

extern "C" __global__ void __maxnreg__(32) gpu_agent()
{
    __shared__ gcomm_gpu_order order;
    gcomm_gpu_books *books = gcomm_gpu_own_books();
    bool leads = threadIdx.x == 0;
    if (leads) {
        gcomm_gpu_store(&books->has_agent, 1);
        while (!gcomm_gpu_try_to_lock_inbox())
            continue;
    }
    __syncthreads();
    uint64_t born_ns = gcomm_gpu_now_ns();
    for (uint64_t number = gcomm_gpu_next_order();; number++) {
        bool has_order = leads && await_order(number, born_ns);
        if (has_order)
            order = *gcomm_gpu_order_at(number);
        if (!__syncthreads_or(has_order))
            break;
        if (order.op == GCOMM_GPU_COPY)
            gcomm_gpu_copy(gcomm_gpu_group_of(GCOMM_GPU_BLOCK), (char *)order.to, (const char *)order.operand,
                           order.bytes, false);
        else if (leads)
            gcomm_gpu_apply_order(number, order);
        __syncthreads();
        if (leads)
            gcomm_gpu_finish_order(number);
    }
    if (leads) {
        gcomm_gpu_store(&books->has_agent, 0);
        gcomm_gpu_release(&books->inbox_lock, 0);
        gcomm_gpu_store(&gcomm_gpu.mail->agents_ended, gcomm_gpu_load(&gcomm_gpu.mail->agents_ended) + 1);
    }
}
