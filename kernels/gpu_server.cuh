/* The GPU's side of the relay: blocks that pass their call to the host, and copy for it until it is done. */
#pragma once

#include "kernels/gpu_copy.cuh"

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
    command.bytes = 0;
    command.is_last = true;
    for (uint32_t polls = 0; load_acquire(&server.commanded) == served;)
        if (has_lasted(polls) && ask_host_whether_to_give_up(call.launch, false))
            return;
    const volatile gpu_command &next = server.commands[served % GPU_SERVER_COMMANDS];
    command = {next.to, next.from, next.bytes, next.is_last};
}

DEVICE_INLINE void serve(const gpu_exchange_head &call, uint32_t index)
{
    __shared__ gpu_command command;
    gpu_server &server = call.mailbox->servers[index];
    uint64_t served = 0;
    /* The first copy needs no command, which saves a small call a round trip. */
    if (threadIdx.x == 0)
        command = {call.mailbox->staging, call.send, index ? 0 : call.brought_bytes, false};
    for (bool is_first = true;; is_first = false) {
        __syncthreads();
        bool is_last = command.is_last;
        if (is_worker())
            copy_span({command.to, command.from, command.bytes, SCRATCH, SCRATCH},
                      {threadIdx.x, GPU_WORKERS});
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
