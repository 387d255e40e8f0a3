#include "libgcomm/transport/verbs_link.h"

#include "common/clock.h"
#include "libgcomm/transport/verbs_owned.h"

#include <stdlib.h>
#include <string.h>

enum {
    POLL_BATCH = 16,
    /* The kernel takes a dying peer's memory from its card before it closes the socket. */
    DYING_MS = 3000,
    /* A card gives up sooner, unless its timers are coarse or its driver is stuck. */
    STALL_SECONDS = 30,
};

_Static_assert((int)VERBS_RECEIVE_SLOTS <= VERBS_RAIL_DEPTH &&
                   VERBS_SEND_SLOTS + VERBS_MOST_COPIES + VERBS_MOST_PIECES <= VERBS_RAIL_DEPTH,
               "a rail's queues could overflow");

static void note_failure(struct verbs_link *link, int rail, const char *failure)
{
    if (link->failure)
        return;
    link->failure = failure;
    link->failed_rail = rail;
    link->failed_ns = clock_now_ns();
}

/* The other rails get only writes, which use up a receive but not its memory. */
void verbs_link_reuse_slot(struct verbs_link *link, int rail, uint32_t slot)
{
    if (!link->failure && verbs_rail_post_receive(&link->rails[rail], verbs_id(VERBS_FOR_RECEIVE, slot),
                                                  verbs_link_slot(link, slot), rail ? 0 : VERBS_SLOT_BYTES))
        note_failure(link, rail, "the card refused a receive");
}

gcomm_status_t verbs_link_start(struct verbs_link *link)
{
    TRY(verbs_region_allocate(link->rails->card,
                              (size_t)(VERBS_RECEIVE_SLOTS + VERBS_SEND_SLOTS) * VERBS_SLOT_BYTES, 0,
                              &link->slots));
    link->sender.credits = VERBS_CREDITS;
    for (int rail = 0; rail < link->rail_count; rail++)
        for (uint32_t slot = 0; slot < (rail ? VERBS_MOST_COPIES : VERBS_RECEIVE_SLOTS); slot++)
            verbs_link_reuse_slot(link, rail, slot);
    return GCOMM_OK;
}

void verbs_link_post(struct verbs_link *link, int rail, const struct verbs_request *request)
{
    if (verbs_rail_post(&link->rails[rail], request))
        note_failure(link, rail, "the card refused a request");
    link->requests_under_way[rail]++;
}

static struct verbs_local next_send_slot(const struct verbs_link *link)
{
    return verbs_link_slot(link, VERBS_RECEIVE_SLOTS + link->records_posted % VERBS_SEND_SLOTS);
}

char *verbs_link_draft(const struct verbs_link *link)
{
    if (!verbs_link_is_up(link) || link->records_posted - link->records_completed == VERBS_SEND_SLOTS)
        return NULL;
    return next_send_slot(link).address + sizeof(struct verbs_record);
}

void verbs_link_send_draft(struct verbs_link *link, enum verbs_record_kind kind, size_t body_bytes)
{
    struct verbs_record record = {kind, link->receiver.owed_credits};
    struct verbs_request request = {VERBS_SEND, verbs_id(VERBS_FOR_RECORD, 0), next_send_slot(link),
                                    .bytes = sizeof record + body_bytes};
    memcpy(request.local.address, &record, sizeof record);
    link->receiver.owed_credits = 0;
    link->records_posted++;
    verbs_link_post(link, 0, &request);
}

/* From here on, each returns false for what no gcomm would send. */
static bool take_arrival(struct verbs_receiver *receiver, struct verbs_arrival arrival)
{
    if (arrival.start > arrival.end || receiver->arrived - receiver->consumed == VERBS_CREDITS)
        return false;
    receiver->arrivals[receiver->arrived++ % VERBS_CREDITS] = arrival;
    return true;
}

static bool take_grant(struct verbs_link *link, const char *body)
{
    struct verbs_sender *sender = &link->sender;
    struct verbs_grant grant;
    memcpy(&grant, body, sizeof grant);
    if (!sender->is_announced || sender->has_last_grant || grant.rail >= link->rail_count || !grant.bytes ||
        grant.bytes > MIN(sender->unclaimed, VERBS_CHUNK_BYTES) ||
        sender->granted - sender->pieces.retired == VERBS_MOST_PIECES)
        return false;
    *verbs_piece_at(&sender->pieces, sender->granted++) = (struct verbs_piece){.grant = grant};
    sender->unclaimed -= grant.bytes;
    sender->has_last_grant = grant.is_last;
    return true;
}

static bool take_taken(struct verbs_sender *sender, const char *body)
{
    uint64_t bytes;
    memcpy(&bytes, body, sizeof bytes);
    if (!sender->is_announced || sender->granted != sender->pieces.retired || bytes > sender->unclaimed)
        return false;
    sender->taken = bytes;
    sender->is_announced = false;
    return true;
}

static bool take_record(struct verbs_link *link, uint32_t slot, uint32_t bytes)
{
    const char *start = verbs_link_slot(link, slot).address;
    struct verbs_record record;
    memcpy(&record, start, sizeof record);
    if (bytes < sizeof record || record.credits > VERBS_CREDITS - link->sender.credits)
        return false;
    link->sender.credits += record.credits;
    if (record.kind == VERBS_DATA || record.kind == VERBS_ANNOUNCEMENT) {
        size_t head = sizeof record + (record.kind == VERBS_DATA ? 0 : sizeof(struct verbs_announcement));
        return take_arrival(&link->receiver, (struct verbs_arrival){slot, head, bytes});
    }
    bool is_right = record.kind == VERBS_GRANT   ? take_grant(link, start + sizeof record)
                    : record.kind == VERBS_TAKEN ? take_taken(&link->sender, start + sizeof record)
                                                 : record.kind == VERBS_CREDIT;
    verbs_link_reuse_slot(link, 0, slot);
    return is_right;
}

