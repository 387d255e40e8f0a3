/* The symmetric heap on the GPU. It is one range of addresses, as large as the GPU, so that a kernel finds a
 * peer's bytes by a sum. Memory is added as it is needed, and kept until the end. All is as in heap.h. */
#pragma once

#include "libgcomm/onesided/heap.h"

/* In the PE's context. It sets the state's heap, with zeros for its books, and `slot_bytes`. */
gcomm_status_t gpu_heap_open(struct team *world, struct call call);

gcomm_status_t gpu_heap_allocate(struct team *world, struct call call, struct heap_wish wish, void **block);

bool gpu_heap_has_block(const void *block, uint32_t *serial);

gcomm_status_t gpu_heap_free(struct team *world, struct call call, void *block);

void gpu_heap_close(void);
