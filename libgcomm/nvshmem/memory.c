/* nvshmem.h: the symmetric heap, and buffers outside it. */
#include "libgcomm/nvshmem/gpu.h"

#include <stdlib.h>

static struct buffer {
    struct buffer *next;
    void *address;
    bool was_pinned;
} * buffers;

static void *allocate(const char *function, struct heap_wish wish)
{
    gpu_set_up(function);
    gcomm_nvshmem_quiet(function);
    return gcommi_gpu_allocate(function, wish);
}

void *nvshmem_malloc(size_t size)
{
    return allocate(__func__, (struct heap_wish){size, 1, false});
}

void *nvshmem_calloc(size_t count, size_t size)
{
    return allocate(__func__, heap_wish_for_array(count, size));
}

void *nvshmem_align(size_t alignment, size_t size)
{
    return allocate(__func__, (struct heap_wish){size, alignment, false});
}

/* A destructor may come here after the PE has finalized by exiting. */
void nvshmem_free(void *ptr)
{
    if (!ptr || (gpu_state.heap && !gcommi_may_close()))
        return;
    gpu_require(__func__);
    gcomm_nvshmem_quiet(__func__);
    gcommi_gpu_free(__func__, ptr);
}

void *gcomm_nvshmem_ptr(const void *dest, int pe)
{
    return gcommi_gpu_pointer(dest, pe);
}

static struct buffer **find(const void *address)
{
    struct buffer **at = &buffers;
    while (*at && (*at)->address != address)
        at = &(*at)->next;
    return at;
}

int nvshmemx_buffer_register(void *addr, size_t length)
{
    gpu_require(__func__);
    if (!addr || !length || *find(addr))
        return NVSHMEMX_ERROR_INVALID_VALUE;
    struct buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return NVSHMEMX_ERROR_OUT_OF_MEMORY;
    *buffer = (struct buffer){buffers, addr, gcommi_gpu_pin(__func__, addr, length)};
    buffers = buffer;
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_buffer_unregister(void *addr)
{
    struct buffer **at = find(addr), *buffer = *at;
    if (!buffer)
        return NVSHMEMX_ERROR_INVALID_VALUE;
    if (buffer->was_pinned)
        gcommi_gpu_unpin(__func__, addr);
    *at = buffer->next;
    free(buffer);
    return NVSHMEMX_SUCCESS;
}

void nvshmemx_buffer_unregister_all(void)
{
    while (buffers)
        nvshmemx_buffer_unregister(buffers->address);
}
