/* Makes functions of the rows of gcomm_nvshmem_table.h. In a kernel they do the call, and on the host they
 * pass it to the library. Programs include nvshmem.h. */
#ifndef GCOMM_NVSHMEM_FORMS_H
#define GCOMM_NVSHMEM_FORMS_H

#include "gcomm_nvshmem_table.h"

#ifdef __CUDACC__
#define GCOMM_NV_EITHER static __host__ __device__ __forceinline__ __attribute__((unused))
#else
#define GCOMM_NV_EITHER static inline __attribute__((unused))
#endif

GCOMM_NV_EITHER uint64_t gcomm_nv_bits(const void *value, size_t bytes)
{
    uint64_t bits = 0;
    if (value)
        memcpy(&bits, value, bytes);
    return bits;
}

// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define GCOMM_NV_DEFINE_TYPE(N, type) GCOMM_NV_EITHER gcomm_type_t gcomm_nv_type##N(void) { return type; }
#define GCOMM_NV_DEFINE_INTEGER(A, N, T)                                                                     \
    GCOMM_NV_DEFINE_TYPE(N, (gcomm_type_t)((sizeof(T) == 1 ? GCOMM_I8 : sizeof(T) == 2 ? GCOMM_I16           \
                                            : sizeof(T) == 4 ? GCOMM_I32 : GCOMM_I64) + ((T)-1 > (T)1)))
GCOMM_NV_INTEGERS(GCOMM_NV_DEFINE_INTEGER, )
GCOMM_NV_DEFINE_TYPE(_half, GCOMM_F16)
GCOMM_NV_DEFINE_TYPE(_bfloat16, GCOMM_BF16)
GCOMM_NV_DEFINE_TYPE(_float, GCOMM_F32)
GCOMM_NV_DEFINE_TYPE(_double, GCOMM_F64)

/* For each kind of deed: the struct of its arguments. */
#define GCOMM_NV_ARGUMENTS_word word
#define GCOMM_NV_ARGUMENTS_transfer transfer
#define GCOMM_NV_ARGUMENTS_watch watch
#define GCOMM_NV_ARGUMENTS_barrier collective
#define GCOMM_NV_ARGUMENTS_move collective
#define GCOMM_NV_ARGUMENTS_reduce collective

#define GCOMM_NV_LIST(...) __VA_ARGS__
#define GCOMM_NV_APPLY(macro, ...) macro(__VA_ARGS__)
#define GCOMM_NV_JOIN(a, b) GCOMM_NV_PASTE(a, b)
#define GCOMM_NV_PASTE(a, b) a##b

#define GCOMM_NV_BODY(call, kind, arguments, ...)                                                            \
    {                                                                                                        \
        const struct GCOMM_NV_JOIN(gcomm_gpu_, GCOMM_NV_ARGUMENTS_##kind) made = GCOMM_NV_LIST arguments;    \
        uint64_t answer __attribute__((unused)) = call;                                                      \
        __VA_ARGS__                                                                                          \
    }
#define GCOMM_NV_ON_HOST(stream, kind, ...)                                                                  \
    GCOMM_NV_BODY(GCOMM_NV_JOIN(gcomm_nvshmem_, GCOMM_NV_ARGUMENTS_##kind)(__func__, &made, stream), kind, __VA_ARGS__)
#define GCOMM_NV_IN_KERNEL(scope, kind, ...) GCOMM_NV_BODY(GCOMM_NV_DO_##kind(scope, made), kind, __VA_ARGS__)

#define GCOMM_NV_DO_word gcomm_gpu_do_word
#define GCOMM_NV_DO_transfer gcomm_gpu_do_transfer
#define GCOMM_NV_DO_watch gcomm_gpu_do_watch
#define GCOMM_NV_DO_barrier gcomm_gpu_do_barrier
#define GCOMM_NV_DO_move gcomm_gpu_do_move
#define GCOMM_NV_DO_reduce(scope, made) gcomm_gpu_do_reduce(scope, made, dest)

#ifdef __CUDA_ARCH__
#define GCOMM_NV_HERE(deed) GCOMM_NV_APPLY(GCOMM_NV_IN_KERNEL, GCOMM_GPU_THREAD, GCOMM_NV_LIST deed)
#else
#define GCOMM_NV_HERE(deed) GCOMM_NV_APPLY(GCOMM_NV_ON_HOST, NULL, GCOMM_NV_LIST deed)
#endif
#define GCOMM_NV_PLAIN(N, result, call, parameters, deed)                                                    \
    GCOMM_NV_EITHER result nvshmem##N##call parameters GCOMM_NV_HERE(deed)

#define GCOMM_NV_FOR(scope, name, result, parameters, deed)                                                  \
    GCOMM_GPU_INLINE __attribute__((unused)) result name parameters                                          \
        GCOMM_NV_APPLY(GCOMM_NV_IN_KERNEL, scope, GCOMM_NV_LIST deed)
#define GCOMM_NV_WARP_AND_BLOCK(N, result, call, parameters, deed)                                           \
    GCOMM_NV_FOR(GCOMM_GPU_WARP, nvshmemx##N##call##_warp, result, parameters, deed)                         \
    GCOMM_NV_FOR(GCOMM_GPU_BLOCK, nvshmemx##N##call##_block, result, parameters, deed)

#define GCOMM_NV_ON_STREAM_WITH(N, result, call, parameters, deed)                                           \
    static inline __attribute__((unused)) result nvshmemx##N##call##_on_stream parameters                    \
        GCOMM_NV_APPLY(GCOMM_NV_ON_HOST, &stream, GCOMM_NV_LIST deed)
#define GCOMM_NV_ON_STREAM(N, result, call, parameters, deed)                                                \
    GCOMM_NV_ON_STREAM_WITH(N, result, call, (GCOMM_NV_LIST parameters, cudaStream_t stream), deed)
#define GCOMM_NV_ONLY_STREAM(N, result, call, parameters, deed)                                              \
    GCOMM_NV_ON_STREAM_WITH(N, result, call, (cudaStream_t stream), deed)

/* NOLINTEND(bugprone-macro-parentheses) */
// clang-format on

#endif
