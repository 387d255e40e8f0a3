/* What a peer that has the step's key says about verbs: its half of a handshake, and then its records. None
 * may make a rank touch memory outside a message, overrun a queue, or keep a chunk or a registration. */
#include "libgcomm/transport/verbs_handshake.h"
#include "libgcomm/transport/verbs_link.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/verbs_stand_in.h"

#include <search.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum kind {
    SHAKE,   /* who: whether the rank calls. detail: which of the cards' calls fail */
    RECORD,  /* who: the card */
    WRITE,   /* who: the card. detail: the piece */
    SEND,    /* detail: the size of a new message. who: whether it is in the library's own memory */
    RECEIVE, /* the same */
    LOOK,    /* who: whether the peer has left */
    KIND_COUNT,
};

enum {
    SIZE_UNIT = 8,
    LARGE = 20000, /* units */
};

struct way {
    struct net_message message;
    char *buffer;
    bool is_lent;
};

static struct roster roster = {.transport = TRANSPORT_TRY_VERBS, .nics = "card0,card1", .daemon = -1};
static struct verbs_ports own_ports;
static struct verbs_link *current;
static struct way ways[2];

/* One input's failures must not rule out the next one's routes. */
WRAP(tsearch);
void *wrapped_tsearch(const void *key, void **root, int (*compare)(const void *, const void *))
{
    return NULL;
}

static void prepare(void)
{
    struct step_table *table = calloc(1, step_table_size(1, 2));
    roster.board = aligned_alloc(BOARD_LINE_BYTES, roundup(board_size(1, 2), BOARD_LINE_BYTES));
    CHECK(table && roster.board);
    table->rank_count = 2;
    table->node_count = 1;
    roster.table = table;
    roster.seat = ((struct board *)memset(roster.board, 0, board_size(1, 2)))->seats;
    CHECK(verbs_cards_list(&roster, &own_ports) == VERBS_USABLE);
    for (int card = 0; card < STAND_IN_CARDS; card++)
        CHECK(verbs_pool_prepare(verbs_card_of_port(card)) == GCOMM_OK);
}

static void drop_message(struct way *way)
{
    if (way->is_lent)
        verbs_reclaim_memory(way->buffer);
    free(way->buffer);
    *way = (struct way){0};
}

static void close_link(void)
{
    if (current)
        verbs_close(current);
    current = NULL;
    drop_message(&ways[0]);
    drop_message(&ways[1]);
    CHECK(stand_in_is_clean());
    for (int i = 0; i < STAND_IN_CARDS * VERBS_POOL_KINDS; i++) {
        struct verbs_chunk chunks[VERBS_POOL_CHUNKS];
        for (int j = 0; j < VERBS_POOL_CHUNKS; j++)
            CHECK(verbs_pool_take(verbs_card_of_port(i / VERBS_POOL_KINDS), i % VERBS_POOL_KINDS, false,
                                  &chunks[j]));
        for (int j = 0; j < VERBS_POOL_CHUNKS; j++)
            verbs_pool_give_back(&chunks[j]);
    }
}

static void shake(const struct action *action)
{
    struct standing standing = {&roster, .slot = roster.seat->teams};
    int ends[2];
    close_link();
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(write(ends[0], action->data, action->head.size) == (ssize_t)action->head.size);
    shutdown(ends[0], SHUT_WR);
    stand_in_plan_failures(action->head.detail);
    bool is_made = action->head.who & 1
                       ? verbs_dial((struct waiter){&standing, BOARD_HOST}, 1, ends[1], &current) == GCOMM_OK
                       : verbs_answer(&roster, ends[1], &current);
    CHECK(is_made || !current);
    close(ends[0]);
    close(ends[1]);
}

