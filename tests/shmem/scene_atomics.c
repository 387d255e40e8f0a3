/* Atomics, and the waits and locks that go with them. */
#include "tests/shmem/scene.h"

#include <limits.h>
#include <pthread.h>
#include <sched.h>

/* Each works on the middle one of three cells, to catch an access of the wrong width. */
#define ON_A_CELL(type, steps)                      \
    do {                                            \
        static type cells[3] = {7, 0, 7};           \
        __typeof__(type) *cell = &cells[1], got[3]; \
        steps(type);                                \
        shmem_barrier_all();                        \
        EXPECT(cells[0] == 7 && cells[2] == 7);     \
    } while (0)

/* They start below zero, so a carry runs through the whole word. */
#define ARITHMETIC(type)                                               \
    shmem_atomic_set(cell, (type)-2, next);                            \
    shmem_fence();                                                     \
    EXPECT(shmem_atomic_fetch_add(cell, 5, next) == (type)-2);         \
    EXPECT(shmem_atomic_fetch_inc(cell, next) == 3);                   \
    shmem_atomic_add(cell, 10, next);                                  \
    shmem_atomic_inc(SHMEM_CTX_DEFAULT, cell, next);                   \
    shmem_fence();                                                     \
    EXPECT(shmem_atomic_compare_swap(cell, 14, 1, next) == 15);        \
    EXPECT(shmem_atomic_compare_swap(cell, 15, (type)-1, next) == 15); \
    shmem_atomic_compare_swap_nbi(&got[0], cell, (type)-1, 20, next);  \
    shmem_quiet();                                                     \
    shmem_atomic_fetch_add_nbi(&got[1], cell, 2, next);                \
    shmem_quiet();                                                     \
    shmem_atomic_fetch_inc_nbi(&got[2], cell, next);                   \
    shmem_quiet();                                                     \
    EXPECT(got[0] == (type)-1 && got[1] == 20 && got[2] == 22 && shmem_atomic_fetch(cell, next) == 23)

#define SWAPS(type)                                    \
    shmem_atomic_set(cell, (type)-1.5, next);          \
    shmem_fence();                                     \
    got[0] = shmem_atomic_swap(cell, (type)2.5, next); \
    shmem_atomic_swap_nbi(&got[1], cell, 4, next);     \
    shmem_quiet();                                     \
    shmem_atomic_fetch_nbi(&got[2], cell, next);       \
    shmem_quiet();                                     \
    EXPECT(got[0] == (type)-1.5 && got[1] == (type)2.5 && got[2] == 4)

#define BITS(type)                                             \
    shmem_atomic_or(cell, 0x0f, next);                         \
    shmem_fence();                                             \
    shmem_atomic_or(cell, 0x3c, next);                         \
    shmem_fence();                                             \
    shmem_atomic_and(cell, 0xf6, next);                        \
    shmem_fence();                                             \
    shmem_atomic_xor(cell, 0x0f, next);                        \
    shmem_fence();                                             \
    EXPECT(shmem_atomic_fetch_or(cell, 0x03, next) == 0x39);   \
    EXPECT(shmem_atomic_fetch_and(cell, 0x5e, next) == 0x3b);  \
    EXPECT(shmem_atomic_fetch_xor(cell, 0x0f, next) == 0x1a);  \
    shmem_atomic_fetch_or_nbi(&got[0], cell, 0x06, next);      \
    shmem_quiet();                                             \
    shmem_atomic_fetch_and_nbi(&got[1], cell, 0x0d, next);     \
    shmem_quiet();                                             \
    shmem_atomic_fetch_xor_nbi(&got[2], cell, ~(type)0, next); \
    shmem_quiet();                                             \
    EXPECT(got[0] == 0x15 && got[1] == 0x17 && got[2] == 0x05 && shmem_atomic_fetch(cell, next) == ~(type)5)

#define OLD_NAMES(type)                                  \
    shmem_set(cell, 1, next);                            \
    shmem_fence();                                       \
    shmem_add(cell, 2, next);                            \
    shmem_inc(cell, next);                               \
    shmem_fence();                                       \
    got[0] = shmem_fadd(cell, -9, next);                 \
    got[1] = shmem_finc(cell, next);                     \
    got[2] = shmem_cswap(cell, -4, 8, next);             \
    EXPECT(got[0] == 4 && got[1] == -5 && got[2] == -4); \
    EXPECT(shmem_swap(cell, 9, next) == 8 && shmem_fetch(cell, next) == 9)

static void try_arithmetic(void)
{
    ON_A_CELL(int, ARITHMETIC);
    ON_A_CELL(unsigned, ARITHMETIC);
    ON_A_CELL(long, ARITHMETIC);
    ON_A_CELL(unsigned long long, ARITHMETIC);
}

