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

/* One slice's way from a buffer or a set of slots to another. A step copies a part of it. */
struct Leg {
    const char *from;
    char *to;
    size_t bytes;
    Place source, target;
};

/* For each half of a step. They are worked out once, as a step's time is mostly that of its instructions. */
static __shared__ struct {
    Leg each[2 * GPU_MAX_RANKS];
    uint32_t count;
} legs[2];

DEVICE_INLINE bool is_party(const Sliced &call, uint8_t party, int rank, int owner)
{
    return party == PARTY_ALL || rank == (party == PARTY_ROOT ? call.root : owner);
}

DEVICE_INLINE int rank_after(const gpu_launch &launch, int turn)
{
    return launch.rank + turn - (launch.rank + turn >= launch.size ? launch.size : 0);
}

struct Slice {
    size_t offset, bytes;
};

DEVICE_INLINE Slice slice_of(const Sliced &call, gpu_slicing slicing, int owner)
{
    int index = owner - call.first_owner + (owner < call.first_owner ? call.launch.size : 0);
    size_t offset = index * slicing.slice_bytes;
    return {offset, part_of(call.bytes, offset, slicing.slice_bytes)};
}

/* The block's own, in `slices`. */
DEVICE_INLINE char *input_slots(const Sliced &call, int owner, int sender)
{
    return scratch_of(call.launch, owner)->slices +
           (blockIdx.x * (2 * call.launch.size + GPU_RESULT_SLOTS) + sender) * call.capacity;
}

DEVICE_INLINE char *result_slots(const Sliced &call, int owner)
{
    return input_slots(call, owner, 2 * call.launch.size);
}

/* A warp lists the legs that its lanes want, after the first `count`. Returns how many there are then. */
DEVICE_INLINE uint32_t list_legs(int half, uint32_t count, bool is_wanted, Leg leg)
{
    uint32_t wanted = __ballot_sync(~0U, is_wanted && leg.bytes);
    if (wanted >> own_peer() & 1)
        legs[half].each[count + __popc(wanted & ((1U << own_peer()) - 1))] = leg;
    count += __popc(wanted);
    if (own_peer() == 0)
        legs[half].count = count;
    return count;
}

/* Three warps share the work, and a barrier must follow. A lane stands for an owner, starting with the next
 * rank so that the links share the load. */
template <bool combines> DEVICE_INLINE void plan_through_slots(const Sliced &call)
{
    const gpu_launch &launch = call.launch;
    int warp = threadIdx.x / WARP, rank = launch.rank;
    bool is_rank = own_peer() < launch.size;
    int owner = is_rank ? rank_after(launch, own_peer() + 1) : rank;
    Slice slice = slice_of(call, call.staged, warp == 3 ? rank : owner);
    const char *send = call.send + slice.offset;
    char *recv = call.recv + slice.offset;
    bool gives = is_rank && is_party(call, call.givers, rank, owner);
    bool gets = is_rank && is_party(call, call.getters, rank, owner);
    /* The rank's own input cannot always be combined where it is. */
    bool is_in_reach = owner == rank && call.scaling < 0 && (uintptr_t)send % sizeof(Pack) == 0;
    if (warp == 1 && combines) {
        list_legs(0, 0, gives && !is_in_reach,
                  {send, input_slots(call, owner, rank), slice.bytes, USER, SCRATCH});
    } else if (warp == 1) {
        uint32_t count =
            list_legs(0, 0, gives, {send, result_slots(call, owner), slice.bytes, USER, SCRATCH});
        list_legs(0, count, gives && gets && send != recv, {send, recv, slice.bytes, USER, USER});
    } else if (warp == 2) {
        bool has_it = combines ? owner == rank : gives;
        list_legs(1, 0, gets && !has_it, {result_slots(call, owner), recv, slice.bytes, SCRATCH, USER});
    } else if (warp == 3 && combines && is_rank) {
        plan.sources[owner] = is_in_reach ? send : input_slots(call, rank, owner);
        if (owner != rank)
            return;
        plan.source_count = launch.size;
        plan.user_sources = (uint32_t)is_in_reach << rank;
        plan.targets[0] = recv;
        plan.user_targets = gets;
        plan.targets[gets] = result_slots(call, rank);
        plan.target_count = gets + (call.getters == PARTY_ALL || !gets);
        plan.bytes = slice.bytes;
        plan.operand = call.operand;
    }
}

