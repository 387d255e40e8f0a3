#include "libgcomm/collective/gpu_select.h"

enum {
    WARP = 32,
    PAGE_BYTES = 4096,
    ROW_BYTES = WARP * GPU_PACK_BYTES,
    DIRECT_PASSES = 8, /* words that a thread takes in turn */
    DIRECT_READ_BYTES =
        896 << 10,              /* the most that each rank reads from its peers' lines; a root, twice that */
    GATHERED_BYTES = 256 << 10, /* the same where it stores them all */
    DIRECT_LEAST_THREADS = 128,

    /* What one block takes in a step. More would not stay in L2. */
    CHUNK_BYTES = 64 << 10, /* to combine; twice that if not all ranks collect it */
    MOVED_PART_BYTES = 32 << 10,
    DIRECT_PART_BYTES = 256 << 10, /* between symmetric buffers */
    PUT_BYTES = 128 << 10,         /* for all its peers, like the next two */
    STAMPED_BYTES = 16 << 10,
    LEAST_STAMPED_BYTES = 2 << 10,
    LEAST_PLAIN_CHUNK_BYTES = 4 << 10,

    LEAST_AREA_BYTES = 48 << 10,
    SPREAD_BYTES = 768 << 10, /* sent to all peers together, from which slices pay */
};

static size_t clamp(size_t value, size_t least, size_t most)
{
    return MIN(MAX(value, least), most);
}

/* A multiprocessor holds two blocks, so two teams can wait at once, whichever each rank starts first.
 * A rank with a GPU of its own takes no more than a pair would, and leaves the rest to computation. */
int gpu_select_blocks(struct gpu_sharing sharing)
{
    int share =
        sharing.multiprocessors * 100 / sharing.percentage / MAX(sharing.processes * sharing.siblings, 2);
    share = MIN(MIN(share, sharing.multiprocessors / sharing.siblings), GPU_MAX_BLOCKS);
    return MAX(1, share - sharing.servers);
}

static uint32_t light_blocks(struct gpu_capacity team)
{
    return team.may_spin ? team.blocks / 2 : 0;
}

static bool shape_direct(struct gpu_capacity team, size_t bytes, bool has_root, struct gpu_shape *shape)
{
    size_t most_blocks = light_blocks(team), words = MAX(1, howmany(bytes, GPU_WORD_BYTES));
    if (!most_blocks || words > DIRECT_PASSES * most_blocks * GPU_DIRECT_THREADS ||
        bytes * (team.ranks - 1) > (size_t)DIRECT_READ_BYTES << has_root)
        return false;
    uint32_t threads = MAX(howmany(words, most_blocks), MIN(words, DIRECT_LEAST_THREADS));
    threads = MIN(roundup(threads, WARP), GPU_DIRECT_THREADS);
    *shape = (struct gpu_shape){
        .kernel = GPU_DIRECT,
        .is_light = true,
        .capacity = GPU_LINES_BYTES / (2 * most_blocks) / PAGE_BYTES * PAGE_BYTES,
        .blocks = MIN(howmany(words, threads), most_blocks),
        .threads = threads,
    };
    uint32_t passes = howmany(words, shape->blocks * threads);
    return passes * (team.ranks - 1) * threads * GPU_LINE_BYTES <= shape->capacity;
}

static struct gpu_shape shape_sliced(struct gpu_capacity team, const struct work *work)
{
    bool has_blocks = work_sends_blocks(work) || work_receives_blocks(work), combines = work_combines(work);
    struct gpu_shape shape = {
        .kernel = GPU_SLICED,
        .threads = GPU_THREADS,
        .capacity =
            GPU_SLICES_BYTES / (team.blocks * (2 * team.ranks + GPU_RESULT_SLOTS)) / ROW_BYTES * ROW_BYTES,
        .bytes = has_blocks ? work->bytes * team.ranks : work->bytes,
        .slice_bytes = has_blocks ? work->bytes : roundup(howmany(work->bytes, team.ranks), ROW_BYTES),
    };
    shape.is_light = shape.bytes <= (size_t)light_blocks(team) * CHUNK_BYTES && light_blocks(team);
    size_t most_blocks = shape.is_light ? light_blocks(team) : (size_t)team.blocks;
    size_t chunk_bytes = (size_t)CHUNK_BYTES << (call_traits(work->kind)->getters != PARTY_ALL);
    /* Where every step costs a turn on the GPU, only their number counts. */
    size_t most = !team.may_spin
                      ? shape.capacity
                      : MIN(shape.capacity, combines ? chunk_bytes / team.ranks : MOVED_PART_BYTES);
    shape.part_bytes =
        clamp(howmany(shape.slice_bytes, most_blocks * ROW_BYTES), 1, most / ROW_BYTES) * ROW_BYTES;
    size_t chunks = MAX(1, howmany(shape.slice_bytes, shape.part_bytes));
    shape.blocks = MIN(chunks, most_blocks);
    size_t share = howmany(chunks, shape.blocks) * shape.part_bytes;
    shape.direct_part_bytes = MIN(share, DIRECT_PART_BYTES);
    /* A chunk is handed out in one step, and each further stage takes one more. */
    shape.steps = howmany(chunks, shape.blocks) + 1 + (combines && !work_sends_blocks(work));
    return shape;
}

