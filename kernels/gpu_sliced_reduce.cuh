/* The sliced kernels' arithmetic. */
#pragma once

#include "kernels/gpu_copy.cuh"
#include "kernels/gpu_reduction.cuh"

/* Sources are aligned, and are combined in order. Each mask has a bit for those that are users' buffers. */
static __shared__ struct {
    const char *sources[GPU_MAX_RANKS];
    char *targets[GPU_MAX_RANKS];
    uint32_t source_count, target_count, user_sources, user_targets;
    size_t bytes; /* of the rank's slice */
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

    __device__ __forceinline__ char *target(uint32_t index) const
    {
        return plan.targets[index] + (plan.user_targets >> index & 1 ? user_offset : target_offset);
    }
};

constexpr int SLICED_PACKS = 8; /* that a worker has in flight; more would spill registers */
constexpr uint32_t ROW_BYTES = GPU_WORKERS * sizeof(Pack);

/* Calls `access` for each of a thread's rows that has bytes left. */
template <int rows, typename Access> DEVICE_INLINE void for_rows(uint32_t left, Access access)
{
#pragma unroll
    for (int row = 0; row < rows; row++)
        if (row == 0 || row * ROW_BYTES < left)
            access(row, row * ROW_BYTES);
}

template <int rows>
DEVICE_INLINE void load_source(Stretch stretch, uint32_t index, uint32_t at, uint32_t left,
                               Pack (&packs)[rows])
{
    const char *from = stretch.source(index) + at;
    if (plan.user_sources >> index & 1)
        for_rows<rows>(left, [&](int row, uint32_t offset) { packs[row] = load_pack<USER>(from + offset); });
    else
        for_rows<rows>(left,
                       [&](int row, uint32_t offset) { packs[row] = load_pack<SCRATCH>(from + offset); });
}

template <int rows>
DEVICE_INLINE void store_results(Stretch stretch, uint32_t at, uint32_t left, const Pack (&results)[rows])
{
#pragma unroll 1
    for (uint32_t i = 0; i < plan.target_count; i++) {
        char *to = stretch.target(i) + at;
        if (!(plan.user_targets >> i & 1))
            for_rows<rows>(left,
                           [&](int row, uint32_t offset) { store_pack<SCRATCH>(to + offset, results[row]); });
        else if ((uintptr_t)to % sizeof(Pack) == 0)
            for_rows<rows>(left,
                           [&](int row, uint32_t offset) { store_pack<USER>(to + offset, results[row]); });
        else
            for_rows<rows>(left, [&](int row, uint32_t offset) {
                store_ragged(to + offset, GPU_PACK_BYTES, results[row]);
            });
    }
}

/* A thread has `rows` packs of `batch` sources in flight. Unless it `loops`, there are no more sources. */
template <typename Reduction, int batch, int rows, bool loops>
DEVICE_INLINE void reduce_packs(Stretch stretch, uint32_t whole)
{
    uint32_t count = plan.source_count;
#pragma unroll 1
    for (uint32_t at = threadIdx.x * sizeof(Pack); at < whole; at += rows * ROW_BYTES) {
        Accumulator<Reduction, Pack> accumulators[rows] = {};
        Pack results[rows] = {};
#pragma unroll 1
        for (uint32_t first = 0; first < (loops ? count : 1); first += batch) {
            Pack packs[batch][rows] = {};
#pragma unroll
            for (int i = 0; i < batch && first + i < count; i++)
                load_source(stretch, first + i, at, whole - at, packs[i]);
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
        store_results(stretch, at, whole - at, results);
    }
}

/* For the warp that is no worker: what is left after the whole packs, with a lane for each source and target.
 */
template <typename Reduction> DEVICE_INLINE void reduce_tail(Stretch stretch, uint32_t whole)
{
    uint32_t lane = own_peer();
    Pack own = {};
    if (lane < plan.source_count)
        own = load_ragged<Pack>(stretch.source(lane) + whole, stretch.bytes - whole);
    Accumulator<Reduction, Pack> accumulator = {};
#pragma unroll 1
    for (uint32_t i = 0; i < plan.source_count; i++)
        accumulator.add({__shfl_sync(~0U, own.x, i), __shfl_sync(~0U, own.y, i), __shfl_sync(~0U, own.z, i),
                         __shfl_sync(~0U, own.w, i)},
                        i == 0);
    if (lane < plan.target_count)
        store_ragged(stretch.target(lane) + whole, stretch.bytes - whole,
                     accumulator.result(GCOMM_AVG, plan.operand));
}

template <typename Reduction, bool is_tuned> DEVICE_INLINE void reduce_stretch(Stretch stretch)
{
    uint32_t whole = stretch.bytes / sizeof(Pack) * sizeof(Pack), count = plan.source_count;
    if (!is_worker()) {
        if (whole != stretch.bytes)
            reduce_tail<Reduction>(stretch, whole);
    } else if (is_tuned && count <= 2) {
        reduce_packs<Reduction, 2, SLICED_PACKS / 2, false>(stretch, whole);
    } else if (is_tuned && count <= 4) {
        reduce_packs<Reduction, 4, SLICED_PACKS / 4, false>(stretch, whole);
    } else if (is_tuned && count <= 8) {
        reduce_packs<Reduction, 8, SLICED_PACKS / 8, false>(stretch, whole);
    } else {
        reduce_packs<Reduction, 4, (sizeof(typename Reduction::Stored) > 1 ? 2 : 1), true>(stretch, whole);
    }
}

template <typename Reduction> DEVICE_INLINE void scale_span(Copy copy, Crew crew)
{
#pragma unroll 1
    for (uint32_t at = crew.thread * sizeof(Pack); at < copy.bytes; at += crew.threads * sizeof(Pack)) {
        int bytes = min(copy.bytes - at, GPU_PACK_BYTES);
        Pack input = ((uintptr_t)copy.from | bytes) % sizeof(Pack) ? load_ragged<Pack>(copy.from + at, bytes)
                                                                   : load_pack<USER>(copy.from + at);
        store_pack<SCRATCH>(copy.to + at, prepared<Reduction>(input, plan.operand));
    }
}

/* Each sliced kernel has one of these three. */
struct NoArithmetic {
    static constexpr bool combines = false;
};

template <typename Sum, typename ScaledSum> struct Sums {
    static constexpr bool combines = true;

    DEVICE_INLINE void reduce(int, Stretch stretch)
    {
        reduce_stretch<Sum, true>(stretch);
    }

    DEVICE_INLINE void scale(int, Copy copy, Crew crew)
    {
        scale_span<ScaledSum>(copy, crew);
    }
};

struct AnyReduction {
    static constexpr bool combines = true;

    DEVICE_INLINE void reduce(int reduction, Stretch stretch)
    {
#define REDUCE_CASE(type, op)                                    \
    case REDUCTION_##type##_##op:                                \
        if constexpr (GCOMM_##op != GCOMM_SCALED_SUM)            \
            reduce_stretch<Reduction##type##op, false>(stretch); \
        break;
        switch (reduction) {
            REDUCTIONS(REDUCE_CASE)
        }
    }

    DEVICE_INLINE void scale(int reduction, Copy copy, Crew crew)
    {
#define SCALE_CASE(type, op)                             \
    case REDUCTION_##type##_##op:                        \
        if constexpr (GCOMM_##op == GCOMM_SCALED_SUM)    \
            scale_span<Reduction##type##op>(copy, crew); \
        break;
        switch (reduction) {
            REDUCTIONS(SCALE_CASE)
        }
    }
};
