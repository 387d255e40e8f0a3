/* Links between ranks: a greeting at the progress thread, and at a caller the answer and the first message.
 * Only the right proof, for the right rank and program, may open one. */
#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/dial.h"
#include "libgcomm/transport/greeting.h"
#include "libgcomm/transport/net.h"
#include "tests/fuzz/target.h"

#include <errno.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <sys/un.h>
#include <unistd.h>

enum kind {
    GREET,  /* detail: where the bytes are split in two */
    LINGER, /* detail: how many callers send these bytes and stay */
    ANSWER,
    KIND_COUNT,
};

/* The bits of an action's `who`. */
enum {
    IS_SIGNED = 1,
    IS_LOCAL = 2,
};

enum {
    OWN_RANK = 1,
    GENERATION = 2,
    MOST_LINGERING = 140,
    MESSAGE_BYTES = 8,
};

static struct roster roster = {.rank = OWN_RANK, .generation = GENERATION, .daemon = -1};
static struct progress *progress;
static const struct auth_nonce nonce = {{7}};
static int dialled = -1;
static char bytes[SCRIPT_MAX_SIZE];

/* So that an answer can be signed before the greeting is sent. */
void randombytes_buf(void *const buf, const size_t size)
{
    memcpy(buf, &nonce, size);
}

WRAP(local_socket_connect);
int wrapped_local_socket_connect(const char *name)
{
    int fd = dialled;
    dialled = -1;
    errno = ECONNREFUSED;
    return fd;
}

/* Nobody sleeps before dialling again. */
WRAP(poll);
int wrapped_poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    return count ? real_poll(fds, count, timeout_ms) : 0;
}

static int open_listener(int type)
{
    int fd = socket(AF_UNIX, type | SOCK_NONBLOCK, 0);
    CHECK(bind(fd, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) == 0 &&
          listen(fd, SOMAXCONN) == 0);
    return fd;
}

static void prepare(void)
{
    struct step_table *table = calloc(1, step_table_size(1, 2));
    roster.board = aligned_alloc(BOARD_LINE_BYTES, roundup(board_size(1, 2), BOARD_LINE_BYTES));
    CHECK(table && roster.board);
    *table = (struct step_table){2, 1, {{1}}};
    roster.table = table;
    roster.seat = ((struct board *)memset(roster.board, 0, board_size(1, 2)))->seats;
    roster.departures = board_departures(roster.board, 1);
    roster.local_listener = open_listener(SOCK_SEQPACKET);
    roster.tcp_listener = open_listener(SOCK_STREAM);
    CHECK(progress_start(&roster, &progress) == GCOMM_OK);
}

static int call_rank(bool is_local, struct auth_nonce *challenge)
{
    struct sockaddr_un address;
    socklen_t size = sizeof address;
    int fd = socket(AF_UNIX, is_local ? SOCK_SEQPACKET : SOCK_STREAM, 0);
    getsockname(is_local ? roster.local_listener : roster.tcp_listener, (struct sockaddr *)&address, &size);
    CHECK(connect(fd, (struct sockaddr *)&address, size) == 0 &&
          TEMP_FAILURE_RETRY(read(fd, challenge, sizeof *challenge)) == sizeof *challenge);
    return fd;
}

static void send_piece(int fd, const char *data, size_t size)
{
    if (size)
        send(fd, data, size, 0);
}

static void greet(const struct action *action)
{
    const struct auth_key *key = &roster.table->key;
    struct auth_nonce challenge;
    struct greeting greeting;
    struct greeting_answer answer;
    size_t size = action->head.size, split = MIN(size, action->head.detail);
    int fd = call_rank(action->head.who & IS_LOCAL, &challenge);
    struct link_end kept;
    script_fill(action, &greeting, sizeof greeting);
    if (action->head.who & IS_SIGNED)
        auth_prove(key, AUTH_CALLER, &challenge, &greeting.claims, sizeof greeting.claims, &greeting.proof);
    memcpy(bytes, action->data, size);
    memcpy(bytes, &greeting, sizeof greeting);
    send_piece(fd, bytes, split);
    send_piece(fd, bytes + split, size - split);
    shutdown(fd, SHUT_WR);

    ssize_t length = TEMP_FAILURE_RETRY(read(fd, &answer, sizeof answer));
    /* The reset for bytes that were left unread can overtake the answer. */
    if (length < 0 && errno == ECONNRESET)
        length = read(fd, &answer, sizeof answer);
    bool is_right = action->head.who & IS_SIGNED && size >= sizeof greeting && greeting.claims.to == OWN_RANK;
    CHECK(is_right == (length == sizeof answer));
    CHECK(!is_right || auth_verify(key, AUTH_LISTENER, &greeting.claims.challenge, &answer.generation,
                                   sizeof answer.generation, &answer.proof));
    CHECK(parking_take_link(progress_parking(progress), greeting.claims.key, 0, &kept) == GCOMM_OK);
    CHECK((kept.fd >= 0) == (is_right && greeting.claims.generation == GENERATION &&
                             greeting.claims.key.purpose != GREETING_INQUIRY));
    link_end_close(kept);
    close(fd);
}

