/* The sliced kernel's arithmetic. Only this is built for each reduction. */
#pragma once

#include "kernels/gpu_copy.cuh"
#include "kernels/gpu_reduction.cuh"

/* Sources are aligned, and are combined in order. Each mask has a bit for those that are users' buffers. */
static __shared__ struct {
    const char *sources[GPU_MAX_RANKS];
    char *targets[GPU_MAX_RANKS];
    uint32_t source_count, target_count, user_sources, user_targets;
    double operand;
} plan;

struct Stretch {
    size_t user_offset;
    uint32_t source_offset, target_offset; /* in the scratch memory */
    uint32_t bytes;

    __device__ __forceinline__ const char *source(uint32_t index) const
    {
        return plan.sources[index] + (plan.user_sources >> index & 1 ? user_offset : source_offset);
    }
};

/* Those of a thread's packs that begin before `end`. */
template <int rows>
DEVICE_INLINE void store_results(Stretch stretch, uint32_t at, uint32_t end, const Pack *results)
{
    constexpr uint32_t row_bytes = GPU_WORKERS * sizeof(Pack);
#pragma unroll 1
    for (uint32_t i = 0; i < plan.target_count; i++) {
        Place place = plan.user_targets >> i & 1 ? USER : SCRATCH;
        char *target = plan.targets[i] + (place == USER ? stretch.user_offset : stretch.target_offset) + at;
        bool is_ragged = ((uintptr_t)target | end) % sizeof(Pack);
#pragma unroll
        for (int row = 0; row < rows; row++) {
            uint32_t offset = at + row * row_bytes;
            if (offset < end && is_ragged)
                store_ragged(target + row * row_bytes, min(end - offset, GPU_PACK_BYTES), results[row]);
            else if (offset < end)
                store_pack(place, target + row * row_bytes, results[row]);
        }
    }
}

/* A thread has `rows` packs of `batch` sources in flight. Unless it `loops`, there are no more sources. */
template <typename Reduction, int batch, int rows, bool loops>
DEVICE_INLINE void reduce_packs(Stretch stretch, uint32_t whole)
{
    constexpr uint32_t row_bytes = GPU_WORKERS * sizeof(Pack);
    uint32_t count = plan.source_count;
#pragma unroll 1
    for (uint32_t at = threadIdx.x * sizeof(Pack); at < whole; at += rows * row_bytes) {
        Accumulator<Reduction, Pack> accumulators[rows] = {};
        Pack results[rows] = {};
#pragma unroll 1
        for (uint32_t first = 0; first < (loops ? count : 1); first += batch) {
            Pack packs[batch][rows] = {};
#pragma unroll
            for (int i = 0; i < batch && first + i < count; i++) {
                const char *source = stretch.source(first + i) + at;
#pragma unroll
                for (int row = 0; row < rows; row++)
                    if (at + row * row_bytes < whole)
                        packs[i][row] = load_pack(plan.user_sources >> (first + i) & 1 ? USER : SCRATCH,
                                                  source + row * row_bytes);
            }
#pragma unroll
            for (int row = 0; row < rows; row++) {
#pragma unroll
                for (int i = 0; i < batch; i++)
                    if (first + i == 0 || first + i < count)
                        accumulators[row].add(packs[i][row], first + i == 0);
                if (!loops || first + batch >= count)
                    results[row] = accumulators[row].result(GCOMM_AVG, plan.operand);
            }
        }
        store_results<rows>(stretch, at, whole, results);
    }
}

/* Training spends its time on these. */
template <typename Reduction>
constexpr bool is_tuned = Reduction::operation == GCOMM_SUM &&IS_FLOAT(typename Reduction::Wide) &&
                          sizeof(typename Reduction::Stored) > 1;

template <typename Reduction> DEVICE_INLINE void reduce_stretch(Stretch stretch)
{
    uint32_t whole = stretch.bytes / sizeof(Pack) * sizeof(Pack), count = plan.source_count;
    if (is_tuned<Reduction> && count <= 2)
        reduce_packs<Reduction, 2, 8, false>(stretch, whole);
    else if (is_tuned<Reduction> && count <= 4)
        reduce_packs<Reduction, 4, 4, false>(stretch, whole);
    else if (is_tuned<Reduction> && count <= 8)
        reduce_packs<Reduction, 8, 2, false>(stretch, whole);
    else
        reduce_packs<Reduction, 4, (sizeof(typename Reduction::Stored) > 1 ? 2 : 1), true>(stretch, whole);
    if (whole == stretch.bytes || threadIdx.x != GPU_WORKERS - 1)
        return;
    Accumulator<Reduction, Pack> accumulator = {};
#pragma unroll 1
    for (uint32_t i = 0; i < count; i++)
        accumulator.add(load_ragged<Pack>(stretch.source(i) + whole, stretch.bytes - whole), i == 0);
    Pack result = accumulator.result(GCOMM_AVG, plan.operand);
    store_results<1>(stretch, whole, stretch.bytes, &result);
}

template <typename Reduction>
DEVICE_INLINE void scale_span(char *slot, const char *from, uint32_t bytes, Crew crew)
{
#pragma unroll 1
    for (uint32_t at = crew.thread * sizeof(Pack); at < bytes; at += crew.threads * sizeof(Pack))
        store_pack(SCRATCH, slot + at, prepared<Reduction>(load_user<Pack>(from, at, bytes), plan.operand));
}

template <typename Reduction> DEVICE_INLINE void reduce_if_it_can(Stretch stretch)
{
    if constexpr (Reduction::operation != GCOMM_SCALED_SUM)
        reduce_stretch<Reduction>(stretch);
}

template <typename Reduction>
DEVICE_INLINE void scale_if_it_can(char *slot, const char *from, uint32_t bytes, Crew crew)
{
    if constexpr (Reduction::operation == GCOMM_SCALED_SUM)
        scale_span<Reduction>(slot, from, bytes, crew);
}

DEVICE_INLINE void reduce_by(int reduction, Stretch stretch)
{
#define REDUCE_CASE(type, op)     \
    case REDUCTION_##type##_##op: \
        return reduce_if_it_can<Reduction##type##op>(stretch);
    switch (reduction) {
        REDUCTIONS(REDUCE_CASE)
    }
}

DEVICE_INLINE void scale_by(int reduction, char *slot, const char *from, uint32_t bytes, Crew crew)
{
#define SCALE_CASE(type, op)      \
    case REDUCTION_##type##_##op: \
        return scale_if_it_can<Reduction##type##op>(slot, from, bytes, crew);
    switch (reduction) {
        REDUCTIONS(SCALE_CASE)
    }
}
