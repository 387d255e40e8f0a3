#include "libgcomm/mpi/buffers.h"

#include "libgcomm/mpi/device.h"
#include "libgcomm/mpi/runtime.h"

#include <sys/param.h>

enum {
    MOST_ABSENT_BLOCKS = 64,
};

static int64_t number_at(struct numbers numbers, int index)
{
    return numbers.is_wide ? ((const int64_t *)numbers.array)[index] : ((const int *)numbers.array)[index];
}

static void take(struct buffers *buffers, enum side side, int block_count)
{
    const struct routine *routine = buffers->routine;
    const word *arguments = buffers->arguments;
    const char *letters = routine->signature;
    struct places at = routine->places[side];
    struct buffer *buffer = &buffers->sides[side];
    if (at.buffer < 0 || block_count <= 0 || arguments[at.buffer] == mpi.in_place)
        return;
    bool has_counts = letters[at.count] == 'C', has_types = letters[at.type] == 'T';
    if ((has_counts && !arguments[at.count]) || (has_types && !arguments[at.type]) ||
        (at.displacements >= 0 && !arguments[at.displacements]))
        return;
    buffer->base = (char *)arguments[at.buffer];
    buffer->block_count = block_count;
    buffer->is_read = letters[at.buffer] != 'r' || buffers->is_in_place;
    buffer->is_written = side == RECV;
    if (has_counts)
        buffer->counts = (struct numbers){(void *)arguments[at.count], routine->is_large};
    else
        buffer->count = routine->is_large ? arguments[at.count] : (int)arguments[at.count];
    if (at.displacements >= 0)
        buffer->displacements = (struct numbers){(void *)arguments[at.displacements],
                                                 routine->is_large || letters[at.displacements] == 'A'};
    if (has_types)
        buffer->types = (void *)arguments[at.type];
    else if (has_counts || buffer->count > 0)
        buffer->datatype = datatype_measure(abi_handle(arguments[at.type]));
}

static void take_both(struct buffers *buffers, int send_blocks, int recv_blocks)
{
    take(buffers, SEND, send_blocks);
    take(buffers, RECV, recv_blocks);
}

/* Its counts come without displacements: the blocks follow one another. */
static void take_reduce_scatter(struct buffers *buffers)
{
    struct buffer *send = &buffers->sides[SEND], *recv = &buffers->sides[RECV];
    take_both(buffers, buffers->size, buffers->is_in_place ? buffers->size : 1);
    for (struct buffer *buffer = send; buffer <= recv; buffer++) {
        for (int rank = 0; buffer->counts.array && rank < buffers->size; rank++)
            if (buffer->block_count > 1 || rank == buffers->rank)
                buffer->count += number_at(buffer->counts, rank);
        if (buffer->counts.array)
            buffer->block_count = 1;
        buffer->counts.array = NULL;
    }
}

static void take_neighbours(struct buffers *buffers)
{
    int topology = (int)mpi.undefined, sources = 0, targets = 0;
    uint64_t absent = 0;
    mpi.Topo_test(buffers->comm, &topology);
    if (topology == mpi.cart) {
        mpi.Cartdim_get(buffers->comm, &sources);
        targets = sources *= 2;
        for (int i = 0, below, above; i < MIN(sources, MOST_ABSENT_BLOCKS); i += 2)
            if (mpi.Cart_shift(buffers->comm, i / 2, 1, &below, &above) == 0)
                absent |= (uint64_t)((below == mpi.proc_null) | (above == mpi.proc_null) << 1) << i;
    } else if (topology == mpi.graph) {
        mpi.Graph_neighbors_count(buffers->comm, buffers->rank, &sources);
        targets = sources;
    } else if (topology == mpi.dist_graph) {
        mpi.Dist_graph_neighbors_count(buffers->comm, &sources, &targets, &(int){0});
    }
    bool is_gather = buffers->routine->pattern == PATTERN_NEAR_GATHER;
    take_both(buffers, is_gather ? targets > 0 : targets, sources);
    buffers->sides[SEND].absent_blocks = is_gather ? 0 : absent;
    buffers->sides[RECV].absent_blocks = absent;
    /* The block of an MPI_PROC_NULL that is not marked is copied back too, so it must keep its contents. */
    buffers->sides[RECV].is_read |= topology != mpi.cart || sources > MOST_ABSENT_BLOCKS;
}

