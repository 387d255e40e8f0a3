/* The requests that have shadows, by their handles. */
#pragma once

#include "libgcomm/mpi/staging.h"

struct staged {
    struct staged *next;
    handle request;
    struct staging staging;
    int *arrays;    /* see narrowing.h */
    bool is_active; /* started, and not yet delivered */
};

extern atomic_size_t requests_count;

static inline bool requests_exist(void)
{
    return atomic_load_explicit(&requests_count, memory_order_relaxed);
}

void requests_put(struct staged *staged);

/* Or NULL. It is taken out before a call that may free it, since another thread may then get the same handle.
 */
struct staged *requests_take(handle request);

void requests_destroy(struct staged *staged);

/* For a send that the program has freed: its shadow must last until it has completed. */
void requests_adopt(struct staged *staged);

/* Frees those that have. */
void requests_reap(void);
