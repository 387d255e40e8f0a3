/* Teams that have asked for status codes. */
#include "tests/runtime/scene.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A rank that is past the barrier may fail the team while another is still in it. */
static void meet_before_trouble(gcomm_team_t team)
{
    EXPECT(sum_ones(team, 3) == GCOMM_OK);
    gcomm_barrier(team);
}

static void ask_for_codes(void)
{
    EXPECT(gcomm_team_set_errors(GCOMM_WORLD, GCOMM_ERRORS_RETURN) == GCOMM_OK);
    meet_before_trouble(GCOMM_WORLD);
}

static void refused_calls(void)
{
    float data[4] = {0};
    gcomm_team_t survivors = NULL;
    ask_for_codes();
    if (rank == 0) {
        EXPECT(gcomm_allreduce(NULL, data, 4, GCOMM_F32, GCOMM_SUM, GCOMM_WORLD) == GCOMM_ERR_ARGUMENT);
        EXPECT(said("`send` is NULL"));
        EXPECT(gcomm_barrier((gcomm_team_t)data) == GCOMM_ERR_ARGUMENT && said("is not a team"));
        EXPECT(gcomm_size(NULL) == -1 && gcomm_rank(NULL) == -1);
        EXPECT(gcomm_translate_rank(GCOMM_WORLD, size, GCOMM_NODE) == -1 && said("is not a rank"));
        EXPECT(gcomm_team_shrink(GCOMM_WORLD, NULL) == GCOMM_ERR_ARGUMENT);
        EXPECT(gcomm_team_set_errors(GCOMM_WORLD, 7) == GCOMM_ERR_ARGUMENT);
    }
    EXPECT(sum_ones(GCOMM_WORLD, 10) == GCOMM_OK && gcomm_team_status(GCOMM_WORLD) == GCOMM_OK);
    EXPECT(gcomm_team_shrink(GCOMM_WORLD, &survivors) == GCOMM_OK && survivors == GCOMM_WORLD);
}

static void *wait_in_barrier(void *unused)
{
    EXPECT(gcomm_barrier(GCOMM_WORLD) == GCOMM_OK);
    return unused;
}

/* The other ranks hold the first thread in its call, until the second has been refused. */
static void one_team_two_threads(void)
{
    ask_for_codes();
    pthread_t thread = pthread_self();
    if (rank == 0) {
        pthread_create(&thread, NULL, wait_in_barrier, NULL);
        usleep(500000);
        EXPECT(gcomm_barrier(GCOMM_WORLD) == GCOMM_ERR_ARGUMENT && said("another thread"));
    }
    gcomm_barrier(GCOMM_NODE);
    if (rank == 0)
        pthread_join(thread, NULL);
    else
        wait_in_barrier(NULL);
}

static void disagrees_and_goes_on(void)
{
    gcomm_team_t team = GCOMM_WORLD;
    int descriptors = 0, mappings = 0;
    ask_for_codes();
    for (int turn = 0; turn < 20; turn++) {
        int data[2] = {0};
        gcomm_team_t failed = team;
        EXPECT(gcomm_allreduce(data, data, 1 + (rank == turn % size), GCOMM_I32, GCOMM_SUM, team) ==
               GCOMM_ERR_MISMATCH);
        EXPECT(said("allreduce(1 x") && said("allreduce(2 x"));
        EXPECT(gcomm_barrier(team) == GCOMM_ERR_MISMATCH && gcomm_team_status(team) == GCOMM_ERR_MISMATCH);
        EXPECT(gcomm_team_shrink(failed, &team) == GCOMM_OK && team != failed);
        EXPECT(gcomm_team_shrink(failed, &failed) == GCOMM_ERR_ARGUMENT && said("shrunk already"));
        EXPECT(gcomm_size(team) == size && gcomm_rank(team) == rank && gcomm_rank(failed) == rank);
        if (turn == 0)
            descriptors = count_entries("/proc/self/fd"), mappings = count_entries("/proc/self/map_files");
        EXPECT(count_entries("/proc/self/fd") <= descriptors);
        EXPECT(count_entries("/proc/self/map_files") <= mappings);
        meet_before_trouble(team);
    }
}

