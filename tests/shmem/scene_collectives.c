/* Teams, their contexts, and collectives on teams and on active sets. */
#include "tests/shmem/scene.h"

#include <complex.h>
#include <float.h>

enum {
    CELLS = MOST_PES * MOST_PES,
    UNTOUCHED = -1,
};

static long source[CELLS], dest[CELLS], sync_array[SHMEM_SYNC_SIZE], work_array[CELLS];

static long number(int rank, int index)
{
    return 1000L * rank + index;
}

static void reset(int rank)
{
    for (int i = 0; i < CELLS; i++) {
        source[i] = number(rank, i);
        dest[i] = UNTOUCHED;
    }
}

static void move(shmem_team_t team)
{
    int rank = shmem_team_my_pe(team), size = shmem_team_n_pes(team), at = 0;
    reset(rank);
    EXPECT(shmem_broadcast(team, dest, source, 2, size - 1) == 0);
    EXPECT(dest[0] == number(size - 1, 0) && dest[1] == number(size - 1, 1) && dest[2] == UNTOUCHED);
    reset(rank);
    EXPECT(shmem_collect(team, dest, source, rank) == 0);
    for (int from = 0; from < size; from++)
        for (int i = 0; i < from; i++)
            EXPECT(dest[at++] == number(from, i));
    EXPECT(dest[at] == UNTOUCHED);
    reset(rank);
    EXPECT(shmem_fcollect(team, dest, source, 2) == 0);
    for (int i = 0; i <= 2 * size; i++)
        EXPECT(dest[i] == (i < 2 * size ? number(i / 2, i % 2) : UNTOUCHED));
    reset(rank);
    EXPECT(shmem_alltoall(team, dest, source, 2) == 0);
    for (int i = 0; i <= 2 * size; i++)
        EXPECT(dest[i] == (i < 2 * size ? number(i / 2, 2 * rank + i % 2) : UNTOUCHED));
    reset(rank);
    EXPECT(shmem_alltoalls(team, dest, source, 2, 3, 2) == 0);
    for (int i = 0; i <= 4 * size; i++)
        EXPECT(dest[i] ==
               (i < 4 * size && i % 2 == 0 ? number(i / 4, 3 * (2 * rank + i / 2 % 2)) : UNTOUCHED));
}

/* `value` is an expression of `r`, a member's number, and `fold` one of `a` and `b`. */
#define REDUCE(type, call, value, fold)                    \
    do {                                                   \
        static type in[2], out[3] = {[2] = 7};             \
        int r = shmem_team_my_pe(team);                    \
        in[0] = in[1] = (value);                           \
        EXPECT(call(team, out, in, 2) == 0);               \
        r = 0;                                             \
        type a = (value);                                  \
        while (++r < shmem_team_n_pes(team)) {             \
            type b = (value);                              \
            a = (fold);                                    \
        }                                                  \
        EXPECT(out[0] == a && out[1] == a && out[2] == 7); \
    } while (0)

static void reduce_integers(shmem_team_t team)
{
    REDUCE(int, shmem_sum_reduce, r - 5, a + b);
    REDUCE(short, shmem_min_reduce, 1 - r, a < b ? a : b);
    REDUCE(unsigned, shmem_max_reduce, 1U - r, a > b ? a : b);
    REDUCE(long, shmem_prod_reduce, r + 2, (a * b));
    REDUCE(unsigned char, shmem_and_reduce, ~(1U << r), (a & b));
    REDUCE(uint64_t, shmem_or_reduce, 3ULL << (40 + r), a | b);
    REDUCE(unsigned short, shmem_xor_reduce, 3U << r, a ^ b);
}

/* Every result is exact in any order, and the long doubles' is lost in a double. */
static void reduce_reals(shmem_team_t team)
{
    REDUCE(float, shmem_sum_reduce, (float)r / 2, a + b);
    REDUCE(long double, shmem_sum_reduce, 1 + 64 * LDBL_EPSILON * r, a + b);
    REDUCE(long double, shmem_max_reduce, 1 + LDBL_EPSILON * r, a > b ? a : b);
    REDUCE(float complex, shmem_sum_reduce, r + 2 * I, a + b);
    REDUCE(double complex, shmem_prod_reduce, r + 1 + I, (a * b));
}

