/* traffic SCENE...: as every rank, one after another, situations that matter to verbs. Messages go between
 * the first rank and the last. */
#include <err.h>
#include <gcomm.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition)                                                                               \
    ((condition) ? (void)0                                                                              \
                 : errx(EXIT_FAILURE, "rank %d, line %d: expected %s (%s)", rank, __LINE__, #condition, \
                        gcomm_error_message()))

enum {
    LARGE = 700001,
    PAST_A_BLOCK = 9 << 20,
    PERIOD = 251,
    GUARD = 0xfd,
};

static int rank, size, last;
static uint8_t plain[PAST_A_BLOCK + 1], pattern[PAST_A_BLOCK + PERIOD];

static const uint8_t *pattern_for(size_t salt, size_t bytes)
{
    static size_t drawn;
    for (; drawn < bytes + PERIOD; drawn++)
        pattern[drawn] = drawn % PERIOD;
    return pattern + salt % PERIOD;
}

/* The sender spoils its buffer as soon as it may. */
static void pass(uint8_t *buffer, size_t bytes, int from, int to, gcomm_team_t team)
{
    static size_t count;
    const uint8_t *expected = pattern_for(++count, bytes);
    if (rank == from) {
        EXPECT(gcomm_send(memcpy(buffer, expected, bytes), bytes, GCOMM_U8, to, team) == GCOMM_OK);
        memset(buffer, GUARD, bytes);
    } else if (rank == to) {
        EXPECT(gcomm_recv(memset(buffer, GUARD, bytes + 1), bytes, GCOMM_U8, from, team) == GCOMM_OK);
        EXPECT(memcmp(buffer, expected, bytes) == 0 && buffer[bytes] == GUARD);
    }
}

static void pass_both_ways(uint8_t *buffer, size_t bytes, gcomm_team_t team)
{
    pass(buffer, bytes, 0, last, team);
    pass(buffer, bytes, last, 0, team);
}

static uint8_t *allocate(size_t bytes)
{
    void *memory;
    EXPECT(gcomm_alloc(bytes + 1, GCOMM_MEMORY_HOST, GCOMM_WORLD, &memory) == GCOMM_OK);
    return memory;
}

static long pinned_kib(void)
{
    char line[256];
    long kib = -1;
    FILE *status = fopen("/proc/self/status", "re");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmPin:", strlen("VmPin:")) == 0)
            kib = strtol(line + strlen("VmPin:"), NULL, 10);
    fclose(status);
    return kib;
}

static void sums(void)
{
    int value = rank;
    gcomm_allreduce(&value, &value, 1, GCOMM_I32, GCOMM_SUM, GCOMM_WORLD);
    EXPECT(value == size * last / 2);
    pass_both_ways(plain, LARGE, GCOMM_WORLD);
}

/* On both sides of what goes inline, in one record, without an announcement and in one piece. */
static void sizes(void)
{
    static const size_t limits[] = {0, 232, 4072, 16 << 10, 64 << 10, LARGE - 1};
    uint8_t *symmetric = allocate(LARGE + 1);
    for (size_t i = 0; i < 2 * sizeof limits / sizeof *limits; i++)
        for (int kinds = 0; kinds < 4; kinds++)
            pass((kinds >> !rank & 1 ? symmetric : plain) + 1, limits[i / 2] + i % 2, i % 2 ? last : 0,
                 i % 2 ? 0 : last, GCOMM_WORLD);
    gcomm_free(symmetric, GCOMM_WORLD);
}

static void spans_blocks(void)
{
    uint8_t *symmetric = allocate(PAST_A_BLOCK + 100);
    pass_both_ways(symmetric + (rank ? 100 : 0), PAST_A_BLOCK, GCOMM_WORLD);
    gcomm_free(symmetric, GCOMM_WORLD);
}

/* A receiver takes only the start of what is announced, and the rest once its own start has gone. */
static void in_place(void)
{
    size_t bytes = 2 * LARGE / size;
    uint8_t *buffers[] = {plain, allocate(size * bytes)};
    for (int kind = 0; kind < 2; kind++) {
        for (int peer = 0; peer < size; peer++)
            memcpy(buffers[kind] + peer * bytes, pattern_for(rank * size + peer, bytes), bytes);
        gcomm_alltoall(buffers[kind], buffers[kind], bytes, GCOMM_U8, GCOMM_WORLD);
        for (int peer = 0; peer < size; peer++)
            EXPECT(memcmp(buffers[kind] + peer * bytes, pattern_for(peer * size + rank, bytes), bytes) == 0);
    }
    gcomm_free(buffers[1], GCOMM_WORLD);
}

