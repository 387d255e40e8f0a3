/* Hands out offsets within a range, the same at every PE that makes the same calls. It keeps its books
 * elsewhere, so the range may be any memory, and a stray put cannot spoil them. */
#pragma once

#include "libgcomm/base/error.h"

enum {
    ARENA_GRAIN = 64, /* no two blocks share a cache line */
};

#define ARENA_FULL SIZE_MAX

struct arena {
    struct extent {
        size_t offset, bytes;
    } * gaps; /* ascending, and never adjacent */
    size_t gap_count, gap_room;
    void *blocks; /* a tree of extents */
    size_t block_count;
};

gcomm_status_t arena_create(size_t bytes, struct arena *arena);

void arena_release(struct arena *arena);

/* Gives the lowest offset that fits, or ARENA_FULL. `bytes` is not 0, and `alignment` is a power of two. */
gcomm_status_t arena_take(struct arena *arena, size_t bytes, size_t alignment, size_t *offset);

/* The bytes of the block that starts there, or 0. */
size_t arena_block_bytes(const struct arena *arena, size_t offset);

void arena_give_back(struct arena *arena, size_t offset);
