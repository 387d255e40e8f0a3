/* Who is blamed for a wait, on seeded random programs whose outcome a simulation gives. */
#include "pmix-server/support.h"
#include "pmix-server/watch/deadlock.h"
#include "pmix-server/watch/lateness.h"
#include "pmix-server/watch/words.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    MAX_NODES = 4,
    MAX_RANKS = 12,
    CALL_COUNT = 8,
    ROUNDS = 20000,
};

/* Every rank is in one of each. */
enum {
    WORLD,
    NODE,
    EVEN_OR_ODD,
    THIRDS,
    TEAM_COUNT,
};

struct scene {
    struct step_table *table;
    struct faults faults;
    struct sighting ranks[MAX_RANKS];
    struct team_sighting (*sides)[TEAM_COUNT];
    uint32_t programs[MAX_RANKS][CALL_COUNT]; /* the team of each call */
    uint32_t next[MAX_RANKS];
};

static unsigned seed = 1;

static uint32_t below(uint32_t limit)
{
    return (uint64_t)rand_r(&seed) * limit / (RAND_MAX + 1UL);
}

static struct scene make_scene(uint32_t node_count, uint32_t rank_count)
{
    struct scene scene = {.table = support_alloc(1, step_table_size(node_count, rank_count)),
                          .sides = support_alloc(rank_count, sizeof *scene.sides)};
    *scene.table = (struct step_table){.rank_count = rank_count, .node_count = node_count};
    for (uint32_t node = 0; node < node_count; node++)
        snprintf(step_table_nodes(scene.table)[node].name, STEP_NAME_SIZE, "n%u", node);
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        step_table_ranks(scene.table)[rank].node = rank * node_count / rank_count;
        struct team_sighting *sides = scene.sides[rank];
        sides[WORLD] = (struct team_sighting){{"GCOMM_WORLD"}, .id = BOARD_WORLD_ID};
        sides[NODE] =
            (struct team_sighting){{"GCOMM_NODE"}, .id = BOARD_NODE_ID(rank * node_count / rank_count)};
        sides[EVEN_OR_ODD] = (struct team_sighting){{"team\nof two"}, .id = BOARD_SPLIT_ID(rank % 2)};
        sides[THIRDS] = (struct team_sighting){{"third"}, .id = BOARD_SPLIT_ID(2 + rank % 3)};
        for (int team = 0; team < TEAM_COUNT; team++)
            sides[team].awaited = -1;
        scene.ranks[rank] =
            (struct sighting){rank, 1, SIGHTING_PROGRAM, .team_count = TEAM_COUNT, .teams = sides};
    }
    return scene;
}

static void free_scene(struct scene *scene)
{
    free(scene->faults.all);
    free(scene->sides);
    free(scene->table);
}

static void enter(struct scene *scene, uint32_t rank, uint32_t team)
{
    struct team_sighting *side = &scene->ranks[rank].teams[team];
    side->last = (struct numbered_call){side->last.number + 1, .call = call_make(CALL_BARRIER, 0, 0, 0)};
    side->host = side->last;
    side->waited_ms = 5000;
}

/* The first member that has not come, or -1. */
static int find_awaited(const struct scene *scene, uint32_t rank, uint32_t team)
{
    const struct team_sighting *side = &scene->sides[rank][team];
    for (uint32_t other = 0; other < scene->table->rank_count; other++)
        if (scene->sides[other][team].id == side->id &&
            scene->sides[other][team].last.number < side->host.number)
            return (int)other;
    return -1;
}

static bool advance(struct scene *scene, uint32_t rank)
{
    uint32_t *next = &scene->next[rank];
    if (*next == CALL_COUNT)
        return false;
    uint32_t team = scene->programs[rank][*next];
    if (!scene->ranks[rank].teams[team].host.number) {
        enter(scene, rank, team);
        return true;
    }
    if (find_awaited(scene, rank, team) >= 0)
        return false;
    scene->ranks[rank].teams[team].host.number = 0;
    ++*next;
    return true;
}

/* Returns whether all ranks finish. */
static bool run_out(struct scene *scene)
{
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (uint32_t rank = 0; rank < scene->table->rank_count; rank++)
            has_moved |= advance(scene, rank);
    }
    for (uint32_t rank = 0; rank < scene->table->rank_count; rank++)
        if (scene->next[rank] < CALL_COUNT)
            return false;
    return true;
}

static bool shows_deadlock(const struct scene *scene, struct deadlock *found)
{
    for (uint32_t rank = 0; rank < scene->table->rank_count; rank++) {
        for (uint32_t team = 0; team < TEAM_COUNT; team++) {
            scene->sides[rank][team].awaited = find_awaited(scene, rank, team);
            scene->sides[rank][team].is_idle = scene->sides[rank][team].awaited >= 0;
        }
    }
    struct waits waits = waits_find(scene->table, &scene->faults, scene->ranks);
    bool is_found = deadlock_find(&waits, found);
    waits_free(&waits);
    return is_found;
}

