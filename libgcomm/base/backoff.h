/* How every wait on the host goes: spin, then yield the core, then sleep. */
#pragma once

#include "common/clock.h"

#include <sched.h>
#include <sys/param.h>

enum {
    BACKOFF_SPINS = 128,
    BACKOFF_YIELD_NS = 1000 * 1000,
    BACKOFF_LONGEST_SLEEP_MS = 100,
    BACKOFF_LONGEST_NAP_NS = 4 * 1000 * 1000,
};

static inline void backoff_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Yields and returns 0 while the wait is young. Later it returns how many milliseconds to sleep at most:
 * no longer than the wait has lasted, which bounds the cost of a missed wake-up. */
static inline int backoff_yield(int64_t since_ns)
{
    int64_t waited = clock_now_ns() - since_ns;
    if (waited >= BACKOFF_YIELD_NS)
        return (int)MIN(waited / 1000000, BACKOFF_LONGEST_SLEEP_MS);
    sched_yield();
    return 0;
}

/* The same for a wait that nobody ends with a wake-up. It returns nanoseconds: a small part of the wait. */
static inline long backoff_yield_or_nap(int64_t since_ns)
{
    return MIN(backoff_yield(since_ns) * 1000000L / 16, BACKOFF_LONGEST_NAP_NS);
}

static inline void backoff_nap(long nanoseconds)
{
    if (nanoseconds)
        nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}
