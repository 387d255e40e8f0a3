/* shmem.h: the symmetric heap, and direct access to other PEs' objects. */
#include "libgcomm/shmem/face.h"

static void *allocate(const char *function, size_t bytes, size_t alignment)
{
    return gcommi_allocate(function, (struct heap_wish){bytes, alignment, false});
}

static void release(const char *function, void *block)
{
    if (block)
        gcommi_free(function, block);
}

/* The allocation's barrier comes before the copy, and that of the release after it. */
static void *reallocate(const char *function, void *block, size_t bytes)
{
    size_t old_bytes = block ? gcommi_block_bytes(function, block) : 0;
    void *moved = allocate(function, bytes, 1);
    if (bytes && !moved)
        return bytes <= old_bytes ? block : NULL;
    if (moved && block)
        memcpy(moved, block, MIN(bytes, old_bytes));
    release(function, block);
    return moved;
}

DEFINE(void *, shmem_malloc, (size_t size))
{
    return allocate(FUNCTION, size, 1);
}

DEFINE(void *, shmem_malloc_with_hints, (size_t size, long hints))
{
    (void)hints;
    return allocate(FUNCTION, size, 1);
}

DEFINE(void *, shmem_calloc, (size_t count, size_t size))
{
    return gcommi_allocate(FUNCTION, heap_wish_for_array(count, size));
}

DEFINE(void *, shmem_align, (size_t alignment, size_t size))
{
    return allocate(FUNCTION, size, alignment);
}

DEFINE(void *, shmem_realloc, (void *ptr, size_t size))
{
    return reallocate(FUNCTION, ptr, size);
}

DEFINE(void, shmem_free, (void *ptr))
{
    release(FUNCTION, ptr);
}

DEFINE(void *, shmalloc, (size_t size))
{
    return allocate(FUNCTION, size, 1);
}

DEFINE(void *, shmemalign, (size_t alignment, size_t size))
{
    return allocate(FUNCTION, size, alignment);
}

DEFINE(void *, shrealloc, (void *ptr, size_t size))
{
    return reallocate(FUNCTION, ptr, size);
}

DEFINE(void, shfree, (void *ptr))
{
    release(FUNCTION, ptr);
}

DEFINE(int, shmem_addr_accessible, (const void *addr, int pe))
{
    return (unsigned)pe < (unsigned)gcommi_space.pe_count &&
           (space_find(addr, 1) || gcommi_is_constant(addr, 1));
}

DEFINE(void *, shmem_ptr, (const void *dest, int pe))
{
    return space_view(dest, 1, pe);
}