static void take_collective(struct buffers *buffers)
{
    const struct routine *routine = buffers->routine;
    int is_inter = false, peers = 0;
    if (!buffers->comm || buffers->comm == mpi.no_comm || mpi.Comm_test_inter(buffers->comm, &is_inter))
        return;
    mpi.Comm_rank(buffers->comm, &buffers->rank);
    mpi.Comm_size(buffers->comm, &buffers->size);
    if (!is_inter || mpi.Comm_remote_size(buffers->comm, &peers))
        peers = buffers->size;
    const word *root = routine_find(routine, buffers->arguments, 'R');
    buffers->root = root ? (int)*root : 0;
    buffers->is_between_groups = is_inter;
    buffers->is_in_place = routine->places[SEND].buffer >= 0 && buffers->arguments[0] == mpi.in_place;
    bool is_root = buffers->root == (is_inter ? mpi.root : buffers->rank), is_served = buffers->root >= 0;
    switch (routine->pattern) {
    case PATTERN_BROADCAST:
        take(buffers, RECV, is_root || is_served);
        buffers->sides[RECV].is_read = is_root;
        buffers->sides[RECV].is_written = !is_root;
        break;
    case PATTERN_REDUCE:
        take_both(buffers, is_served, is_root);
        break;
    case PATTERN_GATHER:
        take_both(buffers, is_served, is_root ? peers : 0);
        break;
    case PATTERN_SCATTER:
        take_both(buffers, is_root ? peers : 0, is_served);
        buffers->is_in_place = buffers->arguments[routine->places[RECV].buffer] == mpi.in_place;
        break;
    case PATTERN_ALLGATHER:
        take_both(buffers, 1, peers);
        break;
    case PATTERN_ALLTOALL:
        take_both(buffers, peers, peers);
        break;
    case PATTERN_REDUCE_SCATTER:
        take_reduce_scatter(buffers);
        break;
    case PATTERN_ALLREDUCE:
        take_both(buffers, 1, 1);
        break;
    default:
        take_neighbours(buffers);
    }
}

void buffers_describe(const struct routine *routine, word *arguments, struct buffers *buffers)
{
    const word *comm = routine_find(routine, arguments, 'm');
    *buffers = (struct buffers){routine, arguments, .comm = comm ? abi_handle(*comm) : mpi.self};
    if (routine->pattern == PATTERN_LOCAL || routine->pattern == PATTERN_MESSAGE)
        take_both(buffers, 1, 1);
    else
        take_collective(buffers);
}

struct block buffers_block(const struct buffer *buffer, int index)
{
    struct block block = {.count = buffer->counts.array ? number_at(buffer->counts, index) : buffer->count,
                          .datatype = buffer->datatype};
    if (block.count <= 0 || (index < MOST_ABSENT_BLOCKS && buffer->absent_blocks >> index & 1))
        return (struct block){0};
    block.offset =
        buffer->displacements.array ? number_at(buffer->displacements, index) : index * block.count;
    if (buffer->types)
        block.datatype = datatype_measure(abi_handle_at(buffer->types, index));
    else
        block.offset *= block.datatype.extent;
    return block.datatype.bytes ? block : (struct block){0};
}

/* By its first byte of data, which need not be where its base points. With MPI_BOTTOM the rest may be
 * anywhere. */
static struct memory_facts locate(const char *function, const struct buffer *buffer)
{
    for (int index = 0; index < buffer->block_count; index++) {
        struct block block = buffers_block(buffer, index);
        if (!block.count)
            continue;
        struct memory_facts memory =
            memory_inspect(patches_at(buffer->base, block.offset + block.datatype.first));
        if (buffer->base || memory.kind == MEMORY_DEVICE)
            return memory;
        if (datatype_has_gpu_address(function, block.datatype.type))
            runtime_fail(function, BUFFERS_MIXED_TEXT);
        /* It may be mixed with host memory, so it is not staged, and no copy waits for the stream. */
        if (memory.kind == MEMORY_MANAGED)
            runtime_check(function, device_wait(memory));
        if (!buffer->types)
            break;
    }
    return (struct memory_facts){0};
}

enum memory_kind buffers_locate(struct buffers *buffers)
{
    for (int side = 0; side < SIDE_COUNT; side++)
        buffers->sides[side].memory = locate(routine_name(buffers->routine), &buffers->sides[side]);
    return MAX(buffers->sides[SEND].memory.kind, buffers->sides[RECV].memory.kind);
}
