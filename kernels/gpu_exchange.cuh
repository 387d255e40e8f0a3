/* A list of transfers, side by side. Each block is one lane of the pipe to every peer, and of the pipe back.
 * One warp, with a thread for each peer, finds the chunks that can move; the workers then move them. So no
 * transfer waits for another, and a sender may run ahead.
 *
 * Small chunks go as stamped lines. Large ones are copied to a slot at the receiver, which copies them out,
 * unless the sender offers its symmetric buffer to be read. */
#pragma once

#include "kernels/gpu_server.cuh"

enum Step : uint8_t {
    WAIT,
    STAMP,
    UNSTAMP,
    PUT,
    GET,
    OFFER,
    COPY, /* between users' buffers */
};

/* Where the block stands in the transfers that go one way between this rank and one peer. */
struct Port {
    uint32_t index, next; /* of the transfer, and of the one after it; the count if there is none */
    uint32_t chunk;
    Step step;
    uint64_t sequence; /* of the chunk in the lane */
    uint64_t acknowledged;
    const char *offer; /* that has been made for the transfer */
};

static __shared__ Port ports[GPU_IN + 1][GPU_MAX_RANKS];

/* The ports that move next, those going out first. */
static __shared__ struct {
    uint8_t ports[2 * GPU_MAX_RANKS];
    uint32_t count;
    bool is_last;
} batch;

/* A header that is due, or none. */
struct Announcement {
    gpu_header *header;
    Line description;
    uint64_t stamp;
    const char *offer;

    __device__ __forceinline__ void make(bool publishes_data)
    {
        if (!header)
            return;
        store_line(&header->word, description);
        if (offer)
            header->offer = offer;
        publishes_data ? store_release(&header->stamp, stamp) : store_relaxed(&header->stamp, stamp);
        header = nullptr;
    }
};

struct Exchange {
    const gpu_exchange_head &call;
    const gpu_transfer *transfers;

    __device__ __forceinline__ gpu_lane &lane(int owner, int peer) const
    {
        return scratch_of(call.launch, owner)->lanes[call.launch.route][blockIdx.x][peer];
    }

    __device__ __forceinline__ gpu_header &header(int way, int peer) const
    {
        int rank = call.launch.rank;
        return (way == GPU_OUT ? lane(peer, rank) : lane(rank, peer))
            .headers[ports[way][peer].sequence % GPU_STAMPED_SLOTS];
    }

    __device__ __forceinline__ char *slot(int way, int peer) const
    {
        const Port &port = ports[way][peer];
        const gpu_transfer &transfer = transfers[port.index];
        int receiver = way == GPU_OUT ? peer : call.launch.rank,
            sender = way == GPU_OUT ? call.launch.rank : peer;
        uint32_t part = transfer.is_stamped
                            ? GPU_PLAIN_SLOTS * GPU_PLAIN_SLOT_PARTS + port.sequence % GPU_STAMPED_SLOTS
                            : port.sequence % GPU_PLAIN_SLOTS * GPU_PLAIN_SLOT_PARTS;
        return scratch_of(call.launch, receiver)->pipes[call.launch.route] +
               (sender - (sender > receiver)) * call.pipe_bytes + blockIdx.x * transfer.area_bytes +
               part * (transfer.area_bytes / GPU_AREA_PARTS);
    }

    __device__ __forceinline__ uint64_t stamp(const Port &port) const
    {
        return signature_of(travelling(call.launch, transfers[port.index].word)) ^ port.sequence;
    }

    __device__ __forceinline__ Line description(const Port &port) const
    {
        struct call made = travelling(call.launch, transfers[port.index].word);
        return {made.word, port.sequence << 32 | made.detail << 12 | (made.turn & 0xfff)};
    }

    __device__ __forceinline__ bool is_on(const gpu_transfer &transfer, int way, int peer) const
    {
        return transfer.peer == peer && (transfer.way == GPU_IN) == (way == GPU_IN) &&
               blockIdx.x < min(transfer.chunk_count, (uint32_t)transfer.lanes);
    }

    __device__ __forceinline__ uint32_t chunks_here(const gpu_transfer &transfer) const
    {
        return transfer.chunk_count <= transfer.lanes
                   ? 1
                   : (transfer.chunk_count - blockIdx.x + transfer.lanes - 1) / transfer.lanes;
    }