static void move(const struct action *action)
{
    struct way *way = &ways[action->head.kind == RECEIVE];
    if (net_is_done(&way->message)) {
        bool is_lent = action->head.who & 1;
        size_t bytes = (size_t)action->head.detail * SIZE_UNIT + 1;
        size_t room = is_lent ? roundup(bytes, (size_t)getpagesize()) : bytes;
        drop_message(way);
        char *buffer = calloc(1, room);
        CHECK(buffer && (!is_lent || verbs_lend_memory(buffer, room) == GCOMM_OK));
        *way = (struct way){{.call_left = sizeof(struct call), buffer, bytes}, buffer, is_lent};
    }
    size_t left = way->message.data_left;
    (action->head.kind == SEND ? verbs_send_some : verbs_receive_some)(current, &way->message,
                                                                       &(bool){false});
    CHECK(way->message.data_left <= left);
}

static void play(const struct script *script)
{
    for (const struct action *action = script->actions; action < script->actions + script->count; action++) {
        int card = action->head.who % STAND_IN_CARDS;
        if (action->head.kind == SHAKE)
            shake(action);
        else if (action->head.kind == RECORD)
            stand_in_deliver_record(card, action->data, action->head.size);
        else if (action->head.kind == WRITE)
            stand_in_deliver_write(card, action->head.detail);
        else if (current && action->head.kind == LOOK)
            verbs_check_path(current, action->head.who & 1);
        else if (current)
            move(action);
    }
    close_link();
}

static void add_handshake(bool calls, uint64_t failed_routes)
{
    struct verbs_report report = {failed_routes, .cause = "no answer"};
    script_add(SHAKE, calls, 0, &(struct verbs_offer){.rank = 1, .ports = own_ports},
               sizeof(struct verbs_offer));
    script_append(&(struct verbs_route_set){0}, sizeof(struct verbs_route_set));
    for (int i = 0; i < (failed_routes ? 6 : 4); i++)
        script_append(i % 3 == 2 ? &report : &(struct verbs_report){0}, sizeof report);
    script_append("", VERBS_LAST_WORD_BYTES);
}

static void add_record(enum verbs_record_kind kind, const void *body, size_t size)
{
    script_add(RECORD, 0, 0, &(struct verbs_record){.kind = kind}, sizeof(struct verbs_record));
    script_append(body, size);
}

static void add_moves(enum kind kind, bool is_lent)
{
    for (int i = 0; i < 3; i++)
        script_add(kind, is_lent, LARGE, "", 0);
}

static void add_announcement(uint64_t address, bool is_lent)
{
    add_record(VERBS_ANNOUNCEMENT,
               &(struct verbs_announcement){.bytes = LARGE * SIZE_UNIT + 1, .address = address},
               sizeof(struct verbs_announcement));
    script_append(&(struct call){0}, sizeof(struct call));
    add_moves(RECEIVE, is_lent);
}

static void sow(void)
{
    add_handshake(true, 3);
    script_end_seed("no-route");

    add_handshake(true, 0);
    add_moves(SEND, true);
    add_record(VERBS_GRANT, &(struct verbs_grant){.bytes = 100, .rail = 1, .is_last = true},
               sizeof(struct verbs_grant));
    add_moves(SEND, true);
    add_record(VERBS_TAKEN, &(uint64_t){LARGE * SIZE_UNIT - 200}, sizeof(uint64_t));
    add_moves(SEND, true);
    script_add(LOOK, true, 0, "", 0);
    script_end_seed("sender");

    add_handshake(false, 0);
    add_announcement(0, false);
    for (int piece = 0; piece < 3; piece++)
        script_add(WRITE, piece, piece, "", 0);
    script_add(RECEIVE, 0, 0, "", 0);
    add_announcement(1, true);
    add_announcement(1, false);
    add_record(VERBS_DATA, "a call of 16 bytes, and more", 20);
    script_add(RECEIVE, 0, 0, "", 0);
    script_end_seed("receiver");
}

const struct target target = {KIND_COUNT, 40, prepare, sow, play};
