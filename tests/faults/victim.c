/* Makes seeded collective calls and checks their results, until a file named `finish` appears in its folder.
 * It writes what befalls it, with the time, to log.RANK there. One rank may be told to misbehave. */
#include "common/claim.h"
#include "common/local_socket.h"
#include "tests/runtime/buffers.h"

#include <err.h>
#include <fcntl.h>
#include <getopt.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_ELEMENTS = 300000,
    /* So that kernels are in flight whenever a fault comes. */
    GPU_BURST = 6,
    ROUND_PAUSE_US = 1000,
    BEFORE_FIRST_CALL = -1,
    EXIT_WRONG = 99,
};

static struct {
    unsigned seed;
    int culprit, deed_round, deed_value;
    const char *deed; /* see misbehave and reduce */
    bool returns_errors, gives_up, has_thread;
    enum buffer_kind memory;
} plan = {.culprit = -1, .deed = ""};

static int own_rank, log_fd, round_number;
static gcomm_team_t team = GCOMM_WORLD, node_team = GCOMM_NODE;
static int32_t *staged, *send_buffer, *recv_buffer;
static gcomm_stream_t stream;

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    char text[CLAIM_TEXT_SIZE];
    struct timespec now;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    clock_gettime(CLOCK_REALTIME, &now);
    dprintf(log_fd, "%ld.%09ld %s\n", (long)now.tv_sec, now.tv_nsec, text);
}

static bool is_deed_round(void)
{
    return round_number == plan.deed_round && *plan.deed;
}

static bool does(const char *deed)
{
    if (own_rank != plan.culprit || !is_deed_round() || strcmp(plan.deed, deed) != 0)
        return false;
    note("deed %s", deed);
    return true;
}

static void misbehave(void)
{
    if (does("exit"))
        _exit(plan.deed_value);
    if (does("signal"))
        raise(plan.deed_value);
    if (does("sleep"))
        usleep(plan.deed_value * 1000);
    if (does("exec"))
        execlp("sleep", "sleep", "60", NULL);
}

static int32_t element(int rank, size_t index)
{
    return (rank + 1) * (int32_t)(index % 7 + 1) + round_number;
}

static void expect_element(size_t index, int32_t expected)
{
    if (staged[index] != expected) {
        note("wrong element %zu of round %d", index, round_number);
        _exit(EXIT_WRONG);
    }
}

static void check_sums(gcomm_team_t among, size_t count)
{
    int32_t ranks = 0, size = gcomm_size(among);
    for (int member = 0; member < size; member++)
        ranks += gcomm_translate_rank(among, member, GCOMM_WORLD) + 1;
    for (size_t i = 1; i < count; i++)
        expect_element(i, ranks * (int32_t)(i % 7 + 1) + size * round_number);
}

/* The first element counts the ranks that have seen the file. */
static gcomm_status_t reduce(gcomm_team_t among, size_t count, bool *is_finished)
{
    staged[0] = access("finish", F_OK) == 0;
    for (size_t i = 1; i < count; i++)
        staged[i] = element(own_rank, i);
    buffer_copy(plan.memory, (char *)send_buffer, (char *)staged, count * sizeof *staged, stream);
    size_t said_count = count + does("count");
    gcomm_type_t type = does("type") ? GCOMM_F32 : GCOMM_I32;
    gcomm_op_t op = does("op") ? GCOMM_MAX : GCOMM_SUM;
    gcomm_status_t status = GCOMM_OK;
    if (does("barrier"))
        status = gcomm_barrier(among);
    else if (!stream || does("blocking"))
        status = gcomm_allreduce(send_buffer, recv_buffer, said_count, type, op, among);
    for (int i = 0; stream && i < GPU_BURST && status == GCOMM_OK; i++) {
        status = gcomm_allreduce_on_stream(send_buffer, recv_buffer, said_count, type, op, among, stream);
        if (i == GPU_BURST / 2)
            misbehave();
    }
    buffer_copy(plan.memory, (char *)staged, (char *)recv_buffer, count * sizeof *staged, stream);
    if (status != GCOMM_OK || (status = gcomm_team_status(among)) != GCOMM_OK)
        return status;
    check_sums(among, count);
    *is_finished = among == team && staged[0];
    return GCOMM_OK;
}

