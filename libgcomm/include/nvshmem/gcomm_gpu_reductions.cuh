/* Reductions in kernels. Ranks are combined in ascending order, and 16-bit floats in 32 bits. Programs
 * include nvshmem.h. */
#ifndef GCOMM_GPU_REDUCTIONS_CUH
#define GCOMM_GPU_REDUCTIONS_CUH

#include "gcomm_gpu_meeting.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

template <typename T> GCOMM_GPU_INLINE T gcomm_gpu_widen(T value)
{
    return value;
}

GCOMM_GPU_INLINE float gcomm_gpu_widen(__half value)
{
    return __half2float(value);
}

GCOMM_GPU_INLINE float gcomm_gpu_widen(__nv_bfloat16 value)
{
    return __bfloat162float(value);
}

template <typename T> GCOMM_GPU_INLINE void gcomm_gpu_narrow(T &to, T value)
{
    to = value;
}

GCOMM_GPU_INLINE void gcomm_gpu_narrow(__half &to, float value)
{
    to = __float2half(value);
}

GCOMM_GPU_INLINE void gcomm_gpu_narrow(__nv_bfloat16 &to, float value)
{
    to = __float2bfloat16(value);
}

/* The bitwise operations come only with integers. */
template <typename T> GCOMM_GPU_INLINE T gcomm_gpu_combine(gcomm_op_t op, T a, T b)
{
    switch (op) {
    case GCOMM_SUM:
        return (T)(a + b);
    case GCOMM_PROD:
        return (T)(a * b);
    case GCOMM_MIN:
        return a < b || a != a ? a : b;
    case GCOMM_MAX:
        return a > b || a != a ? a : b;
    case GCOMM_AND:
        return (T)((int64_t)a & (int64_t)b);
    case GCOMM_OR:
        return (T)((int64_t)a | (int64_t)b);
    default:
        return (T)((int64_t)a ^ (int64_t)b);
    }
}

/* Combines the elements of `count` units, which `unit_of` gives for their ranks, four in flight at a time. */
template <typename T, typename Unit, typename UnitOf, typename Confirm>
GCOMM_GPU_INLINE Unit gcomm_gpu_fold(gcomm_op_t op, unsigned count, UnitOf unit_of, Confirm confirm)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a unit may be one element */
    const unsigned depth = 4, width = sizeof(Unit) / sizeof(T);
    decltype(gcomm_gpu_widen(T())) sums[width] = {};
    T elements[width];
#pragma unroll 1
    for (unsigned first = 0; first < count; first += depth) {
        decltype(unit_of(0)) loaded[depth] = {};
#pragma unroll
        for (unsigned i = 0; i < depth; i++)
            if (first + i < count)
                loaded[i] = unit_of(first + i);
#pragma unroll
        for (unsigned i = 0; i < depth; i++) {
            if (first + i >= count)
                continue;
            Unit unit = confirm(first + i, loaded[i]);
            memcpy((void *)elements, &unit, sizeof unit);
#pragma unroll
            for (unsigned e = 0; e < width; e++)
                sums[e] = first + i ? gcomm_gpu_combine(op, sums[e], gcomm_gpu_widen(elements[e]))
                                    : gcomm_gpu_widen(elements[e]);
        }
    }
#pragma unroll
    for (unsigned e = 0; e < width; e++)
        gcomm_gpu_narrow(elements[e], sums[e]);
    Unit result;
    memcpy((void *)&result, elements, sizeof result);
    return result;
}

/* Evenly spaced buffers. */
struct gcomm_gpu_buffers {
    char *first;
    ptrdiff_t gap;
    unsigned count;
};

