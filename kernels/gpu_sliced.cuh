/* Large collectives: each rank owns one slice of the vector, and each block takes a part of every slice in
 * turn: a chunk. A chunk is handed to its owners, combined there if it is to be, and collected. A step works
 * on a chunk at each stage, so it needs one barrier among the ranks, during which the workers collect.
 * Slots go round by the count of barriers, so that a call needs none after its last step.
 *
 * If all ranks offer symmetric buffers, each owner instead goes from theirs to theirs, between two barriers.
 */
#pragma once

#include "kernels/gpu_sliced_reduce.cuh"

using Sliced = gpu_sliced_arguments;

/* An arrival is the call's signature, with these in place of its lowest bits. */
constexpr uint64_t ARRIVAL_COUNT = 0xff, ARRIVAL_OFFERS = 0x100;
constexpr uint32_t ARRIVAL_PERIOD = 240; /* a multiple of the numbers of slots */

static __shared__ gpu_offer offered[GPU_MAX_RANKS];

DEVICE_INLINE bool is_party(const Sliced &call, uint8_t party, int rank, int owner)
{
    return party == PARTY_ALL || rank == (party == PARTY_ROOT ? call.root : owner);
}

DEVICE_INLINE int rank_after(const gpu_launch &launch, int turn)
{
    return launch.rank + turn - (launch.rank + turn >= launch.size ? launch.size : 0);
}

/* The input cannot be combined where it is. */
DEVICE_INLINE bool stages_own_input(const Sliced &call)
{
    return call.scaling >= 0 || (uintptr_t)(call.send + call.launch.rank * call.slice_bytes) % sizeof(Pack);
}

/* Where the block stands. */
struct Progress {
    uint32_t step, barriers;
    bool is_direct;
};

/* The one that was handed out `lag` steps ago. */
struct Chunk {
    const Sliced &call;
    uint32_t part_bytes;
    size_t start; /* in each slice */
    uint32_t barriers;

    __device__ __forceinline__ Chunk(const Sliced &arguments, Progress progress, uint32_t lag)
        : call(arguments), part_bytes(progress.is_direct ? call.direct_part_bytes : call.part_bytes),
          start(progress.step < lag ? call.slice_bytes
                                    : ((size_t)(progress.step - lag) * gridDim.x + blockIdx.x) * part_bytes),
          barriers(progress.barriers + ARRIVAL_PERIOD)
    {
    }

    __device__ __forceinline__ size_t offset(int owner) const
    {
        return owner * call.slice_bytes + start;
    }

    __device__ __forceinline__ uint32_t bytes(int owner) const
    {
        return part_of(part_of(call.bytes, owner * call.slice_bytes, call.slice_bytes), start, part_bytes);
    }

    /* In `slices`, for what was written `age` steps ago: the first sender's input, and the result. */
    __device__ __forceinline__ uint32_t inputs(uint32_t age) const
    {
        int size = call.launch.size;
        return (blockIdx.x * (2 * size + GPU_RESULT_SLOTS) + (barriers - age) % 2 * size) * call.capacity;
    }

    __device__ __forceinline__ uint32_t result(uint32_t age) const
    {
        int size = call.launch.size;
        return (blockIdx.x * (2 * size + GPU_RESULT_SLOTS) + 2 * size + (barriers - age) % GPU_RESULT_SLOTS) *
               call.capacity;
    }

    __device__ __forceinline__ char *slices(int owner) const
    {
        return scratch_of(call.launch, owner)->slices;
    }
};

/* What a step copies, each for its own chunk. A rank starts with the next, so that the links share the load.
 */
enum Stage {
    HAND_OUT,
    COLLECT,
    /* Between symmetric buffers. The owner's own copy serves for the others, so that a root is read once. */
    FETCH,
    SPREAD,
};

DEVICE_INLINE uint32_t slices_given(const Sliced &call)
{
    return call.givers == PARTY_OWNER ? 1 : call.launch.rank == call.root ? call.launch.size : 0;
}

DEVICE_INLINE bool fetches(const Sliced &call)
{
    return call.givers == PARTY_ROOT && call.getters == PARTY_ALL && call.launch.rank != call.root;
}

DEVICE_INLINE uint32_t count_copies(const Sliced &call, Stage stage)
{
    int rank = call.launch.rank, size = call.launch.size;
    if (stage == HAND_OUT)
        return call.reduction >= 0 ? size - !stages_own_input(call)
                                   : slices_given(call) << (call.send != call.recv);
    if (stage != COLLECT)
        return stage == FETCH ? fetches(call) : plan.target_count;
    /* A rank has what it has given or combined already. */
    if (!is_party(call, call.getters, rank, rank) || (call.givers == PARTY_ROOT && rank == call.root))
        return 0;
    return (call.getters == PARTY_OWNER ? 1 : size) - (call.givers != PARTY_ROOT);
}

