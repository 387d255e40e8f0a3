/* Copies between buffers of any alignment, at the speed of aligned ones. */
#pragma once

#include "kernels/gpu_launch.cuh"

/* Users' data is marked as passing through, which keeps the scratch memory in L2. */
enum Place : bool {
    USER,
    SCRATCH,
};

struct Copy {
    char *to;
    const char *from;
    uint32_t bytes;
    Place source, target; /* not both SCRATCH: such a target counts as USER */
};

/* The place is a constant: a policy that is chosen at run time costs ten instructions for each access. */
template <Place place> DEVICE_INLINE Pack load_pack(const char *from)
{
    return place == USER ? __ldcs((const Pack *)from) : __ldcg((const Pack *)from);
}

template <Place place> DEVICE_INLINE void store_pack(char *to, Pack value)
{
    place == USER ? __stcs((Pack *)to, value) : __stcg((Pack *)to, value);
}

/* Has the whole packs in a buffer brought to L2, without waiting. */
DEVICE_INLINE void prefetch_span(const char *from, uint32_t bytes)
{
#if __CUDA_ARCH__ >= 900
    uint32_t head = -(uintptr_t)from % sizeof(Pack);
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    if (bytes >= head + sizeof(Pack))
        asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;"
                     :
                     : "l"(from + head), "r"((bytes - head) & ~(GPU_PACK_BYTES - 1)), "l"(policy));
#endif
}

/* The pack that starts `shift` bytes into `low`. */
DEVICE_INLINE Pack shifted(Pack low, Pack high, uint32_t shift)
{
    uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; i++)
        words[i] = shift & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; i++)
        words[i] = shift & 4 ? words[i + 1] : words[i];
    uint32_t bits = shift % 4 * 8;
    return {__funnelshift_r(words[0], words[1], bits), __funnelshift_r(words[1], words[2], bits),
            __funnelshift_r(words[2], words[3], bits), __funnelshift_r(words[3], words[4], bits)};
}

/* Both pointers are aligned, and the bytes are whole packs. */
template <int packs, Place source, Place target, bool is_shifted>
DEVICE_INLINE void copy_packs(Copy copy, uint32_t shift, Crew crew)
{
    constexpr int in_flight = packs >> is_shifted;
    constexpr int row = WARP * sizeof(Pack), tile = in_flight * row;
    /* Where each pack is loaded twice, L1 serves the second load. */
    auto load = [](const char *from) {
        return is_shifted && source == SCRATCH ? __ldca((const Pack *)from) : load_pack<source>(from);
    };
    /* A warp takes a tile at a time, so that its addresses differ by constants. */
#pragma unroll 1
    for (uint32_t first = crew.thread / WARP * tile + crew.thread % WARP * sizeof(Pack); first < copy.bytes;
         first += crew.threads / WARP * tile) {
        const char *from = copy.from + first;
        char *to = copy.to + first;
        int left = copy.bytes - first;
        Pack low[in_flight] = {}, high[in_flight] = {};
#pragma unroll
        for (int i = 0; i < in_flight; i++) {
            if (i * row < left)
                low[i] = load(from + i * row);
            if (i * row < left && is_shifted)
                high[i] = load(from + i * row + sizeof(Pack));
        }
#pragma unroll
        for (int i = 0; i < in_flight; i++)
            if (i * row < left)
                store_pack<target>(to + i * row, is_shifted ? shifted(low[i], high[i], shift) : low[i]);
    }
}

template <int packs, Place source, Place target>
DEVICE_INLINE void copy_body(Copy copy, uint32_t shift, Crew crew)
{
    shift ? copy_packs<packs, source, target, true>(copy, shift, crew)
          : copy_packs<packs, source, target, false>(copy, 0, crew);
}

/* Whole packs are stored, each from one or two that are loaded, and all within the buffers. What is left at
 * each end is less than a warp's bytes. A thread has `packs` in flight. It is long, so a kernel should have
 * it once. */
template <int packs = 12> DEVICE_INLINE void copy_span(Copy copy, Crew crew)
{
    uint32_t head = -(uintptr_t)copy.to % sizeof(Pack), shift = (uintptr_t)(copy.from + head) % sizeof(Pack);
    head = min(copy.bytes, head + (head < shift ? GPU_PACK_BYTES : 0));
    uint32_t spare = shift ? sizeof(Pack) - shift : 0;
    uint32_t body = copy.bytes - head > spare ? (copy.bytes - head - spare) / sizeof(Pack) * sizeof(Pack) : 0;
    /* The last warp, as it is the likeliest to have less to do. */
    uint32_t edge = crew.threads - 1 - crew.thread, in_tail = head + body + edge;
    char first = edge < head ? __ldcg(copy.from + edge) : 0;
    char last = in_tail < copy.bytes ? __ldcg(copy.from + in_tail) : 0;
    Copy middle = {copy.to + head, copy.from + head - shift, body, copy.source, copy.target};
    if (copy.source == SCRATCH)
        copy_body<packs, SCRATCH, USER>(middle, shift, crew);
    else if (copy.target == SCRATCH)
        copy_body<packs, USER, SCRATCH>(middle, shift, crew);
    else
        copy_body<packs, USER, USER>(middle, shift, crew);
    if (edge < head)
        copy.to[edge] = first;
    if (in_tail < copy.bytes)
        copy.to[in_tail] = last;
}

/* How much of `bytes` lies in the part at `offset`. */
DEVICE_INLINE size_t part_of(size_t bytes, size_t offset, size_t most)
{
    return offset < bytes ? min(bytes - offset, most) : 0;
}
