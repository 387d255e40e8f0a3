#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline struct timespec clock_deadline(int64_t from_now_ns)
{
    int64_t end = clock_now_ns() + from_now_ns;
    struct timespec deadline = {end / 1000000000, end % 1000000000};
    return deadline;
}

/* The time between two looks of a waiter. A gap of more than a second means that the process was suspended,
 * which must not count towards a timeout. */
static inline int64_t clock_awake_ns(int64_t looked_ns, int64_t now_ns)
{
    return now_ns - looked_ns < 1000000000 ? now_ns - looked_ns : 1000000000;
}
