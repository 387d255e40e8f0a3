/* Speaks common/claim.h to gcommd without libgcomm. Its arguments are actions, done in order after the claim.
 */
#include "common/address.h"
#include "common/board.h"
#include "common/claim.h"
#include "common/local_socket.h"
#include "common/step_table.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *server;
static int connection, fds[CLAIM_FD_COUNT];
static struct claim_request request = {.release = RELEASE_OWN};
static struct claim_grant grant;
static const struct step_table *table;
static struct board *board;
static struct board_team *world;
static _Atomic uint32_t *departures;

static _Noreturn void fail(const char *what)
{
    perror(what);
    exit(EXIT_FAILURE);
}

static void *map(int fd, int protection)
{
    struct stat file;
    void *memory = fstat(fd, &file) ? MAP_FAILED : mmap(NULL, file.st_size, protection, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        fail("map");
    return memory;
}

static void claim(void)
{
    const char *rank = getenv("GCOMM_RANK");
    server = getenv(CLAIM_SERVER_VARIABLE);
    if (!server || !rank)
        fail("no step");
    request.rank = strtoul(rank, NULL, 10);
    connection = local_socket_connect(server);
    if (connection < 0 || local_socket_send(connection, &request, sizeof request, NULL, 0) ||
        local_socket_receive(connection, &grant, sizeof grant, fds, CLAIM_FD_COUNT) != sizeof grant)
        fail("claim");
    if (!grant.generation) {
        fprintf(stderr, "refused: %s\n", grant.refusal);
        exit(EXIT_FAILURE);
    }
    table = map(fds[CLAIM_FD_TABLE], PROT_READ);
    board = map(fds[CLAIM_FD_BOARD], PROT_READ | PROT_WRITE);
    uint32_t seat = 0, seats = 0;
    for (uint32_t other = 0; other < table->rank_count; other++) {
        seat = other == request.rank ? seats : seat;
        seats += step_table_ranks(table)[other].node == step_table_ranks(table)[request.rank].node;
    }
    departures = board_departures(board, seats);
    world = board->seats[seat].teams;
    strcpy(world->name, "GCOMM_WORLD");
    while (world->faults_clear < board->fault_count &&
           board->faults[world->faults_clear].generation < grant.generation)
        world->faults_clear++;
    world->is_taken = true;
    board->seats[seat].team_count = 2;
}

static int call(uint32_t peer)
{
    const struct step_rank *ranks = step_table_ranks(table);
    if (ranks[peer].node == ranks[request.rank].node) {
        char name[LOCAL_SOCKET_NAME_SIZE];
        snprintf(name, sizeof name, CLAIM_ENDPOINT_FORMAT, server, (int)peer);
        return local_socket_connect(name);
    }
    union address_socket address =
        address_to_socket(&step_table_nodes(table)[ranks[peer].node].address, ranks[peer].port);
    int fd = socket(address.any.sa_family, SOCK_STREAM, 0);
    return fd < 0 || connect(fd, &address.any, sizeof address) ? -1 : fd;
}

/* Sends the table's key to the next rank's endpoint, and checks what the former rank sends. */
static void pass_ring(void)
{
    struct auth_key key;
    int next = call((request.rank + 1) % table->rank_count), former = -1;
    if (next < 0 || write(next, &table->key, sizeof key) != sizeof key)
        fail("call");
    while (former < 0) {
        former = accept(fds[CLAIM_FD_LOCAL_LISTENER], NULL, NULL);
        if (former < 0)
            former = accept(fds[CLAIM_FD_TCP_LISTENER], NULL, NULL);
        usleep(2000);
    }
    if (recv(former, &key, sizeof key, MSG_WAITALL) != sizeof key ||
        memcmp(&key, &table->key, sizeof key) != 0)
        fail("ring");
    printf("%u of %u on %s\n", request.rank, table->rank_count,
           step_table_nodes(table)[step_table_ranks(table)[request.rank].node].name);
}

static enum claim_topic topic;

static void report(enum claim_report_kind kind, const char *text)
{
    struct claim_report message = {
        .kind = kind, .peer = (int32_t)strtol(text, NULL, 10), .status = GCOMM_ERR_SYSTEM, .topic = topic};
    snprintf(message.text, sizeof message.text, "%s", text);
    if (local_socket_send(connection, &message, sizeof message, NULL, 0))
        fail("report");
}

static void report_broken(const char *text)
{
    report(CLAIM_REPORT_BROKEN, text);
    while (board->fault_count == world->faults_clear)
        usleep(200);
}

static void await_departure(uint32_t generation)
{
    while (departures[0] < generation)
        usleep(2000);
    printf(generation == BOARD_TASK_ENDED ? "the first task ended\n" : "the first program left\n");
    if (generation == BOARD_TASK_ENDED) {
        usleep(100000);
        puts(call(0) < 0 ? "its endpoint is closed" : "its endpoint is open");
    }
}

static void begin_call(bool blocks)
{
    uint64_t number = world->begun + 1;
    struct call made = call_make(CALL_ALLREDUCE, 4, GCOMM_F32, GCOMM_SUM);
    made.word |= blocks ? 0 : CALL_ON_STREAM;
    board_write_call(&world->ring[number % BOARD_RING_CALLS], made);
    world->begun = number;
    world->sides[BOARD_HOST].number = blocks ? number : 0;
}

static void show_stream(uint64_t number)
{
    board_write_call(&world->sides[BOARD_STREAM].call,
                     board_read_call(&world->ring[number % BOARD_RING_CALLS]));
    world->sides[BOARD_STREAM].number = number;
}

static void print_faults(uint32_t count)
{
    while (board->fault_count < count)
        usleep(2000);
    for (uint32_t i = 0; i < board->fault_count; i++)
        printf("%u: fault %u, status %u: %s\n", request.rank, i, board->faults[i].status,
               board->faults[i].text);
}

/* Seeded noise on the board and in reports that would end no step. */
static void scribble(unsigned seed)
{
    if (ftruncate(fds[CLAIM_FD_BOARD], 0) == 0)
        fail("the board is not sealed");
    for (size_t i = 0; i < 2 * sizeof *world; i++)
        ((char *)world)[i] = (char)rand_r(&seed);
    for (int i = 0; i < 200; i++) {
        uint32_t noise[2 * sizeof(struct claim_report) / sizeof(uint32_t)];
        for (size_t word = 0; word < sizeof noise / sizeof *noise; word++)
            noise[word] = rand_r(&seed) | 1 << 24;
        noise[0] = CLAIM_REPORT_MISSING + i % 3;
        local_socket_send(connection, noise,
                          i % 2 ? sizeof(struct claim_report) : 1 + rand_r(&seed) % sizeof noise, NULL, 0);
    }
}

/* What libgcomm would show and say about GCOMM_WORLD. Returns false for any other action. */
static bool play_library(const char *action, const char *value)
{
    long number = strtol(value, NULL, 10);
    if (strcmp(action, "returns") == 0)
        world->returns_errors = true;
    else if (strcmp(action, "block") == 0)
        begin_call(true);
    else if (strcmp(action, "queue") == 0)
        for (long i = 0; i < number; i++)
            begin_call(false);
    else if (strcmp(action, "stream") == 0)
        show_stream(number);
    else if (strcmp(action, "missing") == 0)
        report(CLAIM_REPORT_MISSING, value);
    else if (strcmp(action, "broken") == 0)
        report_broken(value);
    else if (strcmp(action, "faults") == 0)
        print_faults(number);
    else if (strcmp(action, "scribble") == 0)
        scribble(number);
    else if (strcmp(action, "sleep") == 0)
        usleep(number * 1000);
    else if (strcmp(action, "signal") == 0)
        raise((int)number);
    else if (strcmp(action, "exit") == 0)
        exit((int)number);
    else
        return false;
    return true;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    claim();
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *action = strsep(&value, "=");
        if (strcmp(action, "ring") == 0)
            pass_ring();
        else if (strcmp(action, "generation") == 0)
            printf("%u\n", grant.generation);
        else if (strcmp(action, "port") == 0)
            printf("%u\n", step_table_ranks(table)[request.rank].port);
        else if (strcmp(action, "transport") == 0)
            printf("%u %s\n", grant.transport, grant.nics);
        else if (strcmp(action, "about-verbs") == 0)
            topic = CLAIM_TOPIC_VERBS;
        else if (strcmp(action, "notice") == 0 && value)
            report(CLAIM_REPORT_NOTICE, value);
        else if (strcmp(action, "fatal") == 0 && value)
            report(CLAIM_REPORT_FATAL, value);
        else if (strcmp(action, "await-program") == 0)
            await_departure(1);
        else if (strcmp(action, "await-task") == 0)
            await_departure(BOARD_TASK_ENDED);
        else if (strcmp(action, "fork") == 0)
            i = fork() == 0 ? i : argc;
        else if (strcmp(action, "wait") == 0)
            sleep(60);
        else if (!play_library(action, value ? value : ""))
            fail(action);
    }
    return EXIT_SUCCESS;
}