DEVICE_INLINE Copy copy_to_hand_out(const Chunk &chunk, uint32_t index)
{
    const Sliced &call = chunk.call;
    int rank = call.launch.rank;
    bool combines = call.reduction >= 0, keeps = !combines && index >= slices_given(call);
    int owner = rank_after(call.launch, combines ? index + 1 : index - (keeps ? slices_given(call) : 0));
    const char *from = call.send + chunk.offset(owner);
    if (keeps)
        return {call.recv + chunk.offset(owner), from,
                is_party(call, call.getters, rank, owner) ? chunk.bytes(owner) : 0, USER, USER};
    return {chunk.slices(owner) + (combines ? chunk.inputs(0) + rank * call.capacity : chunk.result(0)), from,
            chunk.bytes(owner), USER, SCRATCH};
}

DEVICE_INLINE Copy copy_of(const Chunk &chunk, Stage stage, uint32_t index)
{
    const Sliced &call = chunk.call;
    if (stage == HAND_OUT)
        return copy_to_hand_out(chunk, index);
    int owner = rank_after(call.launch, stage == COLLECT ? index + (call.givers != PARTY_ROOT) : 0);
    char *own = call.recv + chunk.offset(owner);
    if (stage == COLLECT)
        return {own, chunk.slices(owner) + chunk.result(1), chunk.bytes(owner), SCRATCH, USER};
    const char *given = offered[call.givers == PARTY_ROOT ? call.root : owner].send + chunk.offset(owner);
    const char *from = stage == SPREAD && fetches(call) ? own : given;
    char *to = stage == FETCH ? own : plan.targets[index] + chunk.offset(owner);
    return {to, from, to == from || to == given ? 0 : chunk.bytes(owner), SCRATCH, USER};
}

DEVICE_INLINE void sliced_copy(const Sliced &call, Progress progress, Stage stage)
{
    Chunk chunk(call, progress, stage == HAND_OUT ? 0 : stage == COLLECT && call.reduction >= 0 ? 2 : 1);
    if (chunk.start >= call.slice_bytes)
        return;
    share_out(count_copies(call, stage), [&](uint32_t index, Crew crew) {
        Copy copy = copy_of(chunk, stage, index);
        if (stage == HAND_OUT && call.scaling >= 0)
            scale_by(call.scaling, copy.to, copy.from, copy.bytes, crew);
        else
            copy_span(copy, crew);
    });
}

DEVICE_INLINE void sliced_reduce(const Sliced &call, Progress progress)
{
    Chunk chunk(call, progress, 1);
    int rank = call.launch.rank;
    if (chunk.bytes(rank))
        reduce_by(call.reduction, {chunk.offset(rank), chunk.inputs(1), chunk.result(0), chunk.bytes(rank)});
}

/* A root reads alone, and so has little in flight. For the others, this would only crowd L2. */
DEVICE_INLINE void sliced_prefetch_at_root(const Sliced &call, Progress progress)
{
    int owner = threadIdx.x;
    progress.step++;
    Chunk next(call, progress, 0);
    if (owner < call.launch.size && call.givers == PARTY_ROOT && call.launch.rank == call.root)
        prefetch_span(call.send + next.offset(owner), next.bytes(owner));
}

/* Needs a barrier before the plan is used. */
DEVICE_INLINE void plan_through_slots(const Sliced &call)
{
    const gpu_launch &launch = call.launch;
    char *slots = own_scratch(launch)->slices;
    int sender = threadIdx.x;
    bool is_staged = stages_own_input(call), gets = is_party(call, call.getters, launch.rank, launch.rank);
    if (sender < launch.size)
        plan.sources[sender] =
            sender != launch.rank || is_staged ? slots + sender * call.capacity : call.send;
    if (threadIdx.x > 0)
        return;
    plan.source_count = launch.size;
    plan.user_sources = is_staged ? 0 : 1U << launch.rank;
    plan.targets[0] = call.recv;
    plan.user_targets = gets;
    plan.targets[gets] = slots;
    plan.target_count = gets + (call.getters == PARTY_ALL || !gets);
    plan.operand = call.operand;
}

DEVICE_INLINE void plan_between_buffers(const Sliced &call)
{
    const gpu_launch &launch = call.launch;
    int peer = threadIdx.x;
    if (peer < launch.size) {
        const volatile gpu_offer &offer = own_scratch(launch)->offers[blockIdx.x][peer];
        offered[peer] =
            peer == launch.rank ? gpu_offer{call.send, call.recv} : gpu_offer{offer.send, offer.recv};
        plan.sources[peer] = offered[peer].send;
        if (is_party(call, call.getters, peer, launch.rank))
            plan.targets[call.getters == PARTY_ALL ? (peer + launch.size - launch.rank) % launch.size : 0] =
                offered[peer].recv;
    }
    if (threadIdx.x == 0) {
        plan.target_count = call.getters == PARTY_ALL ? launch.size : 1;
        plan.user_sources = plan.user_targets = UINT32_MAX;
    }
    __syncthreads();
}