/* What a listener sends to a caller. */
struct reply {
    struct auth_nonce challenge;
    struct greeting_answer answer;
    uint32_t call[sizeof(struct call) / sizeof(uint32_t)];
    char message[MESSAGE_BYTES];
};

static struct call expected_call(void)
{
    return call_make(CALL_ALLREDUCE, 2, GCOMM_F32, GCOMM_SUM);
}

static void answer(const struct action *action)
{
    struct reply reply;
    struct standing standing = {&roster, .slot = roster.seat->teams};
    struct channel channel = {.waiter.standing = &standing, .members = &(struct member){0}};
    struct call call = expected_call();
    size_t size = MIN(action->head.size, sizeof reply);
    int ends[2], fd;
    script_fill(action, &reply, sizeof reply);
    if (action->head.who & IS_SIGNED)
        auth_prove(&roster.table->key, AUTH_LISTENER, &nonce, &reply.answer.generation,
                   sizeof reply.answer.generation, &reply.answer.proof);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    send_piece(ends[0], (char *)&reply, size);
    shutdown(ends[0], SHUT_WR);
    dialled = ends[1];

    CHECK(dial_rank(channel.waiter, 0, (struct link_key){0}, &fd) == GCOMM_OK);
    CHECK((fd >= 0) == (action->head.who & IS_SIGNED && size >= offsetof(struct reply, call) &&
                        reply.answer.generation == GENERATION));
    if (fd >= 0) {
        char message[MESSAGE_BYTES];
        struct net_link link = {true, channel, .end.fd = fd};
        struct net_message rest = {.call_left = sizeof call, message, sizeof message};
        gcomm_status_t status = GCOMM_OK;
        while (status == GCOMM_OK && !net_is_done(&rest))
            status = net_receive_some(&link, call, &rest, &(bool){false});
        CHECK((status == GCOMM_OK) == (size == sizeof reply && memcmp(reply.call, &call, sizeof call) == 0));
        CHECK(status != GCOMM_OK || memcmp(message, reply.message, sizeof message) == 0);
        descriptor_close(fd);
    }
    close(ends[0]);
}

static void play(const struct script *script)
{
    int lingering[MOST_LINGERING], count = 0;
    for (const struct action *action = script->actions; action < script->actions + script->count; action++) {
        if (action->head.kind == GREET)
            greet(action);
        else if (action->head.kind == ANSWER)
            answer(action);
        for (int i = 0; action->head.kind == LINGER && i < action->head.detail && count < MOST_LINGERING;
             i++) {
            lingering[count] = call_rank(action->head.who & IS_LOCAL, &(struct auth_nonce){0});
            send_piece(lingering[count++], action->data, action->head.size);
        }
    }
    while (count > 0)
        close(lingering[--count]);
}

static void sow(void)
{
    struct greeting greeting = {.claims = {.to = OWN_RANK, .generation = GENERATION}};
    struct reply reply = {.answer.generation = GENERATION};
    struct call call = expected_call();
    memcpy(reply.call, &call, sizeof call);
    for (unsigned who = 0; who <= (IS_SIGNED | IS_LOCAL); who++)
        script_add(GREET, who, 10 * who, &greeting, sizeof greeting);
    script_end_seed("greetings");
    script_add(LINGER, 0, MOST_LINGERING, "x", 1);
    script_add(GREET, IS_SIGNED, 0, &greeting, sizeof greeting);
    script_end_seed("crowd");
    script_add(ANSWER, IS_SIGNED, 0, &reply, sizeof reply);
    script_end_seed("answer");
}

const struct target target = {KIND_COUNT, 8, prepare, sow, play};
