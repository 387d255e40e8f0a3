#include "libgcomm/collective/host_rounds.h"

#include "libgcomm/collective/select.h"

/* A note has the blocks of all the others, from the next rank on. */
static gcomm_status_t deal_in_notes(struct shm *shm, struct call call, const char *send, size_t stride,
                                    size_t bytes, const struct mover *mover, char **received)
{
    size_t total = (shm->size - 1) * bytes;
    char *note = shm_note_data(shm, shm->rank, shm->round + 1, total);
    for (int turn = 1; turn < shm->size; turn++)
        TRY(mover_copy(mover, MOVE_FROM_USER, note + (turn - 1) * bytes, send + shm_after(shm, turn) * stride,
                       bytes, false));
    TRY(shm_round(shm, call));
    for (int turn = 1; turn < shm->size; turn++) {
        int peer = shm_after(shm, turn);
        received[peer] = shm_note_data(shm, peer, shm->round, total) + (shm->size - 1 - turn) * bytes;
        __builtin_prefetch(received[peer]);
    }
    shm_claim_next_note(shm, total);
    return GCOMM_OK;
}

gcomm_status_t host_deal(struct lane *lane, struct call call, const char *send, size_t stride, size_t bytes,
                         const struct mover *mover, char **received)
{
    struct shm *shm = &lane->shm;
    received[shm->rank] = (char *)send + shm->rank * stride;
    if (select_deals_in_notes(lane->layout, bytes))
        return deal_in_notes(shm, call, send, stride, bytes, mover, received);
    for (int turn = 1; turn < shm->size; turn++) {
        int peer = shm_after(shm, turn);
        TRY(mover_copy(mover, MOVE_FROM_USER, shm_box(shm, peer), send + peer * stride, bytes, false));
    }
    TRY(shm_swap_boxes(shm, call));
    for (int turn = 1; turn < shm->size; turn++) {
        int peer = shm_after(shm, turn);
        received[peer] = shm_box(shm, peer);
        cpu_prefetch_for_writing(received[peer]);
    }
    return GCOMM_OK;
}

gcomm_status_t host_alltoall(struct lane *lane, const struct work *work, const struct mover *mover)
{
    TRY(lane_connect(lane));
    const struct shm *shm = &lane->shm;
    bool streaming = select_streaming(lane->layout, work->recv_bytes);
    char *received[shm->size];
    size_t offset = 0;
    do {
        size_t bytes = MIN(work->bytes - offset, host_deal_limit(shm));
        TRY(host_deal(lane, work->call, work->send + offset, work->bytes, bytes, mover, received));
        for (int turn = 0; turn < shm->size; turn++) {
            int peer = shm_after(shm, turn);
            TRY(mover_copy(mover, turn ? MOVE_TO_USER : MOVE_WITHIN_USER,
                           work->recv + peer * work->bytes + offset, received[peer], bytes, streaming));
        }
        offset += bytes;
    } while (offset < work->bytes);
    return GCOMM_OK;
}

gcomm_status_t host_allgather(struct lane *lane, const struct work *work, const struct mover *mover)
{
    TRY(lane_connect(lane));
    struct shm *shm = &lane->shm;
    bool streaming = select_streaming(lane->layout, work->recv_bytes);
    const char *sources[shm->size];
    size_t offset = 0;
    do {
        struct span own = span_part(work_span_to(work, shm->rank), offset, shm->note_bytes);
        sources[0] = work->send + own.offset;
        TRY(mover_copy(mover, MOVE_FROM_USER, shm_note_data(shm, shm->rank, shm->round + 1, own.bytes),
                       sources[0], own.bytes, false));
        TRY(shm_round(shm, work->call));
        for (int turn = 1; turn < shm->size; turn++) {
            int peer = shm_after(shm, turn);
            sources[turn] = shm_note_data(
                shm, peer, shm->round, span_part(work_span_from(work, peer), offset, shm->note_bytes).bytes);
            __builtin_prefetch(sources[turn]);
        }
        shm_claim_next_note(shm, own.bytes);
        for (int turn = 0; turn < shm->size; turn++) {
            struct span part = span_part(work_span_from(work, shm_after(shm, turn)), offset, shm->note_bytes);
            TRY(mover_copy(mover, turn ? MOVE_TO_USER : MOVE_WITHIN_USER, work->recv + part.offset,
                           sources[turn], part.bytes, streaming));
        }
        offset += shm->note_bytes;
    } while (offset < work->bytes);
    return GCOMM_OK;
}