#define CALL(name, ...) \
    (stream ? gcomm_##name##_on_stream(__VA_ARGS__, team, stream) : gcomm_##name(__VA_ARGS__, team))

/* One rank's elements go to all, and then once round the ring. */
static gcomm_status_t move(size_t count)
{
    int rank = gcomm_rank(team), size = gcomm_size(team), root = round_number % size;
    for (size_t i = 0; i < count; i++)
        staged[i] = element(rank, i);
    buffer_copy(plan.memory, (char *)send_buffer, (char *)staged, count * sizeof *staged, stream);
    gcomm_status_t status = CALL(broadcast, send_buffer, recv_buffer, count, GCOMM_I32, root);
    if (status == GCOMM_OK) {
        gcomm_group_begin();
        CALL(send, recv_buffer, count, GCOMM_I32, (rank + 1) % size);
        CALL(recv, send_buffer, count, GCOMM_I32, (rank + size - 1) % size);
        status = gcomm_group_end();
    }
    buffer_copy(plan.memory, (char *)staged, (char *)send_buffer, count * sizeof *staged, stream);
    if (status != GCOMM_OK || (status = gcomm_team_status(team)) != GCOMM_OK)
        return status;
    for (size_t i = 0; i < count; i++)
        expect_element(i, element(root, i));
    return GCOMM_OK;
}

static gcomm_status_t meet_in_both_teams(void)
{
    bool is_reversed = does("order");
    gcomm_status_t status = gcomm_barrier(is_reversed ? node_team : team);
    return status == GCOMM_OK ? gcomm_barrier(is_reversed ? team : node_team) : status;
}

/* A team that returns errors can fail at different calls on its ranks, so those keep to one. */
static gcomm_status_t play_round(bool *is_finished)
{
    static const size_t most_counts[] = {8, 8, 600, 20000, MOST_ELEMENTS};
    unsigned seed = plan.seed * 7919 + round_number;
    size_t most = most_counts[rand_r(&seed) % (sizeof most_counts / sizeof *most_counts)];
    size_t count = 2 + rand_r(&seed) % (most - 2);
    int choice = is_deed_round() ? 0 : rand_r(&seed) % 6;
    if (!stream)
        misbehave();
    if (is_deed_round() && strcmp(plan.deed, "order") == 0)
        return meet_in_both_teams();
    if (choice == 1)
        return gcomm_barrier(team);
    if (choice == 3)
        return move(count);
    return reduce(choice == 2 && !plan.returns_errors ? node_team : team, count, is_finished);
}

/* The survivors go on after the latest round that any of them has begun. */
static void recover(gcomm_status_t status)
{
    for (; status != GCOMM_OK;
         status = gcomm_allreduce(&round_number, &round_number, 1, GCOMM_I32, GCOMM_MAX, team)) {
        note("error %d %s", status, gcomm_error_message());
        if (plan.gives_up)
            exit(EXIT_FAILURE);
        while (gcomm_team_shrink(team, &team) != GCOMM_OK)
            usleep(ROUND_PAUSE_US);
    }
    note("recovered %d", gcomm_size(team));
}

static void read_plan(int argc, char **argv)
{
    static const struct option known[] = {{"seed", required_argument, NULL, 's'},
                                          {"culprit", required_argument, NULL, 'c'},
                                          {"round", required_argument, NULL, 'r'},
                                          {"deed", required_argument, NULL, 'd'},
                                          {"returns", no_argument, NULL, 'e'},
                                          {"gives-up", no_argument, NULL, 'u'},
                                          {"thread", no_argument, NULL, 't'},
                                          {"gpu", no_argument, NULL, 'g'},
                                          {0}};
    for (int code; (code = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (code == '?')
            exit(EXIT_FAILURE);
        if (code == 'd')
            plan.deed = strsep(&optarg, "=");
        int number = optarg ? (int)strtol(optarg, NULL, 10) : 0;
        plan.deed_value = code == 'd' ? number : plan.deed_value;
        plan.seed = code == 's' ? (unsigned)number : plan.seed;
        plan.culprit = code == 'c' ? number : plan.culprit;
        plan.deed_round = code == 'r' ? number : plan.deed_round;
        plan.returns_errors |= code == 'e';
        plan.gives_up |= code == 'u';
        plan.has_thread |= code == 't';
        plan.memory = code == 'g' ? BUFFER_DEVICE : plan.memory;
    }
}

static void introduce_self(void)
{
    const char *rank = getenv("GCOMM_RANK"), *server = getenv(CLAIM_SERVER_VARIABLE);
    const char *folder = getenv("PMIX_SERVER_TMPDIR"), *node = getenv("SLURMD_NODENAME");
    if (!rank || !server)
        errx(EXIT_FAILURE, "start it with `srun --gcomm` or `gcomm run`");
    char name[32];
    own_rank = (int)strtol(rank, NULL, 10);
    snprintf(name, sizeof name, "log.%d", own_rank);
    if ((log_fd = open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644)) < 0)
        err(EXIT_FAILURE, "%s", name);
    struct ucred daemon = {0};
    int fd = local_socket_connect(server);
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &daemon, &(socklen_t){sizeof daemon});
    close(fd);
    note("start %d %d %s %s %s", getpid(), daemon.pid, node ? node : "-", server, folder ? folder : "-");
}

static void *idle(void *argument)
{
    pause();
    return argument;
}

int main(int argc, char **argv)
{
    read_plan(argc, argv);
    introduce_self();
    if (plan.has_thread)
        pthread_create(&(pthread_t){0}, NULL, idle, NULL);
    round_number = BEFORE_FIRST_CALL;
    misbehave();
    gcomm_errors_t errors = plan.returns_errors ? GCOMM_ERRORS_RETURN : GCOMM_ERRORS_FATAL;
    gcomm_team_set_errors(GCOMM_WORLD, errors);
    gcomm_team_set_errors(GCOMM_NODE, errors);
    size_t bytes = (MOST_ELEMENTS + 1) * sizeof *staged;
    staged = (int32_t *)buffer_allocate(BUFFER_PAGEABLE, bytes, NULL);
    send_buffer = (int32_t *)buffer_allocate(plan.memory, bytes, NULL);
    recv_buffer = (int32_t *)buffer_allocate(plan.memory, bytes, NULL);
    stream = plan.memory == BUFFER_DEVICE ? buffer_stream() : NULL;
    note("ready");

    bool is_finished = false;
    for (round_number = 0; !is_finished; round_number++) {
        gcomm_status_t status = play_round(&is_finished);
        if (status != GCOMM_OK)
            recover(status);
        if (round_number == 0)
            note("running");
        usleep(ROUND_PAUSE_US);
    }
    note("done %d", gcomm_size(team));
    return EXIT_SUCCESS;
}
