#include "libgcomm/transport/verbs_link.h"

#include <string.h>

enum {
    MOST_READ_BYTES = 1 << 20,
};

/* Returns whether any of the stream's bytes are left in it. */
static bool copy_in(struct verbs_arrival *arrival, const char *slot, struct net_message *message)
{
    size_t call_bytes = MIN(arrival->end - arrival->start, message->call_left);
    size_t data_bytes = MIN(arrival->end - arrival->start - call_bytes, message->data_left);
    memcpy(net_call_rest(message), slot + arrival->start, call_bytes);
    if (data_bytes)
        memcpy(message->data, slot + arrival->start + call_bytes, data_bytes);
    net_advance(message, call_bytes + data_bytes);
    arrival->start += call_bytes + data_bytes;
    return arrival->start < arrival->end;
}

/* It takes no more than the caller has asked for, so no chunk is held from one message to the next. */
static void begin_intake(struct verbs_link *link, const char *body, const struct net_message *message)
{
    struct verbs_intake *intake = &link->receiver.intake;
    *intake = (struct verbs_intake){.to = message->data};
    memcpy(&intake->source, body, sizeof intake->source);
    size_t bytes = MIN(intake->source.bytes, message->data_left);
    size_t owned =
        intake->source.address ? verbs_link_find_owned(link, intake->to, bytes, false, intake->keys) : 0;
    intake->is_direct = owned;
    intake->bytes = owned ? owned : bytes;
}

static void consume_arrivals(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    struct verbs_receiver *receiver = &link->receiver;
    while (!net_is_done(message) && !receiver->intake.bytes && receiver->consumed != receiver->arrived) {
        struct verbs_arrival *arrival = &receiver->arrivals[receiver->consumed % VERBS_CREDITS];
        const char *slot = verbs_link_slot(link, arrival->slot).address;
        bool announces = ((const struct verbs_record *)slot)->kind == VERBS_ANNOUNCEMENT;
        *has_moved = true;
        if (copy_in(arrival, slot, message) || (announces && net_is_done(message)))
            return;
        if (announces && !message->call_left)
            begin_intake(link, slot + sizeof(struct verbs_record), message);
        verbs_link_reuse_slot(link, 0, arrival->slot);
        receiver->consumed++;
        receiver->owed_credits++;
    }
}

static void begin_read(struct verbs_link *link, struct verbs_piece *piece)
{
    const struct verbs_intake *intake = &link->receiver.intake;
    int rail = piece->grant.rail;
    struct verbs_local local = intake->is_direct
                                   ? (struct verbs_local){intake->to + intake->begun, intake->keys[rail]}
                                   : verbs_chunk_local(&piece->chunk);
    verbs_link_post(link, rail,
                    &(struct verbs_request){
                        VERBS_READ, verbs_id(VERBS_FOR_READ, piece->grant.number), local, piece->grant.bytes,
                        .remote = {intake->source.address + intake->begun, intake->source.keys[rail]}});
}

static void send_grant(struct verbs_link *link, struct verbs_piece *piece)
{
    struct verbs_remote chunk = verbs_remote_at(piece->chunk.region, piece->chunk.offset);
    piece->grant.address = chunk.address;
    piece->grant.key = chunk.key;
    memcpy(verbs_link_draft(link), &piece->grant, sizeof piece->grant);
    verbs_link_send_draft(link, VERBS_GRANT, sizeof piece->grant);
}

static size_t next_piece_bytes(const struct verbs_link *link)
{
    const struct verbs_intake *intake = &link->receiver.intake;
    size_t share = intake->is_direct ? MIN(howmany(intake->bytes, link->rail_count), MOST_READ_BYTES) : 0;
    return MIN(intake->bytes - intake->begun, MAX(share, VERBS_CHUNK_BYTES));
}

static void begin_pieces(struct verbs_link *link, bool *has_moved)
{
    struct verbs_intake *intake = &link->receiver.intake;
    struct verbs_pieces *pieces = &link->receiver.pieces;
    bool reads = intake->source.address;
    while (intake->begun < intake->bytes &&
           verbs_pieces_under_way(pieces) < (intake->is_direct ? VERBS_MOST_PIECES : VERBS_MOST_COPIES) &&
           (reads ? verbs_link_is_up(link) : verbs_link_draft(link) != NULL)) {
        struct verbs_piece *piece = verbs_piece_at(pieces, pieces->begun);
        size_t bytes = next_piece_bytes(link);
        *piece = (struct verbs_piece){.grant = {.bytes = bytes,
                                                .number = pieces->begun,
                                                .rail = pieces->begun % link->rail_count,
                                                .is_last = intake->begun + bytes == intake->bytes}};
        if (!(reads && intake->is_direct) &&
            !verbs_pool_take(link->rails[piece->grant.rail].card, reads ? VERBS_POOL_OWN : VERBS_POOL_GRANTED,
                             verbs_pieces_under_way(pieces), &piece->chunk))
            return;
        (reads ? begin_read : send_grant)(link, piece);
        pieces->begun++;
        intake->begun += bytes;
        *has_moved = true;
    }
}

static void retire_pieces(struct verbs_receiver *receiver, bool *has_moved)
{
    struct verbs_pieces *pieces = &receiver->pieces;
    for (; verbs_pieces_under_way(pieces); pieces->retired++) {
        struct verbs_piece *piece = verbs_piece_at(pieces, pieces->retired);
        if (!piece->is_complete)
            return;
        if (piece->chunk.pool)
            memcpy(receiver->intake.to + receiver->intake.retired, verbs_chunk_local(&piece->chunk).address,
                   piece->grant.bytes);
        verbs_pool_give_back(&piece->chunk);
        receiver->intake.retired += piece->grant.bytes;
        *has_moved = true;
    }
}

/* Returns whether the sender's card has the news, so that this rank may exit. */
static bool report_reads(struct verbs_link *link)
{
    struct verbs_intake *intake = &link->receiver.intake;
    char *body = intake->last_record ? NULL : verbs_link_draft(link);
    if (body) {
        memcpy(body, &(uint64_t){intake->bytes}, sizeof(uint64_t));
        verbs_link_send_draft(link, VERBS_TAKEN, sizeof(uint64_t));
        intake->last_record = link->records_posted;
    }
    return link->peer_has_left || (intake->last_record && link->records_completed >= intake->last_record);
}

static void advance_intake(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    struct verbs_intake *intake = &link->receiver.intake;
    retire_pieces(&link->receiver, has_moved);
    begin_pieces(link, has_moved);
    bool is_whole = intake->retired == intake->bytes;
    if (is_whole && intake->source.address && !report_reads(link))
        return;
    net_advance(message, intake->to + intake->retired - message->data);
    if (is_whole) {
        intake->bytes = 0;
        *has_moved = true;
    }
}

gcomm_status_t verbs_receive_some(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    struct verbs_receiver *receiver = &link->receiver;
    bool has_moved_here = false;
    if (link->is_halted)
        return GCOMM_ERR_PEER;
    verbs_link_poll(link);
    consume_arrivals(link, message, &has_moved_here);
    if (receiver->intake.bytes)
        advance_intake(link, message, &has_moved_here);
    if (receiver->owed_credits >= VERBS_CREDITS / 2 && verbs_link_draft(link))
        verbs_link_send_draft(link, VERBS_CREDIT, 0);
    *has_moved |= has_moved_here;
    return link->peer_has_left && !has_moved_here && !net_is_done(message) ? GCOMM_ERR_PEER : GCOMM_OK;
}
