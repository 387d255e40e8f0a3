#include "libgcomm/mpi/direct.h"

#include "libgcomm/mpi/device.h"
#include "libgcomm/mpi/runtime.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    UNLIKELY_TAG = 32767,
};

static bool find_type(enum abi_family family, int64_t bytes, gcomm_type_t *type)
{
    static const struct {
        enum abi_family family;
        int bytes;
        gcomm_type_t type;
    } types[] = {
        {FAMILY_SIGNED, 1, GCOMM_I8},    {FAMILY_SIGNED, 2, GCOMM_I16},   {FAMILY_SIGNED, 4, GCOMM_I32},
        {FAMILY_SIGNED, 8, GCOMM_I64},   {FAMILY_UNSIGNED, 1, GCOMM_U8},  {FAMILY_UNSIGNED, 2, GCOMM_U16},
        {FAMILY_UNSIGNED, 4, GCOMM_U32}, {FAMILY_UNSIGNED, 8, GCOMM_U64}, {FAMILY_REAL, 4, GCOMM_F32},
        {FAMILY_REAL, 8, GCOMM_F64},     {FAMILY_COMPLEX, 8, GCOMM_F32},  {FAMILY_COMPLEX, 16, GCOMM_F64},
    };
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        *type = types[i].type;
        if (types[i].family == family && types[i].bytes == bytes)
            return true;
    }
    return false;
}

static bool take_reduction(struct direct *direct, handle operation, struct datatype datatype)
{
    enum abi_family family = abi_family_of(datatype.type);
    if (!abi_find_operation(operation, &direct->op) || !find_type(family, datatype.bytes, &direct->type))
        return false;
    direct->count /= family == FAMILY_COMPLEX ? datatype.bytes / 2 : datatype.bytes;
    if (family == FAMILY_COMPLEX)
        return direct->op == GCOMM_SUM;
    return family != FAMILY_REAL || direct->op < GCOMM_AND;
}

/* Returns how many bytes from the base it reaches, or -1. */
static int64_t take_blocks(struct direct *direct, enum side side)
{
    const struct buffer *buffer = &direct->buffers->sides[side];
    int count = buffer->block_count;
    if (!buffer->counts.array)
        return buffer->count < 0 ? -1 : buffer->count * buffer->datatype.bytes * count;
    size_t *counts =
        runtime_allocate(routine_name(direct->buffers->routine), 2 * (size_t)count, sizeof *counts);
    direct->counts[side] = counts;
    direct->offsets[side] = counts + count;
    int64_t reach = 0;
    for (int rank = 0; rank < count; rank++) {
        struct block block = buffers_block(buffer, rank);
        if (block.offset < 0)
            return -1;
        counts[rank] = block.count * block.datatype.bytes;
        counts[count + rank] = block.offset;
        reach = MAX(reach, block.offset + (int64_t)counts[rank]);
        direct->block_bytes = MAX(direct->block_bytes, counts[rank]);
    }
    return reach;
}

static size_t own_bytes(const struct direct *direct, enum side side)
{
    const struct buffer *buffer = &direct->buffers->sides[side];
    return direct->counts[side] ? direct->counts[side][direct->buffers->rank]
                                : (size_t)(buffer->count * buffer->datatype.bytes);
}

static char *own_block(const struct direct *direct, enum side side)
{
    const struct buffers *buffers = direct->buffers;
    if (direct->offsets[side])
        return direct->data[side] + direct->offsets[side][buffers->rank];
    return direct->data[side] +
           (buffers->sides[side].block_count > 1 ? buffers->rank * own_bytes(direct, side) : 0);
}

/* libgcomm tells the kind of memory by the base. */
static bool take_context(struct direct *direct, const struct buffer *buffer)
{
    CUcontext context;
    if (buffer->memory.kind < MEMORY_MANAGED || abi_family_of(buffer->datatype.type) == FAMILY_DERIVED ||
        (buffer->displacements.array && !memory_is_on_gpu(buffer->base)))
        return false;
    runtime_check(routine_name(direct->buffers->routine), device_find_context(buffer->memory, &context));
    bool is_same = !direct->context || direct->context == context;
    direct->context = context;
    return is_same;
}

/* libgcomm has no MPI_IN_PLACE: it takes the rank's own block of the other buffer. */
static void take_missing_side(struct direct *direct)
{
    enum routine_pattern pattern = direct->buffers->routine->pattern;
    if (pattern == PATTERN_SCATTER) {
        direct->data[RECV] = own_block(direct, SEND);
        return;
    }
    bool gathers = pattern == PATTERN_GATHER || pattern == PATTERN_ALLGATHER;
    direct->data[SEND] = gathers ? own_block(direct, RECV) : direct->data[RECV];
    if (pattern == PATTERN_REDUCE_SCATTER)
        direct->data[RECV] = own_block(direct, RECV);
}

