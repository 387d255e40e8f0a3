/* Calls that are right, late, wrong or missing. */
#include "tests/runtime/resident.h"
#include "tests/runtime/scene.h"

#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

static void identity(void)
{
    printf("rank %d of %d, %d of %d on its node, device %d\n", rank, size, gcomm_rank(GCOMM_NODE),
           gcomm_size(GCOMM_NODE), gcomm_device());
}

/* Each rank in turn is late. The file must have grown by then for whoever leaves the barrier. */
static void barrier(void)
{
    int file = open(argument, O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (int turn = 0; turn < size; turn++) {
        if (turn == rank && (usleep(20000) || write(file, "x", 1) != 1))
            err(EXIT_FAILURE, "%s", argument);
        gcomm_barrier(GCOMM_WORLD);
        if (lseek(file, 0, SEEK_END) <= turn)
            errx(EXIT_FAILURE, "rank %d left the barrier before rank %d came", rank, turn);
    }
}

static void sleeps(void)
{
    gcomm_barrier(GCOMM_WORLD);
    if (rank == size - 1)
        sleep(1);
    gcomm_barrier(GCOMM_WORLD);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
    if (usage.ru_utime.tv_sec || usage.ru_utime.tv_usec > 200000)
        errx(EXIT_FAILURE, "rank %d kept its core busy while it waited", rank);
}

static void leaves(void)
{
    if (is("later"))
        sum_ones(GCOMM_WORLD, 10);
    if (rank != size - 1)
        sum_ones(GCOMM_WORLD, 10);
}

/* Says that the links are up, and then calls for ever. */
static void goes_on(void)
{
    sum_ones(GCOMM_WORLD, 1);
    close(open(argument, O_WRONLY | O_CREAT, 0600));
    for (;;)
        sum_ones(GCOMM_WORLD, 1), usleep(10000);
}

static void disagrees(void)
{
    static float data[1 << 20];
    bool odd = rank == size - 1;
    if (odd && is("call"))
        gcomm_barrier(GCOMM_WORLD);
    else if (odd && is("rooted"))
        gcomm_broadcast(data, data, 4, GCOMM_F32, 0, GCOMM_WORLD);
    else
        gcomm_allreduce(data, data, odd && is("count") ? 1 << 20 : 4,
                        odd && is("type") ? GCOMM_I32 : GCOMM_F32, odd && is("op") ? GCOMM_MAX : GCOMM_SUM,
                        GCOMM_WORLD);
    puts("returned");
}

/* A rank that depends on no other may return, but not get past the barrier. */
static void moves_and_disagrees(void)
{
    static int data[2][64];
    bool odd = rank == size - 1;
    size_t counts[] = {1, 1, 1, 1}, other_counts[] = {2, 1, 1, 1};
    if (is("root"))
        gcomm_broadcast(data, data, 4, GCOMM_I32, odd ? 1 : 0, GCOMM_WORLD);
    if (is("gather"))
        gcomm_gather(data[0], data[1], 4 + odd, GCOMM_I32, 0, GCOMM_WORLD);
    if (is("allgatherv"))
        gcomm_allgatherv(data[0], data[1], odd ? (size_t[]){1, 2, 1, 1} : other_counts, NULL, GCOMM_I32,
                         GCOMM_WORLD);
    if (is("alltoallv"))
        gcomm_alltoallv(data[0], odd ? other_counts : counts, NULL, data[1], counts, NULL, GCOMM_I32,
                        GCOMM_WORLD);
    /* The last rank takes the second broadcast's place with the first's data, unless turns are told apart. */
    if (is("turn")) {
        gcomm_broadcast(data, data, 4, GCOMM_I32, odd ? rank : 0, GCOMM_WORLD);
        gcomm_broadcast(data, data, 4, GCOMM_I32, 0, GCOMM_WORLD);
    }
    gcomm_barrier(GCOMM_WORLD);
    puts("returned");
}

static void refuses_bad_blocks(void)
{
    int data[16] = {0};
    size_t ones[] = {1, 1}, twos[] = {2, 2}, negative[] = {1, -1};
    gcomm_team_t team = GCOMM_WORLD;
    gcomm_team_set_errors(team, GCOMM_ERRORS_RETURN);
#define REFUSED(call, words) EXPECT((call) == GCOMM_ERR_ARGUMENT && said(words))
    REFUSED(gcomm_broadcast(data, data, 1, GCOMM_I32, 2, team), "the root, 2, is not a rank");
    REFUSED(gcomm_reduce(data, NULL, 1, GCOMM_I32, GCOMM_SUM, rank, team), "`recv` is NULL");
    REFUSED(gcomm_send(data, 1, GCOMM_I32, -1, team), "the peer, -1, is not a rank");
    REFUSED(gcomm_allgather(data + !rank, data, 1, GCOMM_I32, team),
            "the caller's block of `recv` as `send`");
    REFUSED(gcomm_reduce_scatter(data, data + !rank, 1, GCOMM_I32, GCOMM_SUM, team),
            "block of `send` as `recv`");
    REFUSED(gcomm_alltoall(data, data + 1, 1, GCOMM_I32, team), "pass the same buffer twice");
    REFUSED(gcomm_allgatherv(data, data + 8, NULL, NULL, GCOMM_I32, team), "`counts` is NULL");
    REFUSED(gcomm_allgatherv(data, data + 8, negative, NULL, GCOMM_I32, team), "counts[1], -1, is negative");
    REFUSED(gcomm_alltoallv(data, ones, negative, data + 8, ones, NULL, GCOMM_I32, team),
            "send_offsets[1], -1");
    REFUSED(gcomm_alltoallv(data, ones, NULL, data + 8, twos, NULL, GCOMM_I32, team), "must be equal");
    REFUSED(gcomm_alltoallv(data, ones, NULL, data, ones, (size_t[]){1, 0}, GCOMM_I32, team),
            "blocks differ");
    gcomm_team_set_scale(team, 0.5);
    REFUSED(gcomm_allreduce(data, data, 1, GCOMM_I32, GCOMM_SCALED_SUM, team), "a whole number");
    EXPECT(sum_ones(team, 3) == GCOMM_OK);
}

/* Zero pages stand in for most of the input, so that only the result takes memory. */
static void counts_past_two_billion(void)
{
    size_t count = (1ULL << 31) + 4099, spots[] = {0, (1ULL << 31) - 1, 1ULL << 31, count - 1};
    uint8_t *send = calloc(count, 1), *recv = calloc(rank == 0 ? count : 1, 1);
    EXPECT(send && recv);
    for (int call = 0; send && recv && call < 2; call++) {
        for (int i = 0; i < 4; i++)
            send[spots[i]] = 1 + i + call;
        if (call == 0)
            gcomm_reduce(send, recv, count, GCOMM_U8, GCOMM_SUM, 0, GCOMM_WORLD);
        else if (rank == 0)
            gcomm_recv(recv, count, GCOMM_U8, 1, GCOMM_WORLD);
        else if (rank == 1)
            gcomm_send(send, count, GCOMM_U8, 0, GCOMM_WORLD);
        for (int i = 0; rank == 0 && i < 4; i++)
            EXPECT(recv[spots[i]] == (call ? 2 + i : size * (1 + i)));
    }
    free(send);
    free(recv);
}

static void misuses(void)
{
    float data[8] = {0};
    if (is("stream"))
        gcomm_allreduce_on_stream(data, data, 4, GCOMM_F32, GCOMM_SUM, GCOMM_WORLD, NULL);
    gcomm_allreduce(is("null") ? NULL : data, data + (is("overlap") ? 3 : 4), is("count") ? (size_t)-1 : 4,
                    is("type") ? 99 : GCOMM_F32,
                    is("op")        ? 99
                    : is("bitwise") ? GCOMM_XOR
                                    : GCOMM_SUM,
                    is("team") ? NULL : GCOMM_WORLD);
}

/* It counts the whole process but for the buffer, and so errs on the high side. */
static void footprint(void)
{
    size_t bytes = 32 << 20;
    char *data = malloc(bytes);
    memset(data, 1, bytes);
    for (size_t count = 1; count <= bytes; count *= 2) {
        gcomm_allreduce(data, data, count, GCOMM_U8, GCOMM_MAX, GCOMM_WORLD);
        gcomm_allreduce(data, data, count, GCOMM_U8, GCOMM_MAX, GCOMM_NODE);
    }
    int64_t kib = resident_kib() - (long)(bytes >> 10);
    free(data);
    gcomm_allreduce(&kib, &kib, 1, GCOMM_I64, GCOMM_MAX, GCOMM_WORLD);
    if (rank == 0)
        printf("%ld\n", (long)kib);
}

/* One call whose largest buffer has 8 MiB. */
static void moves_8_mib(void)
{
    static float send[2 << 20], recv[2 << 20];
    size_t count = sizeof send / sizeof *send;
    if (is("allreduce"))
        gcomm_allreduce(send, recv, count, GCOMM_F32, GCOMM_SUM, GCOMM_WORLD);
    else if (is("reduce_scatter"))
        gcomm_reduce_scatter(send, recv, count / size, GCOMM_F32, GCOMM_SUM, GCOMM_WORLD);
    else if (is("allgather"))
        gcomm_allgather(send, recv, count / size, GCOMM_F32, GCOMM_WORLD);
    else
        gcomm_broadcast(send, recv, count, GCOMM_F32, 0, GCOMM_WORLD);
}

const struct scene call_scenes[] = {
    SCENE(identity),
    SCENE(barrier),
    SCENE(sleeps),
    SCENE(leaves),
    SCENE(goes_on),
    SCENE(disagrees),
    SCENE(misuses),
    SCENE(footprint),
    SCENE(moves_8_mib),
    SCENE(moves_and_disagrees),
    SCENE(refuses_bad_blocks),
    SCENE(counts_past_two_billion),
    {0},
};
