#include "libgcomm/onesided/heap.h"

#include "libgcomm/collective/blocking.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/symmetric.h"
#include "libgcomm/onesided/arena.h"
#include "libgcomm/onesided/space.h"

#include <stdlib.h>

enum {
    LEAST_PAGE_BYTES = 4096,
    LEAST_CHUNK_BYTES = 64 << 20,
};

static struct chunk {
    struct window *window; /* NULL if the region is none of the heap's */
    struct arena arena;
    size_t alignment;
    size_t used_up_to; /* the rest is still zeros, and takes no memory */
} chunks[SPACE_MAX_REGIONS];

static size_t most_bytes, taken_bytes, mapped_bytes;

gcomm_status_t heap_open(struct team *world, struct call call)
{
    uint64_t most = symmetric_most_host_bytes(&world->layout);
    TRY(host_combine(&world->lane, call, GCOMM_U64, GCOMM_MIN, &most, sizeof most));
    most_bytes = most / LEAST_PAGE_BYTES * LEAST_PAGE_BYTES;
    return GCOMM_OK;
}

/* Each PE's part begins where its own mapping is aligned. */
static char *view_of(const struct window *window, int local_rank, size_t alignment)
{
    uintptr_t base_there = (uintptr_t)window->views[local_rank].base;
    return window->base + (roundup(base_there + local_rank * window->part_bytes, alignment) - base_there);
}

static gcomm_status_t add_chunk(struct team *world, struct call call, size_t bytes, size_t alignment)
{
    const struct layout *layout = &world->layout;
    struct chunk *chunk = &chunks[space_find_vacancy()];
    void *part;
    TRY(symmetric_allocate(world, call, bytes + alignment - LEAST_PAGE_BYTES, NULL, &part));
    *chunk = (struct chunk){symmetric_find(world, part), .alignment = alignment};
    TRY(arena_create(bytes, &chunk->arena));
    char **views = calloc(layout->size, sizeof *views);
    if (!views)
        return FAIL_SYSTEM("allocate a list of mappings");
    for (int i = 0; i < layout->local_size; i++)
        views[layout_neighbours(layout)[i]] = view_of(chunk->window, i, alignment);
    space_add(views[layout->rank], bytes, views);
    mapped_bytes += bytes;
    return GCOMM_OK;
}

static void remove_chunk(int index)
{
    struct chunk *chunk = &chunks[index];
    mapped_bytes -= gcommi_space.regions[index].bytes;
    space_remove(index);
    arena_release(&chunk->arena);
    symmetric_drop(chunk->window);
    chunk->window = NULL;
}

static gcomm_status_t take(struct heap_wish wish, void **block)
{
    for (int index = 0; index < SPACE_MAX_REGIONS && !*block; index++) {
        struct chunk *chunk = &chunks[index];
        size_t offset = ARENA_FULL;
        if (chunk->window && chunk->alignment >= wish.alignment)
            TRY(arena_take(&chunk->arena, wish.bytes, wish.alignment, &offset));
        if (offset == ARENA_FULL)
            continue;
        *block = gcommi_space.regions[index].base + offset;
        if (wish.is_zeroed && offset < chunk->used_up_to)
            memset(*block, 0, MIN(wish.bytes, chunk->used_up_to - offset));
        size_t bytes = arena_block_bytes(&chunk->arena, offset);
        chunk->used_up_to = MAX(chunk->used_up_to, offset + bytes);
        taken_bytes += bytes;
    }
    return GCOMM_OK;
}

static gcomm_status_t take_or_grow(struct team *world, struct call call, struct heap_wish wish, void **block)
{
    size_t alignment = MAX(wish.alignment, LEAST_PAGE_BYTES), padding = alignment - LEAST_PAGE_BYTES;
    if (padding > most_bytes || wish.bytes > most_bytes - MAX(taken_bytes, padding)) {
        error_describe("the nodes have %zu MiB for each PE, of which the heap has taken %zu",
                       most_bytes >> 20, taken_bytes >> 20);
        return GCOMM_OK;
    }
    TRY(take(wish, block));
    if (*block)
        return GCOMM_OK;
    if (space_find_vacancy() < 0) {
        error_describe("the heap is in too many pieces");
        return GCOMM_OK;
    }
    size_t bytes = MAX(roundup(wish.bytes, LEAST_PAGE_BYTES), MAX(mapped_bytes, LEAST_CHUNK_BYTES));
    TRY(add_chunk(world, call, MIN(bytes, most_bytes - padding), alignment));
    return take(wish, block);
}

gcomm_status_t heap_allocate(struct team *world, struct call call, struct heap_wish wish, void **block)
{
    *block = NULL;
    TRY(take_or_grow(world, call, wish, block));
    return blocking_meet(world, call);
}

static bool find_place(const void *block, struct place *place)
{
    return space_place(block, 1, place) && chunks[place->region].window;
}

size_t heap_block_bytes(const void *block, uint32_t *serial)
{
    struct place place;
    if (!find_place(block, &place))
        return 0;
    *serial = call_mix(call_mix(0, place.region), place.offset);
    return arena_block_bytes(&chunks[place.region].arena, place.offset);
}

gcomm_status_t heap_free(struct team *world, struct call call, void *block)
{
    struct place place;
    TRY(blocking_meet(world, call));
    if (!find_place(block, &place))
        return GCOMM_OK;
    struct arena *arena = &chunks[place.region].arena;
    taken_bytes -= arena_block_bytes(arena, place.offset);
    arena_give_back(arena, place.offset);
    /* A small one stays, for programs that allocate and free in a loop. */
    if (!arena->block_count && gcommi_space.regions[place.region].bytes > LEAST_CHUNK_BYTES)
        remove_chunk((int)place.region);
    return GCOMM_OK;
}

void heap_close(void)
{
    taken_bytes = 0;
    for (int index = 0; index < SPACE_MAX_REGIONS; index++)
        if (chunks[index].window)
            remove_chunk(index);
}
