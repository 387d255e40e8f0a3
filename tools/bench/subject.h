/* A library under test. gcomm and its peers go through the same harness. */
#pragma once

#include "common/call.h"

/* CALL_SEND stands for a shift: each rank sends to the next, and receives from the one before. The root is 0.
 */
struct bench_call {
    enum call_kind kind;
    const void *send;
    void *recv;
    size_t count;
    gcomm_type_t type;
    const size_t *counts, *offsets; /* by peer; an alltoallv has the same both ways */
    gcomm_stream_t stream;
    size_t recv_bytes;
};

struct bench_subject {
    const char *name;
    int rank;
    int size;
    int device;        /* the CUDA ordinal to use */
    bool is_unchecked; /* it only does as much work */
    /* Not timed: */
    double (*largest)(double value);
    bool (*has)(enum call_kind kind, bool on_stream, bool in_place);
    char *(*allocate_symmetric)(size_t bytes, bool on_gpu); /* may be NULL */
    /* Timed; reductions are sums: */
    void (*call)(const struct bench_call *call);
    void (*call_on_stream)(const struct bench_call *call);
};

/* The `largest` of a subject that runs under gcomm's launcher. */
static inline double bench_largest_in_world(double value)
{
    gcomm_allreduce(&value, &value, 1, GCOMM_F64, GCOMM_MAX, GCOMM_WORLD);
    return value;
}

/* Parses the arguments, measures and prints. Returns the exit status. */
int bench_run(const struct bench_subject *subject, int argc, char **argv);

/* Prints the message and exits. */
__attribute__((format(printf, 1, 2))) _Noreturn void bench_die(const char *format, ...);
