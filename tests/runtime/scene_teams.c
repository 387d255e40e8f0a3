/* Teams that are made and freed, and their symmetric memory. */
#include "tests/runtime/resident.h"
#include "tests/runtime/scene.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_TEAMS = 256,
    THREADS = 6,
};

static void print_team(const char *name, gcomm_team_t team)
{
    char members[256] = "";
    for (int i = 0; team && i < gcomm_size(team); i++)
        snprintf(strchr(members, '\0'), 8, " %d", gcomm_translate_rank(team, i, GCOMM_WORLD));
    if (team && gcomm_rank(team) == 0)
        printf("%s:%s\n", name, members);
    EXPECT(!team || sum_ones(team, 3) == GCOMM_OK);
}

static void splits(void)
{
    gcomm_team_t halves, strided, copy, quarters = NULL;
    gcomm_team_split(GCOMM_WORLD, rank == 4 ? GCOMM_NO_COLOR : rank % 2, rank == 0, &halves);
    gcomm_team_split_strided(GCOMM_WORLD, size - 1, -2, size / 2, &strided);
    gcomm_team_dup(GCOMM_WORLD, &copy);
    if (halves)
        gcomm_team_split_strided(halves, 1, 0, 1, &quarters);
    print_team("half", halves);
    print_team("strided", strided);
    print_team("copy", copy);
    print_team("second", quarters);
    EXPECT(gcomm_translate_rank(GCOMM_WORLD, 4, strided ? strided : copy) == (strided ? -1 : 4));
    EXPECT(!gcomm_team_free(halves) && !gcomm_team_free(strided) && !gcomm_team_free(quarters));
}

static void teams_come_and_go(void)
{
    int descriptors = 0, mappings = 0;
    static char data[100000];
    for (int turn = 0; turn < 300; turn++) {
        gcomm_team_t team;
        void *memory;
        gcomm_team_split(GCOMM_WORLD, 0, turn % 2 ? rank : -rank, &team);
        gcomm_alloc(turn, GCOMM_MEMORY_HOST, team, &memory);
        gcomm_broadcast(data, data, sizeof data, GCOMM_U8, turn % size, team);
        gcomm_free(memory, team);
        gcomm_team_free(team);
        gcomm_barrier(GCOMM_WORLD);
        if (turn == 0)
            descriptors = count_entries("/proc/self/fd"), mappings = count_entries("/proc/self/map_files");
        EXPECT(count_entries("/proc/self/fd") <= descriptors &&
               count_entries("/proc/self/map_files") <= mappings);
        gcomm_barrier(GCOMM_WORLD);
    }
}

/* Prints the KiB that each costs. */
static void holds_all_the_teams(void)
{
    gcomm_team_t teams[MOST_TEAMS];
    gcomm_team_set_errors(GCOMM_WORLD, GCOMM_ERRORS_RETURN);
    gcomm_barrier(GCOMM_WORLD);
    long before = resident_kib();
    for (int i = 2; i < MOST_TEAMS; i++)
        EXPECT(gcomm_team_dup(GCOMM_WORLD, &teams[i]) == GCOMM_OK);
    if (rank == 0)
        printf("%ld\n", (resident_kib() - before) / MOST_TEAMS);
    EXPECT(gcomm_team_dup(GCOMM_WORLD, teams) == GCOMM_ERR_ARGUMENT && said("holds 256 teams at most"));
    EXPECT(gcomm_team_free(teams[7]) == GCOMM_OK && gcomm_team_dup(teams[8], teams) == GCOMM_OK);
    EXPECT(gcomm_barrier(teams[7]) == GCOMM_ERR_ARGUMENT && said("is not a team"));
    EXPECT(sum_ones(teams[0], 3) == GCOMM_OK && sum_ones(teams[MOST_TEAMS - 1], 3) == GCOMM_OK);
}

static void *work_on_own_teams(void *team)
{
    for (int turn = 0; turn < 5; turn++) {
        gcomm_team_t part;
        gcomm_team_split(team, rank % 2, 0, &part);
        sum_ones(team, 50), sum_ones(part, 50);
        gcomm_team_free(part);
    }
    return NULL;
}

