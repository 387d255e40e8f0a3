/* Groups of threads, and their loads, stores and copies. Programs include nvshmem.h. */
#ifndef GCOMM_GPU_MEMORY_CUH
#define GCOMM_GPU_MEMORY_CUH

#include "gcomm_gpu_calls.h"
#include "gcomm_gpu_state.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "gcomm's calls in kernels need sm_70 or later; pass nvcc -arch=native"
#endif

#define GCOMM_GPU_INLINE static __device__ __forceinline__
#define GCOMM_GPU_RARE static __device__ __noinline__ __attribute__((unused))

/* Each source file has its own, so a program needs no relocatable device code. */
#ifndef GCOMM_GPU_LINKAGE
#define GCOMM_GPU_LINKAGE static
#endif
GCOMM_GPU_LINKAGE __constant__ struct gcomm_gpu_state gcomm_gpu;

enum gcomm_gpu_scope {
    GCOMM_GPU_THREAD,
    GCOMM_GPU_WARP,
    GCOMM_GPU_BLOCK,
};

/* The threads that make one call together. */
struct gcomm_gpu_group {
    gcomm_gpu_scope scope;
    unsigned index, count;
};

GCOMM_GPU_INLINE gcomm_gpu_group gcomm_gpu_group_of(gcomm_gpu_scope scope)
{
    unsigned index = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    unsigned count = blockDim.x * blockDim.y * blockDim.z, from_warp_on = count - index / 32 * 32;
    if (scope == GCOMM_GPU_THREAD)
        return {scope, 0, 1};
    if (scope == GCOMM_GPU_WARP)
        return {scope, index % 32, from_warp_on < 32 ? from_warp_on : 32};
    return {scope, index, count};
}

GCOMM_GPU_INLINE void gcomm_gpu_sync(gcomm_gpu_group group)
{
    if (group.scope == GCOMM_GPU_WARP)
        __syncwarp();
    else if (group.scope == GCOMM_GPU_BLOCK)
        __syncthreads();
}

