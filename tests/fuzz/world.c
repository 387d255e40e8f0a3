#include "tests/fuzz/world.h"

#include "common/address.h"
#include "common/local_socket.h"
#include "common/status.h"
#include "common/tcp_port.h"
#include "pmix-server/keeper.h"
#include "pmix-server/net/link.h"
#include "pmix-server/node/leftovers.h"
#include "pmix-server/pmi/loopback.h"
#include "pmix-server/support.h"
#include "tests/fuzz/rewind.h"
#include "tests/fuzz/target.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_PORTS = 16,
    /* A wait passes in steps, so that one timer can set the next. */
    SHORTEST_STEP_MS = 200,
    MOST_STEPS = 12,
};

struct listener {
    struct sockaddr_un address;
    socklen_t size;
};

const struct auth_key world_key = {{1, 2, 3}};

static struct world {
    const struct world_events *events;
    int64_t now_ms;
    struct listener listeners[MAX_PORTS];
    unsigned listener_count;
    char status_socket[LOCAL_SOCKET_NAME_SIZE];
    unsigned failing_dials;
    int dial_error;
    char *message;
    bool has_daemon_exited;
} world;

/* libevent calls it too. NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){1 + world.now_ms / 1000, world.now_ms % 1000 * 1000000};
    return 0;
}

/* So that a script can know a task's PMI_ID. */
uint32_t randombytes_uniform(const uint32_t upper_bound)
{
    return 0;
}

int tcp_port_listen(struct port_range range, uint32_t *port)
{
    CHECK(world.listener_count < MAX_PORTS);
    *port = WORLD_FIRST_PORT + world.listener_count;
    struct listener *listener = &world.listeners[world.listener_count++];
    *listener = (struct listener){{.sun_family = AF_UNIX}, sizeof listener->address};
    struct sockaddr *address = (struct sockaddr *)&listener->address;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    /* The kernel picks a name. */
    CHECK(bind(fd, address, sizeof address->sa_family) == 0 && listen(fd, SOMAXCONN) == 0 &&
          getsockname(fd, address, &listener->size) == 0);
    return fd;
}

int tcp_port_reserve(struct port_range range, uint32_t *port)
{
    return tcp_port_listen(range, port);
}

/* Its host_id of 0 leaves the daemons' key as it is. */
bool interfaces_read(struct interfaces *interfaces, char error[SETTINGS_ERROR_SIZE])
{
    static struct interface only = {"eth0", {.s6_addr = {0xfd, 1}}, .is_usable = true};
    *interfaces = (struct interfaces){&only, .count = 1};
    *error = '\0';
    return true;
}

int loopback_listen(uint32_t *port)
{
    return tcp_port_listen((struct port_range){0}, port);
}

int loopback_accept(int listener)
{
    return local_socket_accept(listener);
}

int world_call(unsigned port)
{
    if (port - WORLD_FIRST_PORT >= world.listener_count)
        return -1;
    const struct listener *listener = &world.listeners[port - WORLD_FIRST_PORT];
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (connect(fd, (const struct sockaddr *)&listener->address, listener->size))
        support_close(&fd);
    return fd;
}

WRAP(local_socket_listen);
int wrapped_local_socket_listen(const char *name)
{
    if (strncmp(name, STATUS_SOCKET_PREFIX, strlen(STATUS_SOCKET_PREFIX)) != 0)
        return real_local_socket_listen(name);
    /* Under its own name, this user's `gcomm status` would take it for a step's. */
    snprintf(world.status_socket, sizeof world.status_socket, "fuzzed-%s", name);
    return real_local_socket_listen(world.status_socket);
}

void world_ask_status(void)
{
    if (*world.status_socket)
        local_socket_connect(world.status_socket);
}

void world_fail_dials(unsigned count, bool is_host_down)
{
    world.failing_dials = count;
    world.dial_error = is_host_down ? EHOSTUNREACH : ECONNREFUSED;
}

WRAP(connect);
int wrapped_connect(int fd, const struct sockaddr *address, socklen_t size)
{
    if (address->sa_family == AF_UNIX)
        return real_connect(fd, address, size);
    if (world.failing_dials > 0) {
        world.failing_dials--;
        errno = world.dial_error;
        return -1;
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends))
        return -1;
    dup2(ends[0], fd);
    close(ends[0]);
    world.events->on_dial(ntohs(((const union address_socket *)address)->v4.sin_port), ends[1]);
    return 0;
}

int world_new_process(void)
{
    return eventfd(0, EFD_NONBLOCK);
}

WRAP(syscall);
__attribute__((no_sanitize("address"))) long wrapped_syscall(long number, ...)
{
    long arguments[6];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < 6; i++)
        arguments[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_pidfd_open)
        return world_new_process();
    if (number == SYS_pidfd_send_signal)
        return eventfd_write((int)arguments[0], 1);
    return real_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                        arguments[5]);
}

/* These three fork, or look for processes to kill. */
void keeper_start(void (*clean_up)(void))
{
}

void keeper_dismiss(void)
{
}

void leftovers_kill(void)
{
}

/* A message lies among others in libevent's buffer, where a read past its end would go unseen. This copy is
 * of its exact size, and misaligned. */
WRAP(evbuffer_pullup);
unsigned char *wrapped_evbuffer_pullup(struct evbuffer *buffer, ev_ssize_t size)
{
    if (size < 0)
        return real_evbuffer_pullup(buffer, size);
    free(world.message);
    world.message = support_alloc(1 + size, 1);
    CHECK(evbuffer_copyout(buffer, world.message + 1, size) == size);
    return (unsigned char *)world.message + 1;
}

void world_begin(const struct world_events *events)
{
    world = (struct world){.events = events};
    rewind_mark();
    support_loop = support_must(event_base_new());
    link_set_key(&world_key);
}

void world_end(void)
{
    rewind_to_mark();
}

void world_settle(void)
{
    for (bool is_busy = true; is_busy && !world.has_daemon_exited;) {
        CHECK(event_base_loop(support_loop, EVLOOP_NONBLOCK) >= 0);
        world.has_daemon_exited = event_base_got_break(support_loop);
        is_busy = world.events->serve();
    }
}

void world_wait(unsigned milliseconds)
{
    unsigned step_ms = MAX(SHORTEST_STEP_MS, milliseconds / MOST_STEPS);
    for (unsigned passed = 0; passed < milliseconds; passed += step_ms) {
        world.now_ms += MIN(step_ms, milliseconds - passed);
        world_settle();
    }
}

bool world_has_daemon_exited(void)
{
    return world.has_daemon_exited;
}
