#include "libgcomm/collective/host_direct.h"

#include "libgcomm/collective/host.h"
#include "libgcomm/collective/host_rounds.h"
#include "libgcomm/collective/select.h"
#include "libgcomm/transport/attach.h"
#include "libgcomm/transport/window.h"

enum {
    OFFERS_GPU = 1,
    OFFERS_MAPPED = 2,
    OFFERS_HOST = 4, /* mapped, or to be attached */
    CHUNK_BYTES = 128 << 10,
};

/* To one peer: where its data is, and where the data from it goes. */
struct offer {
    char *send, *recv; /* in the peer's addresses if they are mapped */
    struct attachment attachment;
};

struct direct {
    struct lane *lane;
    const struct work *work;
    const struct offer *offers;
    bool streaming;
};

static bool map_offers(const struct lane *lane, const struct work *work, struct offer *offers)
{
    for (int peer = 0; peer < lane->layout->size; peer++) {
        int process = channel_process(&lane->channel, peer);
        offers[peer].send = work->send_bytes
                                ? window_translate(work->send, work->send_bytes, process, WINDOW_ON_HOST)
                                : WORK_NO_BUFFER;
        offers[peer].recv = work->recv_bytes
                                ? window_translate(work->recv, work->recv_bytes, process, WINDOW_ON_HOST)
                                : WORK_NO_BUFFER;
        if (!offers[peer].send || !offers[peer].recv)
            return false;
    }
    return true;
}

static bool pushes(const struct work *work)
{
    return work->kind == CALL_ALLREDUCE || (call_has_root(work->kind) && work->kind != CALL_SCATTER);
}

/* In a team that returns errors, a rank could be written to after its call had failed. */
static uint32_t make_offers(struct lane *lane, const struct work *work, enum placing placing,
                            struct offer *offers)
{
    const struct layout *layout = lane->layout;
    bool is_open = placing == PLACED_ON_HOST && !work_swaps_in_place(work) && work->op != GCOMM_SCALED_SUM &&
                   !(pushes(work) && standing_returns_errors(lane->channel.waiter.standing));
    bool is_mapped = is_open && map_offers(lane, work, offers);
    bool may_attach = is_open && !lane->cannot_attach && select_attaches(layout, work);
    uint32_t flags = (placing == PLACED_ON_GPU ? OFFERS_GPU : 0) | (is_mapped ? OFFERS_MAPPED : 0) |
                     (is_mapped || may_attach ? OFFERS_HOST : 0);
    for (int peer = 0; peer < layout->size; peer++) {
        struct offer *offer = &offers[peer];
        if (!is_mapped || peer == layout->rank)
            *offer = (struct offer){(char *)work->send, .recv = work->recv};
        offer->send += work_span_to(work, peer).offset;
        offer->recv += work_span_from(work, peer).offset;
        offer->attachment = attach_offer(flags);
    }
    return flags;
}

static bool is_at_hand(const struct direct *direct, int peer)
{
    return peer == direct->lane->layout->rank || direct->offers[peer].attachment.flags & OFFERS_MAPPED;
}

static bool pull(const struct direct *direct, int peer, char *to, size_t offset, size_t bytes)
{
    const struct offer *offer = &direct->offers[peer];
    if (!is_at_hand(direct, peer))
        return attach_read(&offer->attachment, to, offer->send + offset, bytes);
    mover_copy(NULL, MOVE_WITHIN_USER, to, offer->send + offset, bytes, direct->streaming);
    return true;
}

static bool push(const struct direct *direct, int peer, const char *from, size_t offset, size_t bytes)
{
    const struct offer *offer = &direct->offers[peer];
    if (!is_at_hand(direct, peer))
        return attach_write(&offer->attachment, offer->recv + offset, from, bytes);
    mover_copy(NULL, MOVE_WITHIN_USER, offer->recv + offset, from, bytes, direct->streaming);
    return true;
}

static struct span own_slice(const struct direct *direct)
{
    const struct layout *layout = direct->lane->layout;
    size_t bytes = direct->work->bytes;
    return work_sends_blocks(direct->work) ? (struct span){0, bytes}
                                           : span_slice(bytes, layout->rank, layout->size);
}