/* For the warp that is no worker. Before the first, an offer goes with it. */
DEVICE_INLINE uint64_t sliced_arrive(const Sliced &call, uint32_t barriers, bool offers)
{
    const gpu_launch &launch = call.launch;
    uint64_t arrival = signature_of(travelling(launch, launch.call.word)) & ~(ARRIVAL_COUNT | ARRIVAL_OFFERS);
    arrival |= (barriers + 1) % ARRIVAL_PERIOD;
    if (own_peer() < launch.size) {
        gpu_scratch *peers = scratch_of(launch, own_peer());
        if (offers)
            peers->offers[blockIdx.x][launch.rank] = call.offers[own_peer()];
        store_release(&peers->arrivals[blockIdx.x][launch.rank],
                      arrival | (call.is_offered ? ARRIVAL_OFFERS : 0));
    }
    return arrival;
}

/* Likewise. Returns whether the peer has made an offer. One that is ahead has compared the signatures itself,
 * and can be in its next call only if nobody has offered. */
DEVICE_INLINE bool sliced_await(const gpu_launch &launch, uint64_t arrival)
{
    for (uint32_t polls = 0; own_peer() < launch.size;) {
        const uint64_t *flag = &own_scratch(launch)->arrivals[blockIdx.x][own_peer()];
        uint64_t seen = load_relaxed(flag);
        if ((seen & ~ARRIVAL_OFFERS) == arrival ||
            (seen & ARRIVAL_COUNT) == ((arrival & ARRIVAL_COUNT) + 1) % ARRIVAL_PERIOD)
            return ((load_acquire(flag) ^ arrival) & ~ARRIVAL_COUNT) == ARRIVAL_OFFERS;
        if (gives_up(launch, polls)) {
            begun.is_over = true;
            break;
        }
    }
    return false;
}

/* Launched for one step at a time, it finds the last step's arrivals there already: the stream has waited.
 * Between symmetric buffers, a last barrier keeps a rank from going on while its buffers are in use. */
DEVICE_INLINE void move_in_slices(const Sliced &call)
{
    const gpu_launch &launch = call.launch;
    count_begun(launch);
    plan_through_slots(call);
    if (!follow_previous_kernel(launch))
        return;
    uint64_t arrival =
        load_relaxed(&own_scratch(launch)->arrivals[blockIdx.x][launch.rank]) & ~ARRIVAL_OFFERS;
    Progress progress = {call.first_step, uint32_t(arrival & ARRIVAL_COUNT), false};
    bool is_stepwise = call.end_step == call.first_step + 1, combines = call.reduction >= 0;
    bool is_settled = is_stepwise;
    if (is_stepwise && blockIdx.x == 0 && threadIdx.x == 0)
        show_call(launch, true);
    if (is_stepwise && call.first_step > 0 && !is_worker())
        sliced_await(launch, arrival);
    if (is_stepwise && __syncthreads_or(begun.is_over))
        return;

        /* A step has two halves, in one loop so that the kernel has its copies once. */
#pragma unroll 1
    for (bool is_second = false;; is_second = !is_second) {
        bool offers = !is_settled && call.is_offered;
        bool is_last = progress.is_direct
                           ? (size_t)progress.step * gridDim.x * call.direct_part_bytes >= call.slice_bytes
                           : progress.step + 1 == call.end_step;
        if (is_worker() && !offers && !(progress.is_direct && combines))
            sliced_copy(call, progress, Stage((progress.is_direct ? FETCH : HAND_OUT) + is_second));
        if (is_worker() && !is_second && combines)
            sliced_reduce(call, progress);
        if (!is_second) {
            if (!offers && !progress.is_direct && !is_last)
                sliced_prefetch_at_root(call, progress);
            if (progress.is_direct ? fetches(call) : is_stepwise || !is_last)
                __syncthreads();
            continue;
        }
        progress.step++;
        if (progress.is_direct != is_last && !is_stepwise) {
            if (is_last)
                return;
            continue;
        }
        if (progress.is_direct)
            __syncthreads();
        bool has_offered = false;
        if (!is_worker())
            arrival = sliced_arrive(call, progress.barriers, offers);
        if (!is_worker() && !is_stepwise)
            has_offered = sliced_await(launch, arrival);
        int offer_count = __syncthreads_count(has_offered);
        if (is_last || begun.is_over)
            return;
        progress.barriers++;
        if (!is_settled && offer_count == launch.size) {
            progress.is_direct = true;
            plan_between_buffers(call);
        } else if (!is_settled && offer_count) {
            progress.step = 0; /* those that offered have yet to hand out */
        }
        is_settled = true;
    }
}
