/* The handshake and the framing of links between daemons, as listener and as caller. The owner must hear
 * exactly the messages that followed a right proof. */
#include "common/tcp_port.h"
#include "pmix-server/net/dialer.h"
#include "pmix-server/net/link.h"
#include "pmix-server/support.h"
#include "tests/fuzz/peer.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

#include <sys/socket.h>

enum kind {
    CALL,
    BE_DIALLED,
    SHAKE_HANDS, /* detail: an enum peer_flaw */
    WRITE,
    STOP_READING,
    HANG_UP,
    WAIT,
    CROWD, /* detail: how many silent callers */
    FAIL_DIALS,
    BE_PATIENT,
    CLOSE_ALL,
    KIND_COUNT,
};

/* A message's first byte tells the owner what to do. */
enum order {
    ECHO,
    REFUSE,
    CLOSE,
};

enum {
    PEER_COUNT = 4,
    MOST_IN_CROWD = 60,
};

struct record {
    bool has_strayed;
    size_t sent_size, heard_size; /* since its proof */
    char sent[SCRIPT_MAX_SIZE];
};

static struct peer peers[PEER_COUNT];
static struct record records[PEER_COUNT];
static bool has_proved[PEER_COUNT];
static int actor, crowd_size;

static bool on_message(struct link *link, struct message *message)
{
    struct record *record = &records[actor];
    struct peer_frame frame = {message->type, message->size};
    const char *expected = record->sent + record->heard_size;
    record->heard_size += sizeof frame + message->size;
    CHECK(has_proved[actor] && record->heard_size <= record->sent_size);
    CHECK(frame.type < MESSAGE_TYPE_COUNT && frame.size <= message_max_size(frame.type));
    CHECK(memcmp(expected, &frame, sizeof frame) == 0 &&
          memcmp(expected + sizeof frame, message->data, message->size) == 0);
    if (message->size && *message->data == ECHO)
        link_send(link, message->type, NULL, 0, message->data, message->size);
    if (message->size && *message->data == CLOSE)
        link_close(link);
    return !message->size || *message->data != REFUSE;
}

static void on_lost(struct link *link, int error)
{
}

static const struct link_owner owner = {on_message, on_lost};

/* A link that stays open has delivered all but a message that is incomplete, and could become a right one. */
static void check_delivery(void)
{
    const struct record *record = &records[actor];
    struct peer_frame frame;
    size_t left = record->sent_size - record->heard_size;
    if (world_has_daemon_exited() || !peers[actor].is_open || !has_proved[actor] || left < sizeof frame)
        return;
    memcpy(&frame, record->sent + record->heard_size, sizeof frame);
    CHECK(frame.type < MESSAGE_TYPE_COUNT && frame.size <= message_max_size(frame.type) &&
          left - sizeof frame < frame.size);
}

static void seat(int who, int fd, enum auth_role role)
{
    peers[who] = peer_open(fd, role);
    has_proved[who] = records[who].has_strayed = false;
    records[who].sent_size = records[who].heard_size = 0;
}

static void on_dial(unsigned port, int fd)
{
    seat((int)port, fd, AUTH_LISTENER);
}

static bool serve(void)
{
    bool is_busy = false;
    for (int who = 0; who < PEER_COUNT; who++)
        is_busy |= peer_hear(&peers[who]);
    return is_busy;
}

static void write_bytes(const struct action *action)
{
    struct record *record = &records[actor];
    peer_write(&peers[actor], action->data, action->head.size);
    record->has_strayed |= !peers[actor].has_sent_proof && action->head.size;
    memcpy(record->sent + record->sent_size, action->data, action->head.size);
    record->sent_size += action->head.size;
}

static void on_all_closed(void)
{
    event_base_loopbreak(support_loop);
}