template <typename T> struct gcomm_gpu_reducing {
    gcomm_gpu_meeting &meeting;
    const gcomm_gpu_collective &call;

    __device__ __forceinline__ bool scatters() const
    {
        return call.kind == GCOMM_GPU_REDUCESCATTER;
    }

    __device__ __forceinline__ void in_lines() const
    {
        gcomm_gpu_group group = meeting.group;
        unsigned bytes = (unsigned)meeting.bytes, words = max((bytes + 7) / 8, 1U);
#pragma unroll 1
        for (unsigned index = group.index; index < words; index += group.count) {
            const char *source = (const char *)call.source + (size_t)8 * index;
            uint64_t word = 0;
#pragma unroll 1
            for (unsigned rank = 0; rank < meeting.head.size; rank++) {
                if (scatters() || !rank)
                    word = gcomm_gpu_read_piece(source + rank * meeting.bytes, bytes - 8 * index);
                meeting.post(rank, index, word);
            }
        }
#pragma unroll 1
        for (unsigned index = group.index; index < words; index += group.count)
            gcomm_gpu_write_piece(
                (char *)call.dest + (size_t)8 * index, bytes - 8 * index,
                gcomm_gpu_fold<T, uint64_t>(
                    call.op, meeting.head.size,
                    [&](unsigned rank) { return gcomm_gpu_load_line(meeting.line_at(rank, index)); },
                    [&](unsigned rank, gcomm_gpu_line line) {
                        return line.stamp == meeting.stamp() ? line.word : meeting.await(rank, index);
                    }));
    }

    template <typename Unit>
    __device__ __forceinline__ void combine_units(gcomm_gpu_buffers from, gcomm_gpu_buffers to, size_t begin,
                                                  size_t end) const
    {
        gcomm_gpu_group group = meeting.group;
#pragma unroll 1
        for (size_t at = begin + group.index * sizeof(Unit); at < end; at += group.count * sizeof(Unit)) {
            Unit unit = gcomm_gpu_fold<T, Unit>(
                call.op, from.count,
                [&](unsigned rank) { return *(const Unit *)(from.first + rank * from.gap + at); },
                [](unsigned, Unit loaded) { return loaded; });
#pragma unroll 1
            for (unsigned rank = 0; rank < to.count; rank++)
                *(Unit *)(to.first + rank * to.gap + at) = unit;
        }
    }

    __device__ __forceinline__ void combine(gcomm_gpu_buffers from, gcomm_gpu_buffers to, size_t bytes) const
    {
        size_t packed = ((uintptr_t)from.first | from.gap | (uintptr_t)to.first) % 16 ? 0 : bytes / 16 * 16;
        combine_units<uint4>(from, to, 0, packed);
        combine_units<T>(from, to, packed, bytes);
    }

    /* Through the team's work area, a part at a time. */
    __device__ __forceinline__ void combine_from_afar(char *source, char *dest, size_t bytes) const
    {
        gcomm_gpu_group group = meeting.group;
        unsigned size = meeting.head.size;
        size_t most = (size_t)GCOMM_GPU_WORK_BYTES / size / 8 * 8;
#pragma unroll 1
        for (size_t at = 0; at < bytes; at += most) {
            size_t part = bytes - at < most ? bytes - at : most;
#pragma unroll 1
            for (unsigned rank = 0; rank < size; rank++)
                gcomm_gpu_move(group, meeting.team->work + rank * most, source + at, part,
                               meeting.team->pes[rank], true, false);
            gcomm_gpu_sync(group);
            meeting.quiet();
            combine({meeting.team->work, (ptrdiff_t)most, size}, {dest + at, 0, 1}, part);
            gcomm_gpu_sync(group);
        }
#pragma unroll 1
        for (unsigned distance = 1; distance < size && !scatters(); distance++)
            gcomm_gpu_move(group, dest, dest, bytes, meeting.team->pes[meeting.rank_after(distance)], false,
                           false);
    }

    /* Each rank combines one slice, and hands it out. */
    __device__ __forceinline__ void in_slices() const
    {
        unsigned size = meeting.head.size;
        size_t bytes = meeting.bytes, slice = scatters() ? bytes : (bytes / size / 128 + 1) * 128;
        size_t begin = meeting.head.rank * slice;
        size_t own = scatters() || begin + slice <= bytes ? slice : begin < bytes ? bytes - begin : 0;
        char *source = (char *)call.source + begin, *dest = (char *)call.dest + (scatters() ? 0 : begin);
        ptrdiff_t gap = meeting.head.slot_stride * gcomm_gpu.slot_bytes;
        meeting.meet();
        gcomm_gpu_sync(meeting.group);
        if (meeting.head.is_near)
            combine({meeting.view(source, 0), gap, size},
                    {scatters() ? dest : meeting.view(dest, 0), gap, scatters() ? 1 : size}, own);
        else
            combine_from_afar(source, dest, own);
        meeting.meet_again();
    }
};

/* The last only gives the type. */
template <typename T>
GCOMM_GPU_INLINE uint64_t gcomm_gpu_do_reduce(gcomm_gpu_scope scope, const gcomm_gpu_collective &call,
                                              const T *)
{
    gcomm_gpu_meeting meeting(scope, call);
    gcomm_gpu_reducing<T> reducing = {meeting, call};
    if (meeting.fits_in_lines(2048))
        reducing.in_lines();
    else
        reducing.in_slices();
    meeting.end();
    return 0;
}

#endif
