/* A set of bytes, as rectangles that one copy each can move. */
#pragma once

#include "libgcomm/base/error.h"

struct patch {
    int64_t offset, width;
    int64_t rows, pitch; /* with several rows, the pitch is more than the width */
};

struct patches {
    struct patch *list; /* for the owner to free */
    size_t count, room;
    int64_t low, high; /* the offsets of the first byte, and past the last */
    int64_t bytes;
};

/* The base may be MPI_BOTTOM, which is NULL. */
static inline char *patches_at(const char *base, int64_t offset)
{
    return (char *)((uintptr_t)base + offset);
}

static inline int64_t patches_end_of(const struct patch *patch)
{
    return patch->offset + (patch->rows - 1) * patch->pitch + patch->width;
}

/* Adds `count` runs of `width` bytes, `stride` apart. */
gcomm_status_t patches_add(struct patches *patches, int64_t offset, int64_t width, int64_t count,
                           int64_t stride);

/* Adds `count` copies of `element`, `stride` apart. */
gcomm_status_t patches_repeat(struct patches *patches, const struct patches *element, int64_t offset,
                              int64_t count, int64_t stride);
