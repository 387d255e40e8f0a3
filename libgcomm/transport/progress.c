#include "libgcomm/transport/progress.h"

#include "common/clock.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/boot/farewell.h"
#include "libgcomm/transport/tcp.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LISTENER_COUNT = 2,
    POLLED_DAEMON = LISTENER_COUNT,
    POLLED_CALLERS,
    /* Past this the oldest caller is dropped, so silent ones cannot pile up. A rank just calls again. */
    MAX_CALLERS = 128,
    MAX_HANDSHAKES = 64, /* likewise, but it is the newest */
    SILENCE_MS = 10000,
    RETRY_MS = 100,
};

struct caller {
    struct auth_nonce challenge;
    struct greeting greeting;
    size_t received;
    int64_t since_ns;
    bool is_remote;
};

struct progress {
    const struct roster *roster;
    struct pollfd polled[POLLED_CALLERS + MAX_CALLERS]; /* the oldest caller first */
    struct caller callers[MAX_CALLERS];
    int caller_count;
    _Atomic int handshake_count;
    pthread_t thread;
    atomic_bool is_stopping;
    struct parking parking;
};

static void forget_caller(struct progress *progress, int index)
{
    size_t later = --progress->caller_count - index;
    struct pollfd *polled = &progress->polled[POLLED_CALLERS + index];
    memmove(polled, polled + 1, later * sizeof *polled);
    memmove(&progress->callers[index], &progress->callers[index + 1], later * sizeof *progress->callers);
}

static void drop_caller(struct progress *progress, int index)
{
    descriptor_close(progress->polled[POLLED_CALLERS + index].fd);
    forget_caller(progress, index);
}

static void accept_caller(struct progress *progress, int listener)
{
    int fd = DESCRIPTOR_OPEN(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
        if (progress->caller_count > 0) {
            drop_caller(progress, 0);
            return;
        }
        parking_set_accept_error(&progress->parking, errno);
        poll(NULL, 0, RETRY_MS);
    }
    if (fd < 0)
        return;
    parking_set_accept_error(&progress->parking, 0);
    struct caller caller = {.since_ns = clock_now_ns(),
                            .is_remote = listener == progress->roster->tcp_listener};
    auth_new_nonce(&caller.challenge);
    if ((listener == progress->roster->local_listener && !local_socket_peer_is_same_user(fd)) ||
        send(fd, &caller.challenge, sizeof caller.challenge, MSG_NOSIGNAL) != sizeof caller.challenge) {
        descriptor_close(fd);
        return;
    }
    if (progress->caller_count == MAX_CALLERS)
        drop_caller(progress, 0);
    progress->polled[POLLED_CALLERS + progress->caller_count] = (struct pollfd){.fd = fd, .events = POLLIN};
    progress->callers[progress->caller_count++] = caller;
}

struct handshake {
    struct progress *progress;
    struct greeting_answer answer;
    struct link_key key;
    int fd;
};

static void *shake_hands(void *argument)
{
    struct handshake handshake = *(struct handshake *)argument;
    struct link_end end = {.fd = handshake.fd};
    free(argument);
    tcp_prepare(end.fd);
    send(end.fd, &handshake.answer, sizeof handshake.answer, MSG_NOSIGNAL);
    if (!verbs_answer(handshake.progress->roster, end.fd, &end.verbs) ||
        !parking_send_and_park(&handshake.progress->parking, &(char){0}, VERBS_LAST_WORD_BYTES, handshake.key,
                               end))
        link_end_close(end);
    handshake.progress->handshake_count--;
    return NULL;
}

/* It takes a thread, since it waits for the caller and for the cards. A caller that is dropped calls again.
 */
static bool begin_handshake(struct handshake handshake)
{
    struct progress *progress = handshake.progress;
    pthread_t thread;
    if (progress->handshake_count >= MAX_HANDSHAKES)
        return false;
    struct handshake *copy = malloc(sizeof *copy);
    if (copy)
        *copy = handshake;
    if (copy && thread_start("gcomm-handshake", shake_hands, copy, &thread) == GCOMM_OK) {
        pthread_detach(thread);
        progress->handshake_count++;
        return true;
    }
    free(copy);
    parking_set_accept_error(&progress->parking, EAGAIN);
    return false;
}

