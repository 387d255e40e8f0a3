/* Sends, receives and groups. */
#include "tests/runtime/scene.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGE = 16 << 20, /* more than any pipe or socket holds */
};

static char outgoing[LARGE], incoming[LARGE];

static void send_large(int peer, gcomm_team_t team)
{
    memset(outgoing, 1 + rank, LARGE);
    EXPECT(gcomm_send(outgoing, LARGE, GCOMM_U8, peer, team) == GCOMM_OK);
}

static void receive_large(int peer, gcomm_team_t team)
{
    EXPECT(gcomm_recv(incoming, LARGE, GCOMM_U8, peer, team) == GCOMM_OK);
}

static void expect_large(int from)
{
    EXPECT(incoming[0] == 1 + from && memcmp(incoming, incoming + 1, LARGE - 1) == 0);
}

/* The last rank takes no part, and is gone by then. */
static void messages_keep_their_order(void)
{
    if (rank == 0)
        usleep(100000);
    for (int i = 0; i < 3000 && rank < 2; i++) {
        int data[300] = {i};
        size_t count = 1 + (size_t)i * 7 % 300;
        (rank == 1 ? gcomm_send(data, count, GCOMM_I32, 0, GCOMM_WORLD)
                   : gcomm_recv(memset(data, -1, sizeof data), count, GCOMM_I32, 1, GCOMM_WORLD));
        EXPECT(data[0] == i && (count == 1 || data[count - 1] == 0));
    }
}

static void a_message_outlasts_collectives(void)
{
    int value = 7 * !rank;
    if (rank == 0)
        gcomm_send(&value, 1, GCOMM_I32, 1, GCOMM_WORLD);
    gcomm_broadcast(&(int){1}, &(int){0}, 1, GCOMM_I32, 0, GCOMM_WORLD);
    gcomm_scatter(outgoing, incoming, 4, GCOMM_U8, 0, GCOMM_WORLD);
    if (rank == 1)
        gcomm_recv(&value, 1, GCOMM_I32, 0, GCOMM_WORLD);
    EXPECT(rank > 1 || value == 7);
}

/* Rank 0's send must go on while its receive waits for what follows from that. */
static void a_group_does_not_wait_in_step(void)
{
    gcomm_group_begin();
    if (rank == 0) {
        receive_large(2, GCOMM_WORLD);
        send_large(1, GCOMM_WORLD);
    }
    gcomm_group_end();
    if (rank > 0) {
        receive_large(rank - 1, GCOMM_WORLD);
        send_large((rank + 1) % 3, GCOMM_WORLD);
    }
    expect_large((rank + 2) % 3);
}

/* Every rank has another order, of its teams and within each. */
static void a_group_takes_any_order(void)
{
    gcomm_team_t teams[2] = {GCOMM_WORLD};
    int sums[2] = {1, 2};
    gcomm_team_dup(GCOMM_WORLD, &teams[1]);
    gcomm_group_begin();
    for (int turn = 0; turn < 4; turn++) {
        int call = (rank % 2 ? 3 - turn + rank : turn + rank) % 4;
        gcomm_group_begin();
        if (call < 2)
            gcomm_allreduce(&sums[call], &sums[call], 1, GCOMM_I32, GCOMM_SUM, teams[call]);
        else if (call == 2)
            send_large((rank + 1) % size, teams[rank % 2]);
        else
            receive_large((rank + size - 1) % size, teams[(rank + size - 1) % size % 2]);
        gcomm_group_end();
    }
    EXPECT(sums[0] == 1);
    EXPECT(gcomm_group_end() == GCOMM_OK && sums[0] == size && sums[1] == 2 * size);
    expect_large((rank + size - 1) % size);
}

static void refuses_bad_groups(void)
{
    int data[2] = {5};
    gcomm_team_set_errors(GCOMM_WORLD, GCOMM_ERRORS_RETURN);
    EXPECT(gcomm_group_end() == GCOMM_ERR_ARGUMENT && said("no group is open"));
    EXPECT(gcomm_send(data, 1, GCOMM_I32, rank, GCOMM_WORLD) == GCOMM_ERR_ARGUMENT &&
           said("the caller itself"));
    for (size_t count = 0; count < 2; count++) {
        gcomm_group_begin();
        gcomm_send(data, 1, GCOMM_I32, rank, GCOMM_WORLD);
        gcomm_recv(data + 1, count, GCOMM_I32, rank, GCOMM_WORLD);
        EXPECT(gcomm_group_end() == (count ? GCOMM_OK : GCOMM_ERR_ARGUMENT) && data[1] == (count ? 5 : 0));
    }
    EXPECT(sum_ones(GCOMM_WORLD, 3) == GCOMM_OK);
}

static void messages_go_wrong(void)
{
    int next = (rank + 1) % size;
    if (is("count") && rank < 2)
        rank ? gcomm_recv(incoming, 5, GCOMM_U8, 0, GCOMM_WORLD)
             : gcomm_send(outgoing, 4, GCOMM_U8, 1, GCOMM_WORLD);
    if (is("sends"))
        send_large(next, GCOMM_WORLD);
    if (is("receives"))
        receive_large(next, GCOMM_WORLD);
    if (is("barrier") && rank == 0)
        receive_large(1, GCOMM_WORLD);
    gcomm_barrier(GCOMM_WORLD);
    puts("returned");
}

/* The peer has been met, or not, and is waited for as a sender or as a receiver. */
static void the_peer_leaves(void)
{
    if (strstr(argument, "later"))
        rank ? send_large(0, GCOMM_WORLD) : receive_large(1, GCOMM_WORLD);
    if (rank == 0)
        strstr(argument, "sender") ? receive_large(1, GCOMM_WORLD) : send_large(1, GCOMM_WORLD);
}

static void the_sender_is_late(void)
{
    gcomm_barrier(GCOMM_WORLD);
    if (rank == 2)
        sleep(3), gcomm_send(outgoing, 4, GCOMM_U8, 0, GCOMM_WORLD);
    if (rank == 0)
        gcomm_recv(incoming, 4, GCOMM_U8, 2, GCOMM_WORLD);
}

/* Rank 1 has done its part of the gather, and is gone. */
static void a_giver_is_late(void)
{
    if (rank == 2)
        sleep(3);
    gcomm_gather(outgoing, incoming, 4, GCOMM_U8, 0, GCOMM_WORLD);
}

const struct scene message_scenes[] = {
    SCENE(a_giver_is_late),
    SCENE(messages_keep_their_order),
    SCENE(a_message_outlasts_collectives),
    SCENE(a_group_does_not_wait_in_step),
    SCENE(a_group_takes_any_order),
    SCENE(refuses_bad_groups),
    SCENE(messages_go_wrong),
    SCENE(the_peer_leaves),
    SCENE(the_sender_is_late),
    {0},
};
