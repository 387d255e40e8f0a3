#include "libgcomm/transport/verbs_link.h"

#include <string.h>

enum {
    /* Up to here a message needs no answer from the receiver, and so need not wait for its call. */
    EAGER_BYTES = 16 << 10,
    BODY_BYTES = VERBS_SLOT_BYTES - sizeof(struct verbs_record),
};

static size_t copy_out(struct net_message *message, char *to, size_t data_bytes)
{
    size_t call_bytes = message->call_left;
    memcpy(to, net_call_rest(message), call_bytes);
    if (data_bytes)
        memcpy(to + call_bytes, message->data, data_bytes);
    net_advance(message, call_bytes + data_bytes);
    return call_bytes + data_bytes;
}

static void announce(struct verbs_link *link, struct net_message *message, char *body)
{
    struct verbs_announcement announcement = {0};
    size_t readable = verbs_link_find_owned(link, message->data, message->data_left, true, announcement.keys);
    announcement.bytes = link->sender.unclaimed = readable ? readable : message->data_left;
    announcement.address = readable ? (uintptr_t)message->data : 0;
    link->sender.is_announced = true;
    memcpy(body, &announcement, sizeof announcement);
    verbs_link_send_draft(link, VERBS_ANNOUNCEMENT,
                          sizeof announcement + copy_out(message, body + sizeof announcement, 0));
}

static void send_records(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    struct verbs_sender *sender = &link->sender;
    for (char *body; !net_is_done(message) && !sender->is_announced && sender->credits &&
                     (body = verbs_link_draft(link));) {
        if (message->data_left > EAGER_BYTES)
            announce(link, message, body);
        else
            verbs_link_send_draft(
                link, VERBS_DATA,
                copy_out(message, body, MIN(message->data_left, BODY_BYTES - message->call_left)));
        sender->credits--;
        sender->last_record = link->records_posted;
        *has_moved = true;
    }
}

static void write_pieces(struct verbs_link *link, const struct net_message *message, bool *has_moved)
{
    struct verbs_sender *sender = &link->sender;
    struct verbs_pieces *pieces = &sender->pieces;
    while (pieces->begun != sender->granted && verbs_pieces_under_way(pieces) < VERBS_MOST_COPIES &&
           verbs_link_is_up(link)) {
        struct verbs_piece *piece = verbs_piece_at(pieces, pieces->begun);
        const struct verbs_grant *grant = &piece->grant;
        if (!verbs_pool_take(link->rails[grant->rail].card, VERBS_POOL_OWN, verbs_pieces_under_way(pieces),
                             &piece->chunk))
            return;
        struct verbs_local chunk = verbs_chunk_local(&piece->chunk);
        memcpy(chunk.address, message->data + sender->writing, grant->bytes);
        verbs_link_post(link, grant->rail,
                        &(struct verbs_request){VERBS_WRITE_AND_TELL,
                                                verbs_id(VERBS_FOR_WRITE, pieces->begun++),
                                                chunk,
                                                grant->bytes,
                                                {grant->address, grant->key},
                                                .operand = grant->number});
        sender->writing += grant->bytes;
        *has_moved = true;
    }
}

/* The message moves only now, though its bytes were copied earlier: a caller that is done with it might not
 * poll again, and the chunks would stay taken. A peer may leave before its card has acknowledged the last. */
static void retire_pieces(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    struct verbs_sender *sender = &link->sender;
    struct verbs_pieces *pieces = &sender->pieces;
    for (; verbs_pieces_under_way(pieces); pieces->retired++) {
        struct verbs_piece *piece = verbs_piece_at(pieces, pieces->retired);
        if (!piece->is_complete && !(link->peer_has_left && sender->writing == message->data_left))
            return;
        verbs_pool_give_back(&piece->chunk);
        net_advance(message, piece->grant.bytes);
        sender->writing -= piece->grant.bytes;
        if (piece->grant.is_last)
            sender->is_announced = sender->has_last_grant = false;
        *has_moved = true;
    }
}

gcomm_status_t verbs_send_some(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    struct verbs_sender *sender = &link->sender;
    if (link->is_halted)
        return GCOMM_ERR_PEER;
    /* First, so that a small message leaves at once. */
    if (!sender->taken)
        send_records(link, message, has_moved);
    verbs_link_poll(link);
    if (sender->taken) {
        net_advance(message, sender->taken);
        sender->taken = 0;
        *has_moved = true;
    }
    retire_pieces(link, message, has_moved);
    write_pieces(link, message, has_moved);
    return link->peer_has_left && !net_is_done(message) ? GCOMM_ERR_PEER : GCOMM_OK;
}

bool verbs_has_sent_all(const struct verbs_link *link)
{
    return link->records_completed >= link->sender.last_record || link->peer_has_left;
}
