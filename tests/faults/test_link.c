/* What a daemon's listener does about callers that lie, before and after they have proved a key. */
#include "common/address.h"
#include "pmix-server/net/link.h"
#include "pmix-server/pmi/loopback.h"
#include "pmix-server/support.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

static const struct auth_key step_key = {{1}}, other_steps_key = {{2}};
static uint32_t port;
static int message_count;

static bool on_message(struct link *link, struct message *message)
{
    message_count++;
    if (message->type == MESSAGE_GOODBYE)
        link_close(link);
    return true;
}

static void on_lost(struct link *link, int error)
{
}

static int start_listener(void **state)
{
    static const struct link_owner owner = {on_message, on_lost};
    signal(SIGPIPE, SIG_IGN);
    alarm(120);
    support_loop = event_base_new();
    link_set_key(&step_key);
    link_listen(loopback_listen(&port), &owner);
    return 0;
}

/* Runs the listener until it answers. Returns false if it hangs up instead. */
static bool receive(int fd, void *data, size_t size)
{
    for (;;) {
        event_base_loop(support_loop, EVLOOP_NONBLOCK);
        ssize_t length = recv(fd, data, size, MSG_DONTWAIT);
        if (length >= 0 || errno != EAGAIN)
            return length == (ssize_t)size;
        usleep(1000);
    }
}

static int call(struct auth_nonce *challenge)
{
    struct in6_addr loopback = address_loopback();
    union address_socket target = address_to_socket(&loopback, port);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_return_code(connect(fd, &target.any, sizeof target), errno);
    assert_true(receive(fd, challenge, sizeof *challenge));
    message_count = 0;
    return fd;
}

static void prove(int fd, const struct auth_key *key, enum auth_role role, const struct auth_nonce *challenge)
{
    struct auth_key derived;
    struct {
        struct auth_nonce nonce;
        struct auth_proof proof;
    } hello = {0};
    auth_derive_key(key, "daemons", &derived);
    auth_prove(&derived, role, challenge, &hello.nonce, sizeof hello.nonce, &hello.proof);
    assert_int_equal(send(fd, &hello, sizeof hello, 0), sizeof hello);
}

static void send_header(int fd, uint32_t type, uint32_t size)
{
    send(fd, (uint32_t[]){type, size}, 2 * sizeof(uint32_t), 0);
}

static void expect_hang_up(int fd, int expected_messages)
{
    assert_false(receive(fd, &(char){0}, 1));
    assert_int_equal(message_count, expected_messages);
    close(fd);
}

static int call_and_prove(void)
{
    struct auth_nonce challenge;
    int fd = call(&challenge);
    prove(fd, &step_key, AUTH_CALLER, &challenge);
    assert_true(receive(fd, &(struct auth_proof){0}, sizeof(struct auth_proof)));
    return fd;
}

static void a_caller_with_the_key_is_heard(void **state)
{
    int fd = call_and_prove();
    send_header(fd, MESSAGE_END, 0);
    shutdown(fd, SHUT_WR);
    expect_hang_up(fd, 1);
}

static void another_step_is_dropped(void **state)
{
    struct auth_nonce challenge;
    int fd = call(&challenge);
    prove(fd, &other_steps_key, AUTH_CALLER, &challenge);
    send_header(fd, MESSAGE_END, 0);
    expect_hang_up(fd, 0);
}

static void a_proof_that_is_played_back_is_dropped(void **state)
{
    struct auth_nonce first, second;
    close(call(&first));
    int fd = call(&second);
    prove(fd, &step_key, AUTH_CALLER, &first);
    expect_hang_up(fd, 0);
    fd = call(&second);
    prove(fd, &step_key, AUTH_LISTENER, &second);
    expect_hang_up(fd, 0);
}

static void a_message_without_a_proof_is_dropped_unread(void **state)
{
    struct auth_nonce challenge;
    int fd = call(&challenge);
    send_header(fd, MESSAGE_TABLE, MESSAGE_MAX_SIZE);
    send(fd, (char[40]){0}, 40, 0);
    expect_hang_up(fd, 0);
}

static void a_message_past_its_limit_is_dropped_at_its_header(void **state)
{
    for (uint32_t type = 0; type <= MESSAGE_TYPE_COUNT; type++) {
        int fd = call_and_prove();
        send_header(fd, type, type < MESSAGE_TYPE_COUNT ? message_max_size(type) + 1 : 0);
        expect_hang_up(fd, 0);
    }
}

static void a_silent_crowd_does_not_keep_the_step_out(void **state)
{
    struct auth_nonce challenge;
    int first = call(&challenge), crowd[40];
    for (int i = 0; i < 40; i++)
        crowd[i] = call(&challenge);
    close(call_and_prove());
    expect_hang_up(first, 0);
    for (int i = 0; i < 40; i++)
        close(crowd[i]);
}

/* A reset could overtake the link's last words, after an outage. */
static void a_closed_link_answers_with_no_reset_within_the_heartbeat(void **state)
{
    int error = 0;
    link_start_heartbeat(15);
    int fd = call_and_prove();
    send_header(fd, MESSAGE_GOODBYE, 0);
    event_base_loopexit(support_loop, &(struct timeval){1, 500000});
    event_base_dispatch(support_loop);
    send_header(fd, MESSAGE_SURVEY, 0);
    usleep(50000);
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    assert_int_equal(error, 0);
    expect_hang_up(fd, 1);
}

int main(void)
{
    /* So low that the crowd is more than the listener has room for. */
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_caller_with_the_key_is_heard),
        cmocka_unit_test(another_step_is_dropped),
        cmocka_unit_test(a_proof_that_is_played_back_is_dropped),
        cmocka_unit_test(a_message_without_a_proof_is_dropped_unread),
        cmocka_unit_test(a_message_past_its_limit_is_dropped_at_its_header),
        cmocka_unit_test(a_silent_crowd_does_not_keep_the_step_out),
        cmocka_unit_test(a_closed_link_answers_with_no_reset_within_the_heartbeat),
    };
    return cmocka_run_group_tests(tests, start_listener, NULL);
}