static void threads_have_teams(void)
{
    gcomm_team_t teams[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        gcomm_team_dup(GCOMM_WORLD, &teams[i]);
        pthread_create(&threads[i], NULL, work_on_own_teams, teams[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

#define FOR_EACH_RANK(call)                    \
    do {                                       \
        gcomm_group_begin();                   \
        for (int i = 0; i < count; i++)        \
            EXPECT((call) == GCOMM_OK);        \
        EXPECT(gcomm_group_end() == GCOMM_OK); \
    } while (0)

/* Process r is r + 1 ranks. */
static void one_thread_is_several_ranks(void)
{
    gcomm_team_t all[THREADS], halves[THREADS];
    void *memory[THREADS];
    int count = rank + 1, first = rank * count / 2, total = size * (size + 1) / 2, sums[THREADS];
    gcomm_team_expand(GCOMM_WORLD, count, all);
    FOR_EACH_RANK(gcomm_team_split(all[i], (first + i) % 2, 0, &halves[i]));
    FOR_EACH_RANK(gcomm_alloc(sizeof(int), GCOMM_MEMORY_HOST, all[i], &memory[i]));
    for (int i = 0; i < count; i++) {
        EXPECT(gcomm_rank(all[i]) == first + i && gcomm_size(all[i]) == total);
        EXPECT(gcomm_translate_rank(all[i], first + i, GCOMM_WORLD) == rank);
        EXPECT(gcomm_translate_rank(all[i], first + i, halves[i]) == (first + i) / 2);
        *(int *)memory[i] = 1;
    }
    FOR_EACH_RANK(gcomm_allreduce(memory[i], &sums[i], 1, GCOMM_I32, GCOMM_SUM, halves[i]));
    for (int i = 0; i < count; i++)
        EXPECT(sums[i] == (total + 1 - (first + i) % 2) / 2);
    gcomm_team_t doubled[THREADS][2] = {0};
    FOR_EACH_RANK(gcomm_team_expand(all[i], 2, doubled[i]));
    for (int i = 0; i < 2 * total; i++)
        EXPECT(gcomm_translate_rank(doubled[0][1], i, all[0]) == i / 2);
    FOR_EACH_RANK(gcomm_team_free(all[i]) | gcomm_free(memory[i], all[i]) | gcomm_team_free(halves[i]));
}

static void refuses_bad_teams(void)
{
    gcomm_team_t team, world = GCOMM_WORLD;
    void *memory;
    gcomm_team_set_errors(world, GCOMM_ERRORS_RETURN);
#define REFUSED(call, words) EXPECT((call) == GCOMM_ERR_ARGUMENT && said(words))
    REFUSED(gcomm_team_split(world, -2, 0, &team), "the color, -2, is negative");
    REFUSED(gcomm_team_dup(world, NULL), "is NULL");
    REFUSED(gcomm_team_split_strided(world, 1, 1, size, &team), "not all different ranks");
    REFUSED(gcomm_team_split_strided(world, 0, 0, 2, &team), "not all different ranks");
    REFUSED(gcomm_team_expand(world, 0, &team), "too small");
    REFUSED(gcomm_team_expand(world, 1000, &team), "256 teams at most");
    REFUSED(gcomm_team_free(world), "last as long as the program");
    REFUSED(gcomm_alloc(-1, GCOMM_MEMORY_HOST, world, &memory), "is negative");
    REFUSED(gcomm_alloc(1, 7, world, &memory), "7 is neither");
    EXPECT(gcomm_team_dup(world, &team) == GCOMM_OK &&
           gcomm_alloc(1, GCOMM_MEMORY_HOST, team, &memory) == GCOMM_OK);
    REFUSED(gcomm_free(memory, world), "did not come from gcomm_alloc on this team");
    REFUSED(gcomm_team_free(team), "still has symmetric memory");
    EXPECT(gcomm_free(memory, team) == GCOMM_OK);
    REFUSED(gcomm_free(memory, team), "has been freed");
    EXPECT(gcomm_alloc(1ULL << 47, GCOMM_MEMORY_HOST, team, &memory) == GCOMM_ERR_SYSTEM &&
           said("ask for less"));
    EXPECT(gcomm_team_free(team) == GCOMM_OK && sum_ones(world, 3) == GCOMM_OK);
}

static void teams_go_wrong(void)
{
    gcomm_team_t team, other;
    gcomm_team_split_strided(GCOMM_WORLD, is("strides") ? rank % 2 : 1, 1, size - 1, &team);
    gcomm_team_dup(GCOMM_WORLD, &other);
    if (is("sizes"))
        gcomm_alloc(1 + rank / 2, GCOMM_MEMORY_HOST, other, &(void *){0});
    void *memory[2];
    for (int i = 0; is("frees") && i < 2; i++)
        gcomm_alloc(1, GCOMM_MEMORY_HOST, other, &memory[i]);
    if (is("frees"))
        gcomm_free(memory[rank % 2], other);
    gcomm_team_t handles[2];
    if (is("handles") && gcomm_team_expand(other, 2, handles) == GCOMM_OK)
        gcomm_barrier(handles[0]);
    if (is("order") && rank == 1)
        gcomm_barrier(other);
    if (is("leaves") && rank == size - 1)
        return;
    if (is("late") && rank == size - 1)
        sleep(3);
    if (team)
        gcomm_barrier(team);
    gcomm_barrier(other);
}

/* Only the odd half loses a rank. */
static void a_part_goes_on(void)
{
    gcomm_team_t half, survivors;
    void *memory;
    gcomm_team_set_errors(GCOMM_WORLD, GCOMM_ERRORS_RETURN);
    EXPECT(gcomm_team_split(GCOMM_WORLD, rank % 2, -rank, &half) == GCOMM_OK);
    EXPECT(gcomm_alloc(64, GCOMM_MEMORY_HOST, half, &memory) == GCOMM_OK);
    gcomm_barrier(GCOMM_WORLD);
    if (rank == 3)
        raise(SIGKILL);
    EXPECT(gcomm_barrier(GCOMM_WORLD) == GCOMM_ERR_PEER);
    EXPECT(sum_ones(half, 3) == (rank % 2 ? GCOMM_ERR_PEER : GCOMM_OK));
    EXPECT(gcomm_team_shrink(half, &survivors) == GCOMM_OK && (survivors == half) == !(rank % 2));
    print_team("left", survivors);
    EXPECT(gcomm_free(memory, survivors) == GCOMM_OK && gcomm_team_free(survivors) == GCOMM_OK);
    EXPECT(survivors == half || gcomm_team_free(half) == GCOMM_OK);
}

/* Rank 1 frees its part on the failed team, and is then pointed to rank 0's. */
static void memory_outlasts_its_team(void)
{
    static char copy[1 << 20];
    gcomm_team_t pair, all;
    char *memory;
    gcomm_team_set_errors(GCOMM_WORLD, GCOMM_ERRORS_RETURN);
    gcomm_team_split(GCOMM_WORLD, rank / 2, 0, &pair);
    gcomm_team_dup(GCOMM_WORLD, &all);
    EXPECT(gcomm_alloc(sizeof copy, GCOMM_MEMORY_HOST, all, (void **)&memory) == GCOMM_OK);
    memset(memory, 7, sizeof copy);
    gcomm_barrier(GCOMM_WORLD);
    if (rank == 2)
        return;
    EXPECT(gcomm_barrier(all) == GCOMM_ERR_PEER);
    EXPECT(rank == 0 || gcomm_free(memory, all) == GCOMM_ERR_PEER);
    EXPECT((rank ? gcomm_recv(copy, sizeof copy, GCOMM_U8, 0, pair)
                 : gcomm_send(memory, sizeof copy, GCOMM_U8, 1, pair)) == GCOMM_OK);
    EXPECT(rank == 0 || copy[sizeof copy - 1] == 7);
}

const struct scene team_scenes[] = {
    SCENE(memory_outlasts_its_team), SCENE(splits),
    SCENE(teams_come_and_go),        SCENE(holds_all_the_teams),
    SCENE(threads_have_teams),       SCENE(one_thread_is_several_ranks),
    SCENE(refuses_bad_teams),        SCENE(teams_go_wrong),
    SCENE(a_part_goes_on),           {0},
};
