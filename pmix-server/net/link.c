#include "pmix-server/net/link.h"

#include "common/address.h"
#include "pmix-server/net/dialer.h"
#include "pmix-server/net/door.h"
#include "pmix-server/net/handshake.h"
#include "pmix-server/net/heartbeat.h"
#include "pmix-server/net/own_host.h"
#include "pmix-server/net/tally.h"
#include "pmix-server/support.h"

#include <errno.h>
#include <event2/bufferevent.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    CLOSE_DEADLINE_MS = 1000,
};

enum link_state {
    DIALLING,
    AWAITING_HELLO,
    PROVEN,
};

struct link_frame {
    uint32_t type;
    uint32_t size;
};

struct link {
    TAILQ_ENTRY(link) entry;
    struct bufferevent *stream; /* NULL while it is dialling */
    struct evbuffer *held;      /* what was sent before the proofs */
    struct event *deadline;
    const struct link_owner *owner; /* NULL once it is closing */
    enum link_state state;
    struct auth_nonce challenge;
    struct stranger stranger;
    struct dialer *dialer;
    const struct race *failed_dial; /* while its owner is told */
    bool is_known_to_owner;
    bool follows_its_pair; /* it closes only after the other end, so that its owner misses nothing */
};

static TAILQ_HEAD(, link) links = TAILQ_HEAD_INITIALIZER(links);
static struct auth_key key;
static struct door door;
static const struct link_owner *door_owner;
static void (*on_all_closed)(void);
static struct alarm steps_alarm;
static void (*on_alarm)(void);

void link_set_key(const struct auth_key *step_key)
{
    auth_derive_key(step_key, "daemons", &key);
}

void link_heed_alarm(const struct alarm *alarm, void (*heard)(void))
{
    steps_alarm = *alarm;
    on_alarm = heard;
}

/* A node's key is its own, or another node at the same address and port would pass for it. */
static struct auth_key key_of(const struct contact *listener)
{
    struct auth_key derived = key;
    char name[sizeof "0123456789abcdef"];
    snprintf(name, sizeof name, "%" PRIx64, listener->host_id);
    if (listener->host_id)
        auth_derive_key(&key, name, &derived);
    return derived;
}

static void lose(struct link *link, int error)
{
    if (link->owner && link->is_known_to_owner)
        link->owner->on_lost(link, error);
    door_forget(&link->stranger);
    TAILQ_REMOVE(&links, link, entry);
    support_cancel(&link->deadline);
    dialer_cancel(&link->dialer);
    if (link->stream)
        bufferevent_free(link->stream);
    evbuffer_free(link->held);
    free(link);
    if (on_all_closed && TAILQ_EMPTY(&links))
        on_all_closed();
}

static void set_deadline(struct link *link, int milliseconds, event_callback_fn callback)
{
    support_cancel(&link->deadline);
    link->deadline = support_timer(milliseconds, callback, link);
}

static void on_close_deadline(evutil_socket_t fd, short what, void *link)
{
    lose(link, ETIMEDOUT);
}

/* The other end closes in turn. Closing outright could reset the connection, and lose what is in flight. */
static void on_written(struct bufferevent *stream, void *context)
{
    struct link *link = context;
    if (!link->owner && link->state == PROVEN && !evbuffer_get_length(bufferevent_get_output(stream)))
        shutdown(bufferevent_getfd(stream), SHUT_WR);
}

static void finish_proofs(struct link *link)
{
    door_forget(&link->stranger);
    link->state = PROVEN;
    if (link->owner)
        support_cancel(&link->deadline);
    bufferevent_write_buffer(link->stream, link->held);
    on_written(link->stream, link);
}

/* Returns false for a wrong one. */
static bool answer_hello(struct link *link)
{
    const size_t size = sizeof(struct auth_nonce);
    struct evbuffer *input = bufferevent_get_input(link->stream);
    struct handshake_hello hello;
    if (evbuffer_get_length(input) < sizeof hello)
        return true;
    evbuffer_remove(input, &hello, sizeof hello);
    _Static_assert(sizeof hello == sizeof steps_alarm, "an alarm takes the place of a hello");
    if (on_alarm && sodium_memcmp(&hello, &steps_alarm, sizeof hello) == 0) {
        on_alarm();
        return false;
    }
    struct auth_key own_key = key_of(own_host_contact());
    if (!auth_verify(&own_key, AUTH_CALLER, &link->challenge, &hello.nonce, size, &hello.proof))
        return false;
    auth_prove(&own_key, AUTH_LISTENER, &hello.nonce, &link->challenge, size, &hello.proof);
    bufferevent_write(link->stream, &hello.proof, sizeof hello.proof);
    finish_proofs(link);
    return true;
}

/* Returns false for a message that breaks the protocol. */
static bool deliver_messages(struct link *link)
{
    struct evbuffer *input = bufferevent_get_input(link->stream);
    struct link_frame frame;
    while (evbuffer_copyout(input, &frame, sizeof frame) == sizeof frame) {
        if (frame.type >= MESSAGE_TYPE_COUNT || frame.size > message_max_size(frame.type))
            return false;
        size_t size = sizeof frame + frame.size;
        if (evbuffer_get_length(input) < size)
            break;
        const char *bytes = support_must(evbuffer_pullup(input, (ssize_t)size));
        link->is_known_to_owner = true;
        tally_add(frame.type, size);
        struct message message = {frame.type, bytes + sizeof frame, frame.size};
        if (link->owner && !link->owner->on_message(link, &message))
            return false;
        evbuffer_drain(input, size);
    }
    return true;
}