static void try_the_rest(void)
{
    ON_A_CELL(int, SWAPS);
    ON_A_CELL(float, SWAPS);
    ON_A_CELL(double, SWAPS);
    ON_A_CELL(unsigned, BITS);
    ON_A_CELL(int64_t, BITS);
    ON_A_CELL(int, OLD_NAMES);
    ON_A_CELL(long long, OLD_NAMES);
}

/* The node's PEs and the thread that serves other nodes meet on one word. */
static void contend(int rounds)
{
    static long counter, tickets, sum;
    int *swapped = shmem_calloc(1, sizeof *swapped);
    for (int i = 0, seen = 0; i < rounds; i++) {
        for (int j = 0; j < 50; j++)
            shmem_atomic_add(&counter, me + 1, 0);
        sum += shmem_atomic_fetch_inc(&tickets, 0);
        for (int old; (old = shmem_atomic_compare_swap(swapped, seen, seen + 1, 0)) != seen;)
            seen = old;
    }
    shmem_barrier_all();
    shmem_sum_reduce(SHMEM_TEAM_WORLD, &sum, &sum, 1);
    long total = (long)rounds * pes;
    EXPECT(sum == total * (total - 1) / 2);
    EXPECT(me != 0 || (counter == 25 * total * (pes + 1) && tickets == total && *swapped == total));
    shmem_free(swapped);
}

static void atomics(void)
{
    try_arithmetic();
    try_the_rest();
    contend(count_rounds(500));
}

#define COMPARE(type, low, high)                                               \
    do {                                                                       \
        static type cells[] = {low, high};                                     \
        for (int i = 0; i < 4; i++) {                                          \
            __typeof__(type) *cell = &cells[i / 2], value = cells[i % 2];      \
            EXPECT(shmem_test(cell, SHMEM_CMP_EQ, value) == (*cell == value)); \
            EXPECT(shmem_test(cell, SHMEM_CMP_NE, value) == (*cell != value)); \
            EXPECT(shmem_test(cell, SHMEM_CMP_GT, value) == (*cell > value));  \
            EXPECT(shmem_test(cell, SHMEM_CMP_GE, value) == (*cell >= value)); \
            EXPECT(shmem_test(cell, SHMEM_CMP_LT, value) == (*cell < value));  \
            EXPECT(shmem_test(cell, SHMEM_CMP_LE, value) == (*cell <= value)); \
        }                                                                      \
    } while (0)

static void test_sets(void)
{
    static int cells[] = {-1, 5, -3, 5};
    int values[] = {-1, 0, -3, 6}, odd_ones[] = {0, 1, 0, 1}, first[] = {1, 0, 0, 0}, all[] = {1, 1, 1, 1};
    size_t found[4];
    EXPECT(!shmem_test_all(cells, 4, NULL, SHMEM_CMP_LT, 0) &&
           shmem_test_all(cells, 4, odd_ones, SHMEM_CMP_LT, 0));
    EXPECT(shmem_test_any(cells, 4, first, SHMEM_CMP_LT, 0) == 2);
    EXPECT(shmem_test_any(cells, 4, NULL, SHMEM_CMP_GT, 5) == SIZE_MAX);
    EXPECT(shmem_test_some(cells, 4, found, NULL, SHMEM_CMP_EQ, 5) == 2 && found[0] * found[1] == 3);
    EXPECT(!shmem_test_all_vector(cells, 4, NULL, SHMEM_CMP_EQ, values));
    EXPECT(shmem_test_all_vector(cells, 4, odd_ones, SHMEM_CMP_EQ, values));
    EXPECT(shmem_test_any_vector(cells, 4, NULL, SHMEM_CMP_LT, values) == 3);
    EXPECT(shmem_test_some_vector(cells, 4, found, NULL, SHMEM_CMP_GT, values) == 1 && found[0] == 1);
    /* An empty set must not block. */
    shmem_wait_until_all(cells, 4, all, SHMEM_CMP_EQ, 9);
    EXPECT(shmem_wait_until_any(cells, 4, all, SHMEM_CMP_EQ, 9) == SIZE_MAX);
    EXPECT(shmem_wait_until_some(cells, 0, found, NULL, SHMEM_CMP_EQ, 9) == 0);
    unsigned seen = 0;
    for (int i = 0; i < 200; i++)
        seen |= 1U << shmem_wait_until_any(cells, 4, NULL, SHMEM_CMP_NE, 0);
    EXPECT(seen == 0xf);
}

