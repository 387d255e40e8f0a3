/* One row of table.h, bound to the MPI's own function. */
#pragma once

#include "libgcomm/mpi/abi.h"

#include <stdatomic.h>

enum {
    ROUTINE_MOST_ARGUMENTS = 13,
};

/* Those with buffers, those with requests, and then the rest. */
enum routine_mode {
    MODE_BLOCKING,
    MODE_VOTING, /* blocking, and libgcomm has it too */
    MODE_NONBLOCKING,
    MODE_PERSISTENT,
    MODE_COMPLETING,
    MODE_STARTING,
    MODE_FREEING,
    MODE_REFUSED,
    MODE_FOREIGN, /* any call of an MPI whose binary interface is unknown */
};

/* Which ranks use each buffer, and how many blocks it has. */
enum routine_pattern {
    PATTERN_LOCAL,
    PATTERN_MESSAGE, /* the same, and a status tells how much has come */
    PATTERN_BROADCAST,
    PATTERN_REDUCE,
    PATTERN_ALLREDUCE,
    PATTERN_REDUCE_SCATTER,
    PATTERN_GATHER,
    PATTERN_SCATTER,
    PATTERN_ALLGATHER,
    PATTERN_ALLTOALL,
    PATTERN_NEAR_GATHER,
    PATTERN_NEAR_ALLTOALL,
};

enum side {
    SEND,
    RECV,
    SIDE_COUNT,
};

/* Positions among the arguments, or -1. */
struct places {
    signed char buffer, count, displacements, type;
};

struct routine {
    const char *name; /* with the P of the profiling interface */
    const char *signature;
    enum routine_mode mode;
    enum routine_pattern pattern;
    bool is_large; /* its counts and displacements have 64 bits */

    atomic_bool is_bound;
    bool is_narrowed; /* the MPI has only the form with ints, which `function` is then */
    struct places places[SIDE_COUNT];
    void *function;
    void *profiler; /* a wrapper that the program has linked, which will call the PMPI form; or NULL */
};

/* Returns false if the MPI has no such function. */
bool routine_bind(struct routine *routine);

static inline const char *routine_name(const struct routine *routine)
{
    return routine->name + 1;
}

/* NULL if the signature lacks the letter. */
word *routine_find(const struct routine *routine, word *arguments, char letter);

/* A function ignores the arguments that it does not have. */
static inline int routine_invoke(void *function, const word a[ROUTINE_MOST_ARGUMENTS])
{
    typedef int widest(word, word, word, word, word, word, word, word, word, word, word, word, word);
    return ((widest *)function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11],
                                a[12]);
}
