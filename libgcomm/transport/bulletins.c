#include "libgcomm/transport/bulletins.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static bool has_sibling(const struct channel *channel, const int *members, int size)
{
    int count = 0;
    for (int i = 0; i < size; i++)
        count += channel_process(channel, members[i]) == channel_roster(channel)->rank;
    return count > 1;
}

gcomm_status_t bulletins_share(struct bulletins *bulletins, const struct channel *channel, const int *members,
                               int size, bool uses_gates)
{
    size_t bytes = roundup(size * sizeof(struct bulletin), (size_t)getpagesize());
    bulletins->rank = channel->rank;
    bulletins->size = size;
    TRY(segment_share(channel, members, size, bytes, &bulletins->segment));
    bulletins->all = (struct bulletin *)bulletins->segment.base;
    if (!uses_gates)
        return GCOMM_OK;
    CUdeviceptr address;
    /* CUDA registers an address only once, so ranks that share a mapping each make another of it. */
    char *base = bulletins->segment.base;
    bulletins->registered =
        has_sibling(channel, members, size) ? mremap(base, 0, bytes, MREMAP_MAYMOVE) : base;
    if (bulletins->registered == MAP_FAILED) {
        bulletins->registered = NULL;
        return FAIL_SYSTEM("map shared memory");
    }
    TRY_CUDA(cuMemHostRegister, bulletins->registered, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    TRY_CUDA(cuMemHostGetDevicePointer, &address, bulletins->registered, 0);
    bulletins->on_device = cuda_pointer(address);
    return GCOMM_OK;
}

static CUstreamBatchMemOpParams wait_at(const struct gate *gate)
{
    return (CUstreamBatchMemOpParams){.waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64,
                                                    .address = cuda_address(gate),
                                                    .value64 = 1,
                                                    .flags = CU_STREAM_WAIT_VALUE_GEQ}};
}

gcomm_status_t bulletins_queue_barrier(const struct bulletins *bulletins, int gate, uint32_t *is_held,
                                       CUstream stream)
{
    CUstreamBatchMemOpParams operations[3 * GPU_MAX_RANKS];
    int rank = bulletins->rank;
    const struct gate *own = bulletins->on_device[rank].gates[gate];
    unsigned peers = bulletins->size - 1;
    operations[0] = cuda_write_operation(is_held, 1);
    for (unsigned i = 0; i < peers; i++) {
        unsigned peer = (rank + 1 + i) % bulletins->size;
        operations[1 + i] = cuda_write_operation(&bulletins->on_device[peer].gates[gate][rank].is_open, 1);
        operations[1 + peers + i] = wait_at(&own[peer]);
        operations[1 + 2 * peers + i] = cuda_write_operation(&own[peer].is_open, 0);
    }
    operations[1 + 3 * peers] = cuda_write_operation(is_held, 0);
    return CUDA_STATUS(cuStreamBatchMemOp, stream, 2 + 3 * peers, operations, 0);
}

void bulletins_jam_gates(struct bulletins *bulletins)
{
    for (int gate = 0; bulletins->all && gate < BULLETIN_GATE_COUNT; gate++)
        for (int peer = 0; peer < bulletins->size; peer++)
            bulletins->all[bulletins->rank].gates[gate][peer].is_jammed_open = true;
}

void bulletins_release(struct bulletins *bulletins)
{
    if (bulletins->on_device)
        cuda.cuMemHostUnregister(bulletins->registered);
    if (bulletins->registered && bulletins->registered != bulletins->segment.base)
        munmap(bulletins->registered, bulletins->segment.bytes);
    segment_release(&bulletins->segment);
}
