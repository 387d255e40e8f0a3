#include "libgcomm/transport/dial.h"

#include "common/clock.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/dial_greeting.h"
#include "libgcomm/transport/dial_tcp.h"
#include "libgcomm/transport/tcp.h"

#include <poll.h>
#include <stdio.h>

enum {
    REDIAL_MS = 5,
};

static gcomm_status_t connect_locally(const struct roster *roster, int peer, int *fd)
{
    char endpoint[2 * LOCAL_SOCKET_NAME_SIZE];
    snprintf(endpoint, sizeof endpoint, CLAIM_ENDPOINT_FORMAT, roster->name, peer);
    *fd = DESCRIPTOR_OPEN(local_socket_connect(endpoint));
    return *fd >= 0 || errno == ECONNREFUSED ? GCOMM_OK : FAIL_SYSTEM("connect to a rank on this node");
}

bool dial_glance(const struct roster *roster, int peer, int *fd)
{
    return roster_is_on_this_node(roster, peer) ? connect_locally(roster, peer, fd) == GCOMM_OK && *fd < 0
                                                : dial_tcp_glance(roster, peer, fd);
}

bool dial_is_refused(const struct roster *roster, int peer)
{
    int fd;
    bool is_refused = dial_glance(roster, peer, &fd);
    descriptor_close(fd);
    return is_refused;
}

struct dial {
    struct waiter waiter;
    int peer;
    int fd;
    bool has_hung_up;
};

static gcomm_status_t receive_whole(struct dial *dial, void *message, size_t size)
{
    for (size_t received = 0; received < size && !dial->has_hung_up;) {
        TRY(standing_await_descriptor_on_path(dial->waiter, dial->peer, dial->fd, POLLIN, tcp_check_path));
        ssize_t length = TEMP_FAILURE_RETRY(recv(dial->fd, (char *)message + received, size - received, 0));
        dial->has_hung_up = length <= 0;
        received += length;
    }
    return GCOMM_OK;
}

/* `generation` is the listener's, or 0 if it hung up. */
static gcomm_status_t greet(struct dial *dial, struct link_key link_key, uint32_t *generation)
{
    const struct roster *roster = dial->waiter.standing->roster;
    struct greeting_claims claims = {.key = link_key, .to = dial->peer, .generation = roster->generation};
    struct auth_nonce challenge;
    struct greeting_answer answer = {0};
    *generation = 0;
    TRY(receive_whole(dial, &challenge, sizeof challenge));
    if (dial->has_hung_up)
        return GCOMM_OK;
    dial->has_hung_up = !dial_send_greeting(roster, dial->fd, &challenge, &claims);
    TRY(receive_whole(dial, &answer, sizeof answer));
    if (dial->has_hung_up)
        return GCOMM_OK;
    /* Whoever lacks the key has taken over the port of a rank that is gone. */
    *generation = dial_is_genuine(roster, &claims.challenge, &answer) ? answer.generation : BOARD_TASK_ENDED;
    return GCOMM_OK;
}

gcomm_status_t dial_rank(struct waiter waiter, int peer, struct link_key key, int *fd)
{
    const struct roster *roster = waiter.standing->roster;
    for (int64_t since = clock_now_ns();;) {
        TRY(roster_is_on_this_node(roster, peer) ? connect_locally(roster, peer, fd)
                                                 : dial_tcp(waiter, peer, fd));
        if (*fd < 0)
            return GCOMM_OK;
        uint32_t generation;
        gcomm_status_t status = greet(&(struct dial){waiter, peer, *fd, false}, key, &generation);
        if (generation == roster->generation)
            return GCOMM_OK;
        descriptor_close(*fd);
        *fd = -1;
        if (status != GCOMM_OK || generation > roster->generation)
            return status;
        /* The peer's task is still running an earlier program, or that one has just ended. */
        TRY(standing_check_wait(waiter, peer, since));
        poll(NULL, 0, REDIAL_MS);
    }
}
