/* The symmetric heap. It grows by regions, each at least as large as all before it, and gives one back once
 * it is empty. Every PE makes the same calls. Those with a `call` are barriers too. */
#pragma once

#include "libgcomm/collective/team.h"

struct heap_wish {
    size_t bytes, alignment;
    bool is_zeroed;
};

static inline struct heap_wish heap_wish_for_array(size_t count, size_t element_bytes)
{
    size_t bytes;
    return (struct heap_wish){__builtin_mul_overflow(count, element_bytes, &bytes) ? SIZE_MAX : bytes, 1,
                              true};
}

gcomm_status_t heap_open(struct team *world, struct call call);

/* Gives NULL, and describes why, if the nodes lack the memory. */
gcomm_status_t heap_allocate(struct team *world, struct call call, struct heap_wish wish, void **block);

/* 0 if it is no block. `serial` is the same for the same block at all PEs. */
size_t heap_block_bytes(const void *block, uint32_t *serial);

gcomm_status_t heap_free(struct team *world, struct call call, void *block);

/* Frees every block, after a barrier of the caller's. */
void heap_close(void);
