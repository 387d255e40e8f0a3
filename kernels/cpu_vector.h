/* Vectors of the width that the compiler targets, and conversions of the short floats, which round to
 * nearest even. */
#pragma once

#include "common/reduction_table.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A wide_NAME fills a register; a stored_NAME has as many lanes. */
#define VECTOR_TYPES(name, stored, wide, format)                         \
    typedef wide wide_##name __attribute__((vector_size(VECTOR_BYTES))); \
    typedef stored stored_##name __attribute__((vector_size(VECTOR_BYTES / sizeof(wide) * sizeof(stored))));
ELEMENT_TYPES(VECTOR_TYPES)

#define SELECT(condition, then, otherwise)                         \
    ((__typeof__(then))(((wide_U8)(condition) & (wide_U8)(then)) | \
                        (~(wide_U8)(condition) & (wide_U8)(otherwise))))

#define native_widen(stored) (stored)
#define native_narrow(wide) (wide)

enum {
    F32_INFINITY = 0x7f800000,
    F32_QUIET_BIT = 0x400000,
};

ALWAYS_INLINE wide_BF16 bf16_widen(stored_BF16 stored)
{
    return (wide_BF16)(__builtin_convertvector(stored, wide_U32) << 16);
}

ALWAYS_INLINE stored_BF16 bf16_narrow(wide_BF16 value)
{
    wide_U32 bits = (wide_U32)value;
    wide_U32 rounded = bits + 0x7fff + (bits >> 16 & 1);
    rounded = SELECT((wide_I32)(bits & INT32_MAX) > F32_INFINITY, bits | F32_QUIET_BIT, rounded);
    return __builtin_convertvector(rounded >> 16, stored_BF16);
}

/* For formats that the CPU does not convert. Each is a constant. */
struct short_float {
    int sign; /* its bit */
    int fraction_bits;
    int bias;
    int largest;  /* finite magnitude. The next is infinity, if another follows; the rest are NaN */
    int overflow; /* what anything larger becomes */
};

static const struct short_float F16_FORMAT = {0x8000, 10, 15, 0x7bff, 0x7c00};
static const struct short_float E4M3_FORMAT = {0x80, 3, 7, 0x7e, 0x7e};
static const struct short_float E5M2_FORMAT = {0x80, 2, 15, 0x7b, 0x7b};

ALWAYS_INLINE wide_F32 power_of_two(int exponent)
{
    return (wide_F32)((wide_I32){0} + ((127 + exponent) << 23));
}

ALWAYS_INLINE wide_F32 short_float_widen(wide_I32 bits, struct short_float format)
{
    wide_I32 magnitude = bits & (format.sign - 1), shifted = magnitude << (23 - format.fraction_bits);
    wide_I32 normal =
        SELECT(magnitude > format.largest, shifted | F32_INFINITY, shifted + ((127 - format.bias) << 23));
    wide_F32 subnormal =
        __builtin_convertvector(magnitude, wide_F32) * power_of_two(1 - format.bias - format.fraction_bits);
    wide_I32 widened = SELECT(magnitude < 1 << format.fraction_bits, (wide_I32)subnormal, normal);
    return (wide_F32)(widened | ((bits >= format.sign) & INT32_MIN));
}

ALWAYS_INLINE wide_I32 short_float_narrow(wide_F32 value, struct short_float format)
{
    int dropped_bits = 23 - format.fraction_bits, rebias = (127 - format.bias) << 23;
    wide_I32 bits = (wide_I32)value, magnitude = bits & INT32_MAX, none = {0};
    wide_I32 half_step = (1 << (dropped_bits - 1)) - 1 + (magnitude >> dropped_bits & 1);
    wide_I32 normal = (magnitude - rebias + half_step) >> dropped_bits;
    /* Floats next to this one are as far apart as the subnormals, so the addition does the rounding. */
    wide_F32 anchor = power_of_two(dropped_bits + 1 - format.bias);
    wide_I32 subnormal = (wide_I32)((wide_F32)magnitude + anchor) - (wide_I32)anchor;
    wide_I32 stored = SELECT(magnitude < rebias + (1 << 23), subnormal, normal);
    stored = SELECT(stored > format.largest, none + format.overflow, stored);
    stored |= (magnitude > F32_INFINITY) & (format.sign - 1);
    return stored | ((bits < 0) & format.sign);
}

#define SHORT_FLOAT_WIDEN(stored, format) short_float_widen(__builtin_convertvector(stored, wide_I32), format)
#define SHORT_FLOAT_NARROW(wide, type, format) \
    __builtin_convertvector(short_float_narrow(wide, format), stored_##type)

#define e4m3_widen(stored) SHORT_FLOAT_WIDEN(stored, E4M3_FORMAT)
#define e4m3_narrow(wide) SHORT_FLOAT_NARROW(wide, F8_E4M3, E4M3_FORMAT)
#define e5m2_widen(stored) SHORT_FLOAT_WIDEN(stored, E5M2_FORMAT)
#define e5m2_narrow(wide) SHORT_FLOAT_NARROW(wide, F8_E5M2, E5M2_FORMAT)

#if defined(__AVX512F__)
#define f16_widen(stored) ((wide_F16)_mm512_cvtph_ps((__m256i)(stored)))
#define f16_narrow(wide) ((stored_F16)_mm512_cvtps_ph(wide, _MM_FROUND_TO_NEAREST_INT))
#elif defined(__AVX2__)
#define f16_widen(stored) ((wide_F16)_mm256_cvtph_ps((__m128i)(stored)))
#define f16_narrow(wide) ((stored_F16)_mm256_cvtps_ph(wide, _MM_FROUND_TO_NEAREST_INT))
#else
#define f16_widen(stored) SHORT_FLOAT_WIDEN(stored, F16_FORMAT)
#define f16_narrow(wide) SHORT_FLOAT_NARROW(wide, F16, F16_FORMAT)
#endif
