#include "pmix-server/net/dialer.h"

#include "pmix-server/net/handshake.h"
#include "pmix-server/net/heartbeat.h"
#include "pmix-server/support.h"

#include <stdlib.h>
#include <unistd.h>

struct dialer {
    struct race race;
    struct auth_key key;
    struct event *timer, *watches[CONTACT_MAX_ADDRESSES];
    dialer_done *done;
    void *context;
};

static bool is_patient;

static int open_socket(const void *key, int family)
{
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static void close_socket(int fd)
{
    close(fd);
}

static void greet(const void *key, int fd, const struct auth_nonce *challenge, struct auth_nonce *own)
{
    auth_new_nonce(own);
    struct handshake_hello hello = {.nonce = *own};
    auth_prove(key, AUTH_CALLER, challenge, own, sizeof *own, &hello.proof);
    send(fd, &hello, sizeof hello, MSG_NOSIGNAL);
}

static bool verify(const void *key, const struct auth_nonce *challenge, const struct auth_nonce *own,
                   const void *answer)
{
    return auth_verify(key, AUTH_LISTENER, own, challenge, sizeof *challenge, answer);
}

static void stop_watching(struct dialer *dialer)
{
    support_cancel(&dialer->timer);
    for (int i = 0; i < CONTACT_MAX_ADDRESSES; i++)
        support_cancel(&dialer->watches[i]);
}

/* A listener that has taken the call may be suspended, and is waited for. */
static bool gives_up(const struct race *race)
{
    if (heartbeat_seconds && !race_is_connected(race) &&
        race->unanswered_ns >= heartbeat_seconds * 1000000000L)
        return true;
    return race_is_lost(race) && !(is_patient && heartbeat_is_cut(race_error(race)));
}

static void on_news(evutil_socket_t unused, short what, void *context)
{
    struct dialer *dialer = context;
    stop_watching(dialer);
    int winner = race_advance(&dialer->race);
    if (winner >= 0 || gives_up(&dialer->race)) {
        struct dialer ended = *dialer;
        free(dialer);
        ended.done(ended.context, race_end(&ended.race, winner), &ended.race);
        return;
    }
    dialer->timer = support_timer(race_patience_ms(&dialer->race), on_news, dialer);
    for (uint32_t i = 0; i < CONTACT_MAX_ADDRESSES; i++) {
        int fd = race_awaited_fd(&dialer->race, i);
        if (fd >= 0) {
            heartbeat_apply(fd);
            dialer->watches[i] = support_watch(fd, on_news, dialer);
        }
    }
}

struct dialer *dialer_start(const struct contact *own, const struct contact *other, uint32_t port,
                            const struct auth_key *key, dialer_done *done, void *context)
{
    static const struct race_rules rules = {open_socket, close_socket, greet, verify,
                                            sizeof(struct auth_proof)};
    struct dialer *dialer = support_alloc(1, sizeof *dialer);
    *dialer = (struct dialer){.race = {&rules, &dialer->key, own, *other, .port = port},
                              .key = *key,
                              .done = done,
                              .context = context};
    race_advance(&dialer->race);
    dialer->timer = support_timer(0, on_news, dialer);
    return dialer;
}

void dialer_cancel(struct dialer **dialer)
{
    if (!*dialer)
        return;
    stop_watching(*dialer);
    race_end(&(*dialer)->race, -1);
    free(*dialer);
    *dialer = NULL;
}

void dialer_be_patient(void)
{
    is_patient = true;
}

int dialer_first_socket(const struct dialer *dialer)
{
    return race_awaited_fd(&dialer->race, 0);
}
