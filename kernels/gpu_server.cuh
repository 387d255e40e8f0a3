/* The GPU's side of the relay: blocks that pass their call to the host, and copy for it until it is done. */
#pragma once

#include "kernels/gpu_copy.cuh"

DEVICE_INLINE bool server_gives_up(const gpu_exchange_head &call, uint32_t &polls)
{
    return has_lasted(polls) && ask_host_whether_to_give_up(call.launch, false);
}

/* A small call goes both ways in stamped lines, which need no fence and no second look. */
DEVICE_INLINE void serve_in_lines(const gpu_exchange_head &call)
{
    static_assert(GPU_RELAYED_WORDS <= GPU_WORKERS && GPU_HEAD_WORDS <= WARP);
    gpu_mailbox *mailbox = call.mailbox;
    uint32_t offset = threadIdx.x * sizeof(Word);
    if (!is_worker() && own_peer() < GPU_HEAD_WORDS)
        store_line(&mailbox->asked[own_peer()], {((const Word *)&call)[own_peer()], sequence()});
    if (offset < call.first.bytes)
        store_line(&mailbox->asked[GPU_HEAD_WORDS + threadIdx.x],
                   {load_ragged<Word>(call.send + offset, min(call.first.bytes - offset, GPU_WORD_BYTES)),
                    sequence()});
    if (offset >= call.answered_bytes && offset)
        return;
    Line line = load_line(&mailbox->answered[threadIdx.x]);
    for (uint32_t polls = 0; line.stamp != sequence(); line = load_line(&mailbox->answered[threadIdx.x]))
        if (server_gives_up(call, polls))
            return;
    store_ragged(call.recv + offset, min(call.answered_bytes - offset, GPU_WORD_BYTES), line.word);
}

DEVICE_INLINE void server_post(const gpu_exchange_head &call)
{
    gpu_mailbox *mailbox = call.mailbox;
    uint32_t words = (sizeof call + call.transfer_count * sizeof(gpu_transfer)) / sizeof(Word);
    for (uint32_t i = threadIdx.x; i < words; i += blockDim.x)
        ((Word *)&mailbox->request)[i] = ((const Word *)&call)[i];
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    mailbox->request.head.launch.call.turn = sequence();
    store_release(&mailbox->is_posted, true);
}

/* For one thread. If it gives up, the command is to end. */
DEVICE_INLINE void server_take(const gpu_exchange_head &call, gpu_server &server, uint64_t served,
                               gpu_command &command)
{
    command.rows = 0;
    command.is_last = true;
    for (uint32_t polls = 0; load_acquire(&server.commanded) <= served;)
        if (server_gives_up(call, polls))
            return;
    command = server.commands[served % GPU_SERVER_COMMANDS];
}

DEVICE_INLINE void serve(const gpu_exchange_head &call, uint32_t index)
{
    __shared__ gpu_command command;
    gpu_server &server = call.mailbox->servers[index];
    uint64_t served = 0;
    if (call.is_in_lines)
        return serve_in_lines(call);
    if (threadIdx.x == 0) {
        command = call.first;
        command.rows = index ? 0 : command.rows;
    }
    for (bool is_first = true;; is_first = false) {
        __syncthreads();
        bool is_last = command.is_last;
        if (is_worker())
            share_out(command.rows, [](uint32_t row, Crew crew) {
                copy_span({command.to + row * command.to_stride, command.from + row * command.from_stride,
                           command.bytes, SCRATCH, SCRATCH},
                          crew);
            });
        if (is_first && index == 0)
            server_post(call);
        __syncthreads();
        if (threadIdx.x == 0 && is_first)
            served = load_relaxed(&server.served);
        else if (threadIdx.x == 0)
            is_last ? store_relaxed(&server.served, ++served) : store_release(&server.served, ++served);
        if (is_last)
            return;
        if (threadIdx.x == 0)
            server_take(call, server, served, command);
    }
}
