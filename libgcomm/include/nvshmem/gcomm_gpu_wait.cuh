/* How a kernel waits and fails. It tells its host of both, which ends the step if need be. Programs include
 * nvshmem.h. */
#ifndef GCOMM_GPU_WAIT_CUH
#define GCOMM_GPU_WAIT_CUH

#include "gcomm_gpu_inbox.cuh"

#include <assert.h>

/* It has no way to the host. */
GCOMM_GPU_RARE void gcomm_gpu_refuse_alone()
{
    assert(!"gcomm: this kernel is not set up; call nvshmem_barrier_all after choosing the GPU or loading a "
            "library");
    __trap();
}

GCOMM_GPU_INLINE const gcomm_gpu_state &gcomm_gpu_loaded()
{
    if (!gcomm_gpu.pe_count)
        gcomm_gpu_refuse_alone();
    return gcomm_gpu;
}

/* It does not trap, which under MPS would fail the other PEs before the cause is known. */
GCOMM_GPU_RARE __attribute__((noreturn)) void gcomm_gpu_refuse(int kind, uint64_t first, uint64_t second)
{
    if (!gcomm_gpu.heap)
        gcomm_gpu_refuse_alone();
    if (!gcomm_gpu_apply(&gcomm_gpu_own_books()->has_fault, GCOMM_GPU_SWAP, 1)) {
        gcomm_gpu.news->fault_numbers[0] = first;
        gcomm_gpu.news->fault_numbers[1] = second;
        gcomm_gpu_release(&gcomm_gpu.news->fault, kind);
    }
    for (;;)
        asm volatile("nanosleep.u32 1000000;");
}

#include "gcomm_gpu_checks.h"

/* Returns when the wait began. Times are in about milliseconds, and never 0. */
GCOMM_GPU_RARE unsigned gcomm_gpu_tell_of_wait(unsigned since, unsigned awaited)
{
    uint64_t *told = &gcomm_gpu_own_books()->told;
    unsigned now = (unsigned)(gcomm_gpu_now_ns() >> GCOMM_GPU_TICK_BITS) | 1;
    if (!since)
        return now;
    if (now - since > 100 && now - (unsigned)gcomm_gpu_load(told) > 10) {
        gcomm_gpu_store(told, now);
        gcomm_gpu_store(&gcomm_gpu.news->wait, (uint64_t)(now - since) << 16 | awaited);
    }
    return since;
}

/* It starts as zeros. */
struct gcomm_gpu_wait {
    unsigned polls, since;

    /* After each look that has failed. `awaited` gives a PE, or GCOMM_GPU_AWAITS_ANYONE. */
    template <typename Awaited> __device__ __forceinline__ void pause(Awaited awaited)
    {
        if (++polls % 256)
            return;
        since = gcomm_gpu_tell_of_wait(since, awaited());
        if (gcomm_gpu.mail)
            gcomm_gpu_help();
    }
};

/* ---- Waits and tests on the PE's own variables ---- */

GCOMM_GPU_INLINE bool gcomm_gpu_compare(const gcomm_gpu_watch &call, uint64_t value, uint64_t wanted)
{
    unsigned shift = 64 - 8 * call.bytes;
    uint64_t bias = (uint64_t)call.is_signed << 63, a = value << shift ^ bias, b = wanted << shift ^ bias;
    switch (call.comparison) {
    case GCOMM_GPU_EQ:
        return a == b;
    case GCOMM_GPU_NE:
        return a != b;
    case GCOMM_GPU_GT:
        return a > b;
    case GCOMM_GPU_LE:
        return a <= b;
    case GCOMM_GPU_LT:
        return a < b;
    default:
        return a >= b;
    }
}

GCOMM_GPU_INLINE bool gcomm_gpu_is_watched(const gcomm_gpu_watch &call, size_t index)
{
    return !call.exclusions || !call.exclusions[index];
}

GCOMM_GPU_INLINE bool gcomm_gpu_holds(const gcomm_gpu_watch &call, size_t index, uint64_t &value)
{
    size_t offset = index * call.bytes;
    value = gcomm_gpu_acquire((const char *)call.variables + offset, call.bytes);
    return gcomm_gpu_compare(
        call, value,
        call.values ? gcomm_gpu_read_piece((const char *)call.values + offset, call.bytes) : call.value);
}

/* Returns whether that is the end of it. With all, `next` keeps the variables that have held. */
GCOMM_GPU_INLINE bool gcomm_gpu_look(const gcomm_gpu_watch &call, size_t &next, uint64_t &result)
{
    uint64_t value;
    if (call.quorum == GCOMM_GPU_VALUE)
        return gcomm_gpu_holds(call, 0, result);
    if (call.quorum == GCOMM_GPU_ALL) {
        while (next < call.count && (!gcomm_gpu_is_watched(call, next) || gcomm_gpu_holds(call, next, value)))
            next++;
        result = next == call.count;
        return result;
    }
    size_t watched = 0, found = 0;
    for (size_t turn = 0; turn < call.count; turn++) {
        size_t index = next + turn - (next + turn < call.count ? 0 : call.count);
        if (!gcomm_gpu_is_watched(call, index))
            continue;
        watched++;
        if (!gcomm_gpu_holds(call, index, value))
            continue;
        result = index;
        if (call.quorum == GCOMM_GPU_ANY)
            return true;
        call.indexes[found++] = index;
    }
    result = call.quorum == GCOMM_GPU_ANY ? SIZE_MAX : found;
    return found || !watched;
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_do_watch(gcomm_gpu_scope, const gcomm_gpu_watch &call)
{
    gcomm_gpu_check_watch(&call);
    gcomm_gpu_wait wait = {};
    uint64_t result = 0;
    /* So that repeated calls find every variable that holds. */
    size_t next =
        call.quorum == GCOMM_GPU_ANY && call.count ? (uint32_t)clock() * 0x9e3779b9U / 256 % call.count : 0;
    while (!gcomm_gpu_look(call, next, result)) {
        if (!call.waits) {
            if (gcomm_gpu.mail)
                gcomm_gpu_help();
            break;
        }
        wait.pause([] { return GCOMM_GPU_AWAITS_ANYONE; });
    }
    return result;
}

#endif