GCOMM_GPU_INLINE gcomm_gpu_books *gcomm_gpu_own_books()
{
    return (gcomm_gpu_books *)gcomm_gpu.heap;
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_now_ns()
{
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* ---- Words that others watch. All have system scope. ---- */

GCOMM_GPU_INLINE void gcomm_gpu_order_memory()
{
    asm volatile("fence.acq_rel.sys;" : : : "memory");
}

#define GCOMM_GPU_BY_SIZE(bytes, ACCESS) \
    if ((bytes) == 8)                    \
        ACCESS("u64");                   \
    else if ((bytes) == 4)               \
        ACCESS("u32");                   \
    else if ((bytes) == 2)               \
        ACCESS("u16");                   \
    else                                 \
        ACCESS("u8")
#define GCOMM_GPU_LOAD(size) \
    asm volatile("ld.relaxed.sys.global." size " %0, [%1];" : "=l"(value) : "l"(at) : "memory")
#define GCOMM_GPU_ACQUIRE(size) \
    asm volatile("ld.acquire.sys.global." size " %0, [%1];" : "=l"(value) : "l"(at) : "memory")
#define GCOMM_GPU_STORE(size) \
    asm volatile("st.relaxed.sys.global." size " [%0], %1;" : : "l"(at), "l"(value) : "memory")

GCOMM_GPU_INLINE uint64_t gcomm_gpu_load(const void *at, unsigned bytes = 8)
{
    uint64_t value;
    GCOMM_GPU_BY_SIZE(bytes, GCOMM_GPU_LOAD);
    return value;
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_acquire(const void *at, unsigned bytes = 8)
{
    uint64_t value;
    GCOMM_GPU_BY_SIZE(bytes, GCOMM_GPU_ACQUIRE);
    return value;
}

GCOMM_GPU_INLINE void gcomm_gpu_store(void *at, uint64_t value, unsigned bytes = 8)
{
    GCOMM_GPU_BY_SIZE(bytes, GCOMM_GPU_STORE);
}

GCOMM_GPU_INLINE void gcomm_gpu_release(uint64_t *at, uint64_t value)
{
    asm volatile("st.release.sys.global.u64 [%0], %1;" : : "l"(at), "l"(value) : "memory");
}

template <typename Word> GCOMM_GPU_INLINE Word gcomm_gpu_update(Word *at, int op, Word operand, Word expected)
{
    switch (op) {
    case GCOMM_GPU_SWAP:
        return atomicExch_system(at, operand);
    case GCOMM_GPU_COMPARE_SWAP:
        return atomicCAS_system(at, expected, operand);
    case GCOMM_GPU_ADD:
        return atomicAdd_system(at, operand);
    case GCOMM_GPU_AND:
        return atomicAnd_system(at, operand);
    case GCOMM_GPU_OR:
        return atomicOr_system(at, operand);
    default:
        return atomicXor_system(at, operand);
    }
}

/* Returns what was there, unless it sets. */
GCOMM_GPU_INLINE uint64_t gcomm_gpu_apply(void *at, int op, uint64_t operand, uint64_t expected = 0,
                                          unsigned bytes = 8)
{
    if (op == GCOMM_GPU_FETCH)
        return gcomm_gpu_load(at, bytes);
    if (op == GCOMM_GPU_SET) {
        gcomm_gpu_store(at, operand, bytes);
        return 0;
    }
    if (bytes == 4)
        return gcomm_gpu_update<unsigned>((unsigned *)at, op, (unsigned)operand, (unsigned)expected);
    return gcomm_gpu_update<unsigned long long>((unsigned long long *)at, op, operand, expected);
}

/* ---- Copies ---- */

/* Returns whether bytes may be left. A source that others write is read past the multiprocessor's cache, so
 * that it can be polled. */
template <typename Unit, int depth>
GCOMM_GPU_INLINE bool gcomm_gpu_copy_units(gcomm_gpu_group group, char *&to, const char *&from, size_t &bytes,
                                           bool is_shared_source)
{
    if (bytes < sizeof(Unit) || ((uintptr_t)to | (uintptr_t)from) % sizeof(Unit))
        return true;
    size_t count = bytes / sizeof(Unit), at = group.index;
    const Unit *source = (const Unit *)from;
#pragma unroll 1
    for (; depth > 1 && at + (size_t)(depth - 1) * group.count < count; at += (size_t)depth * group.count) {
        Unit units[depth];
#pragma unroll
        for (size_t i = 0; i < depth; i++)
            units[i] =
                is_shared_source ? __ldcg(source + at + i * group.count) : source[at + i * group.count];
#pragma unroll
        for (size_t i = 0; i < depth; i++)
            ((Unit *)to)[at + i * group.count] = units[i];
    }
#pragma unroll 1
    for (; at < count; at += group.count)
        ((Unit *)to)[at] = is_shared_source ? __ldcg(source + at) : source[at];
    to += count * sizeof(Unit);
    from += count * sizeof(Unit);
    bytes %= sizeof(Unit);
    return bytes;
}

/* An aligned word is stored whole. */
GCOMM_GPU_INLINE void gcomm_gpu_copy(gcomm_gpu_group group, char *to, const char *from, size_t bytes,
                                     bool is_shared_source)
{
    /* The program's types are not these. */
    asm volatile("" : : : "memory");
    /* A tail falls to the last warp, which then does not wait for the first one's loads. */
    gcomm_gpu_group backwards = {group.scope, group.count - 1 - group.index, group.count};
    if (gcomm_gpu_copy_units<uint4, 4>(group, to, from, bytes, is_shared_source) &&
        gcomm_gpu_copy_units<unsigned long long, 4>(backwards, to, from, bytes, is_shared_source) &&
        gcomm_gpu_copy_units<unsigned, 4>(backwards, to, from, bytes, is_shared_source) &&
        gcomm_gpu_copy_units<unsigned short, 4>(backwards, to, from, bytes, is_shared_source))
        gcomm_gpu_copy_units<unsigned char, 4>(backwards, to, from, bytes, is_shared_source);
    asm volatile("" : : : "memory");
}

/* The widest word that suits addresses with those bits, and the `bytes` that are left. */
GCOMM_GPU_INLINE unsigned gcomm_gpu_piece_bytes(uintptr_t bits, size_t bytes)
{
    unsigned limits = (unsigned)bits | (bytes >= 8 ? 8 : bytes >= 4 ? 4 : bytes >= 2 ? 2 : 1);
    return limits & -limits;
}

/* Up to a word of the `bytes` that are left of a buffer, at any address. */
GCOMM_GPU_INLINE uint64_t gcomm_gpu_read_piece(const char *from, size_t bytes)
{
    if (bytes >= 8 && (uintptr_t)from % 8 == 0)
        return *(const uint64_t *)from;
    uint64_t word = 0;
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        if (i < bytes)
            word |= (uint64_t)(uint8_t)from[i] << 8 * i;
    return word;
}

GCOMM_GPU_INLINE void gcomm_gpu_write_piece(char *to, size_t bytes, uint64_t word)
{
    if (bytes >= 8 && (uintptr_t)to % 8 == 0) {
        *(uint64_t *)to = word;
        return;
    }
#pragma unroll
    for (unsigned i = 0; i < 8; i++)
        if (i < bytes)
            to[i] = (char)(word >> 8 * i);
}

#endif