static void on_readable(struct bufferevent *stream, void *context)
{
    struct link *link = context;
    if (link->state == AWAITING_HELLO && !answer_hello(link))
        lose(link, EKEYREJECTED);
    else if (link->state == PROVEN && !deliver_messages(link))
        lose(link, EPROTO);
}

static void on_stream_event(struct bufferevent *stream, short what, void *context)
{
    struct link *link = context;
    int error = what & BEV_EVENT_EOF ? 0 : errno;
    /* A write can fail before the other end's last words are read. */
    if (what & BEV_EVENT_WRITING && link->state == PROVEN) {
        struct evbuffer *input = bufferevent_get_input(stream);
        evbuffer_unfreeze(input, false);
        while (evbuffer_read(input, bufferevent_getfd(stream), -1) > 0)
            continue;
        deliver_messages(link);
    }
    lose(link, error);
}

void link_start_heartbeat(int seconds)
{
    heartbeat_seconds = seconds;
    for (struct link *link = TAILQ_FIRST(&links); link; link = TAILQ_NEXT(link, entry))
        if (link->stream)
            heartbeat_apply(bufferevent_getfd(link->stream));
}

static void take_socket(struct link *link, int fd)
{
    link->stream = support_must(bufferevent_socket_new(support_loop, fd, BEV_OPT_CLOSE_ON_FREE));
    support_note_descriptor(fd);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    heartbeat_apply(fd);
    bufferevent_set_max_single_write(link->stream, MESSAGE_MAX_SIZE);
    bufferevent_setcb(link->stream, on_readable, on_written, on_stream_event, link);
    bufferevent_enable(link->stream, EV_READ);
}

static struct link *open_link(enum link_state state, const struct link_owner *owner)
{
    struct link *link = support_alloc(1, sizeof *link);
    *link = (struct link){
        .held = support_buffer(),
        .owner = owner,
        .state = state,
        .is_known_to_owner = state == DIALLING,
    };
    TAILQ_INSERT_TAIL(&links, link, entry);
    return link;
}

static struct link *challenge(int fd, const struct link_owner *owner)
{
    struct link *link = open_link(AWAITING_HELLO, owner);
    take_socket(link, fd);
    auth_new_nonce(&link->challenge);
    bufferevent_write(link->stream, &link->challenge, sizeof link->challenge);
    return link;
}

static void expel(void *link)
{
    lose(link, ETIMEDOUT);
}

static bool take_caller(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return false;
    struct link *link = challenge(fd, door_owner);
    door_admit(&door, &link->stranger, expel, link);
    return true;
}

void link_listen(int listener, const struct link_owner *owner)
{
    door_owner = owner;
    door_open(&door, listener, take_caller);
}

static void on_dialled(void *context, int fd, const struct race *race)
{
    struct link *link = context;
    link->dialer = NULL;
    if (fd < 0) {
        link->failed_dial = race;
        lose(link, race_error(race));
        return;
    }
    take_socket(link, fd);
    finish_proofs(link);
}

struct link *link_dial(const struct contact *listener, uint32_t port, const struct link_owner *owner)
{
    struct link *link = open_link(DIALLING, owner);
    struct auth_key listeners_key = key_of(listener);
    link->dialer = dialer_start(listener->is_named ? own_host_contact() : NULL, listener, port,
                                &listeners_key, on_dialled, link);
    return link;
}

const struct race *link_failed_dial(const struct link *link)
{
    return link->failed_dial;
}

static struct link *open_end(int fd, const struct link_owner *owner)
{
    struct link *link = open_link(PROVEN, owner);
    take_socket(link, fd);
    return link;
}

struct link *link_pair(const struct link_owner *caller, const struct link_owner *listener)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends))
        support_must(NULL);
    open_end(ends[1], listener)->follows_its_pair = true;
    struct link *link = open_end(ends[0], caller);
    link->is_known_to_owner = true;
    return link;
}

void link_send(struct link *link, enum message_type type, const void *head, size_t head_size,
               const void *tail, size_t tail_size)
{
    struct evbuffer *output = link->state == PROVEN ? bufferevent_get_output(link->stream) : link->held;
    struct link_frame frame = {type, head_size + tail_size};
    tally_add(type, sizeof frame + frame.size);
    support_append(output, &frame, sizeof frame);
    support_append(output, head, head_size);
    support_append(output, tail, tail_size);
}

static void close_within(struct link *link, int milliseconds)
{
    link->owner = NULL;
    set_deadline(link, link->state == AWAITING_HELLO ? 0 : milliseconds, on_close_deadline);
    on_written(link->stream, link);
}

/* It outlasts any outage that the other end would. A closed socket answers with a reset, which can overtake
 * its goodbye. */
void link_close(struct link *link)
{
    close_within(link, CLOSE_DEADLINE_MS + heartbeat_seconds * 1000);
}

void link_close_all(void (*done)(void))
{
    door_close(&door);
    on_all_closed = done;
    for (struct link *link = TAILQ_FIRST(&links); link; link = TAILQ_NEXT(link, entry))
        if (!link->follows_its_pair)
            close_within(link, CLOSE_DEADLINE_MS);
    if (TAILQ_EMPTY(&links))
        done();
}

struct in6_addr link_own_address(const struct link *link)
{
    union address_socket own = {0};
    int fd = link->dialer ? dialer_first_socket(link->dialer) : bufferevent_getfd(link->stream);
    getsockname(fd, &own.any, &(socklen_t){sizeof own});
    return address_from_socket(&own);
}
