/* The kernels' entry points. */
#include "kernels/gpu_direct.cuh"
#include "kernels/gpu_exchange.cuh"
#include "kernels/gpu_sliced.cuh"

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads, 2)

#define DEFINE_DIRECT_KERNEL(name, Taker)                                              \
    KERNEL(GPU_DIRECT_THREADS) name(const __grid_constant__ gpu_direct_arguments call) \
    {                                                                                  \
        meet_directly<Taker>(call);                                                    \
        count_finished(call.launch);                                                   \
    }
#define DEFINE_COMBINING_KERNEL(type, op) \
    DEFINE_DIRECT_KERNEL(GPU_DIRECT_KERNEL(type, op), Combiner<Reduction##type##op>)
REDUCTIONS(DEFINE_COMBINING_KERNEL)
DEFINE_DIRECT_KERNEL(GPU_GATHERING_KERNEL, Gatherer)

#define DEFINE_SLICED_KERNEL(job, Arithmetic)                                                     \
    KERNEL(GPU_THREADS) GPU_SLICED_KERNEL(job)(const __grid_constant__ gpu_sliced_arguments call) \
    {                                                                                             \
        move_in_slices<Arithmetic>(call);                                                         \
        count_finished(call.launch);                                                              \
    }
#define SUMS_OF(type) Sums<Reduction##type##SUM, Reduction##type##SCALED_SUM>
#define DEFINE_SUMMING_KERNEL(type) DEFINE_SLICED_KERNEL(type, SUMS_OF(type))
GPU_SUMMED_TYPES(DEFINE_SUMMING_KERNEL)
DEFINE_SLICED_KERNEL(reducing, AnyReduction)
DEFINE_SLICED_KERNEL(moving, NoArithmetic)

/* A large argument slows the launch. */
template <int capacity> struct ExchangeArguments {
    gpu_exchange_head head;
    gpu_transfer transfers[capacity];
};

#define DEFINE_EXCHANGE_KERNEL(capacity)                                                    \
    KERNEL(GPU_THREADS)                                                                     \
    GPU_EXCHANGE_KERNEL(capacity)(const __grid_constant__ ExchangeArguments<capacity> call) \
    {                                                                                       \
        __shared__ gpu_transfer transfers[capacity];                                        \
        exchange_all({call.head, transfers}, call.transfers);                               \
        count_finished(call.head.launch);                                                   \
    }
GPU_EXCHANGE_CAPACITIES(DEFINE_EXCHANGE_KERNEL)
