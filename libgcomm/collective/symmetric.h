/* Symmetric memory. Every rank of the team calls these, within `call`. */
#pragma once

#include "libgcomm/collective/gpu.h"

/* For each rank. Shared memory is never refused: whoever touches a page too many is killed. */
size_t symmetric_most_host_bytes(const struct layout *layout);

/* With a context, the memory is on its GPU. */
gcomm_status_t symmetric_allocate(struct team *team, struct call call, size_t bytes, gpu_context_t context,
                                  void **pointer);

/* The same on a GPU, but the window is bare. */
gcomm_status_t symmetric_reserve(struct team *team, struct call call, size_t bytes, gpu_context_t context,
                                 void **pointer);

/* That of a pointer from symmetric_allocate on the team, or with NULL any that is left; or NULL. */
struct window *symmetric_find(const struct team *team, const void *pointer);

/* It is given up even if the team has failed. */
gcomm_status_t symmetric_free(struct team *team, struct call call, struct window *window);

/* The same without a call, once all ranks are done with it. */
void symmetric_drop(struct window *window);
