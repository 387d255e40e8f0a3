/* Small collectives, in one hop: every rank stamps its words into every peer that gets them, and combines or
 * stores all that it gets. */
#pragma once

#include "kernels/gpu_launch.cuh"
#include "kernels/gpu_reduction.cuh"

constexpr int PEERS_AT_ONCE = 7; /* those in a node of eight */
constexpr uint32_t WARP_LINES_BYTES = WARP * sizeof(Line);

/* Hides a loop's counter from the compiler, which would prepare addresses for passes that seldom come. */
template <typename Counter> DEVICE_INLINE void conceal(Counter &counter)
{
    asm volatile("" : "+r"(counter));
}

/* For load_words and store_words, alike throughout a warp. */
DEVICE_INLINE uint32_t direct_odd_bits(const gpu_direct_arguments &call, const char *buffer, uint32_t stride,
                                       uint32_t offset)
{
    bool warp_has_end = (offset | (WARP * GPU_WORD_BYTES - 1)) >= call.bytes;
    return (uintptr_t)buffer | stride | (warp_has_end ? call.bytes : 0);
}

DEVICE_INLINE void direct_store(const gpu_direct_arguments &call, char *block, uint32_t offset, Word word)
{
    store_words<1>({{word, 0}}, direct_odd_bits(call, block, 0, offset), [&](int) {
        return Rest<char>{block + offset, int(call.bytes - offset)};
    });
}

/* Takes the words at one offset: those of the peers from the `first` on, in rank order, and then finishes. */
template <typename Reduction> struct Combiner {
    Accumulator<Reduction, Word> accumulator = {};

    DEVICE_INLINE Word prepare(const gpu_direct_arguments &call, Word input)
    {
        return prepared<Reduction>(input, call.operand);
    }

    __device__ __forceinline__ void take(const gpu_direct_arguments &call, uint32_t, int first,
                                         const Line (&lines)[PEERS_AT_ONCE], Word own)
    {
        int rank = call.launch.rank;
#pragma unroll
        for (int i = 0; i < PEERS_AT_ONCE && first + i < call.launch.size - 1; i++) {
            if (first + i == rank)
                accumulator.add(own, rank == 0);
            accumulator.add(lines[i].word, first + i == 0 && rank > 0);
        }
    }

    __device__ __forceinline__ void finish(const gpu_direct_arguments &call, uint32_t offset, Word own)
    {
        if (call.launch.rank == call.launch.size - 1)
            accumulator.add(own, call.launch.rank == 0);
        direct_store(call, call.recv, offset, accumulator.result(GCOMM_AVG, call.operand));
    }
};

struct Gatherer {
    DEVICE_INLINE Word prepare(const gpu_direct_arguments &, Word input)
    {
        return input;
    }

    __device__ __forceinline__ void take(const gpu_direct_arguments &call, uint32_t offset, int first,
                                         const Line (&lines)[PEERS_AT_ONCE], Word)
    {
        store_words(lines, direct_odd_bits(call, call.recv, call.bytes, offset), [&](int i) {
            int peer = first + i + (first + i >= call.launch.rank);
            return Rest<char>{call.recv + (peer * call.bytes + offset),
                              peer < call.launch.size ? int(call.bytes - offset) : 0};
        });
    }

    __device__ __forceinline__ void finish(const gpu_direct_arguments &call, uint32_t offset, Word own)
    {
        direct_store(call, call.recv + call.launch.rank * call.bytes, offset, own);
    }
};

/* Returns false if it gave up. */
template <typename Taker>
DEVICE_INLINE bool direct_receive(const gpu_direct_arguments &call, uint32_t offset, const char *lines,
                                  uint64_t stamp, Word own, bool gets)
{
    Taker taker;
    int peers = call.launch.size - 1;
#pragma unroll 1
    for (int first = 0; first < peers; first += PEERS_AT_ONCE) {
        Line received[PEERS_AT_ONCE];
        for (uint32_t polls = 0;
             !poll_lines(received, lines + first * WARP_LINES_BYTES, WARP_LINES_BYTES, peers - first, stamp);)
            if (gives_up(call.launch, polls))
                return false;
        if (gets)
            taker.take(call, offset, first, received, own);
    }
    if (gets)
        taker.finish(call, offset, own);
    return true;
}