static void leave_by(const char *way)
{
    if (strcmp(way, "kill") == 0)
        raise(SIGKILL);
    exit(EXIT_SUCCESS);
}

/* The odd ranks leave one after another, some of them instead of shrinking. Prints who is left. */
static void loses_odd_ranks(void)
{
    gcomm_team_t team = GCOMM_WORLD;
    EXPECT(gcomm_team_set_errors(team, GCOMM_ERRORS_RETURN) == GCOMM_OK);
    gcomm_status_t status = gcomm_barrier(team);
    if (rank == 1)
        leave_by(argument);
    while (status != GCOMM_OK || (status = sum_ones(team, 20)) != GCOMM_OK ||
           gcomm_size(team) > (size + 1) / 2) {
        if (rank % 4 == 3 || (rank % 2 && status == GCOMM_OK))
            leave_by(argument);
        EXPECT(status == GCOMM_OK || (status == GCOMM_ERR_PEER && said("rank ")));
        EXPECT(status == GCOMM_OK || gcomm_team_shrink(team, &team) == GCOMM_OK);
        status = GCOMM_OK;
    }
    EXPECT(gcomm_translate_rank(GCOMM_WORLD, 1, team) == -1);
    printf("rank %d of %d was %d\n", gcomm_rank(team), gcomm_size(team),
           gcomm_translate_rank(team, gcomm_rank(team), GCOMM_WORLD));
}

static void needs_the_lost_rank_on_a_fatal_team(void)
{
    ask_for_codes();
    if (rank == size - 1)
        leave_by("exit");
    EXPECT(gcomm_barrier(GCOMM_WORLD) == GCOMM_ERR_PEER);
    gcomm_barrier(GCOMM_NODE);
    puts("returned");
}

static void ask_for_codes_on_both(void)
{
    EXPECT(gcomm_team_set_errors(GCOMM_NODE, GCOMM_ERRORS_RETURN) == GCOMM_OK);
    ask_for_codes();
}

static void shrinks_two_teams_in_different_orders(void)
{
    gcomm_team_t team;
    ask_for_codes_on_both();
    if (rank == 2)
        leave_by("exit");
    EXPECT(gcomm_barrier(GCOMM_WORLD) == GCOMM_ERR_PEER);
    gcomm_status_t status = gcomm_team_shrink(rank ? GCOMM_NODE : GCOMM_WORLD, &team);
    EXPECT(status == GCOMM_ERR_MISMATCH && said("in the same order"));
}

/* As if the world's last call had succeeded at rank 0 alone. The last rank is on another node. */
static void is_in_its_node_while_another_shrinks(void)
{
    gcomm_team_t world, node;
    ask_for_codes_on_both();
    if (rank == size - 1)
        leave_by("exit");
    EXPECT(gcomm_barrier(rank ? GCOMM_WORLD : GCOMM_NODE) == GCOMM_ERR_PEER);
    EXPECT(rank || said("is shrinking GCOMM_WORLD"));
    EXPECT(gcomm_team_shrink(GCOMM_WORLD, &world) == GCOMM_OK && gcomm_size(world) == size - 1);
    EXPECT(gcomm_team_shrink(GCOMM_NODE, &node) == GCOMM_OK);
    EXPECT(sum_ones(node, 3) == GCOMM_OK && sum_ones(world, 3) == GCOMM_OK);
}

static void all_are_ended(void)
{
    ask_for_codes();
    raise(SIGTERM);
}

static void cannot_have_codes(void)
{
    EXPECT(gcomm_team_set_errors(GCOMM_WORLD, GCOMM_ERRORS_RETURN) == GCOMM_ERR_UNSUPPORTED);
    EXPECT(said("srun --gcomm"));
    sum_ones(GCOMM_WORLD, 3);
}

const struct scene recovery_scenes[] = {
    SCENE(refused_calls),
    SCENE(one_team_two_threads),
    SCENE(disagrees_and_goes_on),
    SCENE(loses_odd_ranks),
    SCENE(needs_the_lost_rank_on_a_fatal_team),
    SCENE(shrinks_two_teams_in_different_orders),
    SCENE(is_in_its_node_while_another_shrinks),
    SCENE(all_are_ended),
    SCENE(cannot_have_codes),
    {0},
};
