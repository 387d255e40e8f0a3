/* The table's reductions on the GPU, with the same results as on the CPU. */
#pragma once

#include "common/reduction_table.h"
#include "kernels/gpu_memory.cuh"

#include <cuda_fp8.h>

#define SELECT(condition, then, otherwise) ((condition) ? (then) : (otherwise))

#define native_widen(stored) (stored)
#define native_narrow(wide) (wide)

DEVICE_INLINE float bf16_widen(uint16_t stored)
{
    return __uint_as_float((uint32_t)stored << 16);
}

DEVICE_INLINE uint16_t bf16_narrow(float value)
{
    uint16_t stored;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(stored) : "f"(value));
    return stored;
}

DEVICE_INLINE float f16_widen(uint16_t stored)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(stored));
    return value;
}

DEVICE_INLINE uint16_t f16_narrow(float value)
{
    uint16_t stored;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(stored) : "f"(value));
    return stored;
}

#define fp8_widen(stored, format) f16_widen(__nv_cvt_fp8_to_halfraw(stored, format).x)
#define e4m3_widen(stored) fp8_widen(stored, __NV_E4M3)
#define e5m2_widen(stored) fp8_widen(stored, __NV_E5M2)

/* Before sm_89 it is a long routine. */
#if __CUDA_ARCH__ >= 890
DEVICE_INLINE
#else
static __device__ __noinline__
#endif
uint8_t fp8_narrow(float value, __nv_fp8_interpretation_t format)
{
    return __nv_cvt_float_to_fp8(value, __NV_SATFINITE, format);
}

#define e4m3_narrow(wide) fp8_narrow(wide, __NV_E4M3)
#define e5m2_narrow(wide) fp8_narrow(wide, __NV_E5M2)

#define DEFINE_ELEMENT(name, stored, wide, format) \
    struct Element##name {                         \
        using Stored = stored;                     \
        using Wide = wide;                         \
        DEVICE_INLINE Wide widen(Stored value)     \
        {                                          \
            return format##_widen(value);          \
        }                                          \
        DEVICE_INLINE Stored narrow(Wide value)    \
        {                                          \
            return format##_narrow(value);         \
        }                                          \
    };
ELEMENT_TYPES(DEFINE_ELEMENT)

#define DEFINE_REDUCTION(type, op)                          \
    struct Reduction##type##op : Element##type {            \
        static constexpr gcomm_op_t operation = GCOMM_##op; \
        DEVICE_INLINE Wide combine(Wide a, Wide b)          \
        {                                                   \
            return COMBINE_##op(a, b);                      \
        }                                                   \
    };
REDUCTIONS(DEFINE_REDUCTION)

template <typename Wide> static __device__ __noinline__ Wide divide_integer(Wide value, int operand)
{
    return APPLY_OPERAND(GCOMM_AVG, Wide, value, operand);
}

template <typename Reduction, typename Wide> DEVICE_INLINE Wide apply_operand(Wide value, double operand)
{
    if constexpr (Reduction::operation == GCOMM_AVG && !IS_FLOAT(Wide))
        return divide_integer(value, (int)operand);
    else
        return APPLY_OPERAND(Reduction::operation, Wide, value, operand);
}

/* Combines the ranks' units in the order in which they are added. */
template <typename Reduction, typename Unit> struct Accumulator {
    static constexpr int count = sizeof(Unit) / sizeof(typename Reduction::Stored);
    union Elements {
        Unit whole;
        typename Reduction::Stored each[count];
    };
    typename Reduction::Wide sums[count];

    __device__ __forceinline__ void add(Unit unit, bool is_first)
    {
        Elements elements = {unit};
#pragma unroll
        for (int i = 0; i < count; i++) {
            typename Reduction::Wide next = Reduction::widen(elements.each[i]);
            sums[i] = is_first ? next : Reduction::combine(sums[i], next);
        }
    }

    /* `applied` names the operation whose operand is due now. */
    __device__ __forceinline__ Unit result(gcomm_op_t applied, double operand) const
    {
        Elements elements;
#pragma unroll
        for (int i = 0; i < count; i++)
            elements.each[i] = Reduction::narrow(
                Reduction::operation == applied ? apply_operand<Reduction>(sums[i], operand) : sums[i]);
        return elements.whole;
    }
};

/* A rank's own input, as it is to be combined. */
template <typename Reduction, typename Unit> DEVICE_INLINE Unit prepared(Unit unit, double operand)
{
    if (Reduction::operation != GCOMM_SCALED_SUM)
        return unit;
    Accumulator<Reduction, Unit> accumulator = {};
    accumulator.add(unit, true);
    return accumulator.result(GCOMM_SCALED_SUM, operand);
}