static void act(const struct action *action)
{
    struct peer *peer = &peers[actor];
    unsigned detail = action->head.detail;
    switch ((enum kind)action->head.kind) {
    case CALL:
        seat(actor, world_call(WORLD_FIRST_PORT), AUTH_CALLER);
        break;
    case BE_DIALLED:
        link_send(link_dial(&(struct contact){.count = 1}, actor, &owner), MESSAGE_KNOCK, NULL, 0, NULL, 0);
        break;
    case SHAKE_HANDS:
        if (peer_shake_hands(peer, detail % PEER_FLAW_COUNT) && peer->has_sent_proof)
            has_proved[actor] = detail % PEER_FLAW_COUNT == PEER_HONEST && !records[actor].has_strayed;
        break;
    case WRITE:
        write_bytes(action);
        break;
    case STOP_READING:
        /* The daemon's answer to these last words fails. */
        if (peer->is_open)
            shutdown(peer->fd, SHUT_RD);
        write_bytes(action);
        break;
    case HANG_UP:
        peer_close(peer);
        break;
    case WAIT:
        world_wait(detail);
        break;
    case CROWD:
        for (; detail > 0 && crowd_size < MOST_IN_CROWD; detail--, crowd_size++)
            world_call(WORLD_FIRST_PORT);
        break;
    case FAIL_DIALS:
        world_fail_dials(detail, actor % 2);
        break;
    case BE_PATIENT:
        dialer_be_patient();
        link_start_heartbeat(2 + (int)detail);
        break;
    default:
        link_close_all(on_all_closed);
    }
}

static void play(const struct script *script)
{
    static const struct world_events events = {serve, on_dial};
    for (int who = 0; who < PEER_COUNT; who++)
        seat(who, -1, AUTH_CALLER);
    crowd_size = 0;
    world_begin(&events);
    link_listen(tcp_port_listen((struct port_range){0}, &(uint32_t){0}), &owner);
    for (size_t i = 0; i < script->count && !world_has_daemon_exited(); i++) {
        actor = script->actions[i].head.who % PEER_COUNT;
        act(&script->actions[i]);
        world_settle();
        check_delivery();
    }
    world_end();
}

static void add_link(enum kind opening, enum peer_flaw flaw)
{
    script_add(opening, 0, 0, NULL, 0);
    script_add(SHAKE_HANDS, 0, flaw, NULL, 0);
    script_add(SHAKE_HANDS, 0, flaw, NULL, 0);
}

static void add_message(enum kind kind, enum message_type type, enum order order)
{
    script_add(kind, 0, 0, &(struct peer_frame){type, 4}, sizeof(struct peer_frame));
    script_append((char[4]){(char)order}, 4);
}

static void sow(void)
{
    for (enum kind opening = CALL; opening <= BE_DIALLED; opening++) {
        add_link(opening, PEER_HONEST);
        add_message(WRITE, MESSAGE_TABLE, ECHO);
        add_message(WRITE, MESSAGE_NOTICE, CLOSE);
        add_link(opening, PEER_HONEST);
        add_message(STOP_READING, MESSAGE_REPORT, ECHO);
        add_link(opening, PEER_HONEST);
        script_add(CLOSE_ALL, 0, 0, NULL, 0);
        script_add(WAIT, 0, 2000, NULL, 0);
        script_end_seed(opening == CALL ? "honest-caller" : "honest-listener");
        for (enum peer_flaw flaw = PEER_WRONG_BIT; flaw < PEER_FLAW_COUNT; flaw++) {
            add_link(opening, flaw);
            add_message(WRITE, MESSAGE_END, REFUSE);
        }
        script_end_seed(opening == CALL ? "false-callers" : "false-listeners");
    }
    script_add(CROWD, 0, 40, NULL, 0);
    script_add(WAIT, 0, 11000, NULL, 0);
    script_end_seed("crowd");
    script_add(BE_PATIENT, 0, 5, NULL, 0);
    script_add(FAIL_DIALS, 1, 2, NULL, 0);
    script_add(BE_DIALLED, 0, 0, NULL, 0);
    script_add(WAIT, 0, 12000, NULL, 0);
    script_add(HANG_UP, 0, 0, NULL, 0);
    script_end_seed("host-down");
}

const struct target target = {KIND_COUNT, SCRIPT_MAX_ACTIONS, NULL, sow, play};
