/* Accesses to memory that other PEs watch. Every atomic is done by a CPU of the target's node, through
 * word_apply, so all are atomic with one another whatever brought them there. */
#pragma once

#include <stdint.h>
#include <string.h>

enum word_op {
    WORD_FETCH,
    WORD_SET,
    WORD_SWAP,
    WORD_COMPARE_SWAP,
    WORD_ADD,
    WORD_AND,
    WORD_OR,
    WORD_XOR,
    WORD_OP_COUNT,
};

struct word_atomic {
    uint64_t operand, expected;
    uint32_t op, bytes; /* 4 or 8, and aligned */
};

#define WORD_INLINE static inline __attribute__((always_inline))

#define WORD_APPLY(type, at, atomic)                                                                      \
    do {                                                                                                  \
        __typeof__(type) *word = (at), operand = (atomic).operand, expected = (atomic).expected;          \
        switch ((atomic).op) {                                                                            \
        case WORD_FETCH:                                                                                  \
            return __atomic_load_n(word, __ATOMIC_ACQUIRE);                                               \
        case WORD_SET:                                                                                    \
            __atomic_store_n(word, operand, __ATOMIC_RELEASE);                                            \
            return 0;                                                                                     \
        case WORD_SWAP:                                                                                   \
            return __atomic_exchange_n(word, operand, __ATOMIC_ACQ_REL);                                  \
        case WORD_COMPARE_SWAP:                                                                           \
            __atomic_compare_exchange_n(word, &expected, operand, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE); \
            return expected;                                                                              \
        case WORD_ADD:                                                                                    \
            return __atomic_fetch_add(word, operand, __ATOMIC_ACQ_REL);                                   \
        case WORD_AND:                                                                                    \
            return __atomic_fetch_and(word, operand, __ATOMIC_ACQ_REL);                                   \
        case WORD_OR:                                                                                     \
            return __atomic_fetch_or(word, operand, __ATOMIC_ACQ_REL);                                    \
        default:                                                                                          \
            return __atomic_fetch_xor(word, operand, __ATOMIC_ACQ_REL);                                   \
        }                                                                                                 \
    } while (0)

/* Returns what was there. */
WORD_INLINE uint64_t word_apply(void *at, struct word_atomic atomic)
{
    if (atomic.bytes == sizeof(uint32_t))
        WORD_APPLY(uint32_t, at, atomic);
    WORD_APPLY(uint64_t, at, atomic);
}

/* Of 1, 2, 4 or 8 aligned bytes. */
WORD_INLINE uint64_t word_load(const void *at, size_t bytes)
{
    return bytes == 8   ? __atomic_load_n((const uint64_t *)at, __ATOMIC_ACQUIRE)
           : bytes == 4 ? __atomic_load_n((const uint32_t *)at, __ATOMIC_ACQUIRE)
           : bytes == 2 ? __atomic_load_n((const uint16_t *)at, __ATOMIC_ACQUIRE)
                        : __atomic_load_n((const uint8_t *)at, __ATOMIC_ACQUIRE);
}

#define WORD_COPY_AS(type, to, from, bytes)                                 \
    if ((bytes) == sizeof(type) && (uintptr_t)(to) % sizeof(type) == 0) {   \
        type word;                                                          \
        memcpy(&word, from, sizeof word);                                   \
        __atomic_store_n((__typeof__(type) *)(to), word, __ATOMIC_RELAXED); \
        return;                                                             \
    }

/* memmove may store a word twice, and so set a flag again that its reader has just cleared. */
WORD_INLINE void word_copy(void *to, const void *from, size_t bytes)
{
    WORD_COPY_AS(uint64_t, to, from, bytes)
    WORD_COPY_AS(uint32_t, to, from, bytes)
    WORD_COPY_AS(uint16_t, to, from, bytes)
    memmove(to, from, bytes);
}

/* ThreadSanitizer follows no fences, and GCC warns of that. */
#ifdef __SANITIZE_THREAD__
#define word_fence(order) __atomic_fetch_add(&(volatile int){0}, 0, order)
#else
#define word_fence(order) __atomic_thread_fence(order)
#endif

/* Between a value of 4 or 8 bytes and the number that stands for it. */
WORD_INLINE uint64_t word_from_value(const void *value, size_t bytes)
{
    union {
        uint32_t narrow;
        uint64_t wide;
    } word = {.wide = 0};
    memcpy(&word, value, bytes);
    return bytes == sizeof word.narrow ? word.narrow : word.wide;
}

WORD_INLINE void word_to_value(uint64_t word, void *value, size_t bytes)
{
    memcpy(value, bytes == sizeof word ? (void *)&word : &(uint32_t){word}, bytes);
}