    __device__ __forceinline__ bool is_done(const Port &port) const
    {
        return port.index == call.transfer_count;
    }

    __device__ __forceinline__ bool is_at_last_chunk(const Port &port) const
    {
        return port.next == call.transfer_count &&
               port.chunk + transfers[port.index].lanes >= transfers[port.index].chunk_count;
    }

    /* Takes on the lane's next chunks at once, so that the next kernel may start before this one ends. */
    __device__ __forceinline__ void open(int way, int peer) const
    {
        uint32_t index = call.transfer_count, next = index, chunks = 0;
#pragma unroll 1
        for (uint32_t i = call.transfer_count; i-- > 0;) {
            if (is_on(transfers[i], way, peer)) {
                next = index;
                index = i;
                chunks += chunks_here(transfers[i]);
            }
        }
        uint64_t before = 0, acknowledged = 0;
        if (chunks && peer != call.launch.rank) {
            gpu_lane &own = lane(call.launch.rank, peer);
            before = atomicAdd((Word *)&own.counts[way], chunks);
            acknowledged = load_relaxed(&own.acknowledged);
        }
        ports[way][peer] = {index, next, blockIdx.x, WAIT, before + 1, acknowledged, nullptr};
    }

    __device__ __forceinline__ void take_next_transfer(int way, int peer) const
    {
        Port &port = ports[way][peer];
        port.index = port.next;
        port.chunk = blockIdx.x;
        port.offer = nullptr;
        while (port.next < call.transfer_count && ++port.next < call.transfer_count &&
               !is_on(transfers[port.next], way, peer)) {
        }
    }

    /* Whether no more than `unread` of the chunks so far are. */
    __device__ __forceinline__ bool is_read_but_for(int peer, uint32_t unread) const
    {
        Port &port = ports[GPU_OUT][peer];
        if (port.sequence - 1 - port.acknowledged > unread)
            port.acknowledged = load_relaxed(&lane(call.launch.rank, peer).acknowledged);
        return port.sequence - 1 - port.acknowledged <= unread;
    }

    __device__ __forceinline__ Step next_step_out(int peer) const
    {
        Port &port = ports[GPU_OUT][peer];
        if (port.offer && is_read_but_for(peer, 0))
            take_next_transfer(GPU_OUT, peer);
        if (is_done(port) || port.offer)
            return WAIT;
        const gpu_transfer &transfer = transfers[port.index];
        Step step = transfer.way == GPU_COPY ? COPY : transfer.is_stamped ? STAMP : transfer.to ? OFFER : PUT;
        return step == COPY || is_read_but_for(peer, (step == PUT ? GPU_PLAIN_SLOTS : GPU_STAMPED_SLOTS) - 1)
                   ? step
                   : WAIT;
    }

    __device__ __forceinline__ Step next_step_in(int peer) const
    {
        Port &port = ports[GPU_IN][peer];
        const Port &out = ports[GPU_OUT][peer];
        if (is_done(port) ||
            (transfers[port.index].follows_previous && !is_done(out) && out.chunk <= port.chunk))
            return WAIT;
        if (port.offer)
            return COPY;
        gpu_header &announced = header(GPU_IN, peer);
        uint64_t difference = load_relaxed(&announced.stamp) ^ stamp(port);
        if (~difference == 0 || (!difference && !transfers[port.index].is_stamped))
            load_acquire(&announced.stamp);
        if (~difference == 0) {
            port.offer = *(const char *volatile *)&announced.offer;
            return COPY;
        }
        return difference ? WAIT : transfers[port.index].is_stamped ? UNSTAMP : GET;
    }

    /* If all that is left is stamped and can go now, nothing is lost by waiting in the
     * lines themselves, and a round trip is saved. Returns whether anything can move, or all is done. */
    __device__ __forceinline__ bool plan_batch() const
    {
        int peer = own_peer();
        Port &out = ports[GPU_OUT][peer], &in = ports[GPU_IN][peer];
        Step out_step = next_step_out(peer);
        bool is_last = __all_sync(
            ~0U, (is_done(out) || ((out_step == STAMP || out_step == COPY) && is_at_last_chunk(out))) &&
                     (is_done(in) || (transfers[in.index].is_stamped &&
                                      !transfers[in.index].follows_previous && is_at_last_chunk(in))));
        Step in_step = !is_last ? next_step_in(peer) : is_done(in) ? WAIT : UNSTAMP;
        uint32_t outs = __ballot_sync(~0U, out_step != WAIT), ins = __ballot_sync(~0U, in_step != WAIT);
        uint32_t before = (1U << peer) - 1;
        out.step = out_step;
        in.step = in_step;
        if (out_step != WAIT)
            batch.ports[__popc(outs & before)] = peer;
        if (in_step != WAIT)
            batch.ports[__popc(outs) + __popc(ins & before)] = GPU_MAX_RANKS + peer;
        if (peer == 0) {
            batch.count = __popc(outs) + __popc(ins);
            batch.is_last = is_last;
        }
        return is_last || outs || ins;
    }

