/* Built once for each instruction set, as CPU_REDUCE_VARIANT. */
#include "kernels/cpu_reduce.h"
#include "kernels/cpu_vector.h"

#include <string.h>
#include <sys/param.h>

#ifndef CPU_REDUCE_VARIANT
#define CPU_REDUCE_VARIANT cpu_reduce_portable
#endif

#define UNROLLED _Pragma("GCC unroll 8")

enum {
    LINE_BYTES = 64,
    BLOCK_VECTORS = 4, /* stay in registers from the first source to the last store */

    WORD_BYTES = 8,
};

/* Registers, whatever their lanes hold. Short floats that are stored fill the lowest part. */
typedef wide_U64 bits;

struct arithmetic {
    size_t stored_bytes; /* of one register's lanes */
    bits (*widen)(bits stored);
    bits (*combine)(bits a, bits b);
    bits (*apply)(bits wide, double operand);
    bits (*narrow)(bits wide);
};

#if VECTOR_BYTES == 64
#define HALF_LANES(half) (half)[0], (half)[1], (half)[2], (half)[3]
#define STREAM_WHOLE(to, value) _mm512_stream_si512((__m512i *)(to), (__m512i)(value))
#define STREAM_HALF(to, half) _mm256_stream_si256((__m256i *)(to), (__m256i)(half))
#elif VECTOR_BYTES == 32
#define HALF_LANES(half) (half)[0], (half)[1]
#define STREAM_WHOLE(to, value) _mm256_stream_si256((__m256i *)(to), (__m256i)(value))
#define STREAM_HALF(to, half) _mm_stream_si128((__m128i *)(to), (__m128i)(half))
#else
#define HALF_LANES(half) (half)[0]
#define STREAM_WHOLE(to, value) _mm_stream_si128((__m128i *)(to), (__m128i)(value))
#define STREAM_HALF(to, half) _mm_stream_si64((long long *)(to), (long long)(half)[0])
#endif
typedef uint64_t half_bits __attribute__((vector_size(VECTOR_BYTES / 2)));

/* Takes a register, a half or a quarter of one, or a word at most. Lanes past `bytes` are zero, so that they
 * raise no floating-point exception. */
ALWAYS_INLINE bits load(const char *from, size_t bytes)
{
    if (bytes == sizeof(bits)) {
        bits whole;
        memcpy(&whole, from, sizeof whole);
        return whole;
    }
    if (bytes == sizeof(half_bits)) {
        half_bits half;
        memcpy(&half, from, sizeof half);
        return (bits){HALF_LANES(half)};
    }
    uint64_t words[2] = {0};
    if (bytes == WORD_BYTES || bytes == sizeof(bits) / 4)
        memcpy(words, from, MIN(bytes, sizeof words));
    else
        for (size_t i = 0; i < bytes; i++)
            words[0] |= (uint64_t)(uint8_t)from[i] << 8 * i;
    return (bits){words[0], words[1]};
}

ALWAYS_INLINE void store(char *to, bits value, size_t bytes)
{
    if (bytes == sizeof(bits))
        memcpy(to, &value, sizeof value);
    else if (bytes == sizeof(half_bits))
        memcpy(to, &(half_bits){HALF_LANES(value)}, sizeof(half_bits));
    else if (bytes == WORD_BYTES || bytes == sizeof(bits) / 4)
        memcpy(to, (uint64_t[]){value[0], value[1]}, MIN(bytes, 2 * sizeof(uint64_t)));
    else
        for (size_t i = 0; i < bytes; i++)
            to[i] = (char)(value[0] >> 8 * i);
}

/* `to` is aligned to `bytes`: a register, or half of one. */
ALWAYS_INLINE void store_around_caches(char *to, bits value, size_t bytes)
{
#ifdef __x86_64__
    half_bits half = {HALF_LANES(value)};
    if (bytes == sizeof(bits))
        STREAM_WHOLE(to, value);
    else
        STREAM_HALF(to, half);
#else
    store(to, value, bytes); /* Arm cores detect streams by themselves */
#endif
}

/* Goes from `offset` in steps of `vectors` pieces of `piece` bytes, and returns where it stopped. */
ALWAYS_INLINE size_t sweep(const struct cpu_reduce_job job, struct arithmetic math, size_t offset,
                           size_t vectors, size_t piece)
{
    for (; offset + vectors * piece <= job.bytes; offset += vectors * piece) {
        bits block[BLOCK_VECTORS];
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            block[v] = math.widen(load(job.sources[0] + offset + v * piece, piece));
        for (int s = 1; s < job.source_count; s++) {
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                block[v] =
                    math.combine(block[v], math.widen(load(job.sources[s] + offset + v * piece, piece)));
        }
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            block[v] = math.narrow(math.apply(block[v], job.operand));
            if (job.streaming)
                store_around_caches(job.result + offset + v * piece, block[v], piece);
            else
                store(job.result + offset + v * piece, block[v], piece);
        }
        for (int s = 0; job.kept_source && s < job.source_count; s++) {
            char *source = job.sources[s];
            if (source == job.kept_source)
                continue;
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                store(source + offset + v * piece, block[v], piece);
        }
        if (job.refilled) {
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                store(job.refilled + offset + v * piece, load(job.upcoming + offset + v * piece, piece),
                      piece);
        }
        for (size_t i = 0; !job.refilled && job.streaming && job.upcoming && i < vectors * piece;
             i += LINE_BYTES)
            __builtin_prefetch(job.upcoming + offset + i, 0, 2);
    }
    return offset;
}

