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
    uint32_t chunks; /* of all its transfers */
    Step step;
    uint64_t sequence; /* of the chunk in the lane */
    uint64_t acknowledged;
    const char *offer; /* that has been made for the transfer */
};

static __shared__ Port ports[GPU_IN + 1][GPU_MAX_RANKS];

/* A port's chunk, ready for the workers. */
struct Move {
    char *to;
    const char *from;
    uint64_t stamp;
    uint32_t bytes;
    Step step;
    uint8_t peer;
};

/* What moves next, that which goes out first. */
static __shared__ struct {
    Move moves[2 * GPU_MAX_RANKS];
    uint32_t count;
    bool is_last, is_abandoned;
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
    gpu_transfer *transfers; /* in shared memory, as constant memory would serve a warp's lanes in turn */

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

    /* For one thread: copies a transfer, and counts it at its port. */
    __device__ __forceinline__ void enlist(uint32_t index, gpu_transfer transfer) const
    {
        int way = transfer.way == GPU_IN ? GPU_IN : GPU_OUT;
        transfers[index] = transfer;
        if (transfer.peer == GPU_RELAYED || !is_on(transfer, way, transfer.peer))
            return;
        Port &port = ports[way][transfer.peer];
        atomicMin(&port.next, max(atomicMin(&port.index, index), index));
        atomicAdd(&port.chunks, chunks_here(transfer));
    }

    /* Takes on the lane's next chunks at once, so that the next kernel may start before this one ends. */
    __device__ __forceinline__ void open(int way, int peer) const
    {
        Port &port = ports[way][peer];
        if (!port.chunks || peer == call.launch.rank)
            return;
        gpu_lane &own = lane(call.launch.rank, peer);
        uint64_t before = atomicAdd((Word *)&own.counts[way], port.chunks);
        port.acknowledged = load_relaxed(&own.acknowledged);
        port.sequence = before + 1;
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
        uint64_t difference = load_acquire(&announced.stamp) ^ stamp(port);
        if (~difference == 0) {
            port.offer = *(const char *volatile *)&announced.offer;
            return COPY;
        }
        return difference ? WAIT : transfers[port.index].is_stamped ? UNSTAMP : GET;
    }

    __device__ __forceinline__ Move next_move(int way, int peer) const
    {
        const Port &port = ports[way][peer];
        const gpu_transfer &transfer = transfers[port.index];
        size_t offset = (size_t)port.chunk * transfer.chunk_bytes;
        uint32_t bytes = port.step == OFFER ? 0 : part_of(transfer.bytes, offset, transfer.chunk_bytes);
        Move move = {transfer.to + offset,
                     (way == GPU_IN ? port.offer : transfer.from) + offset,
                     stamp(port),
                     bytes,
                     port.step,
                     (uint8_t)peer};
        if (port.step != COPY && way == GPU_OUT)
            move.to = slot(way, peer);
        else if (port.step != COPY)
            move.from = slot(way, peer);
        return move;
    }

    /* If all that is left is stamped and can go now, nothing is lost by waiting in the
     * lines themselves, and a round trip is saved. Returns whether anything can move, or all is done. */
    __device__ __forceinline__ bool plan_batch() const
    {
        int peer = own_peer();
        Port &out = ports[GPU_OUT][peer], &in = ports[GPU_IN][peer];
        Step out_step = next_step_out(peer);
        bool out_ends = is_done(out) || ((out_step == STAMP || out_step == COPY) && is_at_last_chunk(out));
        bool in_ends = !is_done(in) && is_at_last_chunk(in);
        bool waits_in_lines =
            __all_sync(~0U, out_ends && (is_done(in) || (in_ends && transfers[in.index].is_stamped &&
                                                         !transfers[in.index].follows_previous)));
        Step in_step = !waits_in_lines ? next_step_in(peer) : in_ends ? UNSTAMP : WAIT;
        bool is_last = __all_sync(~0U, out_ends && (is_done(in) || (in_ends && in_step != WAIT)));
        uint32_t outs = __ballot_sync(~0U, out_step != WAIT), ins = __ballot_sync(~0U, in_step != WAIT);
        uint32_t before = (1U << peer) - 1;
        out.step = out_step;
        in.step = in_step;
        if (out_step != WAIT)
            batch.moves[__popc(outs & before)] = next_move(GPU_OUT, peer);
        if (in_step != WAIT)
            batch.moves[__popc(outs) + __popc(ins & before)] = next_move(GPU_IN, peer);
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

constexpr int WORDS_AT_ONCE = 4;

/* A chunk without data still has one word. */
DEVICE_INLINE void stamp_words(char *slot, const char *from, uint32_t bytes, uint64_t stamp, Crew crew)
{
    uint32_t end = max(bytes, 1), step = crew.threads * sizeof(Word);
#pragma unroll 1
    for (uint32_t first = crew.thread * sizeof(Word); first < end; first += WORDS_AT_ONCE * step) {
        Word words[WORDS_AT_ONCE];
        load_words(words, (uintptr_t)from | bytes, [&](int i) {
            return Rest<const char>{from + (first + i * step), int(bytes - first - i * step)};
        });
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
        Line lines[WORDS_AT_ONCE];
        int wanted = (end - first + step - 1) >> (__ffs(step) - 1);
        for (uint32_t polls = 0; !poll_lines(lines, slot + 2 * first, 2 * step, wanted, stamp);)
            if (has_lasted(polls) && gives_up())
                return;
        store_words(lines, (uintptr_t)to | bytes, [&](int i) {
            return Rest<char>{to + (first + i * step), int(bytes - first - i * step)};
        });
    }
}

DEVICE_INLINE bool exchange_gives_up(const gpu_launch &launch)
{
    bool gives_up = ask_host_whether_to_give_up(launch, false);
    if (gives_up)
        begun.is_over = true;
    return gives_up;
}

DEVICE_INLINE void move_chunk(Exchange exchange, Move move, Crew crew)
{
    if (move.step == STAMP) {
        stamp_words(move.to, move.from, move.bytes, move.stamp, crew);
    } else if (move.step == UNSTAMP) {
        unstamp_words(move.to, move.from, move.bytes, move.stamp, crew, [&] {
            show_port(exchange, GPU_IN, move.peer);
            return exchange_gives_up(exchange.call.launch);
        });
    } else {
        copy_span({move.to, move.from, move.bytes, move.step == GET ? SCRATCH : USER,
                   move.step == PUT ? SCRATCH : USER},
                  crew);
    }
}

/* Unlike __syncthreads, the warps may come to it from different code. */
DEVICE_INLINE void meet_block()
{
    __barrier_sync(1);
}

/* For all warps. Returns false if the kernel has given up. The first is planned ahead of the previous
 * kernel's end. */
DEVICE_INLINE bool begin_batch(const gpu_launch &launch, bool is_first)
{
    meet_block();
    if (is_first)
        follow_previous_kernel(launch);
    return !batch.is_abandoned;
}

/* For the workers. */
DEVICE_INLINE void move_batches(Exchange exchange)
{
    for (bool is_first = true, is_last = false; !is_last && begin_batch(exchange.call.launch, is_first);
         is_first = false) {
        is_last = batch.is_last;
        share_out(batch.count,
                  [&](uint32_t index, Crew crew) { move_chunk(exchange, batch.moves[index], crew); });
        meet_block();
    }
}

/* The fence before a header takes as long as the chunk did, so it is put off while there is a next one to
 * move. */
DEVICE_INLINE void await_batch(Exchange exchange, Announcement &due, bool may_wait)
{
    int peer = own_peer();
    for (uint32_t polls = 0; !begun.is_over;) {
        if (polls || exchange.is_done(ports[GPU_OUT][peer]))
            due.make(true);
        if (exchange.plan_batch() || !may_wait)
            break;
        if (!has_lasted(polls))
            continue;
        show_port(exchange, GPU_OUT, peer);
        show_port(exchange, GPU_IN, peer);
        if (peer == 0)
            exchange_gives_up(exchange.call.launch);
        __syncwarp();
    }
    if (peer == 0)
        batch.is_abandoned = begun.is_over;
}

/* For the warp that is no worker. */
DEVICE_INLINE void lead_batches(Exchange exchange)
{
    int peer = own_peer();
    Announcement due = {nullptr, {0, 0}, 0, nullptr};
    for (bool is_first = true;; is_first = false) {
        await_batch(exchange, due, !is_first);
        if (!begin_batch(exchange.call.launch, is_first))
            return;
        bool is_last = batch.is_last;
        due.make(true);
        Step step = ports[GPU_OUT][peer].step;
        if (step == STAMP || step == PUT || step == OFFER)
            due = exchange.announcement(peer);
        if (step != PUT)
            due.make(step == OFFER);
        meet_block();
        if (!begun.is_over)
            exchange.conclude(GPU_IN, peer);
        if (is_last)
            return;
        exchange.conclude(GPU_OUT, peer);
    }
}

DEVICE_INLINE void exchange_all(Exchange exchange, const gpu_transfer *given)
{
    const gpu_exchange_head &call = exchange.call;
    bool is_server = blockIdx.x >= call.lane_blocks;
    uint32_t warp = threadIdx.x / WARP, count = call.transfer_count;
    if (warp <= GPU_IN)
        ports[warp][own_peer()] = {count, count, blockIdx.x, 0, WAIT, 0, 0, nullptr};
    __syncthreads();
#pragma unroll 1
    for (uint32_t index = warp; index < count && own_peer() == 0 && !is_server; index += GPU_THREADS / WARP)
        exchange.enlist(index, given[index]);
    __syncthreads();
    /* Each of three warps has one round trip to make. */
    count_begun(call.launch);
    if (warp == 1 || warp == 2)
        exchange.open(warp - 1, own_peer());
    __syncthreads();
    if (is_server) {
        if (follow_previous_kernel(call.launch))
            serve(call, blockIdx.x - call.lane_blocks);
    } else if (is_worker()) {
        move_batches(exchange);
    } else {
        lead_batches(exchange);
    }
}