static void reduce_slice(const struct direct *direct)
{
    const struct work *work = direct->work;
    const struct shm *shm = &direct->lane->shm;
    enum party getters = call_traits(work->kind)->getters;
    char *sources[shm->size], *results = direct->offers[getters == PARTY_ROOT ? work->root : shm->rank].recv;
    struct span slice = own_slice(direct);
    for (size_t offset = 0; offset < slice.bytes; offset += CHUNK_BYTES) {
        struct span chunk = span_part(slice, offset, CHUNK_BYTES);
        for (int rank = 0; rank < shm->size; rank++)
            sources[rank] = direct->offers[rank].send + chunk.offset;
        cpu_reduce(reduction_find(work->type, work->op),
                   &(struct cpu_reduce_job){sources, shm->size, results + chunk.offset, chunk.bytes,
                                            shm->size,
                                            .streaming = direct->streaming && getters != PARTY_ALL});
        for (int turn = 1; getters == PARTY_ALL && turn < shm->size; turn++)
            push(direct, shm_after(shm, turn), results + chunk.offset, chunk.offset, chunk.bytes);
    }
}

/* Each rank hands on one slice, so that the root works too, and is read only once. */
static bool broadcast_slice(const struct direct *direct)
{
    const struct work *work = direct->work;
    const struct shm *shm = &direct->lane->shm;
    bool is_root = shm->rank == work->root, succeeds = true;
    struct span slice = own_slice(direct);
    size_t most = shm->size == 2 ? slice.bytes : CHUNK_BYTES;
    struct direct keeping = *direct;
    keeping.streaming &= shm->size == 2;
    for (size_t offset = 0; offset < slice.bytes && succeeds; offset += most) {
        struct span chunk = span_part(slice, offset, most);
        if (!is_root)
            succeeds = pull(&keeping, work->root, work->recv + chunk.offset, chunk.offset, chunk.bytes);
        for (int turn = 1; turn < shm->size && succeeds; turn++)
            if (shm_after(shm, turn) != work->root)
                succeeds =
                    push(direct, shm_after(shm, turn), (is_root ? work->send : work->recv) + chunk.offset,
                         chunk.offset, chunk.bytes);
    }
    return succeeds && (!is_root || pull(direct, work->root, work->recv, 0, work->bytes));
}

static bool move(const struct direct *direct)
{
    const struct work *work = direct->work;
    const struct shm *shm = &direct->lane->shm;
    if (work->kind == CALL_BROADCAST)
        return broadcast_slice(direct);
    if (work->kind == CALL_GATHER)
        return push(direct, work->root, work->send, 0, work->bytes);
    bool succeeds = true;
    for (int turn = 0; turn < shm->size && succeeds; turn++) {
        int peer = shm_after(shm, turn);
        struct span span = work_span_from(work, peer);
        if (work_gives(work, peer))
            succeeds = pull(direct, peer, work->recv + span.offset, 0, span.bytes);
    }
    return succeeds;
}

static bool knows_all_peers(const struct direct *direct)
{
    struct lane *lane = direct->lane;
    for (int peer = 0; !lane->has_attached && peer < lane->layout->size; peer++)
        if (!attach_is_genuine(&direct->offers[peer].attachment))
            return false;
    return lane->has_attached = true;
}

gcomm_status_t host_direct(struct lane *lane, const struct work *work, enum placing placing,
                           enum direct_outcome *outcome)
{
    int size = lane->layout->size;
    struct offer made[size], offers[size];
    char *received[size];
    uint32_t flags = make_offers(lane, work, placing, made);
    TRY(lane_connect(lane));
    TRY(host_deal(lane, work->call, (char *)made, sizeof *made, sizeof *made, NULL, received));
    for (int peer = 0; peer < size; peer++) {
        memcpy(&offers[peer], received[peer], sizeof *offers);
        flags &= offers[peer].attachment.flags;
    }
    *outcome = flags & OFFERS_GPU ? DIRECT_ALL_ON_GPUS : DIRECT_NOT_POSSIBLE;
    if (!(flags & (work_combines(work) ? OFFERS_MAPPED : OFFERS_HOST)))
        return GCOMM_OK;

    struct direct direct = {lane, work, offers,
                            select_streaming(lane->layout, MAX(work->bytes, work->recv_bytes))};
    bool succeeds = true;
    if (work_combines(work))
        reduce_slice(&direct);
    else
        succeeds = (flags & OFFERS_MAPPED || (attach_is_safe() && knows_all_peers(&direct))) && move(&direct);
    /* What was moved in part can be moved again. */
    TRY(host_combine_bytes(lane, work->call, GCOMM_AND, &succeeds, sizeof succeeds));
    lane->cannot_attach |= !succeeds;
    *outcome = succeeds ? DIRECT_DONE : DIRECT_NOT_POSSIBLE;
    /* A rank whose call has failed may have reused its buffer meanwhile. */
    return standing_check(lane->channel.waiter.standing);
}