    __device__ __forceinline__ Announcement announcement(int peer) const
    {
        const Port &port = ports[GPU_OUT][peer];
        bool offers = port.step == OFFER;
        return {&header(GPU_OUT, peer), description(port), offers ? ~stamp(port) : stamp(port),
                offers ? transfers[port.index].to : nullptr};
    }

    /* Once the batch has moved. */
    __device__ __forceinline__ void conclude(int way, int peer) const
    {
        Port &port = ports[way][peer];
        if (port.step == WAIT)
            return;
        const gpu_transfer &transfer = transfers[port.index];
        if (way == GPU_IN)
            store_relaxed(&lane(peer, call.launch.rank).acknowledged, port.sequence);
        if (port.step == OFFER) {
            port.offer = transfer.to;
            port.sequence += chunks_here(transfer);
            return;
        }
        port.sequence++;
        port.chunk += transfer.lanes;
        if (port.chunk >= transfer.chunk_count)
            take_next_transfer(way, peer);
    }
};

/* For a wait that has lasted: shows it, and any chunk that has come from another call. */
static __device__ __noinline__ void show_port(Exchange exchange, int way, int peer)
{
    const gpu_launch &launch = exchange.call.launch;
    const Port &port = ports[way][peer];
    volatile gpu_signals *signals = launch.signals;
    if (exchange.is_done(port))
        return;
    Line own = exchange.description(port);
    signals->awaited[way][peer] = own.word;
    if (way == GPU_OUT || port.offer)
        return;
    Line found = load_line(&exchange.header(way, peer).word);
    if (found.stamp >> 32 != own.stamp >> 32 || (found.word == own.word && found.stamp == own.stamp) ||
        atomicExch(&own_scratch(launch)->has_disagreed, 1))
        return;
    write_call(&signals->own_call, {own.word, (uint32_t)own.stamp >> 12, (uint32_t)own.stamp & 0xfff});
    write_call(&signals->peers_call,
               {found.word, (uint32_t)found.stamp >> 12, (uint32_t)found.stamp & 0xfff});
    store_release(&launch.signals->disagreeing_peer, 1 + peer);
}

constexpr int WORDS_AT_ONCE = 8;

/* A chunk without data still has one word. */
DEVICE_INLINE void stamp_words(char *slot, const char *from, uint32_t bytes, uint64_t stamp, Crew crew)
{
    uint32_t end = max(bytes, 1), step = crew.threads * sizeof(Word);
#pragma unroll 1
    for (uint32_t first = crew.thread * sizeof(Word); first < end; first += WORDS_AT_ONCE * step) {
        Word words[WORDS_AT_ONCE] = {};
#pragma unroll
        for (int i = 0; i < WORDS_AT_ONCE; i++)
            if (first + i * step < end)
                words[i] = load_user<Word>(from, first + i * step, bytes);
#pragma unroll
        for (int i = 0; i < WORDS_AT_ONCE; i++)
            if (first + i * step < end)
                store_line(slot + 2 * (first + i * step), {words[i], stamp});
    }
}

template <typename GivesUp>
DEVICE_INLINE void unstamp_words(char *to, const char *slot, uint32_t bytes, uint64_t stamp, Crew crew,
                                 GivesUp gives_up)
{
    uint32_t end = max(bytes, 1), step = crew.threads * sizeof(Word);
#pragma unroll 1
    for (uint32_t first = crew.thread * sizeof(Word); first < end; first += WORDS_AT_ONCE * step) {
        Line lines[WORDS_AT_ONCE] = {};
        for (uint32_t polls = 0;;) {
#pragma unroll
            for (int i = 0; i < WORDS_AT_ONCE; i++)
                if (first + i * step < end)
                    lines[i] = load_line(slot + 2 * (first + i * step));
            bool complete = true;
#pragma unroll
            for (int i = 0; i < WORDS_AT_ONCE; i++)
                complete &= first + i * step >= end || lines[i].stamp == stamp;
            if (complete)
                break;
            if (has_lasted(polls) && gives_up())
                return;
        }
#pragma unroll
        for (int i = 0; i < WORDS_AT_ONCE; i++)
            if (first + i * step < bytes)
                store_user(to, first + i * step, bytes, lines[i].word);
    }
}