static bool take_write(struct verbs_link *link, int rail, uint32_t slot, const struct ibv_wc *completion)
{
    struct verbs_pieces *pieces = &link->receiver.pieces;
    uint32_t number = ntohl(completion->imm_data);
    struct verbs_piece *piece = verbs_piece_at(pieces, number);
    verbs_link_reuse_slot(link, rail, slot);
    if (number - pieces->retired >= verbs_pieces_under_way(pieces) || link->receiver.intake.source.address ||
        piece->grant.rail != rail)
        return false;
    return piece->is_complete = true;
}

static bool take_completion(struct verbs_link *link, int rail, const struct ibv_wc *completion)
{
    enum verbs_purpose purpose = completion->wr_id >> 32;
    uint32_t index = (uint32_t)completion->wr_id;
    if (purpose == VERBS_FOR_RECEIVE)
        return completion->opcode == IBV_WC_RECV_RDMA_WITH_IMM
                   ? take_write(link, rail, index, completion)
                   : !rail && take_record(link, index, completion->byte_len);
    link->requests_under_way[rail]--;
    link->stalled_ns = 0;
    if (purpose == VERBS_FOR_RECORD)
        link->records_completed++;
    else
        verbs_piece_at(purpose == VERBS_FOR_WRITE ? &link->sender.pieces : &link->receiver.pieces, index)
            ->is_complete = true;
    return true;
}

void verbs_link_poll(struct verbs_link *link)
{
    bool has_pieces =
        verbs_pieces_under_way(&link->sender.pieces) || verbs_pieces_under_way(&link->receiver.pieces);
    for (int rail = 0; rail < (has_pieces ? link->rail_count : 1); rail++) {
        struct ibv_wc completions[POLL_BATCH];
        for (int count = POLL_BATCH; count == POLL_BATCH;) {
            if ((count = verbs_rail_poll(&link->rails[rail], completions, POLL_BATCH)) < 0)
                note_failure(link, rail, "the card has failed");
            for (int i = 0; i < count; i++) {
                if (completions[i].status != IBV_WC_SUCCESS)
                    note_failure(link, rail, ibv.wc_status_str(completions[i].status));
                else if (!take_completion(link, rail, &completions[i]))
                    note_failure(link, rail, "a garbled message");
            }
        }
    }
}

size_t verbs_link_find_owned(const struct verbs_link *link, const char *address, size_t bytes, bool for_peer,
                             uint32_t keys[VERBS_MAX_RAILS])
{
    for (int rail = 0; rail < link->rail_count; rail++) {
        const struct ibv_mr *region = verbs_owned_find(link->roster, link->rails[rail].card, address);
        if (!region)
            return 0;
        bytes = MIN(bytes, (size_t)((char *)region->addr + region->length - address));
        keys[rail] = for_peer ? region->rkey : region->lkey;
    }
    return bytes;
}

/* A request needs only the two cards, so a peer that is slow or stopped cannot stall one. */
static void look_at_requests(struct verbs_link *link)
{
    int64_t now_ns = clock_now_ns();
    verbs_link_poll(link);
    for (int rail = 0; rail < link->rail_count; rail++) {
        if (!link->requests_under_way[rail])
            continue;
        standing_note_data_in_flight();
        if (!link->stalled_ns)
            link->stalled_ns = now_ns;
        if (now_ns - link->stalled_ns >= STALL_SECONDS * 1000000000LL)
            note_failure(link, rail, "no answer");
    }
}

gcomm_status_t verbs_check_path(struct verbs_link *link, bool peer_has_left)
{
    const struct roster *roster = link->roster;
    link->peer_has_left = peer_has_left;
    if (peer_has_left || link->is_halted)
        return GCOMM_OK;
    look_at_requests(link);
    if (!link->failure)
        return GCOMM_OK;
    standing_note_data_in_flight();
    if (clock_now_ns() - link->failed_ns < DYING_MS * 1000000LL)
        return GCOMM_OK;
    const struct verbs_rail *rail = &link->rails[link->failed_rail];
    return FAIL(GCOMM_ERR_SYSTEM,
                "the path from %s on %s to %s on %s, the node of rank %d, has broken (%s); check the cards "
                "and the network between them",
                verbs_card_name(rail->card), roster_node_name(roster, roster->rank), rail->peers_card,
                roster_node_name(roster, link->peer), link->peer, link->failure);
}

void verbs_halt(struct verbs_link *link)
{
    for (int rail = 0; rail < link->rail_count; rail++)
        verbs_rail_close(&link->rails[rail]);
    for (int i = 0; i < VERBS_MOST_PIECES; i++) {
        verbs_pool_give_back(&link->sender.pieces.ring[i].chunk);
        verbs_pool_give_back(&link->receiver.pieces.ring[i].chunk);
    }
    verbs_region_free(&link->slots);
    link->is_halted = true;
}

void verbs_close(struct verbs_link *link)
{
    verbs_halt(link);
    free(link);
}
