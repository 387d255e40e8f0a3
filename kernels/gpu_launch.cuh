/* How a kernel begins, waits and ends. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "kernels/gpu_memory.cuh"

constexpr int WARP = 32;

/* Valid after the first barrier that follows count_begun. */
static __shared__ struct {
    uint64_t counts[2];
    bool is_over;
} begun;

DEVICE_INLINE gpu_scratch *scratch_of(const gpu_launch &launch, int rank)
{
    return (gpu_scratch *)(launch.scratch + (size_t)rank * launch.scratch_stride);
}

DEVICE_INLINE gpu_scratch *own_scratch(const gpu_launch &launch)
{
    return scratch_of(launch, launch.rank);
}

/* Counts the kernel, and adds one to `own_count` if it is set. Both may be done while the stream's previous
 * kernel runs, since all its blocks have counted themselves by then. */
DEVICE_INLINE void count_begun(const gpu_launch &launch, uint64_t *own_count = nullptr)
{
    if (threadIdx.x >= (own_count ? 2 : 1))
        return;
    gpu_scratch *scratch = own_scratch(launch);
    bool is_over = *(volatile uint32_t *)&scratch->has_given_up;
    uint64_t before = atomicAdd((Word *)(threadIdx.x ? own_count : &scratch->progress[launch.route]),
                                launch.is_sequel            ? 0
                                : threadIdx.x || blockIdx.x ? 1
                                                            : 2 * GPU_MAX_BLOCKS + 1 - gridDim.x);
    begun.counts[threadIdx.x] = !launch.is_sequel + (threadIdx.x ? before : before / (2 * GPU_MAX_BLOCKS));
    if (threadIdx.x == 0)
        begun.is_over = is_over;
}

DEVICE_INLINE uint64_t sequence()
{
    return begun.counts[0];
}

/* The stream's next kernel may start beside this one, up to its follow_previous_kernel. */
DEVICE_INLINE void admit_next_kernel()
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
}

/* Until here a kernel may have run beside the stream's previous one. Returns false if it is to do nothing. A
 * barrier must lie between count_begun and this. */
DEVICE_INLINE bool follow_previous_kernel(const gpu_launch &launch)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    if (launch.is_light)
        admit_next_kernel();
    return !begun.is_over;
}

/* The call as it travels. */
DEVICE_INLINE call travelling(const gpu_launch &launch, uint64_t word)
{
    bool is_collective = launch.route == GPU_COLLECTIVE;
    return {word, is_collective ? launch.call.detail : 0, is_collective ? (uint32_t)sequence() : 0};
}

/* Part of every flag, so that a rank takes nothing from one that is in another call. */
DEVICE_INLINE uint64_t signature_of(call made)
{
    uint64_t mixed = made.word * 0x9e3779b97f4a7c15;
    return ((mixed ^ mixed >> 32) + ((uint64_t)made.detail << 32 | made.turn)) * 0xd6e8feb86659fd93;
}

DEVICE_INLINE void write_call(volatile call *to, call value)
{
    to->word = value.word;
    to->detail = value.detail;
    to->turn = value.turn;
}

DEVICE_INLINE void show_call(const gpu_launch &launch, bool meets_all)
{
    volatile gpu_signals *signals = launch.signals;
    signals->sequence = sequence();
    signals->number = launch.number;
    write_call(&signals->call, {launch.call.word, launch.call.detail, 0});
    signals->meets_all = meets_all;
}

static __device__ __noinline__ bool ask_host_whether_to_give_up(const gpu_launch &launch, bool meets_all)
{
    volatile gpu_signals *signals = launch.signals;
    show_call(launch, meets_all);
    signals->has_spun = 1;
    if (!signals->is_cancelled)
        return false;
    own_scratch(launch)->has_given_up = 1;
    return true;
}

/* For each failed poll of a wait, counted in `polls`: true every few milliseconds. */
DEVICE_INLINE bool has_lasted(uint32_t &polls)
{
    return ++polls % 4096 == 0;
}

/* For a wait in which all ranks meet. */
DEVICE_INLINE bool gives_up(const gpu_launch &launch, uint32_t &polls)
{
    return has_lasted(polls) && ask_host_whether_to_give_up(launch, true);
}

/* A call on another stream starts on the count, and may take the results as its input. */
DEVICE_INLINE void count_finished(const gpu_launch &launch)
{
    __syncthreads();
    if (threadIdx.x == 0 && launch.is_counted)
        count_release(&own_scratch(launch)->finished);
}

/* Some of a block's warps. */
struct Crew {
    uint32_t thread, threads;
};

DEVICE_INLINE bool is_worker()
{
    return threadIdx.x < GPU_WORKERS;
}

/* For the warp that is no worker. */
DEVICE_INLINE int own_peer()
{
    return threadIdx.x % WARP;
}

/* Shares the workers among `count` jobs, so that small ones run side by side. Each takes its jobs in order.
 */
template <typename Job> DEVICE_INLINE void share_out(uint32_t count, Job job)
{
    /* A crew is a power of two of the warps. */
    uint32_t shift = max(__clz(count - 1) - __clz(GPU_WORKERS - 1), 5);
#pragma unroll 1
    for (uint32_t index = threadIdx.x >> shift; index < count; index += GPU_WORKERS / WARP)
        job(index, Crew{threadIdx.x & ((1U << shift) - 1), 1U << shift});
}