/* The words at `offset` that are for the ranks from `first` on. */
template <typename Taker, int count>
DEVICE_INLINE void direct_inputs(const gpu_direct_arguments &call, int first, uint32_t offset,
                                 Word (&words)[count])
{
    load_words(words, direct_odd_bits(call, call.send, call.stride, offset), [&](int i) {
        return Rest<const char>{call.send + ((first + i) * call.stride + offset),
                                i == 0 || first + i < call.launch.size ? int(call.bytes - offset) : 0};
    });
#pragma unroll
    for (int i = 0; i < count; i++)
        words[i] = Taker::prepare(call, words[i]);
}

template <typename Taker>
DEVICE_INLINE Word direct_own_input(const gpu_direct_arguments &call, uint32_t offset)
{
    Word words[1];
    direct_inputs<Taker>(call, call.launch.rank, offset, words);
    return words[0];
}

/* A thread's line at each rank in turn. */
struct Mail {
    char *line;
    uint64_t stamp;

    __device__ __forceinline__ void visit(const gpu_launch &launch, int peer, bool sends, Word word)
    {
        if (sends && peer != launch.rank)
            store_line(line, {word, stamp});
        /* A rank has no row for itself, so the sender's comes one later at those after it. */
        line += peer == launch.rank ? launch.scratch_stride + WARP_LINES_BYTES : launch.scratch_stride;
    }
};

/* Returns the rank's own word. */
template <typename Taker>
DEVICE_INLINE Word direct_stamp_blocks(const gpu_direct_arguments &call, uint32_t offset, Mail mail)
{
    const gpu_launch &launch = call.launch;
    Word own = 0;
#pragma unroll 1
    for (int first = 0; first < launch.size; first += PEERS_AT_ONCE + 1) {
        conceal(first);
        Word words[PEERS_AT_ONCE + 1];
        direct_inputs<Taker>(call, first, offset, words);
#pragma unroll
        for (int i = 0; i <= PEERS_AT_ONCE; i++) {
            own = first + i == launch.rank ? words[i] : own;
            mail.visit(launch, first + i, first + i < launch.size, words[i]);
        }
    }
    return own;
}

/* Two sets of lines suffice: a rank starts call n + 2 only after every peer has begun call n + 1. So even a
 * rank that gets nothing takes each block's first word. */
template <typename Taker> DEVICE_INLINE void meet_directly(const gpu_direct_arguments &call)
{
    const gpu_launch &launch = call.launch;
    count_begun(launch, &own_scratch(launch)->calls[blockIdx.x]);
    __syncthreads();
    if (!follow_previous_kernel(launch))
        return;
    uint64_t stamp = signature_of(travelling(launch, launch.call.word));

    /* In a pass, each warp fills one row of lines for each peer, in rank order. */
    uint32_t warp_bytes = (launch.size - 1) * WARP_LINES_BYTES, line_step = blockDim.x / WARP * warp_bytes;
    uint32_t first_line = (blockIdx.x * 2 + begun.counts[1] % 2) * call.capacity +
                          threadIdx.x / WARP * warp_bytes + threadIdx.x % WARP * sizeof(Line);
    uint32_t first_word = (blockIdx.x * blockDim.x + threadIdx.x) * sizeof(Word);
    uint32_t word_step = gridDim.x * blockDim.x * sizeof(Word);

    Word own = 0;
    uint32_t line = first_line, offset = first_word;
    /* A call without data still meets its peers. */
    for (; offset < call.bytes || offset == 0; offset += word_step, line += line_step) {
        conceal(offset), conceal(line);
        Mail mail = {scratch_of(launch, 0)->lines + line + (launch.rank - 1) * (int)WARP_LINES_BYTES, stamp};
        if (call.stride) {
            own = direct_stamp_blocks<Taker>(call, offset, mail);
            continue;
        }
        own = direct_own_input<Taker>(call, offset);
        bool is_for_all = call.root < 0 || (threadIdx.x == 0 && offset == first_word);
#pragma unroll 1
        for (int peer = 0; peer < launch.size; peer++)
            mail.visit(launch, peer, is_for_all || peer == call.root, own);
    }

    bool gets = call.root < 0 || call.root == launch.rank;
    if (!gets) {
        offset = first_word + (threadIdx.x == 0 ? word_step : 0);
        line = first_line + line_step;
    }
    /* Backwards, as the last word is still in a register. */
    while (offset != first_word) {
        offset -= word_step;
        line -= line_step;
        conceal(offset), conceal(line);
        Word current = own;
        if (offset != first_word)
            own = direct_own_input<Taker>(call, offset - word_step);
        if (!direct_receive<Taker>(call, offset, own_scratch(launch)->lines + line, stamp, current,
                                   gets && call.bytes))
            return;
    }
}
