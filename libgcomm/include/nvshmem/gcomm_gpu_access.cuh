/* Puts, gets, atomics and their order, in kernels. Programs include nvshmem.h. */
#ifndef GCOMM_GPU_ACCESS_CUH
#define GCOMM_GPU_ACCESS_CUH

#include "gcomm_gpu_far.cuh"

GCOMM_GPU_INLINE void gcomm_gpu_quiet()
{
    gcomm_gpu_far_quiet();
    __threadfence_system();
}

/* Requests to a far PE stay in order by themselves, but not with stores to a near one. */
GCOMM_GPU_INLINE void gcomm_gpu_fence()
{
    if (!gcomm_gpu.has_near_atomics)
        gcomm_gpu_far_quiet();
    gcomm_gpu_order_memory();
}

GCOMM_GPU_INLINE bool gcomm_gpu_reaches(int slot, int op)
{
    return slot >= 0 && (op <= GCOMM_GPU_SET || gcomm_gpu.has_near_atomics || slot == gcomm_gpu.own_slot);
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_do_word(gcomm_gpu_scope, const gcomm_gpu_word &call)
{
    int slot = gcomm_gpu_check_word(&call);
    if (!gcomm_gpu_reaches(slot, call.op))
        return gcomm_gpu_far_word(call);
    return gcomm_gpu_apply(gcomm_gpu_view(call.at, slot), call.op, call.operand, call.expected, call.bytes);
}

/* After what the thread has stored or seen. Nothing but the store is left for after the fence. */
GCOMM_GPU_INLINE void gcomm_gpu_signal(const gcomm_gpu_word &call)
{
    int slot = gcomm_gpu_check_word(&call);
    uint64_t *at = (uint64_t *)gcomm_gpu_view(call.at, slot);
    if (!gcomm_gpu_reaches(slot, call.op))
        gcomm_gpu_far_word(call);
    else if (call.op == GCOMM_GPU_SET)
        gcomm_gpu_release(at, call.operand);
    else
        asm volatile("red.release.sys.global.add.u64 [%0], %1;" : : "l"(at), "l"(call.operand) : "memory");
}

/* Of elements that follow one another. The group has met, and meets again before it relies on the result. */
GCOMM_GPU_INLINE void gcomm_gpu_move(gcomm_gpu_group group, char *dest, const char *source, size_t bytes,
                                     int pe, bool is_get, bool waits)
{
    int slot = gcomm_gpu_slot_of(pe);
    if (slot >= 0 && is_get)
        gcomm_gpu_copy(group, dest, gcomm_gpu_view(source, slot), bytes, true);
    else if (slot >= 0)
        gcomm_gpu_copy(group, gcomm_gpu_view(dest, slot), source, bytes, false);
    else if (group.index == 0)
        gcomm_gpu_far_copy(is_get ? source : dest, is_get ? dest : source, bytes, pe, is_get, waits);
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_do_transfer(gcomm_gpu_scope scope, const gcomm_gpu_transfer &call)
{
    gcomm_gpu_group group = gcomm_gpu_group_of(scope);
    gcomm_gpu_check_transfer(&call);
    char *dest = (char *)call.dest;
    const char *source = (const char *)call.source;
    size_t element = call.element_bytes;
    gcomm_gpu_sync(group);
    if (call.dest_stride == 1 && call.source_stride == 1)
        gcomm_gpu_move(group, dest, source, call.count * element, call.pe, call.is_get, !call.is_nbi);
    else
        for (size_t i = group.index; i < call.count; i += group.count)
            gcomm_gpu_move(gcomm_gpu_group_of(GCOMM_GPU_THREAD), dest + i * call.dest_stride * element,
                           source + i * call.source_stride * element, element, call.pe, call.is_get, true);
    gcomm_gpu_sync(group);
    if (call.signal_op != GCOMM_GPU_NO_SIGNAL && group.index == 0)
        gcomm_gpu_signal(gcomm_gpu_signal_of(&call));
    return 0;
}

#endif