static void put_through_a_context(shmem_team_t team)
{
    int rank = shmem_team_my_pe(team), size = shmem_team_n_pes(team);
    int *received = (int *)work_array;
    shmem_ctx_t ctx;
    shmem_team_t own;
    EXPECT(shmem_team_create_ctx(team, 0, &ctx) == 0);
    EXPECT(shmem_ctx_get_team(ctx, &own) == 0 && own == team);
    shmem_p(ctx, received, me, (rank + 1) % size);
    shmem_ctx_quiet(ctx);
    shmem_sync(team);
    EXPECT(*received == shmem_team_translate_pe(team, (rank + size - 1) % size, SHMEM_TEAM_WORLD));
    EXPECT(shmem_atomic_fetch(ctx, received, (rank + 1) % size) == me);
    shmem_ctx_destroy(ctx);
}

static void exercise(shmem_team_t team)
{
    if (team != SHMEM_TEAM_INVALID) {
        move(team);
        reduce_integers(team);
        reduce_reals(team);
        put_through_a_context(team);
    }
    shmem_barrier_all();
}

static void split_strided(void)
{
    shmem_team_t odd, none;
    shmem_team_config_t config = {.num_contexts = 2}, got = {0};
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, pes / 2, &config, SHMEM_TEAM_NUM_CONTEXTS,
                                    &odd) == 0);
    EXPECT(shmem_team_my_pe(odd) == (me % 2 ? me / 2 : -1) &&
           shmem_team_n_pes(odd) == (me % 2 ? pes / 2 : -1));
    if (me % 2) {
        EXPECT(shmem_team_get_config(odd, SHMEM_TEAM_NUM_CONTEXTS, &got) == 0 && got.num_contexts == 2);
        EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, odd) == -1);
    }
    exercise(odd);
    shmem_team_destroy(odd);
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 1, pes, NULL, 0, &none) != 0);
    EXPECT(none == SHMEM_TEAM_INVALID);
}

/* On 4 PEs, the second row is short. */
static void split_2d(void)
{
    shmem_team_t row, column;
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_WORLD, 3, NULL, 0, &row, NULL, 0, &column) == 0);
    EXPECT(shmem_team_my_pe(row) == me % 3 && shmem_team_n_pes(row) == (me < pes / 3 * 3 ? 3 : pes % 3));
    EXPECT(shmem_team_my_pe(column) == me / 3 && shmem_team_n_pes(column) == (pes - me % 3 + 2) / 3);
    exercise(row);
    exercise(column);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

static void collectives(void)
{
    exercise(SHMEM_TEAM_WORLD);
    exercise(SHMEM_TEAM_SHARED);
    split_strided();
    split_2d();
}

static void use_active_set(int start, int log_stride, int size)
{
    int rank = (me - start) >> log_stride;
    reset(me);
    shmem_long_sum_to_all(dest, source, 1, start, log_stride, size, work_array, sync_array);
    EXPECT(dest[0] == number(size * start + (size * (size - 1) / 2 << log_stride), 0));
    reset(me);
    /* Unlike a team's, it leaves the root's `dest` alone. */
    shmem_broadcast64(dest, source, 1, size - 1, start, log_stride, size, sync_array);
    EXPECT(dest[0] == (rank == size - 1 ? UNTOUCHED : number(start + ((size - 1) << log_stride), 0)));
    shmem_fcollect64(dest, source, 1, start, log_stride, size, sync_array);
    for (int i = 0; i < size; i++)
        EXPECT(dest[i] == number(start + (i << log_stride), 0));
    shmem_barrier(start, log_stride, size, sync_array);
}

/* All that there are, twice. On 14 PEs, those in the middle are in more than the 64 that gcomm keeps. */
static void active_sets(void)
{
    for (int round = 0; round < 2; round++)
        for (int log_stride = 0; 1 << log_stride < pes; log_stride++)
            for (int start = me % (1 << log_stride); start <= me; start += 1 << log_stride)
                for (int last = me; last < pes; last += 1 << log_stride)
                    use_active_set(start, log_stride, ((last - start) >> log_stride) + 1);
}

const struct scene collective_scenes[] = {SCENE(collectives), SCENE(active_sets), {0}};
