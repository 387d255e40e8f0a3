/* The symmetric address space: regions that every PE has alike, though at other addresses. The SHMEM faces
 * read it inline, so that a PE on the node is a load or a store away. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SPACE_MAX_REGIONS = 64,
};

struct region {
    _Atomic size_t bytes; /* stored last; 0 while it is vacant */
    char *base;
    char **views; /* by PE: where its part is mapped here, or NULL if it is on another node */
};

struct space {
    int pe_count; /* 0 while it is closed */
    _Atomic int region_count;
    struct region regions[SPACE_MAX_REGIONS];
};

/* The same bytes at any PE. */
struct place {
    uint64_t region, offset;
};

extern struct space gcommi_space;

static inline bool region_holds(const struct region *region, uint64_t offset, size_t bytes)
{
    size_t region_bytes = atomic_load_explicit(&region->bytes, memory_order_acquire);
    return offset < region_bytes && bytes <= region_bytes - offset;
}

/* NULL if those bytes are not symmetric. */
static inline const struct region *space_find(const void *address, size_t bytes)
{
    const struct region *region = gcommi_space.regions;
    for (int left = atomic_load_explicit(&gcommi_space.region_count, memory_order_acquire); left--; region++)
        if (region_holds(region, (uintptr_t)address - (uintptr_t)region->base, bytes))
            return region;
    return NULL;
}

/* That PE's bytes. NULL if it is on another node, and for anything that is an error. */
static inline char *space_view(const void *address, size_t bytes, int pe)
{
    const struct region *region =
        (unsigned)pe < (unsigned)gcommi_space.pe_count ? space_find(address, bytes) : NULL;
    char *view = region ? region->views[pe] : NULL;
    return view ? view + ((const char *)address - region->base) : NULL;
}

/* Returns false if those bytes are not symmetric. */
bool space_place(const void *address, size_t bytes, struct place *place);

/* The caller's own bytes, or NULL. It takes any place. */
char *space_resolve(struct place place, size_t bytes);

/* Returns the index that the next region gets, or -1. All PEs add and remove them in the same order. */
int space_find_vacancy(void);

/* It takes `views`, which came from malloc. */
void space_add(char *base, size_t bytes, char **views);

void space_remove(int index);
