/* How many calls a race makes, to listeners on loopback that take none, as a rank that is late. */
#include "common/address.h"
#include "common/race.h"

#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

static int listeners[CONTACT_MAX_ADDRESSES];
static struct race race;
static int64_t now_ms = 1;

/* In place of the C library's, so that minutes take no time. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    (void)clock_id;
    *tp = (struct timespec){now_ms / 1000, now_ms % 1000 * 1000000};
    return 0;
}

static int open_socket(const void *context, int family)
{
    (void)context;
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
}

static void close_socket(int fd)
{
    close(fd);
}

static int open_listeners(void **state)
{
    (void)state;
    static const struct race_rules rules = {.open = open_socket, close_socket};
    race = (struct race){&rules, .other.count = CONTACT_MAX_ADDRESSES};
    for (int i = 0; i < CONTACT_MAX_ADDRESSES; i++) {
        struct in6_addr *address = &race.other.addresses[i];
        assert_true(address_parse("127.0.0.2", address));
        address->s6_addr[15] += i;
        union address_socket own = address_to_socket(address, race.port);
        listeners[i] = open_socket(NULL, AF_INET);
        assert_int_equal(bind(listeners[i], &own.any, sizeof own), 0);
        assert_int_equal(listen(listeners[i], SOMAXCONN), 0);
        assert_int_equal(getsockname(listeners[i], &own.any, &(socklen_t){sizeof own}), 0);
        race.port = ntohs(((struct sockaddr_in *)&own)->sin_port);
    }
    return 0;
}

static int close_all(void **state)
{
    (void)state;
    race_end(&race, -1);
    for (int i = 0; i < CONTACT_MAX_ADDRESSES; i++)
        close(listeners[i]);
    return 0;
}

/* It also shows that the race never asks for a look at once, which would spin. */
static void run_for(int64_t milliseconds)
{
    for (int64_t end_ms = now_ms + milliseconds; now_ms < end_ms; now_ms += race_patience_ms(&race)) {
        assert_int_equal(race_advance(&race), -1);
        assert_true(race_patience_ms(&race) > 0);
    }
}

/* A bit for each address. */
static unsigned find_waiting_calls(void)
{
    unsigned found = 0;
    for (int i = 0; i < CONTACT_MAX_ADDRESSES; i++)
        found |= (unsigned)poll(&(struct pollfd){listeners[i], .events = POLLIN}, 1, 0) << i;
    return found;
}

static void a_late_listener_gets_further_calls_ever_more_slowly(void **state)
{
    (void)state;
    run_for(900);
    assert_int_equal(find_waiting_calls(), 0x1);
    run_for(29000);
    assert_int_equal(find_waiting_calls(), 0x3);
    run_for(900000);
    assert_int_equal(find_waiting_calls(), 0x7);
}

static void a_refusal_lets_the_next_address_alone_be_called(void **state)
{
    (void)state;
    close(listeners[0]);
    listeners[0] = -1;
    run_for(900);
    assert_int_equal(find_waiting_calls(), 0x2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_late_listener_gets_further_calls_ever_more_slowly, open_listeners,
                                        close_all),
        cmocka_unit_test_setup_teardown(a_refusal_lets_the_next_address_alone_be_called, open_listeners,
                                        close_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