bool direct_prepare(const struct buffers *buffers, struct direct *direct)
{
    const struct buffer *sides = buffers->sides;
    *direct = (struct direct){buffers, {sides[SEND].base, sides[RECV].base}, .type = GCOMM_U8};
    int64_t reach[SIDE_COUNT];
    for (int side = 0; side < SIDE_COUNT; side++)
        if ((reach[side] = take_blocks(direct, side)) < 0 ||
            (reach[side] && !take_context(direct, &sides[side])))
            return false;
    bool has_both = sides[SEND].block_count && sides[RECV].block_count;
    bool overlaps = sides[SEND].base < sides[RECV].base + reach[RECV] &&
                    sides[RECV].base < sides[SEND].base + reach[SEND];
    if (!direct->context || buffers->root < 0 || buffers->root >= buffers->size ||
        (has_both && (overlaps || own_bytes(direct, SEND) != own_bytes(direct, RECV))))
        return false;
    enum side telling = sides[RECV].block_count ? RECV : SEND;
    direct->count = own_bytes(direct, telling);
    direct->block_bytes = MAX(direct->block_bytes, direct->count);
    if (buffers->is_in_place || buffers->routine->pattern == PATTERN_BROADCAST)
        take_missing_side(direct);
    const word *operation = routine_find(buffers->routine, buffers->arguments, 'o');
    return !operation || take_reduction(direct, abi_handle(*operation), sides[telling].datatype);
}

/* Across nodes the blocking form would stage all blocks. The barrier is where MPI's messages can still move.
 */
static gcomm_status_t exchange_blocks(const struct direct *d, gcomm_team_t team)
{
    enum side sent = d->counts[SEND] ? SEND : RECV;
    runtime.gcomm_barrier(team);
    runtime.gcomm_alltoallv_on_stream(d->data[SEND], d->counts[sent], d->offsets[sent], d->data[RECV],
                                      d->counts[RECV], d->offsets[RECV], d->type, team, CU_STREAM_LEGACY);
    return CUDA_STATUS(cuStreamSynchronize, CU_STREAM_LEGACY);
}

/* The team's own errors end the step. */
static gcomm_status_t call_libgcomm(const struct direct *d, gcomm_team_t team)
{
    char *send = d->data[SEND], *recv = d->data[RECV];
    int root = d->buffers->root;
    switch (d->buffers->routine->pattern) {
    case PATTERN_BROADCAST:
        return runtime.gcomm_broadcast(send, recv, d->count, d->type, root, team);
    case PATTERN_REDUCE:
        return runtime.gcomm_reduce(send, recv, d->count, d->type, d->op, root, team);
    case PATTERN_ALLREDUCE:
        return runtime.gcomm_allreduce(send, recv, d->count, d->type, d->op, team);
    case PATTERN_REDUCE_SCATTER:
        runtime.gcomm_reduce_scatter(send, recv, d->count, d->type, d->op, team);
        /* In place, MPI wants the result at the front. */
        return d->buffers->is_in_place ? device_copy(send, recv, d->block_bytes) : GCOMM_OK;
    case PATTERN_GATHER:
        return runtime.gcomm_gather(send, recv, d->count, d->type, root, team);
    case PATTERN_SCATTER:
        return runtime.gcomm_scatter(send, recv, d->count, d->type, root, team);
    case PATTERN_ALLGATHER:
        return d->counts[RECV]
                   ? runtime.gcomm_allgatherv(send, recv, d->counts[RECV], d->offsets[RECV], d->type, team)
                   : runtime.gcomm_allgather(send, recv, d->count, d->type, team);
    default:
        return d->counts[RECV] ? exchange_blocks(d, team)
                               : runtime.gcomm_alltoall(send, recv, d->count, d->type, team);
    }
}

/* A peer may still need this rank's MPI to get out of the vote. A probe that finds nothing makes progress. */
static void keep_messages_moving(const void *argument)
{
    const struct buffers *buffers = argument;
    mpi.Iprobe(buffers->rank, UNLIKELY_TAG, buffers->comm, &(int){0}, &(abi_status){0});
}

static gcomm_status_t run(const struct direct *direct, gcomm_team_t team)
{
    const struct buffers *buffers = direct->buffers;
    if (buffers->size == 1)
        return buffers->sides[SEND].block_count && buffers->sides[RECV].block_count
                   ? device_copy(own_block(direct, RECV), own_block(direct, SEND), direct->block_bytes)
                   : GCOMM_OK;
    runtime.gcommi_while_waiting(keep_messages_moving, buffers);
    gcomm_status_t status = call_libgcomm(direct, team);
    runtime.gcommi_while_waiting(NULL, NULL);
    return status;
}

void direct_run(const struct direct *direct, gcomm_team_t team)
{
    runtime_check(routine_name(direct->buffers->routine), IN_CONTEXT(direct->context, run(direct, team)));
}

void direct_release(struct direct *direct)
{
    free(direct->counts[SEND]);
    free(direct->counts[RECV]);
}
