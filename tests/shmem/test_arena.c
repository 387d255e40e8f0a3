/* The heap's allocator, against a model that marks each grain. */
#include "libgcomm/onesided/arena.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include <cmocka.h>

enum {
    GRAINS = 512,
    BYTES = GRAINS * ARENA_GRAIN,
    SEEDS = 40,
    STEPS = 2000,
};

static struct arena arena;
static bool is_taken[GRAINS];
static size_t lengths[GRAINS]; /* in grains, of the block that starts at each */
static uint64_t seed;

static size_t draw(size_t bound)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % bound;
}

static size_t find_lowest_fit(size_t length, size_t alignment)
{
    for (size_t grain = 0; grain + length <= GRAINS; grain++)
        if (grain * ARENA_GRAIN % alignment == 0 && !memchr(&is_taken[grain], true, length))
            return grain * ARENA_GRAIN;
    return ARENA_FULL;
}

static bool take(size_t bytes, size_t alignment)
{
    size_t offset, length = (bytes + ARENA_GRAIN - 1) / ARENA_GRAIN;
    assert_int_equal(arena_take(&arena, bytes, alignment, &offset), GCOMM_OK);
    assert_int_equal(offset, find_lowest_fit(length, alignment));
    if (offset == ARENA_FULL)
        return false;
    lengths[offset / ARENA_GRAIN] = length;
    memset(&is_taken[offset / ARENA_GRAIN], true, length);
    return true;
}

/* The first block from there on, if there is one. */
static void give_back(size_t grain)
{
    while (grain < GRAINS && !lengths[grain])
        grain++;
    if (grain == GRAINS)
        return;
    arena_give_back(&arena, grain * ARENA_GRAIN);
    memset(&is_taken[grain], false, lengths[grain]);
    lengths[grain] = 0;
}

static void check_books(void)
{
    size_t blocks = 0, gaps = 0;
    for (size_t grain = 0; grain < GRAINS; grain++) {
        assert_int_equal(arena_block_bytes(&arena, grain * ARENA_GRAIN), lengths[grain] * ARENA_GRAIN);
        blocks += lengths[grain] != 0;
        gaps += !is_taken[grain] && (grain == 0 || is_taken[grain - 1]);
    }
    assert_int_equal(arena.block_count, blocks);
    assert_int_equal(arena.gap_count, gaps);
    assert_true(arena.gap_count <= arena.gap_room);
}

static void empty_and_release(void)
{
    for (size_t grain = 0; grain < GRAINS; grain++)
        give_back(grain);
    assert_true(take(BYTES, BYTES));
    give_back(0);
    arena_release(&arena);
}

static void random_calls_get_the_lowest_fit(void **state)
{
    (void)state;
    for (int run = 0; run < SEEDS; run++) {
        size_t refusals = 0;
        seed = run;
        assert_int_equal(arena_create(BYTES, &arena), GCOMM_OK);
        for (int step = 0; step < STEPS; step++) {
            size_t bytes = 1 + draw(draw(8) ? 4 * ARENA_GRAIN : BYTES / 4), alignment = (size_t)1 << draw(13);
            if (draw(5) < 3)
                refusals += !take(bytes, alignment);
            else
                give_back(draw(GRAINS));
            if (step % 16 == 0)
                check_books();
        }
        assert_in_range(refusals, 1, STEPS / 2);
        empty_and_release();
    }
}

/* Giving back cannot allocate, so the room for all those gaps must be there already. */
static void every_other_block_leaves_the_most_gaps(void **state)
{
    (void)state;
    assert_int_equal(arena_create(BYTES, &arena), GCOMM_OK);
    for (size_t grain = 0; grain < GRAINS; grain++)
        assert_true(take(1, 1));
    assert_false(take(1, 1));
    for (size_t grain = 0; grain < GRAINS; grain += 2)
        give_back(grain);
    check_books();
    assert_false(take(ARENA_GRAIN + 1, 1));
    empty_and_release();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_calls_get_the_lowest_fit),
        cmocka_unit_test(every_other_block_leaves_the_most_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
