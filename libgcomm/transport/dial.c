#include "libgcomm/transport/dial.h"

#include "common/clock.h"
#include "libgcomm/base/descriptor.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    REDIAL_MS = 5,
    CONNECT_RETRIES = 3, /* 15 s, not the kernel's two minutes */
};

static int connect_to(const struct addrinfo *address)
{
    int fd = descriptor_adopt(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_SYNCNT, &(int){CONNECT_RETRIES}, sizeof(int));
    /* Linux lets an interrupted connect be repeated. */
    if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, address->ai_addr, address->ai_addrlen)) == 0)
        return fd;
    descriptor_close(fd);
    return -1;
}

static gcomm_status_t connect_over_tcp(const struct roster *roster, int peer, int *fd)
{
    const struct step_node *node = &step_table_nodes(roster->table)[roster_node_of(roster, peer)];
    char host[STEP_NAME_SIZE], port[sizeof "4294967295"];
    if (IN6_IS_ADDR_UNSPECIFIED(&node->address))
        memcpy(host, node->name, sizeof host);
    else if (IN6_IS_ADDR_V4MAPPED(&node->address))
        inet_ntop(AF_INET, &node->address.s6_addr32[3], host, sizeof host);
    else
        inet_ntop(AF_INET6, &node->address, host, sizeof host);
    snprintf(port, sizeof port, "%u", step_table_ranks(roster->table)[peer].port);

    struct addrinfo *addresses;
    int unknown = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (unknown)
        return FAIL(GCOMM_ERR_SYSTEM, "cannot look up %s, the node of rank %d: %s", host, peer,
                    gai_strerror(unknown));
    *fd = -1;
    for (const struct addrinfo *address = addresses; address && *fd < 0; address = address->ai_next)
        *fd = connect_to(address);
    int error = errno;
    freeaddrinfo(addresses);
    if (*fd >= 0 || error == ECONNREFUSED || error == ECONNRESET)
        return GCOMM_OK;
    errno = error;
    if (error == EMFILE)
        return FAIL_SYSTEM("connect to another node");
    return FAIL(GCOMM_ERR_SYSTEM,
                "rank %d cannot reach rank %d on %s (%s, port %s): %s; check the routes and the firewall",
                roster->rank, peer, node->name, host, port, strerror(error));
}

static gcomm_status_t connect_locally(const struct roster *roster, int peer, int *fd)
{
    char endpoint[2 * LOCAL_SOCKET_NAME_SIZE];
    snprintf(endpoint, sizeof endpoint, CLAIM_ENDPOINT_FORMAT, roster->name, peer);
    *fd = descriptor_adopt(local_socket_connect(endpoint));
    return *fd >= 0 || errno == ECONNREFUSED ? GCOMM_OK : FAIL_SYSTEM("connect to a rank on this node");
}

/* Sets `fd` to -1 if nobody listens. */
static gcomm_status_t connect_to_rank(const struct roster *roster, int peer, int *fd)
{
    return roster_is_on_this_node(roster, peer) ? connect_locally(roster, peer, fd)
                                                : connect_over_tcp(roster, peer, fd);
}

bool dial_is_refused(const struct roster *roster, int peer)
{
    int fd;
    if (connect_to_rank(roster, peer, &fd) != GCOMM_OK)
        return false;
    descriptor_close(fd);
    return fd < 0;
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
        TRY(standing_await_descriptor(dial->waiter, dial->peer, dial->fd, POLLIN));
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
    const struct auth_key *key = &roster->table->key;
    struct greeting greeting = {
        .claims = {.key = link_key, .to = dial->peer, .generation = roster->generation}};
    struct auth_nonce challenge;
    struct greeting_answer answer = {0};
    *generation = 0;
    TRY(receive_whole(dial, &challenge, sizeof challenge));
    if (dial->has_hung_up)
        return GCOMM_OK;
    auth_new_nonce(&greeting.claims.challenge);
    auth_prove(key, AUTH_CALLER, &challenge, &greeting.claims, sizeof greeting.claims, &greeting.proof);
    dial->has_hung_up = TEMP_FAILURE_RETRY(send(dial->fd, &greeting, sizeof greeting, MSG_NOSIGNAL)) < 0;
    TRY(receive_whole(dial, &answer, sizeof answer));
    if (dial->has_hung_up)
        return GCOMM_OK;
    /* Whoever lacks the key has taken over the port of a rank that is gone. */
    bool is_genuine = auth_verify(key, AUTH_LISTENER, &greeting.claims.challenge, &answer.generation,
                                  sizeof answer.generation, &answer.proof);
    *generation = is_genuine ? answer.generation : BOARD_TASK_ENDED;
    return GCOMM_OK;
}

gcomm_status_t dial_rank(struct waiter waiter, int peer, struct link_key key, int *fd)
{
    const struct roster *roster = waiter.standing->roster;
    for (int64_t since = clock_now_ns();;) {
        TRY(connect_to_rank(roster, peer, fd));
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
