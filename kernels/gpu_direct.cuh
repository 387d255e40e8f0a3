/* Small collectives, in one hop: every rank stamps its words into every peer that gets them, and combines or
 * stores all that it gets. */
#pragma once

#include "kernels/gpu_launch.cuh"
#include "kernels/gpu_reduction.cuh"

constexpr int PEERS_AT_ONCE = 7; /* those in a node of eight */

/* Takes each rank's word at one offset, in rank order. */
template <typename Reduction> struct Combiner {
    Accumulator<Reduction, Word> accumulator = {};

    DEVICE_INLINE Word prepare(const gpu_direct_arguments &call, Word input)
    {
        return prepared<Reduction>(input, call.operand);
    }

    __device__ __forceinline__ void take(const gpu_direct_arguments &, int rank, uint32_t, Word word)
    {
        accumulator.add(word, rank == 0);
    }

    __device__ __forceinline__ void finish(const gpu_direct_arguments &call, uint32_t offset)
    {
        store_user(call.recv, offset, call.bytes, accumulator.result(GCOMM_AVG, call.operand));
    }
};

struct Gatherer {
    DEVICE_INLINE Word prepare(const gpu_direct_arguments &, Word input)
    {
        return input;
    }

    __device__ __forceinline__ void take(const gpu_direct_arguments &call, int rank, uint32_t offset,
                                         Word word)
    {
        store_user(call.recv + rank * call.bytes, offset, call.bytes, word);
    }

    __device__ __forceinline__ void finish(const gpu_direct_arguments &, uint32_t)
    {
    }
};

/* Returns false if it gave up. */
template <typename Taker>
DEVICE_INLINE bool direct_receive(const gpu_direct_arguments &call, uint32_t offset, const char *lines,
                                  uint64_t stamp, Word own, bool gets)
{
    Taker taker;
    int rank = call.launch.rank, peers = call.launch.size - 1;
#pragma unroll 1
    for (int first = 0; first < peers; first += PEERS_AT_ONCE) {
        Line received[PEERS_AT_ONCE] = {};
        for (uint32_t polls = 0;;) {
#pragma unroll
            for (int i = 0; i < PEERS_AT_ONCE; i++)
                if (first + i < peers)
                    received[i] = load_line(lines + (first + i) * blockDim.x * sizeof(Line));
            bool complete = true;
#pragma unroll
            for (int i = 0; i < PEERS_AT_ONCE; i++)
                complete &= first + i >= peers || received[i].stamp == stamp;
            if (complete)
                break;
            if (gives_up(call.launch, polls))
                return false;
        }
#pragma unroll
        for (int i = 0; i < PEERS_AT_ONCE && first + i < peers && gets; i++) {
            if (first + i == rank)
                taker.take(call, rank, offset, own);
            taker.take(call, first + i + (first + i >= rank), offset, received[i].word);
        }
    }
    if (rank == peers && gets)
        taker.take(call, rank, offset, own);
    if (gets)
        taker.finish(call, offset);
    return true;
}

template <typename Taker>
DEVICE_INLINE Word direct_input(const gpu_direct_arguments &call, int rank, uint32_t offset)
{
    return Taker::prepare(call, load_user<Word>(call.send + rank * call.stride, offset, call.bytes));
}

DEVICE_INLINE void direct_stamp(const gpu_launch &launch, int peer, uint32_t line, Line value)
{
    uint32_t row = launch.rank - (launch.rank > peer);
    store_line(scratch_of(launch, peer)->lines + line + row * blockDim.x * sizeof(Line), value);
}

template <typename Taker>
DEVICE_INLINE void direct_stamp_blocks(const gpu_direct_arguments &call, uint32_t offset, uint32_t line,
                                       uint64_t stamp)
{
    const gpu_launch &launch = call.launch;
#pragma unroll 1
    for (int first = 0; first < launch.size - 1; first += PEERS_AT_ONCE) {
        Word words[PEERS_AT_ONCE] = {};
#pragma unroll
        for (int i = 0; i < PEERS_AT_ONCE; i++)
            if (first + i < launch.size - 1)
                words[i] = direct_input<Taker>(call, first + i + (first + i >= launch.rank), offset);
#pragma unroll
        for (int i = 0; i < PEERS_AT_ONCE; i++)
            if (first + i < launch.size - 1)
                direct_stamp(launch, first + i + (first + i >= launch.rank), line, {words[i], stamp});
    }
}

/* Two sets of lines suffice: a rank starts call n + 2 only after every peer has begun call n + 1. So even a
 * rank that gets nothing takes each block's first word. */
template <typename Taker> DEVICE_INLINE void meet_directly(const gpu_direct_arguments &call)
{
    const gpu_launch &launch = call.launch;
    count_begun(launch, &own_scratch(launch)->calls[blockIdx.x]);
    if (!follow_previous_kernel(launch))
        return;
    uint64_t stamp = signature_of(travelling(launch, launch.call.word));

    /* A pass of the block fills one row of lines for each peer, in rank order. */
    uint32_t line_step = (launch.size - 1) * blockDim.x * sizeof(Line);
    uint32_t first_line = (blockIdx.x * 2 + begun.counts[1] % 2) * call.capacity + threadIdx.x * sizeof(Line);
    uint32_t first_word = (blockIdx.x * blockDim.x + threadIdx.x) * sizeof(Word);
    uint32_t word_step = gridDim.x * blockDim.x * sizeof(Word);

    Word own = 0;
    uint32_t line = first_line, offset = first_word;
    /* A call without data still meets its peers. */
    for (; offset < call.bytes || offset == 0; offset += word_step, line += line_step) {
        own = direct_input<Taker>(call, launch.rank, offset);
        if (call.stride) {
            direct_stamp_blocks<Taker>(call, offset, line, stamp);
            continue;
        }
        bool is_for_all = call.root < 0 || (threadIdx.x == 0 && offset == first_word);
#pragma unroll 1
        for (int peer = 0; peer < launch.size; peer++)
            if (peer != launch.rank && (is_for_all || peer == call.root))
                direct_stamp(launch, peer, line, {own, stamp});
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
        Word current = own;
        if (offset != first_word)
            own = direct_input<Taker>(call, launch.rank, offset - word_step);
        if (!direct_receive<Taker>(call, offset, own_scratch(launch)->lines + line, stamp, current, gets))
            return;
    }
}