static void await_child(pid_t child)
{
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

/* The last rank is stopped with more messages for it than it has slots, and then in the middle of large ones.
 */
static void stops(void)
{
    const char *seconds = getenv("STOP_SECONDS");
    pid_t self = getpid(), child = -1;
    pass_both_ways(plain, 1, GCOMM_WORLD);
    if (rank == last && (child = fork()) == 0) {
        for (int turn = 0; turn < 10; turn++) {
            kill(self, SIGSTOP);
            usleep(turn ? 30000 : seconds ? strtol(seconds, NULL, 10) * 1000000 : 500000);
            kill(self, SIGCONT);
            usleep(20000);
        }
        _exit(EXIT_SUCCESS);
    }
    if (rank == last)
        usleep(200000);
    for (int i = 0; i < 50; i++)
        pass(plain, 100, 0, last, GCOMM_WORLD);
    for (int i = 0; i < 3; i++)
        pass_both_ways(plain, LARGE, GCOMM_WORLD);
    if (rank == last)
        await_child(child);
}

/* While a child lives, the parent's writes to a private page would go to a copy that the card does not know.
 */
static void forks(void)
{
    uint8_t *symmetric = allocate(LARGE);
    int gate[2];
    pass_both_ways(symmetric, LARGE, GCOMM_WORLD);
    EXPECT(pipe(gate) == 0);
    pid_t child = fork();
    close(gate[child == 0]);
    if (child == 0)
        _exit((int)read(gate[0], &(char){0}, 1));
    pass_both_ways(symmetric, LARGE, GCOMM_WORLD);
    pass_both_ways(plain, LARGE, GCOMM_WORLD);
    close(gate[1]);
    await_child(child);
    gcomm_free(symmetric, GCOMM_WORLD);
}

/* The address comes back, with other pages behind it. */
static void reallocates(void)
{
    sums();
    for (int turn = 0; turn < 4; turn++) {
        uint8_t *symmetric = allocate(LARGE);
        long before = pinned_kib();
        pass_both_ways(symmetric, LARGE, GCOMM_WORLD);
        EXPECT(pinned_kib() >= before + LARGE / 1024);
        gcomm_free(symmetric, GCOMM_WORLD);
        EXPECT(pinned_kib() == before);
    }
}

static void teams_come_and_go(void)
{
    sums();
    long before = pinned_kib();
    for (int turn = 0; turn < 20; turn++) {
        gcomm_team_t team;
        gcomm_barrier(GCOMM_WORLD);
        gcomm_team_dup(GCOMM_WORLD, &team);
        pass_both_ways(plain, LARGE / 8, team);
        gcomm_team_free(team);
        EXPECT(pinned_kib() == before);
    }
}

/* The first rank is gone before the last has looked at its messages, and has returned their credits. */
static void exits_at_once(void)
{
    pass(plain, LARGE, 0, last, GCOMM_WORLD);
    if (rank == last)
        usleep(500000);
    for (int i = 0; i < 4; i++)
        pass(plain, 100, 0, last, GCOMM_WORLD);
    if (rank == 0)
        _exit(EXIT_SUCCESS);
}

static void die(int signal)
{
    (void)signal;
    raise(SIGKILL);
}

/* The last rank dies while the first reads from it. Nothing may land in the buffer once the call has failed.
 */
static void survives(void)
{
    gcomm_team_t survivors;
    gcomm_status_t status = GCOMM_OK;
    gcomm_team_set_errors(GCOMM_WORLD, GCOMM_ERRORS_RETURN);
    uint8_t *symmetric = allocate(LARGE);
    pass(symmetric, LARGE, last, 0, GCOMM_WORLD);
    if (rank == last) {
        signal(SIGALRM, die);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
    }
    while (status == GCOMM_OK)
        status = rank == last ? gcomm_send(symmetric, LARGE, GCOMM_U8, 0, GCOMM_WORLD)
                 : rank       ? gcomm_barrier(GCOMM_WORLD)
                              : gcomm_recv(symmetric, LARGE, GCOMM_U8, last, GCOMM_WORLD);
    memset(symmetric, GUARD, LARGE);
    EXPECT(status == GCOMM_ERR_PEER && gcomm_team_shrink(GCOMM_WORLD, &survivors) == GCOMM_OK);
    pass(plain, LARGE, 0, last - 1, survivors);
    EXPECT(symmetric[0] == GUARD && memcmp(symmetric, symmetric + 1, LARGE - 1) == 0);
    EXPECT(gcomm_barrier(survivors) == GCOMM_OK);
    if (rank == 0)
        puts("the survivors are right");
}

static void goes_on(void)
{
    sums();
    FILE *ready = fopen("ready", "we");
    EXPECT(ready && fclose(ready) == 0);
    for (;;)
        pass_both_ways(plain, LARGE, GCOMM_WORLD);
}

int main(int argc, char **argv)
{
#define SCENE(name) {#name, name},
    static const struct scene {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(sums) SCENE(sizes) SCENE(spans_blocks) SCENE(in_place) SCENE(stops) SCENE(forks)
                      SCENE(reallocates) SCENE(teams_come_and_go) SCENE(exits_at_once) SCENE(survives)
                          SCENE(goes_on){0}};
    rank = gcomm_rank(GCOMM_WORLD);
    size = gcomm_size(GCOMM_WORLD);
    last = size - 1;
    for (int i = 1; i < argc; i++) {
        const struct scene *scene = scenes;
        while (scene->name && strcmp(scene->name, argv[i]) != 0)
            scene++;
        EXPECT(scene->name);
        scene->play();
    }
}
