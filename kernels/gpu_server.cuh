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
    store_release(&mailbox->posted, load_acquire(&mailbox->posted) + 1);
}

DEVICE_INLINE void serve(const gpu_exchange_head &call, uint32_t server)
{
    __shared__ struct {
        char *to;
        const char *from;
        size_t bytes;
    } command;
    volatile gpu_mailbox *mailbox = call.mailbox;
    if (server == 0)
        server_post(call);
    uint64_t served = threadIdx.x == 0 ? mailbox->served[server] : 0;
    for (;;) {
        if (threadIdx.x == 0) {
            bool gave_up = false;
            for (uint32_t polls = 0; !gave_up && load_acquire(&call.mailbox->commanded) == served;)
                gave_up = has_lasted(polls) && ask_host_whether_to_give_up(call.launch, false);
            command = {gave_up ? nullptr : mailbox->to, mailbox->from, mailbox->bytes};
        }
        __syncthreads();
        bool is_last = !command.to;
        size_t share = (command.bytes / GPU_SERVERS / sizeof(Pack) + 1) * sizeof(Pack),
               start = server * share;
        if (!is_last && is_worker())
            copy_span({command.to + start, command.from + start,
                       (uint32_t)part_of(command.bytes, start, share), SCRATCH, SCRATCH},
                      {threadIdx.x, GPU_WORKERS});
        __syncthreads();
        if (threadIdx.x == 0)
            store_release(&call.mailbox->served[server], ++served);
        if (is_last)
            return;
    }
}