struct gpu_shape gpu_select_shape(struct gpu_capacity team, const struct work *work)
{
    struct gpu_shape shape = {.kernel = GPU_EXCHANGE};
    if (work_combines(work))
        return shape_direct(team, work->bytes, work->kind == CALL_REDUCE, &shape) ? shape
                                                                                  : shape_sliced(team, work);
    bool gathers =
        work_receives_blocks(work) && work->kind != CALL_ALLGATHERV && work->kind != CALL_ALLTOALLV;
    struct gpu_shape direct;
    if (gathers && work->bytes * (team.ranks - 1) <= GATHERED_BYTES &&
        shape_direct(team, work->bytes, false, &direct))
        return direct;
    if (call_is_alltoall(work->kind) || work->kind == CALL_ALLGATHERV)
        return shape;
    /* Pipes would stage the same data once for each peer. */
    bool is_spread = call_traits(work->kind)->getters == PARTY_ALL && team.ranks > 2 &&
                     work->bytes * (team.ranks - 1) > SPREAD_BYTES;
    return is_spread || !team.may_spin ? shape_sliced(team, work) : shape;
}

uint32_t gpu_select_pipe_bytes(int ranks)
{
    return GPU_PIPES_BYTES / MAX(ranks - 1, 1) / ROW_BYTES * ROW_BYTES;
}

struct gpu_pipe gpu_select_pipe(int ranks, int blocks)
{
    uint32_t bytes = gpu_select_pipe_bytes(ranks), granule = GPU_AREA_PARTS * ROW_BYTES;
    int lanes = MIN(blocks, (int)(bytes / LEAST_AREA_BYTES));
    return (struct gpu_pipe){lanes, bytes / lanes / granule * granule};
}

/* A root's slots are all that is staged, so they may be larger. */
int gpu_select_fan(enum call_kind kind, int ranks)
{
    return call_is_message(kind) ? 1 : MAX((ranks - 1) >> call_has_root(kind), 1);
}

static void cut(struct gpu_transfer *transfer, size_t lanes, size_t least, size_t most)
{
    size_t granule = WARP * GPU_WORD_BYTES;
    transfer->chunk_bytes =
        clamp(howmany(transfer->bytes, lanes * granule) * granule, least, most) / granule * granule;
    transfer->chunk_count = MAX(1, howmany(transfer->bytes, transfer->chunk_bytes));
}

static size_t least_stamped_bytes(int fan)
{
    return MAX(LEAST_STAMPED_BYTES / fan, WARP * GPU_WORD_BYTES);
}

void gpu_select_chunks(struct gpu_pipe pipe, int fan, struct gpu_transfer *transfer)
{
    size_t part = pipe.area_bytes / GPU_AREA_PARTS, light_lanes = MAX(pipe.lanes / 2, 1);
    size_t stamped = MIN(part * GPU_WORD_BYTES / GPU_LINE_BYTES, STAMPED_BYTES / fan / ROW_BYTES * ROW_BYTES);
    transfer->lanes = pipe.lanes;
    transfer->area_bytes = pipe.area_bytes;
    transfer->is_stamped = transfer->bytes <= light_lanes * stamped;
    size_t most = MIN(part * GPU_PLAIN_SLOT_PARTS, PUT_BYTES / fan);
    if (transfer->is_stamped)
        cut(transfer, light_lanes, least_stamped_bytes(fan), stamped);
    else
        cut(transfer, transfer->bytes <= light_lanes * most ? light_lanes : (size_t)pipe.lanes,
            LEAST_PLAIN_CHUNK_BYTES, most);
}

void gpu_select_copy_chunks(int blocks, int fan, struct gpu_transfer *transfer)
{
    size_t most = PUT_BYTES / MAX(fan, 2), light_lanes = MAX(blocks / 2, 1);
    transfer->lanes = blocks;
    cut(transfer, transfer->bytes <= light_lanes * most ? light_lanes : (size_t)blocks,
        least_stamped_bytes(fan), most);
}
