/* Reductions on the CPU, with the widest vectors that it has. */
#pragma once

#include "common/reduction_table.h"

#include <string.h>

enum {
    CPU_COPY_VECTOR_BYTES = 2048,
};

struct cpu_reduce_job {
    char *const *sources; /* combined in this order; any alignment */
    int source_count;
    char *result; /* may be one of the sources */
    size_t bytes;
    double operand; /* see HAS_OPERAND */
    /* If not NULL, the result also replaces every source but this one, while their lines are at hand. */
    const char *kept_source;
    /* For data that outgrows the caches: the result goes around them. */
    bool streaming;
    /* As many bytes that the next job needs, or NULL. They replace the source `refilled` as it is read, or
     * without one, a streaming job fetches them into the cache. */
    const char *upcoming;
    char *refilled;
};

typedef void cpu_reduce_function(const struct cpu_reduce_job *job);

struct cpu_reduce_variant {
    const char *name;
    bool (*is_supported)(void);
    cpu_reduce_function *const *functions; /* by enum reduction */
};

/* The widest first. It ends with the portable one. */
extern const struct cpu_reduce_variant cpu_reduce_variants[];
extern const int cpu_reduce_variant_count;

void cpu_reduce(enum reduction reduction, const struct cpu_reduce_job *job);

void cpu_copy_in_vectors(char *to, const char *from, size_t bytes, bool streaming, const char *upcoming);

/* memcpy, with a job's `streaming` and `upcoming`. From some size on, libc's uses string instructions, which
 * are slow on lines that another core holds. */
static inline void cpu_copy(char *to, const char *from, size_t bytes, bool streaming, const char *upcoming)
{
    if (streaming || bytes >= CPU_COPY_VECTOR_BYTES)
        cpu_copy_in_vectors(to, from, bytes, streaming, upcoming);
    else
        memcpy(to, from, bytes);
}

static inline void cpu_prefetch_for_writing(const char *line)
{
#ifdef __x86_64__
    /* Every x86-64 CPU accepts it, but compilers emit it only for some. */
    __asm__("prefetchw %0" : : "m"(*line));
#else
    __builtin_prefetch(line, 1);
#endif
}