/* The slice of a peer's buffers that this rank owns. */
DEVICE_INLINE gpu_offer offer_of(const Sliced &call, int peer, Slice slice)
{
    /* nvcc 13.0 miscompiles a ternary of an argument and a volatile. */
    if (peer == call.launch.rank)
        return {call.send + slice.offset, call.recv + slice.offset};
    const volatile gpu_offer &offer = own_scratch(call.launch)->offers[blockIdx.x][peer];
    return {offer.send + slice.offset, offer.recv + slice.offset};
}

/* For one warp, with a lane for each peer. An owner fetches a slice that all get from the root, and its copy
 * serves for the others, so that the root is read once. */
template <bool combines> DEVICE_INLINE void plan_between_buffers(const Sliced &call)
{
    const gpu_launch &launch = call.launch;
    int rank = launch.rank, lane = own_peer();
    bool is_rank = lane < launch.size;
    int peer = is_rank ? rank_after(launch, lane) : rank;
    Slice slice = slice_of(call, call.direct, rank);
    gpu_offer offer = offer_of(call, peer, slice);
    bool gets = is_rank && is_party(call, call.getters, peer, rank);
    if (combines) {
        if (is_rank)
            plan.sources[peer] = offer.send;
        if (gets)
            plan.targets[call.getters == PARTY_ALL ? lane : 0] = offer.recv;
        if (lane > 0)
            return;
        plan.target_count = call.getters == PARTY_ALL ? launch.size : 1;
        plan.user_sources = plan.user_targets = UINT32_MAX;
        plan.bytes = slice.bytes;
        legs[0].count = legs[1].count = 0;
        return;
    }
    const char *given = offer_of(call, call.givers == PARTY_ROOT ? call.root : rank, slice).send;
    char *own = call.recv + slice.offset;
    bool fetches = call.givers == PARTY_ROOT && call.getters == PARTY_ALL && rank != call.root;
    const char *from = fetches ? own : given;
    list_legs(0, 0, fetches && lane == 0, {given, own, slice.bytes, SCRATCH, USER});
    list_legs(1, 0, gets && offer.recv != from && offer.recv != given,
              {from, offer.recv, slice.bytes, SCRATCH, USER});
}

/* Where the block stands. */
struct Progress {
    const Sliced &call;
    uint32_t step, barriers;
    bool is_direct;

    __device__ __forceinline__ uint32_t steps_left() const
    {
        return (is_direct ? call.direct.steps : call.staged.steps) - step;
    }

    __device__ __forceinline__ uint32_t part_bytes() const
    {
        return is_direct ? call.direct.part_bytes : call.staged.part_bytes;
    }

    /* In each slice, of the chunk that was handed out `lag` steps ago. */
    __device__ __forceinline__ size_t start(uint32_t lag) const
    {
        return (size_t)((step - lag) * gridDim.x + blockIdx.x) * part_bytes();
    }

    /* Among the slots, of the one that was written `age` steps ago. */
    __device__ __forceinline__ uint32_t input_slot(uint32_t age) const
    {
        return (barriers + age) % 2 * call.launch.size * call.capacity;
    }

    __device__ __forceinline__ uint32_t result_slot(uint32_t age) const
    {
        return (barriers + GPU_RESULT_SLOTS - age) % GPU_RESULT_SLOTS * call.capacity;
    }
};

template <typename Arithmetic> DEVICE_INLINE void sliced_copy(Progress progress, int half)
{
    const Sliced &call = progress.call;
    uint32_t lag = progress.is_direct ? 1 : half << Arithmetic::combines;
    if (progress.step < lag)
        return;
    size_t start = progress.start(lag);
    uint32_t slot = Arithmetic::combines && half == 0 ? progress.input_slot(0) : progress.result_slot(half);
    share_out(legs[half].count, [&](uint32_t index, Crew crew) {
        Leg leg = legs[half].each[index];
        if (start >= leg.bytes)
            return;
        Copy copy = {leg.to + (leg.target == USER ? start : slot),
                     leg.from + (leg.source == USER || progress.is_direct ? start : slot),
                     (uint32_t)part_of(leg.bytes, start, progress.part_bytes()), leg.source, leg.target};
        if constexpr (Arithmetic::combines)
            if (half == 0 && call.scaling >= 0)
                return Arithmetic::scale(call.scaling, copy, crew);
        copy_span<SLICED_PACKS>(copy, crew);
    });
}