static void a_deadlock_is_found_if_and_only_if_there_is_one(void **state)
{
    int stuck_count = 0;
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t node_count = 1 + below(MAX_NODES), rank_count = node_count + below(MAX_RANKS - MAX_NODES);
        struct scene scene = make_scene(node_count, rank_count);
        struct deadlock found;
        for (uint32_t call = 0; call < CALL_COUNT; call++)
            for (uint32_t rank = 0, team = below(TEAM_COUNT); rank < rank_count; rank++)
                scene.programs[rank][call] = team;
        for (uint32_t swaps = below(3); swaps > 0; swaps--) {
            uint32_t *calls = &scene.programs[below(rank_count)][below(CALL_COUNT - 1)], first = calls[0];
            calls[0] = calls[1];
            calls[1] = first;
        }
        for (uint32_t moves = below(2 * CALL_COUNT * rank_count); moves > 0; moves--)
            advance(&scene, below(rank_count));
        bool is_found_early = shows_deadlock(&scene, &found), is_stuck = !run_out(&scene);
        assert_true(is_stuck || !is_found_early);
        assert_int_equal(shows_deadlock(&scene, &found), is_stuck);
        assert_true(!is_stuck || found.is_certain);
        for (uint32_t rank = 0; rank < rank_count; rank++)
            scene.ranks[rank].has_threads = true;
        assert_true(!shows_deadlock(&scene, &found) || !found.is_certain);
        stuck_count += is_stuck;
        free_scene(&scene);
    }
    assert_in_range(stuck_count, ROUNDS / 10, ROUNDS - ROUNDS / 10);
}

/* NULL if no wait is slow. */
static void expect_late(const struct scene *scene, const char *expected)
{
    struct waits waits = waits_find(scene->table, &scene->faults, scene->ranks);
    const struct wait *wait = lateness_pick_slow(&waits, 1000);
    assert_int_equal(!wait, !expected);
    if (wait && expected) {
        char *late = lateness_name(&waits, wait);
        assert_string_equal(late, expected);
        free(late);
    }
    waits_free(&waits);
}

static void late_ranks_are_named_by_why_they_are_late(void **state)
{
    struct scene scene = make_scene(4, 12);
    expect_late(&scene, NULL);
    enter(&scene, 0, WORLD);
    enter(&scene, 1, WORLD);
    scene.ranks[1].is_stopped = true;
    scene.ranks[3] = scene.ranks[4] = (struct sighting){.state = SIGHTING_NO_PROGRAM};
    scene.ranks[9] = scene.ranks[10] = scene.ranks[11] = (struct sighting){.state = SIGHTING_UNSEEN};
    expect_late(&scene,
                "rank 1 on n0 (stopped), ranks 9-11 on n3 (no answer from gcommd there), ranks 2,5-8, "
                "ranks 3-4 on n1 (no gcomm call yet)");
    free_scene(&scene);
}

static void the_wait_that_holds_up_the_others_is_picked(void **state)
{
    struct scene scene = make_scene(2, 4);
    enter(&scene, 0, WORLD);
    enter(&scene, 1, WORLD);
    enter(&scene, 2, NODE);
    expect_late(&scene, "rank 3 on n1, rank 2 on n1 (waiting in barrier #1 of GCOMM_NODE)");
    free_scene(&scene);
}

static void a_lost_rank_is_not_waited_for(void **state)
{
    struct scene scene = make_scene(1, 3);
    scene.ranks[2].state = SIGHTING_ENDED;
    enter(&scene, 0, WORLD);
    expect_late(&scene, "rank 1 on n0, rank 2 on n0 (ended)");
    faults_add(&scene.faults, &(struct board_fault){.generation = 1, .lost_rank = 2});
    expect_late(&scene, NULL);
    scene.sides[0][WORLD].epoch = scene.sides[0][WORLD].faults_clear = 1;
    expect_late(&scene, "rank 1 on n0");
    free_scene(&scene);
}

static void a_split_team_waits_for_its_own_members(void **state)
{
    struct scene scene = make_scene(2, 6);
    enter(&scene, 0, EVEN_OR_ODD);
    scene.ranks[4] = (struct sighting){.state = SIGHTING_UNSEEN};
    expect_late(&scene, "rank 2 on n0");
    scene.sides[0][EVEN_OR_ODD].awaited = 4;
    expect_late(&scene, "rank 4 on n1 (no answer from gcommd there), rank 2 on n0");
    assert_string_equal(words_for_call(sighting_call(&scene.sides[0][EVEN_OR_ODD])).text,
                        "barrier #1 of team?of two");
    free_scene(&scene);
}

static void a_message_waits_for_its_peer_alone(void **state)
{
    struct scene scene = make_scene(1, 4);
    struct team_sighting *side = &scene.sides[1][WORLD];
    side->host = (struct numbered_call){BOARD_MESSAGE | 1, .call = call_make(CALL_RECV, 2, GCOMM_U8, 0)};
    side->host.call.detail = side->awaited = 3;
    side->waited_ms = 5000;
    expect_late(&scene, "rank 3 on n0");
    enter(&scene, 3, NODE);
    expect_late(&scene, "ranks 0,2 on n0, rank 1 on n0 (waiting in recv(2 x GCOMM_U8, from 3))");
    free_scene(&scene);
}

static void many_ranges_are_cut_short(void **state)
{
    char *text = words_for_ranks((uint32_t[]){0, 1, 2, 4, 6, 7, 9, 11}, 8, 3);
    assert_string_equal(text, "0-2,4,6-7 and 2 more");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deadlock_is_found_if_and_only_if_there_is_one),
        cmocka_unit_test(late_ranks_are_named_by_why_they_are_late),
        cmocka_unit_test(the_wait_that_holds_up_the_others_is_picked),
        cmocka_unit_test(a_lost_rank_is_not_waited_for),
        cmocka_unit_test(a_split_team_waits_for_its_own_members),
        cmocka_unit_test(a_message_waits_for_its_peer_alone),
        cmocka_unit_test(many_ranges_are_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
