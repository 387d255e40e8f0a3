#include "libgcomm/collective/host_reduce.h"

#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/host_rounds.h"
#include "libgcomm/collective/select.h"

static inline struct cpu_reduce_job job_of(const struct lane *lane, const struct piece *piece,
                                           char *const *sources)
{
    return (struct cpu_reduce_job){
        .sources = sources,
        .source_count = lane->layout->local_size,
        .result = piece->recv,
        .bytes = piece->bytes,
        .operand = lane->layout->size,
        .streaming = piece->streaming,
    };
}

/* The chunk is in this rank's next note. `refills` puts the following one there, in the same pass: the next
 * note of a pair is the one that is being read. */
static gcomm_status_t reduce_from_notes(struct lane *lane, const struct piece *chunk, bool refills)
{
    struct shm *shm = &lane->shm;
    size_t bytes = chunk->bytes;
    TRY(shm_round(shm, chunk->call));
    if (bytes == 0)
        return GCOMM_OK;
    char *sources[shm->size];
    for (int rank = 0; rank < shm->size; rank++)
        sources[rank] = rank == shm->rank ? (char *)chunk->send : shm_note_data(shm, rank, shm->round, bytes);
    shm_claim_next_note(shm, bytes);
    struct cpu_reduce_job job = job_of(lane, chunk, sources);
    job.upcoming = chunk->send + bytes;
    job.refilled = refills ? shm_note_data(shm, shm->rank, shm->round + 1, bytes) : NULL;
    cpu_reduce(chunk->reduction, &job);
    return GCOMM_OK;
}

static gcomm_status_t reduce_directly(struct lane *lane, const struct piece *piece)
{
    struct shm *shm = &lane->shm;
    size_t offset = 0;
    bool is_refilled = false;
    do {
        struct piece chunk = piece_part(piece, offset, shm->note_bytes);
        if (!is_refilled)
            cpu_copy(shm_note_data(shm, shm->rank, shm->round + 1, chunk.bytes), chunk.send, chunk.bytes,
                     false, NULL);
        offset += shm->note_bytes;
        is_refilled = shm->size == 2 && offset + shm->note_bytes <= piece->bytes;
        TRY(reduce_from_notes(lane, &chunk, is_refilled));
    } while (offset < piece->bytes);
    return GCOMM_OK;
}

void host_hand_out_slices(const struct shm *shm, const struct piece *chunk, int owners)
{
    for (int owner = 0; owner < owners; owner++) {
        struct piece slice = piece_slice(chunk, owner, owners);
        if (owner != shm->rank)
            cpu_copy(shm_box(shm, owner), slice.send, slice.bytes, false, NULL);
    }
}

/* Leaves the result in `recv`, or in the box, of each rank that gets it. `root` is -1 if all do. */
static void reduce_own_slice(struct lane *lane, const struct piece *slice, size_t chunk_bytes, int root)
{
    struct shm *shm = &lane->shm;
    char *sources[shm->size];
    for (int rank = 0; rank < shm->size; rank++)
        sources[rank] = rank == shm->rank ? (char *)slice->send : shm_box(shm, rank);
    struct cpu_reduce_job job = job_of(lane, slice, sources);
    job.kept_source = root < 0 ? slice->send : NULL;
    job.upcoming = slice->send + chunk_bytes;
    if (root >= 0 && root != shm->rank) {
        job.result = sources[root];
        job.streaming = false;
    }
    cpu_reduce(slice->reduction, &job);
}

static gcomm_status_t reduce_in_slices(struct lane *lane, const struct piece *chunk, int owners)
{
    struct shm *shm = &lane->shm;
    int root = chunk->whole->kind == CALL_REDUCE ? chunk->whole->root : -1;
    host_hand_out_slices(shm, chunk, owners);
    TRY(shm_swap_boxes(shm, chunk->call));
    struct piece own = piece_slice(chunk, shm->rank, owners);
    reduce_own_slice(lane, &own, chunk->bytes, root);
    TRY(shm_swap_boxes(shm, chunk->call));
    /* Each rank starts with another owner, or they would all queue at one core's cache. */
    for (int turn = 1; turn < shm->size && (root < 0 || root == shm->rank); turn++) {
        int owner = shm_after(shm, turn);
        struct piece slice = piece_slice(chunk, owner, owners);
        if (slice.bytes)
            cpu_copy(slice.recv, shm_box(shm, owner), slice.bytes, slice.streaming,
                     slice.send + chunk->bytes);
    }
    return GCOMM_OK;
}

gcomm_status_t host_reduce_vector(struct lane *lane, const struct piece *piece)
{
    int owners = select_slice_owners(lane->layout, piece->bytes);
    return owners ? host_reduce_in_chunks(lane, piece, owners, reduce_in_slices)
                  : reduce_directly(lane, piece);
}

gcomm_status_t host_reduce_blocks(struct lane *lane, const struct piece *piece, size_t stride)
{
    char *sources[lane->shm.size];
    size_t most = host_deal_limit(&lane->shm), offset = 0;
    do {
        struct piece chunk = piece_part(piece, offset, most);
        TRY(host_deal(lane, chunk.call, chunk.send, stride, chunk.bytes, NULL, sources));
        struct cpu_reduce_job job = job_of(lane, &chunk, sources);
        cpu_reduce(chunk.reduction, &job);
        offset += most;
    } while (offset < piece->bytes);
    return GCOMM_OK;
}

static gcomm_status_t reduce_at_root(struct lane *lane, const struct piece *chunk)
{
    int root = lane->layout->rank, peers = lane->layout->size - 1;
    struct transfer *transfers = lane->transfers;
    char *sources[peers + 1];
    for (int i = 0; i < peers; i++)
        transfers[i] = (struct transfer){chunk->call, .bytes = chunk->bytes, .peer = i + (i >= root),
                                         .way = TRANSFER_PEEK, .route = ROUTE_COLLECTIVE};
    TRY(exchange(lane, transfers, peers, NULL));
    sources[root] = (char *)chunk->send;
    for (int i = 0; i < peers; i++)
        sources[transfers[i].peer] = (char *)transfers[i].from;
    struct cpu_reduce_job job = job_of(lane, chunk, sources);
    job.upcoming = chunk->send + chunk->bytes;
    cpu_reduce(chunk->reduction, &job);
    for (int i = 0; i < peers; i++)
        exchange_release(lane, &transfers[i]);
    return GCOMM_OK;
}

gcomm_status_t host_reduce_in_pipes(struct lane *lane, const struct piece *piece)
{
    int root = piece->whole->root;
    if (lane->layout->rank != root)
        return exchange(lane,
                        &(struct transfer){piece->call, piece->send, .bytes = piece->bytes, .peer = root,
                                           .way = TRANSFER_OUT, .route = ROUTE_COLLECTIVE,
                                           .keeps_to_itself = true},
                        1, NULL);
    TRY(lane_allocate_transfers(lane));
    size_t most = select_ring_bytes(lane->layout, false) / PIPE_QUARTERS, offset = 0;
    do {
        struct piece chunk = piece_part(piece, offset, most);
        TRY(reduce_at_root(lane, &chunk));
        offset += most;
    } while (offset < piece->bytes);
    return GCOMM_OK;
}
