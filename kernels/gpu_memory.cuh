/* Loads and stores on users' buffers, and the system-scope ones through which GPUs talk. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define DEVICE_INLINE static __device__ __forceinline__

using Word = unsigned long long;
using Pack = uint4;

/* NOLINTBEGIN(bugprone-sizeof-expression): a unit may be a single piece */
template <typename Unit, typename Piece> union Pieces {
    Unit whole;
    Piece each[sizeof(Unit) / sizeof(Piece)];
};

template <typename Unit, typename Piece> DEVICE_INLINE Unit load_pieces(const char *from, int bytes)
{
    Pieces<Unit, Piece> unit = {};
#pragma unroll
    for (int i = 0; i < int(sizeof(Unit) / sizeof(Piece)); i++)
        if (i * int(sizeof(Piece)) < bytes)
            unit.each[i] = __ldcs((const Piece *)from + i);
    return unit.whole;
}

template <typename Unit, typename Piece> DEVICE_INLINE void store_pieces(char *to, int bytes, Unit value)
{
    Pieces<Unit, Piece> unit = {value};
#pragma unroll
    for (int i = 0; i < int(sizeof(Unit) / sizeof(Piece)); i++)
        if (i * int(sizeof(Piece)) < bytes)
            __stcs((Piece *)to + i, unit.each[i]);
}
/* NOLINTEND(bugprone-sizeof-expression) */

/* For a buffer that is misaligned, or has fewer `bytes` left than the unit. */
template <typename Unit> static __device__ __noinline__ Unit load_ragged(const char *from, int bytes)
{
    return ((uintptr_t)from | bytes) % 4 ? load_pieces<Unit, uint8_t>(from, bytes)
                                         : load_pieces<Unit, uint32_t>(from, bytes);
}

template <typename Unit> static __device__ __noinline__ void store_ragged(char *to, int bytes, Unit value)
{
    uint32_t odd_bits = (uintptr_t)to | bytes;
    odd_bits % 2   ? store_pieces<Unit, uint8_t>(to, bytes, value)
    : odd_bits % 4 ? store_pieces<Unit, uint16_t>(to, bytes, value)
                   : store_pieces<Unit, uint32_t>(to, bytes, value);
}

/* What is left of a user's buffer, from some place in it on; perhaps nothing, or less. */
template <typename Byte> struct Rest {
    Byte *start;
    int bytes;
};

/* Calls `access` for the first word of each of `count` rests, with a piece that suits them all: `odd_bits`
 * are those of their addresses, and of any length short of a word. Each case is one run of code, as a jump
 * costs a miss in the instruction cache, and so that all its loads are in flight at once. */
template <int count, typename Access> DEVICE_INLINE void for_words(uint32_t odd_bits, Access access)
{
    auto for_each = [&](auto piece) {
#pragma unroll
        for (int i = 0; i < count; i++)
            access(i, piece);
    };
    if (__builtin_expect(odd_bits % sizeof(Word) == 0, true))
        for_each(Word()); /* NOLINT(bugprone-branch-clone): the types differ */
    else if (__builtin_expect(odd_bits % 2 == 0, true))
        for_each(uint16_t());
    else
        for_each(uint8_t());
}

template <int count, typename RestOf>
DEVICE_INLINE void load_words(Word (&words)[count], uint32_t odd_bits, RestOf rest_of)
{
    for_words<count>(odd_bits, [&](int i, auto piece) {
        Rest<const char> rest = rest_of(i);
        if constexpr (sizeof piece > 1)
            words[i] = load_pieces<Word, decltype(piece)>(rest.start, rest.bytes);
        else
            words[i] = load_ragged<Word>(rest.start, rest.bytes);
    });
}

/* A word and its stamp travel in one atomic access, so the reader needs no fence. */
struct Line {
    Word word;
    uint64_t stamp;
};

template <int count, typename RestOf>
DEVICE_INLINE void store_words(const Line (&lines)[count], uint32_t odd_bits, RestOf rest_of)
{
    for_words<count>(odd_bits, [&](int i, auto piece) {
        Rest<char> rest = rest_of(i);
        if constexpr (sizeof piece > 1)
            store_pieces<Word, decltype(piece)>(rest.start, rest.bytes, lines[i].word);
        else
            store_ragged(rest.start, rest.bytes, lines[i].word);
    });
}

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

/* Loads those of `count` lines that are wanted, and tells whether they all bear the stamp. It keeps no
 * condition for each: short of predicates, the compiler would wait for some loads before it starts the rest.
 */
template <int count>
DEVICE_INLINE bool poll_lines(Line (&lines)[count], const char *first, uint32_t stride, int wanted,
                              uint64_t stamp)
{
    uint64_t difference = 0;
#pragma unroll
    for (int i = 0; i < count; i++) {
        lines[i] = {0, stamp};
        if (i < wanted)
            lines[i] = load_line(first + i * stride);
    }
#pragma unroll
    for (int i = 0; i < count; i++)
        difference |= lines[i].stamp ^ stamp;
    return !difference;
}

DEVICE_INLINE void store_relaxed(uint64_t *to, uint64_t value)
{
    asm volatile("st.relaxed.sys.global.u64 [%0], %1;" : : "l"(to), "l"(value) : "memory");
}

DEVICE_INLINE void store_release(uint64_t *to, uint64_t value)
{
    asm volatile("st.release.sys.global.u64 [%0], %1;" : : "l"(to), "l"(value) : "memory");
}

/* For a reader on the same GPU. */
DEVICE_INLINE void count_release(uint32_t *count)
{
    asm volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(count) : "memory");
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