DEVICE_INLINE bool exchange_gives_up(const gpu_launch &launch)
{
    bool gives_up = ask_host_whether_to_give_up(launch, false);
    if (gives_up)
        begun.is_over = true;
    return gives_up;
}

DEVICE_INLINE void move_chunk(Exchange exchange, int way, int peer, Crew crew)
{
    const Port &port = ports[way][peer];
    const gpu_transfer &transfer = exchange.transfers[port.index];
    size_t offset = (size_t)port.chunk * transfer.chunk_bytes;
    uint32_t bytes = part_of(transfer.bytes, offset, transfer.chunk_bytes);
    if (port.step == STAMP) {
        stamp_words(exchange.slot(way, peer), transfer.from + offset, bytes, exchange.stamp(port), crew);
    } else if (port.step == UNSTAMP) {
        unstamp_words(transfer.to + offset, exchange.slot(way, peer), bytes, exchange.stamp(port), crew, [&] {
            show_port(exchange, way, peer);
            return exchange_gives_up(exchange.call.launch);
        });
    } else if (port.step != OFFER) {
        char *slot = exchange.slot(way, peer);
        const char *from = port.step == GET ? slot : (way == GPU_IN ? port.offer : transfer.from) + offset;
        copy_span({port.step == PUT ? slot : transfer.to + offset, from, bytes,
                   port.step == GET ? SCRATCH : USER, port.step == PUT ? SCRATCH : USER},
                  crew);
    }
}

DEVICE_INLINE void await_batch(Exchange exchange)
{
    int peer = own_peer();
    for (uint32_t polls = 0; !exchange.plan_batch();) {
        if (!has_lasted(polls))
            continue;
        show_port(exchange, GPU_OUT, peer);
        show_port(exchange, GPU_IN, peer);
        if (__any_sync(~0U, peer == 0 && exchange_gives_up(exchange.call.launch)))
            return;
    }
}

/* The fence before a header takes as long as the chunk did, so the next batch moves meanwhile. */
DEVICE_INLINE void move_batches(Exchange exchange)
{
    int peer = own_peer();
    Announcement due = {nullptr, {0, 0}, 0, nullptr};
    for (;;) {
        bool is_last = batch.is_last;
        if (is_worker()) {
            share_out(batch.count, [&](uint32_t index, Crew crew) {
                move_chunk(exchange, batch.ports[index] / GPU_MAX_RANKS, batch.ports[index] % GPU_MAX_RANKS,
                           crew);
            });
            due = {nullptr, {0, 0}, 0, nullptr};
        } else {
            due.make(true);
            Step step = ports[GPU_OUT][peer].step;
            if (step == STAMP || step == PUT || step == OFFER)
                due = exchange.announcement(peer);
            if (step != PUT)
                due.make(step == OFFER);
        }
        __syncthreads();
        if (!is_worker() && !begun.is_over) {
            exchange.conclude(GPU_IN, peer);
            if (is_last)
                return;
            exchange.conclude(GPU_OUT, peer);
            if (!exchange.plan_batch()) {
                due.make(true);
                await_batch(exchange);
            }
        }
        if (is_last || __syncthreads_or(!is_worker() && begun.is_over))
            return;
    }
}

DEVICE_INLINE void exchange_all(Exchange exchange)
{
    const gpu_exchange_head &call = exchange.call;
    bool is_server = blockIdx.x >= call.lane_blocks;
    int warp = threadIdx.x / WARP;
    /* Each of three warps has one round trip to make. */
    count_begun(call.launch);
    if (!is_server && (warp == 1 || warp == 2))
        exchange.open(warp - 1, own_peer());
    __syncthreads();
    if (!is_server && !is_worker())
        exchange.plan_batch();
    if (!follow_previous_kernel(call.launch))
        return;
    if (is_server)
        serve(call, blockIdx.x - call.lane_blocks);
    else
        move_batches(exchange);
}
