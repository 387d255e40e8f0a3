#include "libgcomm/onesided/arena.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int compare_extents(const void *left, const void *right)
{
    const struct extent *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* There is at most one gap more than there are blocks, so giving one back needs no memory. */
static bool make_room(struct arena *arena)
{
    if (arena->gap_room >= arena->block_count + 3)
        return true;
    size_t room = 2 * (arena->block_count + 3);
    struct extent *gaps = reallocarray(arena->gaps, room, sizeof *gaps);
    if (gaps) {
        arena->gaps = gaps;
        arena->gap_room = room;
    }
    return gaps;
}

static void insert_gap(struct arena *arena, size_t index, struct extent gap)
{
    if (!gap.bytes)
        return;
    memmove(&arena->gaps[index + 1], &arena->gaps[index], (arena->gap_count++ - index) * sizeof gap);
    arena->gaps[index] = gap;
}

static struct extent remove_gap(struct arena *arena, size_t index)
{
    struct extent gap = arena->gaps[index];
    memmove(&arena->gaps[index], &arena->gaps[index + 1], (--arena->gap_count - index) * sizeof gap);
    return gap;
}

static size_t end_of(struct extent extent)
{
    return extent.offset + extent.bytes;
}

gcomm_status_t arena_create(size_t bytes, struct arena *arena)
{
    *arena = (struct arena){0};
    if (!make_room(arena))
        return FAIL_SYSTEM("allocate the heap's books");
    insert_gap(arena, 0, (struct extent){0, bytes});
    return GCOMM_OK;
}

void arena_release(struct arena *arena)
{
    tdestroy(arena->blocks, free);
    free(arena->gaps);
    *arena = (struct arena){0};
}

static gcomm_status_t cut_out(struct arena *arena, size_t index, struct extent wanted)
{
    struct extent *block = make_room(arena) ? malloc(sizeof *block) : NULL;
    if (block)
        *block = wanted;
    if (!block || !tsearch(block, &arena->blocks, compare_extents)) {
        free(block);
        return FAIL_SYSTEM("allocate the heap's books");
    }
    arena->block_count++;
    struct extent gap = remove_gap(arena, index);
    insert_gap(arena, index, (struct extent){end_of(wanted), end_of(gap) - end_of(wanted)});
    insert_gap(arena, index, (struct extent){gap.offset, wanted.offset - gap.offset});
    return GCOMM_OK;
}

gcomm_status_t arena_take(struct arena *arena, size_t bytes, size_t alignment, size_t *offset)
{
    for (size_t index = 0; index < arena->gap_count; index++) {
        struct extent wanted = {roundup(arena->gaps[index].offset, alignment), roundup(bytes, ARENA_GRAIN)};
        if (end_of(wanted) <= end_of(arena->gaps[index])) {
            *offset = wanted.offset;
            return cut_out(arena, index, wanted);
        }
    }
    *offset = ARENA_FULL;
    return GCOMM_OK;
}

static struct extent *find_block(const struct arena *arena, size_t offset)
{
    struct extent **found = tfind(&(struct extent){offset, 0}, &arena->blocks, compare_extents);
    return found ? *found : NULL;
}

size_t arena_block_bytes(const struct arena *arena, size_t offset)
{
    const struct extent *block = find_block(arena, offset);
    return block ? block->bytes : 0;
}

void arena_give_back(struct arena *arena, size_t offset)
{
    struct extent *block = find_block(arena, offset), gap = *block;
    tdelete(block, &arena->blocks, compare_extents);
    free(block);
    arena->block_count--;
    size_t index = 0;
    while (index < arena->gap_count && arena->gaps[index].offset < offset)
        index++;
    if (index < arena->gap_count && arena->gaps[index].offset == end_of(gap))
        gap.bytes += remove_gap(arena, index).bytes;
    if (index > 0 && end_of(arena->gaps[index - 1]) == offset)
        arena->gaps[index - 1].bytes += gap.bytes;
    else
        insert_gap(arena, index, gap);
}