/* Returns whether the link was kept. */
static bool answer_caller(struct progress *progress, int fd, const struct caller *caller)
{
    const struct roster *roster = progress->roster;
    const struct auth_key *key = &roster->table->key;
    const struct greeting_claims *claims = &caller->greeting.claims;
    if (!auth_verify(key, AUTH_CALLER, &caller->challenge, claims, sizeof *claims, &caller->greeting.proof) ||
        claims->to != (uint32_t)roster->rank)
        return false;
    struct greeting_answer answer = {.generation = roster->generation};
    auth_prove(key, AUTH_LISTENER, &claims->challenge, &answer.generation, sizeof answer.generation,
               &answer.proof);
    if (claims->generation != roster->generation) {
        send(fd, &answer, sizeof answer, MSG_NOSIGNAL);
        return false;
    }
    if (claims->key.purpose == GREETING_INQUIRY) {
        struct farewell farewell = farewell_find(claims->key.team_id, (int)claims->key.to);
        send(fd, &answer, sizeof answer, MSG_NOSIGNAL);
        send(fd, &farewell, sizeof farewell, MSG_NOSIGNAL);
        return false;
    }
    if (caller->is_remote && verbs_needs_handshake(roster))
        return begin_handshake((struct handshake){progress, answer, claims->key, fd});
    return parking_send_and_park(&progress->parking, &answer, sizeof answer, claims->key,
                                 (struct link_end){.fd = fd});
}

static void hear_caller(struct progress *progress, int index)
{
    int fd = progress->polled[POLLED_CALLERS + index].fd;
    struct caller *caller = &progress->callers[index];
    ssize_t length = recv(fd, (char *)&caller->greeting + caller->received,
                          sizeof caller->greeting - caller->received, MSG_DONTWAIT);
    if (length > 0 && (caller->received += length) < sizeof caller->greeting)
        return;
    if (length > 0 && answer_caller(progress, fd, caller))
        forget_caller(progress, index);
    else
        drop_caller(progress, index);
}

/* Returns the milliseconds that the oldest of the rest has left, or -1 if there is none. */
static int drop_silent_callers(struct progress *progress)
{
    while (progress->caller_count > 0) {
        int64_t left_ms = SILENCE_MS - (clock_now_ns() - progress->callers[0].since_ns) / 1000000;
        if (left_ms > 0)
            return (int)left_ms;
        drop_caller(progress, 0);
    }
    return -1;
}

static void *serve(void *argument)
{
    struct progress *progress = argument;
    while (!progress->is_stopping) {
        int timeout_ms = drop_silent_callers(progress);
        if (poll(progress->polled, POLLED_CALLERS + progress->caller_count, timeout_ms) < 0)
            continue;
        /* Without gcommd nothing would end this rank's waits. The rest of the step says what happened. */
        if (progress->polled[POLLED_DAEMON].revents & POLLHUP)
            _exit(EXIT_FAILURE);
        if (progress->polled[POLLED_DAEMON].revents)
            progress->polled[POLLED_DAEMON].fd = -1;
        for (int i = progress->caller_count - 1; i >= 0; i--)
            if (progress->polled[POLLED_CALLERS + i].revents)
                hear_caller(progress, i);
        for (int i = 0; i < LISTENER_COUNT; i++) {
            if (progress->polled[i].revents & (POLLNVAL | POLLHUP))
                progress->polled[i].fd = -1;
            else if (progress->polled[i].revents)
                accept_caller(progress, progress->polled[i].fd);
        }
    }
    return NULL;
}

gcomm_status_t progress_start(const struct roster *roster, struct progress **started)
{
    struct progress *progress = malloc(sizeof *progress);
    if (!progress)
        return FAIL_SYSTEM("allocate the progress thread's state");
    *progress = (struct progress){
        .roster = roster,
        .polled = {{.fd = roster->local_listener, .events = POLLIN},
                   {.fd = roster->tcp_listener, .events = POLLIN},
                   {.fd = roster->daemon}},
        .parking = PARKING_EMPTY,
    };
    gcomm_status_t status = roster_size(roster) > 1
                                ? thread_start("gcomm-progress", serve, progress, &progress->thread)
                                : GCOMM_OK;
    if (status == GCOMM_OK)
        *started = progress;
    else
        free(progress);
    return status;
}

void progress_stop(struct progress *progress)
{
    if (!progress)
        return;
    if (roster_size(progress->roster) > 1) {
        progress->is_stopping = true;
        /* This wakes the thread, and refuses callers from now on. */
        shutdown(progress->roster->local_listener, SHUT_RDWR);
        shutdown(progress->roster->tcp_listener, SHUT_RDWR);
        pthread_join(progress->thread, NULL);
    }
    while (progress->caller_count > 0)
        drop_caller(progress, 0);
    while (progress->handshake_count > 0)
        poll(NULL, 0, 1);
    parking_clear(&progress->parking);
    free(progress);
}

struct parking *progress_parking(struct progress *progress)
{
    return &progress->parking;
}
