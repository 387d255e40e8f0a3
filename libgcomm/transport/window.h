/* The process's symmetric allocations, and where each is mapped in the other processes of its node. */
#pragma once

#include "libgcomm/transport/segment.h"

#define WINDOW_ON_HOST (-1)

/* One process's mapping, for one of its devices. All ranks' parts lie in it side by side. */
struct window_view {
    int process;
    int device; /* a CUDA ordinal there, or WINDOW_ON_HOST */
    char *base;
};

struct window {
    struct window *next;
    const void *holder; /* the rank that allocated it */
    uint32_t serial;    /* the same at all ranks */
    char *base, *own_part;
    size_t part_bytes;
    struct segment host; /* one of these two */
    struct gpu_mapping *gpu;
    bool is_bare; /* only addresses, in which its holder maps memory */
    int view_count;
    struct window_view views[]; /* that have this rank's part */
};

void window_add(struct window *window);

/* Returns the one whose own part starts at `pointer`, or with NULL any; or NULL. */
struct window *window_find(const void *holder, const void *pointer);

void window_remove(const struct window *window);

/* The address that those bytes of this process have for another, or NULL if they have none. */
char *window_translate(const void *pointer, size_t bytes, int process, int device);
