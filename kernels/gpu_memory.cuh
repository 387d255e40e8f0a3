/* Loads and stores on users' buffers, and the system-scope ones through which GPUs talk. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define DEVICE_INLINE static __device__ __forceinline__

using Word = unsigned long long;
using Pack = uint4;

template <typename Unit, typename Piece> union Pieces {
    Unit whole;
    Piece each[sizeof(Unit) / sizeof(Piece)];
};

template <typename Unit, typename Piece> DEVICE_INLINE Unit load_pieces(const char *from, uint32_t bytes)
{
    Pieces<Unit, Piece> unit = {};
#pragma unroll
    for (uint32_t i = 0; i < sizeof(Unit) / sizeof(Piece); i++)
        if (i * sizeof(Piece) < bytes)
            unit.each[i] = ((const Piece *)from)[i];
    return unit.whole;
}

template <typename Unit, typename Piece> DEVICE_INLINE void store_pieces(char *to, uint32_t bytes, Unit value)
{
    Pieces<Unit, Piece> unit = {value};
#pragma unroll
    for (uint32_t i = 0; i < sizeof(Unit) / sizeof(Piece); i++)
        if (i * sizeof(Piece) < bytes)
            ((Piece *)to)[i] = unit.each[i];
}

/* For a buffer that is misaligned, or has fewer `bytes` left than the unit. */
template <typename Unit> static __device__ __noinline__ Unit load_ragged(const char *from, uint32_t bytes)
{
    return ((uintptr_t)from | bytes) % 4 ? load_pieces<Unit, uint8_t>(from, bytes)
                                         : load_pieces<Unit, uint32_t>(from, bytes);
}

template <typename Unit>
static __device__ __noinline__ void store_ragged(char *to, uint32_t bytes, Unit value)
{
    uint32_t odd_bits = (uintptr_t)to | bytes;
    odd_bits % 2   ? store_pieces<Unit, uint8_t>(to, bytes, value)
    : odd_bits % 4 ? store_pieces<Unit, uint16_t>(to, bytes, value)
                   : store_pieces<Unit, uint32_t>(to, bytes, value);
}

template <typename Unit> DEVICE_INLINE bool is_whole(const char *buffer, uint32_t offset, uint32_t end)
{
    return (uintptr_t)buffer % sizeof(Unit) == 0 && offset + sizeof(Unit) <= end;
}

/* `offset` is a multiple of the unit, and no more than `end`. */
template <typename Unit> DEVICE_INLINE Unit load_user(const char *buffer, uint32_t offset, uint32_t end)
{
    if (is_whole<Unit>(buffer, offset, end))
        return __ldcs((const Unit *)(buffer + offset));
    return load_ragged<Unit>(buffer + offset, min(end - offset, (uint32_t)sizeof(Unit)));
}

template <typename Unit>
DEVICE_INLINE void store_user(char *buffer, uint32_t offset, uint32_t end, Unit value)
{
    if (is_whole<Unit>(buffer, offset, end))
        __stcs((Unit *)(buffer + offset), value);
    else
        store_ragged(buffer + offset, min(end - offset, (uint32_t)sizeof(Unit)), value);
}

/* A word and its stamp travel in one atomic access, so the reader needs no fence. */
struct Line {
    Word word;
    uint64_t stamp;
};

DEVICE_INLINE void store_line(void *to, Line line)
{
    asm volatile("{ .reg .b128 line; mov.b128 line, {%1, %2}; st.relaxed.sys.global.b128 [%0], line; }"
                 :
                 : "l"(to), "l"(line.word), "l"(line.stamp)
                 : "memory");
}

DEVICE_INLINE Line load_line(const void *from)
{
    Line line;
    asm volatile("{ .reg .b128 line; ld.relaxed.sys.global.b128 line, [%2]; mov.b128 {%0, %1}, line; }"
                 : "=l"(line.word), "=l"(line.stamp)
                 : "l"(from)
                 : "memory");
    return line;
}

DEVICE_INLINE void store_relaxed(uint64_t *to, uint64_t value)
{
    asm volatile("st.relaxed.sys.global.u64 [%0], %1;" : : "l"(to), "l"(value) : "memory");
}

DEVICE_INLINE void store_release(uint64_t *to, uint64_t value)
{
    asm volatile("st.release.sys.global.u64 [%0], %1;" : : "l"(to), "l"(value) : "memory");
}

DEVICE_INLINE uint64_t load_relaxed(const uint64_t *from)
{
    return *(const volatile uint64_t *)from;
}

DEVICE_INLINE uint64_t load_acquire(const uint64_t *from)
{
    uint64_t value;
    asm volatile("ld.acquire.sys.global.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
    return value;
}
