#include "tools/bench/peers/shmem_access.h"

#include "common/clock.h"

#include <shmem.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    TRIALS = 7,
    WORD_CALLS = 200000,
    ROUND_TRIPS = 20000,
    LEAST_BULK_BYTES = 64 << 10,
    MOST_BULK_BYTES = 64 << 20,
    TRIAL_BYTES = 256 << 20,
};

static int pe, last;
static long *word;
static char *source, *dest;

/* Each starts with `word` at 0, and returns whether what it did was right. */
typedef bool trial_function(long calls, size_t bytes);

static bool put_words(long calls, size_t bytes)
{
    for (long i = 1; pe == 0 && i <= calls; i++)
        shmem_long_p(word, i, last);
    shmem_barrier_all();
    return pe != last || *word == calls;
}

static bool get_words(long calls, size_t bytes)
{
    long sum = 0;
    *word = pe;
    shmem_barrier_all();
    for (long i = 0; pe == 0 && i < calls; i++)
        sum += shmem_long_g(word, last);
    return pe != 0 || sum == calls * last;
}

static bool fetch_and_add(long calls, size_t bytes)
{
    bool is_right = true;
    for (long i = 0; pe == 0 && i < calls; i++)
        is_right &= shmem_long_atomic_fetch_add(word, 1, last) == i;
    return is_right;
}

static bool ping_pong(long calls, size_t bytes)
{
    for (long i = 1; pe == 0 && i <= calls; i++) {
        shmem_long_p(word, i, last);
        shmem_long_wait_until(word, SHMEM_CMP_EQ, i);
    }
    for (long i = 1; pe == last && i <= calls; i++) {
        shmem_long_wait_until(word, SHMEM_CMP_EQ, i);
        shmem_long_p(word, i, 0);
    }
    return *word == (pe == 0 || pe == last ? calls : 0);
}

static bool put_bulk(long calls, size_t bytes)
{
    for (long i = 0; pe == 0 && i < calls; i++) {
        shmem_putmem(dest, source, bytes, last);
        shmem_quiet();
    }
    return true;
}

static bool copy_bulk(long calls, size_t bytes)
{
    static void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    for (long i = 0; pe == 0 && i < calls; i++)
        copy(dest, source, bytes);
    return true;
}

static void measure(const struct bench_subject *subject, const char *name, trial_function *trial, long calls,
                    size_t bytes)
{
    double best = 1e99;
    bool is_right = true;
    for (int i = 0; i < TRIALS; i++) {
        *word = 0;
        shmem_barrier_all();
        int64_t start = clock_now_ns();
        is_right &= trial(calls, bytes);
        double time = subject->largest((double)(clock_now_ns() - start)) / 1e3 / (double)calls;
        best = MIN(best, time);
    }
    is_right &= trial != put_bulk || pe != last || memcmp(dest, source, bytes) == 0;
    if (subject->largest(!is_right) > 0)
        bench_die("%s gave a wrong result", name);
    if (pe == 0)
        printf("{\"library\": \"%s\", \"operation\": \"%s\",\n"
               " \"results\": [{\"bytes\": %zu, \"time_us\": %.5f}], \"wrong\": 0}\n",
               subject->name, name, bytes, best);
}

void access_measure_all(const struct bench_subject *subject)
{
    pe = subject->rank;
    last = subject->size - 1;
    word = shmem_malloc(sizeof *word);
    source = shmem_malloc(MOST_BULK_BYTES);
    dest = shmem_calloc(MOST_BULK_BYTES, 1);
    if (!word || !source || !dest)
        bench_die("the symmetric heap is too small");
    for (size_t i = 0; i < MOST_BULK_BYTES; i++)
        source[i] = (char)(i % 251);
    measure(subject, "p", put_words, WORD_CALLS, sizeof *word);
    measure(subject, "g", get_words, WORD_CALLS, sizeof *word);
    measure(subject, "fetch_add", fetch_and_add, WORD_CALLS, sizeof *word);
    measure(subject, "ping_pong", ping_pong, ROUND_TRIPS, sizeof *word);
    for (size_t bytes = LEAST_BULK_BYTES; bytes <= MOST_BULK_BYTES; bytes *= 4) {
        measure(subject, "put", put_bulk, TRIAL_BYTES / bytes, bytes);
        measure(subject, "memcpy", copy_bulk, TRIAL_BYTES / bytes, bytes);
    }
    shmem_free(dest);
    shmem_free(source);
    shmem_free(word);
}