template <typename Arithmetic> DEVICE_INLINE void sliced_reduce(Progress progress)
{
    size_t start = progress.start(1);
    if (progress.step > 0 && start < plan.bytes)
        Arithmetic::reduce(progress.call.reduction,
                           {start, progress.input_slot(1), progress.result_slot(0),
                            (uint32_t)part_of(plan.bytes, start, progress.part_bytes())});
}

/* For the warp that is no worker. A root reads alone, and so has little in flight. For the others, this would
 * only crowd L2. */
DEVICE_INLINE void sliced_prefetch_at_root(Progress progress)
{
    const Sliced &call = progress.call;
    if (own_peer() >= call.launch.size || call.givers != PARTY_ROOT || call.launch.rank != call.root)
        return;
    progress.step++;
    Slice slice = slice_of(call, call.staged, own_peer());
    size_t start = progress.start(0);
    prefetch_span(call.send + slice.offset + start, part_of(slice.bytes, start, progress.part_bytes()));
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
        uint64_t seen = load_acquire(flag);
        if ((seen & ~ARRIVAL_OFFERS) == arrival ||
            (seen & ARRIVAL_COUNT) == ((arrival & ARRIVAL_COUNT) + 1) % ARRIVAL_PERIOD)
            return ((seen ^ arrival) & ~ARRIVAL_COUNT) == ARRIVAL_OFFERS;
        if (gives_up(launch, polls)) {
            begun.is_over = true;
            break;
        }
    }
    return false;
}

/* Launched for one step at a time, it finds the last step's arrivals there already: the stream has waited.
 * Between symmetric buffers, a last barrier keeps a rank from going on while its buffers are in use. */
template <typename Arithmetic> DEVICE_INLINE void move_in_slices(const Sliced &call)
{
    constexpr bool combines = Arithmetic::combines;
    const gpu_launch &launch = call.launch;
    count_begun(launch);
    plan_through_slots<combines>(call);
    __syncthreads();
    if (!follow_previous_kernel(launch))
        return;
    uint64_t arrival =
        load_relaxed(&own_scratch(launch)->arrivals[blockIdx.x][launch.rank]) & ~ARRIVAL_OFFERS;
    Progress progress = {call, (uint32_t)max(call.only_step, 0), uint32_t(arrival & ARRIVAL_COUNT), false};
    bool is_stepwise = call.only_step >= 0, is_settled = is_stepwise;
    if (is_stepwise && blockIdx.x == 0 && threadIdx.x == 0)
        show_call(launch, true);
    if (call.only_step > 0 && !is_worker())
        sliced_await(launch, arrival);
    if (is_stepwise && __syncthreads_or(begun.is_over))
        return;

        /* A step has two halves, in one loop so that the kernel has its copies once. */
#pragma unroll 1
    for (int half = 0;; half ^= 1) {
        bool offers = !is_settled && call.is_offered, is_last = is_stepwise || progress.steps_left() == 1;
        /* Once all ranks have met, the kernel ends without more room than it has. */
        if (is_settled && progress.steps_left() <= 2)
            admit_next_kernel();
        if (is_worker() && !offers)
            sliced_copy<Arithmetic>(progress, half);
        if (half == 0) {
            if constexpr (combines)
                sliced_reduce<Arithmetic>(progress);
            else if (!is_worker() && !offers && !progress.is_direct && !is_last)
                sliced_prefetch_at_root(progress);
            if (progress.is_direct ? legs[0].count : is_stepwise || !is_last)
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
            if (!is_worker())
                plan_between_buffers<combines>(call);
            __syncthreads();
        } else if (!is_settled && offer_count) {
            progress.step = 0; /* those that offered have yet to hand out */
        }
        is_settled = true;
    }
}
