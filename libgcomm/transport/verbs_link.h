/* A link's state, and the records that its ends send each other on its first rail.
 *
 * Few bytes travel in the records themselves. Many are announced, and the receiver takes as many of them as
 * it has room for, in pieces that go round the rails: it reads them, or grants chunks for the sender to
 * write. Whatever it has left is announced again. */
#pragma once

#include "libgcomm/transport/verbs.h"
#include "libgcomm/transport/verbs_pool.h"
#include "libgcomm/transport/verbs_rail.h"

enum {
    VERBS_SLOT_BYTES = 4096,
    VERBS_CREDITS = 8,
    VERBS_SEND_SLOTS = 8,
    VERBS_MOST_COPIES = 4, /* pieces that hold a chunk */
    VERBS_MOST_PIECES = 2 * VERBS_MOST_COPIES,
    /* For all that can arrive while a rank does not look: records with a credit, two that return half of the
     * credits each, grants or one TAKEN, and the peer's writes. */
    VERBS_RECEIVE_SLOTS = VERBS_CREDITS + 2 + VERBS_MOST_COPIES + VERBS_MOST_COPIES,
};

enum verbs_record_kind {
    /* These take a credit, and stay in their slot until the stream gets to them. Bytes of it follow them. */
    VERBS_DATA,
    VERBS_ANNOUNCEMENT,
    /* These are dealt with on arrival. */
    VERBS_CREDIT,
    VERBS_GRANT,
    VERBS_TAKEN,
};

struct verbs_record {
    uint32_t kind;
    uint32_t credits; /* that it returns */
};

/* Of bytes that come after those in the record. */
struct verbs_announcement {
    uint64_t bytes;
    uint64_t address; /* 0 if they cannot be read */
    uint32_t keys[VERBS_MAX_RAILS];
};

struct verbs_grant {
    uint64_t address;
    uint32_t key, bytes;
    uint32_t number; /* of the receiver's piece */
    uint16_t rail, is_last;
};

struct verbs_piece {
    struct verbs_chunk chunk;
    struct verbs_grant grant; /* only `bytes` and `rail`, for a read */
    bool is_complete;
};

/* Pieces are numbered, begun and retired in the order of the stream, but rails complete them in any. */
struct verbs_pieces {
    struct verbs_piece ring[VERBS_MOST_PIECES];
    uint32_t begun, retired;
};

struct verbs_sender {
    uint32_t credits;
    uint64_t last_record; /* the count of records that ends with the stream's last */
    bool is_announced, has_last_grant;
    size_t unclaimed; /* of what is announced */
    size_t taken;     /* by reads, and not yet passed on to the message */
    size_t writing;   /* the bytes of pieces that are begun and not retired */
    uint32_t granted; /* counts pieces */
    struct verbs_pieces pieces;
};

struct verbs_receiver {
    struct verbs_arrival {
        uint32_t slot, start, end; /* the stream's bytes that are left in it */
    } arrivals[VERBS_CREDITS];
    uint32_t arrived, consumed, owed_credits;

    /* What it is taking of an announcement, if `bytes` is not 0. */
    struct verbs_intake {
        struct verbs_announcement source;
        char *to;
        size_t bytes, begun, retired;
        bool is_direct; /* the cards read into `to` */
        uint32_t keys[VERBS_MAX_RAILS];
        uint64_t last_record; /* the count of records that ends with its TAKEN, or 0 */
    } intake;
    struct verbs_pieces pieces;
};

struct verbs_link {
    const struct roster *roster;
    int peer;
    int rail_count;
    struct verbs_rail rails[VERBS_MAX_RAILS];
    struct ibv_mr *slots; /* for receiving, then for sending */
    uint64_t records_posted, records_completed;
    int requests_under_way[VERBS_MAX_RAILS];
    int64_t stalled_ns; /* the first look at requests since the last completion, or 0 */
    struct verbs_sender sender;
    struct verbs_receiver receiver;

    bool peer_has_left, is_halted;
    const char *failure; /* the first; nothing is posted after it, but what has arrived stays good */
    int failed_rail;
    int64_t failed_ns;
};

/* What a request's id says, above its index. */
enum verbs_purpose {
    VERBS_FOR_RECEIVE,
    VERBS_FOR_RECORD,
    VERBS_FOR_WRITE,
    VERBS_FOR_READ,
};

static inline uint64_t verbs_id(enum verbs_purpose purpose, uint32_t index)
{
    return (uint64_t)purpose << 32 | index;
}

static inline struct verbs_piece *verbs_piece_at(struct verbs_pieces *pieces, uint32_t number)
{
    return &pieces->ring[number % VERBS_MOST_PIECES];
}

static inline uint32_t verbs_pieces_under_way(const struct verbs_pieces *pieces)
{
    return pieces->begun - pieces->retired;
}

static inline struct verbs_local verbs_link_slot(const struct verbs_link *link, uint32_t slot)
{
    return verbs_local_at(link->slots, (size_t)slot * VERBS_SLOT_BYTES);
}

static inline bool verbs_link_is_up(const struct verbs_link *link)
{
    return !link->failure && !link->peer_has_left;
}

/* Once its rails are proven, and before the peer sends. */
gcomm_status_t verbs_link_start(struct verbs_link *link);

/* Takes in whatever the cards have completed. */
void verbs_link_poll(struct verbs_link *link);

/* Returns where the next record's body goes, or NULL if none can be sent now. */
char *verbs_link_draft(const struct verbs_link *link);

void verbs_link_send_draft(struct verbs_link *link, enum verbs_record_kind kind, size_t body_bytes);

void verbs_link_post(struct verbs_link *link, int rail, const struct verbs_request *request);

void verbs_link_reuse_slot(struct verbs_link *link, int rail, uint32_t slot);

/* Finds the library's own memory at `address` on every rail's card, and returns how much of `bytes` lies
 * there, or 0. It gives the keys for the peer's cards, or for the rank's own. */
size_t verbs_link_find_owned(const struct verbs_link *link, const char *address, size_t bytes, bool for_peer,
                             uint32_t keys[VERBS_MAX_RAILS]);