/* Returns how many it has found. */
static size_t wait_somehow(int way, long *flags, const int *done, long *values, size_t *found)
{
    if (way == 0)
        return shmem_wait_until_some(flags, pes, found, done, SHMEM_CMP_LT, 0);
    if (way == 1)
        return shmem_wait_until_some_vector(flags, pes, found, done, SHMEM_CMP_EQ, values);
    if (way < 4) {
        *found = way == 2 ? shmem_wait_until_any(flags, pes, done, SHMEM_CMP_LT, 0)
                          : shmem_wait_until_any_vector(flags, pes, done, SHMEM_CMP_EQ, values);
        return 1;
    }
    if (way == 4)
        shmem_wait_until_all(flags, pes, NULL, SHMEM_CMP_LT, 0);
    else if (way == 5)
        shmem_wait_until_all_vector(flags, pes, NULL, SHMEM_CMP_EQ, values);
    for (int pe = 0; pe < pes; pe++) {
        while (way == 6 && !shmem_test(&flags[pe], SHMEM_CMP_NE, 0))
            continue;
        found[pe] = pe;
    }
    return pes;
}

static void waits(void)
{
    COMPARE(short, -1, 1);
    COMPARE(unsigned short, 1, USHRT_MAX);
    COMPARE(int, INT_MIN, INT_MAX);
    COMPARE(unsigned, 1, UINT_MAX);
    COMPARE(long, -1, 1L << 32);
    COMPARE(unsigned long, 1, ULONG_MAX);
    test_sets();
    for (int way = 0; way < 7; way++) {
        long *flags = shmem_calloc(pes, sizeof *flags), values[MOST_PES] = {0};
        int done[MOST_PES] = {0};
        size_t found[MOST_PES] = {0};
        for (int pe = 0; pe < pes; pe++) {
            values[pe] = -1 - pe;
            shmem_atomic_set(&flags[me], -1 - me, pe);
        }
        for (size_t left = pes, count; left; left -= count) {
            count = wait_somehow(way, flags, done, values, found);
            EXPECT(count >= 1 && count <= left);
            for (size_t i = 0; i < count; i++)
                EXPECT(found[i] < (size_t)pes && !done[found[i]]++ && flags[found[i]] == values[found[i]]);
        }
        shmem_free(flags);
    }
}

static void locks(void)
{
    static long lock, other_lock, counter;
    int rounds = count_rounds(50);
    for (int i = 0; i < rounds; i++) {
        if ((i + me) % 3)
            shmem_set_lock(&lock);
        else
            while (shmem_test_lock(&lock))
                sched_yield();
        /* No quiet: clearing the lock must complete the put. */
        long seen = shmem_g(&counter, pes - 1);
        sched_yield();
        shmem_p(&counter, seen + 1, pes - 1);
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
    EXPECT(shmem_g(&counter, pes - 1) == (long)rounds * pes);
    if (me == 1)
        EXPECT(shmem_test_lock(&lock) == 0);
    shmem_barrier_all();
    shmem_set_lock(&other_lock);
    EXPECT(me == 1 || shmem_test_lock(&lock) == 1);
    shmem_clear_lock(&other_lock);
    shmem_barrier_all();
    if (me == 1)
        shmem_clear_lock(&lock);
}

enum {
    THREADS = 3,
    THREAD_BYTES = 6000,
};

static struct worker {
    pthread_t thread;
    shmem_team_t team;
    unsigned char data[THREAD_BYTES];
    uint64_t signal;
    int sum;
} workers[THREADS];
static long thread_counter;

static void *work(void *own)
{
    struct worker *worker = own;
    int index = (int)(worker - workers);
    unsigned char buffer[THREAD_BYTES];
    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    EXPECT(index == 0 || shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
    for (int i = 1; i <= count_rounds(30); i++) {
        size_t bytes = i % 2 ? THREAD_BYTES : 100;
        int byte = (i * THREADS + index) % 256;
        memset(buffer, byte, bytes);
        shmem_put_signal(ctx, worker->data, buffer, bytes, &worker->signal, 1, SHMEM_SIGNAL_ADD, next);
        shmem_atomic_inc(ctx, &thread_counter, 0);
        shmem_signal_wait_until(&worker->signal, SHMEM_CMP_EQ, i);
        EXPECT(is_filled(worker->data, byte, bytes));
        shmem_ctx_quiet(ctx);
        memset(buffer, ~byte, bytes);
        shmem_get(ctx, buffer, worker->data, bytes, next);
        EXPECT(is_filled(buffer, byte, bytes));
        worker->sum = byte;
        shmem_sum_reduce(worker->team, &worker->sum, &worker->sum, 1);
        EXPECT(worker->sum == byte * pes);
    }
    if (index != 0)
        shmem_ctx_destroy(ctx);
    return NULL;
}

static void threads(void)
{
    int level;
    shmem_query_thread(&level);
    EXPECT(level == SHMEM_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++)
        EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, NULL, 0, &workers[i].team) == 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    shmem_barrier_all();
    EXPECT(shmem_g(&thread_counter, 0) == (long)count_rounds(30) * THREADS * pes);
}

const struct scene atomic_scenes[] = {SCENE(atomics), SCENE(waits), SCENE(locks), SCENE(threads), {0}};