/* The job is a copy whose fields become constants for each loop. */
ALWAYS_INLINE void run(struct cpu_reduce_job job, struct arithmetic math)
{
    size_t done = 0, word = MIN(WORD_BYTES, math.stored_bytes);
    if (job.streaming && math.stored_bytes >= sizeof(half_bits) && (uintptr_t)job.result % WORD_BYTES == 0 &&
        job.bytes > LINE_BYTES) {
        /* Going around the caches pays only for whole lines. */
        struct cpu_reduce_job head = job;
        head.bytes = -(uintptr_t)job.result % LINE_BYTES;
        head.streaming = false;
        job.streaming = true;
        done = sweep(job, math, sweep(head, math, 0, 1, WORD_BYTES), BLOCK_VECTORS, math.stored_bytes);
#ifdef __x86_64__
        _mm_sfence();
#endif
    }
    job.streaming = false;
    done = sweep(job, math, done, BLOCK_VECTORS, math.stored_bytes);
    done = sweep(job, math, done, 1, math.stored_bytes);
    done = sweep(job, math, done, 1, word);
    size_t rest = (job.bytes - done) % word;
    if (rest)
        sweep(job, math, done, 1, rest);
}

#define DEFINE_CONVERSIONS(name, stored, wide, format)             \
    ALWAYS_INLINE bits widen_##name(bits value)                    \
    {                                                              \
        stored_##name lanes;                                       \
        store((char *)&lanes, value, sizeof lanes);                \
        return (bits)format##_widen(lanes);                        \
    }                                                              \
    ALWAYS_INLINE bits narrow_##name(bits value)                   \
    {                                                              \
        stored_##name lanes = format##_narrow((wide_##name)value); \
        return load((const char *)&lanes, sizeof lanes);           \
    }
ELEMENT_TYPES(DEFINE_CONVERSIONS)

/* Not inlined by force: integers are divided lane by lane. */
#define DEFINE_APPLY(name, stored, wide, format)                               \
    static inline bits apply_##name(gcomm_op_t op, bits value, double operand) \
    {                                                                          \
        wide_##name lanes = (wide_##name)value;                                \
        for (size_t i = 0; i < sizeof lanes / sizeof(wide); i++)               \
            lanes[i] = APPLY_OPERAND(op, wide, lanes[i], operand);             \
        return (bits)lanes;                                                    \
    }
ELEMENT_TYPES(DEFINE_APPLY)

/* The sum of a signed average may overflow. */
ALWAYS_INLINE bits add_wrapping(bits a, bits b, size_t lane_bytes)
{
    return lane_bytes == 1   ? (bits)((wide_U8)a + (wide_U8)b)
           : lane_bytes == 2 ? (bits)((wide_U16)a + (wide_U16)b)
           : lane_bytes == 4 ? (bits)((wide_U32)a + (wide_U32)b)
                             : a + b;
}

#define DEFINE_REDUCTION(type, op)                                                                \
    ALWAYS_INLINE bits combine_##type##_##op(bits a, bits b)                                      \
    {                                                                                             \
        if (GCOMM_##op == GCOMM_AVG && !IS_FLOAT(__typeof__(((wide_##type)a)[0])))                \
            return add_wrapping(a, b, sizeof((wide_##type)a)[0]);                                 \
        return (bits)COMBINE_##op((wide_##type)a, (wide_##type)b);                                \
    }                                                                                             \
    ALWAYS_INLINE bits apply_##type##_##op(bits value, double operand)                            \
    {                                                                                             \
        return HAS_OPERAND(GCOMM_##op) ? apply_##type(GCOMM_##op, value, operand) : value;        \
    }                                                                                             \
    static void reduce_##type##_##op(const struct cpu_reduce_job *job)                            \
    {                                                                                             \
        run(*job, (struct arithmetic){sizeof(stored_##type), widen_##type, combine_##type##_##op, \
                                      apply_##type##_##op, narrow_##type});                       \
    }
REDUCTIONS(DEFINE_REDUCTION)

#define REDUCTION_FUNCTION(type, op) reduce_##type##_##op,
cpu_reduce_function *const CPU_REDUCE_VARIANT[] = {REDUCTIONS(REDUCTION_FUNCTION)};
