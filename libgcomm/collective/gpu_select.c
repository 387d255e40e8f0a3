#include "libgcomm/collective/gpu_select.h"

enum {
    WARP = 32,
    PAGE_BYTES = 4096,
    ROW_BYTES = WARP * GPU_PACK_BYTES,
    DIRECT_PASSES = 8, /* words that a thread takes in turn */
    /* The most that a rank reads from its peers' lines. Slices would take an all-reduce two barriers. */
    DIRECT_READ_BYTES = 448 << 10,
    DIRECT_ALLREDUCE_READ_BYTES = 768 << 10,
    DIRECT_BLOCK_READ_BYTES = 64 << 10, /* half that if it also loads or stores a word for each rank */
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
    SPREAD_BYTES = 768 << 10,  /* sent to all peers together, from which slices pay */
    LONE_ROOT_BYTES = 4 << 20, /* the most that a root combines alone, of all ranks together */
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

static bool has_blocks(const struct work *work)
{
    return work_sends_blocks(work) || work_receives_blocks(work);
}

static bool shape_direct(struct gpu_capacity team, const struct work *work, struct gpu_shape *shape)
{
    size_t bytes = work->bytes;
    size_t most_read = work->kind == CALL_ALLREDUCE ? DIRECT_ALLREDUCE_READ_BYTES : DIRECT_READ_BYTES;
    size_t most_blocks = light_blocks(team), words = MAX(1, howmany(bytes, GPU_WORD_BYTES));
    if (!most_blocks || words > DIRECT_PASSES * most_blocks * GPU_DIRECT_THREADS ||
        bytes * (team.ranks - 1) > MIN(most_read, most_blocks * DIRECT_BLOCK_READ_BYTES >> has_blocks(work)))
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

/* Into equal chunks, as few as will do. A chunk takes one step, and then `lag` more. */
static struct gpu_slicing slice(size_t slice_bytes, size_t blocks, size_t most_part_bytes, uint32_t lag)
{
    size_t rows = MAX(1, howmany(slice_bytes, blocks * ROW_BYTES));
    size_t chunks = howmany(rows, most_part_bytes / ROW_BYTES);
    return (struct gpu_slicing){slice_bytes, howmany(rows, chunks) * ROW_BYTES, chunks + lag};
}

static size_t slice_bytes(const struct work *work, int owners)
{
    return has_blocks(work) ? work->bytes : roundup(howmany(work->bytes, owners), ROW_BYTES);
}

static size_t chunk_bytes(const struct work *work)
{
    return (size_t)CHUNK_BYTES << (call_traits(work->kind)->getters != PARTY_ALL);
}

/* A root that combines alone saves a step. Otherwise it has enough to collect, and owns no slice. */
static int count_owners(struct gpu_capacity team, const struct work *work)
{
    if (work->kind != CALL_REDUCE)
        return team.ranks;
    bool is_small = work->bytes * team.ranks <= MIN(team.blocks * chunk_bytes(work), LONE_ROOT_BYTES);
    return is_small || team.ranks <= 2 ? 1 : team.ranks - 1;
}

static struct gpu_shape shape_sliced(struct gpu_capacity team, const struct work *work)
{
    bool combines = work_combines(work);
    int owners = count_owners(team, work);
    struct gpu_shape shape = {
        .kernel = GPU_SLICED,
        .blocks = clamp(howmany(slice_bytes(work, owners), ROW_BYTES), 1, team.blocks),
        .threads = GPU_THREADS,
        .capacity =
            GPU_SLICES_BYTES / (team.blocks * (2 * team.ranks + GPU_RESULT_SLOTS)) / ROW_BYTES * ROW_BYTES,
        .bytes = has_blocks(work) ? work->bytes * team.ranks : work->bytes,
        .first_owner = work->kind == CALL_REDUCE ? (work->root + (owners > 1)) % team.ranks : 0,
    };
    /* Where every step costs a turn on the GPU, only their number counts. */
    size_t most = !team.may_spin
                      ? shape.capacity
                      : MIN(shape.capacity, combines ? chunk_bytes(work) / team.ranks : MOVED_PART_BYTES);
    bool combines_and_collects = combines && !has_blocks(work) && owners > 1;
    shape.staged = slice(slice_bytes(work, owners), shape.blocks, most, 1 + combines_and_collects);
    shape.direct = slice(slice_bytes(work, team.ranks), shape.blocks, DIRECT_PART_BYTES, 1);
    return shape;
}

struct gpu_shape gpu_select_shape(struct gpu_capacity team, const struct work *work)
{
    struct gpu_shape shape = {.kernel = GPU_EXCHANGE};
    if (work_combines(work))
        return shape_direct(team, work, &shape) ? shape : shape_sliced(team, work);
    bool gathers =
        work_receives_blocks(work) && work->kind != CALL_ALLGATHERV && work->kind != CALL_ALLTOALLV;
    struct gpu_shape direct;
    if (gathers && shape_direct(team, work, &direct))
        return direct;
    if (call_is_alltoall(work->kind) || work->kind == CALL_ALLGATHERV)
        return shape;
    /* Pipes would stage the same data once for each peer. */
    bool is_spread = call_traits(work->kind)->getters == PARTY_ALL &&
                     (gathers || (team.ranks > 2 && work->bytes * (team.ranks - 1) > SPREAD_BYTES));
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

/* Half the lanes leave the kernel light, and are enough if each has one chunk. */
static void cut(struct gpu_transfer *transfer, size_t least, size_t most)
{
    size_t granule = WARP * GPU_WORD_BYTES, light_lanes = MAX(transfer->lanes / 2, 1);
    size_t lanes = transfer->bytes <= light_lanes * most ? light_lanes : transfer->lanes;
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
    size_t part = pipe.area_bytes / GPU_AREA_PARTS;
    size_t stamped =
        MIN(part * GPU_WORD_BYTES / GPU_LINE_BYTES, STAMPED_BYTES / (size_t)fan / ROW_BYTES * ROW_BYTES);
    transfer->lanes = pipe.lanes;
    transfer->area_bytes = pipe.area_bytes;
    transfer->is_stamped = transfer->bytes <= pipe.lanes * stamped;
    if (transfer->is_stamped)
        cut(transfer, least_stamped_bytes(fan), stamped);
    else
        cut(transfer, LEAST_PLAIN_CHUNK_BYTES, MIN(part * GPU_PLAIN_SLOT_PARTS, PUT_BYTES / (size_t)fan));
}

void gpu_select_copy_chunks(int blocks, int fan, struct gpu_transfer *transfer)
{
    transfer->lanes = blocks;
    cut(transfer, least_stamped_bytes(fan), PUT_BYTES / MAX(fan, 2));
}
