#include "libgcomm/onesided/server.h"

#include "libgcomm/base/thread.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/onesided/guest.h"
#include "libgcomm/onesided/remote.h"
#include "libgcomm/transport/tcp.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    EVENT_BATCH = 64,
    FRAMES_IN_A_TURN = 16,
    /* A link may wait for a chunk that another holds, and no event tells of that. */
    RETRY_MS = 1,
};

/* What an event stands for. */
struct source {
    enum {
        SOURCE_TIMER,
        SOURCE_SOCKET,
        SOURCE_CARD,
    } kind;
    int fd;
};

struct client {
    struct source socket;
    uint32_t watched;
    bool is_known, is_listed;
    TAILQ_ENTRY(client) entry;
    LIST_ENTRY(client) among_all;
    struct guest guest;
};

static const struct roster *roster;
static int events;
static struct source timer_source;
/* A program's leak checker would not find the pointers that only epoll has. */
static LIST_HEAD(, client) clients;
static pthread_mutex_t clients_lock = PTHREAD_MUTEX_INITIALIZER;
/* Clients on verbs that need another look, whatever the cards say. */
static TAILQ_HEAD(client_list, client) listed = TAILQ_HEAD_INITIALIZER(listed);

static _Noreturn void fail(const char *action)
{
    error_describe_errno(action);
    report_fatal_error(roster);
}

static void watch(struct source *source, int change, uint32_t wanted)
{
    if (epoll_ctl(events, change, source->fd, &(struct epoll_event){wanted, {source}}))
        fail("watch a link from another PE");
}

static void rewatch(struct client *client, uint32_t wanted)
{
    if (client->watched != wanted)
        watch(&client->socket, EPOLL_CTL_MOD, client->watched = wanted);
}

static void set_listed(struct client *client, bool is_listed)
{
    if (client->is_listed)
        TAILQ_REMOVE(&listed, client, entry);
    if ((client->is_listed = is_listed))
        TAILQ_INSERT_TAIL(&listed, client, entry);
}

/* gcommd knows whether the PE has ended too soon. */
static void drop(struct client *client)
{
    set_listed(client, false);
    watch(&client->socket, EPOLL_CTL_DEL, 0);
    link_end_close(client->guest.end);
    guest_release(&client->guest);
    pthread_mutex_lock(&clients_lock);
    LIST_REMOVE(client, among_all);
    pthread_mutex_unlock(&clients_lock);
    free(client);
}

static void serve_on_socket(struct client *client)
{
    if (guest_advance(&client->guest, &(bool){false}))
        rewatch(client, guest_is_replying(&client->guest) ? EPOLLOUT : EPOLLIN);
    else
        drop(client);
}

/* Only this end sees that a reply has failed. */
static void keep_if_unfinished(struct client *client)
{
    struct verbs_link *link = client->guest.end.verbs;
    set_listed(client, !guest_is_idle(&client->guest) || !verbs_has_sent_all(link));
    if (client->is_listed && verbs_check_path(link, false) != GCOMM_OK)
        report_fatal_error(roster);
}

/* Returns whether it has more to do at once. The last pass follows the arming, so nothing is missed. */
static bool serve_on_card(struct client *client)
{
    bool is_armed = false;
    for (int pass = 0; pass < FRAMES_IN_A_TURN; pass++) {
        bool has_moved = false;
        if (!guest_advance(&client->guest, &has_moved)) {
            drop(client);
            return false;
        }
        if (!has_moved && is_armed) {
            keep_if_unfinished(client);
            return false;
        }
        if ((is_armed = !has_moved))
            verbs_arm(client->guest.end.verbs, client);
    }
    set_listed(client, true);
    return true;
}

static void watch_card(int fd)
{
    static struct source cards[VERBS_MAX_CARDS];
    static int card_count;
    for (int i = 0; i < card_count; i++)
        if (cards[i].fd == fd)
            return;
    cards[card_count] = (struct source){SOURCE_CARD, fd};
    watch(&cards[card_count++], EPOLL_CTL_ADD, EPOLLIN);
}

/* On verbs the socket tells only of the link's beginning, and of its end. */
static void hear_socket(struct client *client)
{
    if (!client->guest.end.verbs) {
        serve_on_socket(client);
    } else if (client->is_known) {
        drop(client);
    } else {
        for (int rail = 0, fd; (fd = verbs_event_descriptor(client->guest.end.verbs, rail)) >= 0; rail++)
            watch_card(fd);
        rewatch(client, EPOLLRDHUP);
        client->is_known = true;
        set_listed(client, true);
    }
}

static void hear(struct source *source)
{
    if (source->kind == SOURCE_SOCKET)
        hear_socket((struct client *)source);
    else if (source->kind == SOURCE_CARD)
        for (struct client *client; (client = verbs_take_event(source->fd));)
            set_listed(client, true);
    else if (read(source->fd, &(uint64_t){0}, sizeof(uint64_t)) > 0)
        remote_tick();
}

/* Returns how long to sleep. */
static int serve_listed(void)
{
    bool has_more = false;
    struct client *last = TAILQ_LAST(&listed, client_list);
    for (bool is_done = !last; !is_done;) {
        is_done = TAILQ_FIRST(&listed) == last;
        has_more |= serve_on_card(TAILQ_FIRST(&listed));
    }
    return has_more ? 0 : TAILQ_EMPTY(&listed) ? -1 : RETRY_MS;
}

static void *serve(void *unused)
{
    for (;;) {
        struct epoll_event ready[EVENT_BATCH];
        int count = epoll_wait(events, ready, EVENT_BATCH, serve_listed());
        if (count < 0 && errno != EINTR)
            fail("wait for requests from other PEs");
        for (int i = 0; i < count; i++)
            hear(ready[i].data.ptr);
    }
    return unused;
}

gcomm_status_t server_start(const struct roster *own, int timer)
{
    pthread_t thread;
    roster = own;
    if ((events = DESCRIPTOR_OPEN(epoll_create1(EPOLL_CLOEXEC))) < 0)
        return FAIL_SYSTEM("wait for requests from other PEs");
    timer_source = (struct source){SOURCE_TIMER, timer};
    watch(&timer_source, EPOLL_CTL_ADD, EPOLLIN);
    return thread_start("gcomm-server", serve, NULL, &thread);
}

/* See open_within_node in remote.c. gcommd knows of a PE that has gone meanwhile. */
static int trade_for_stream(int packets)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
        (ends[0] = descriptor_adopt(ends[0])) < 0 ||
        (local_socket_send(packets, "", 1, &ends[1], 1) && errno != EPIPE && errno != ECONNRESET))
        fail("make a link for another PE");
    close(ends[1]);
    descriptor_close(packets);
    return ends[0];
}

void server_take_link(struct link_end end, int pe)
{
    if (roster_is_on_this_node(roster, pe))
        end.fd = trade_for_stream(end.fd);
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        fail("allocate a link from another PE");
    pthread_mutex_lock(&clients_lock);
    LIST_INSERT_HEAD(&clients, client, among_all);
    pthread_mutex_unlock(&clients_lock);
    tcp_prepare(end.fd);
    guest_begin(&client->guest, end);
    client->socket = (struct source){SOURCE_SOCKET, end.fd};
    /* A new socket can be written to, which hands it to the thread. */
    watch(&client->socket, EPOLL_CTL_ADD, client->watched = EPOLLOUT);
}
