/* Symmetric memory. Every rank of the team calls these, within `call`. */
#pragma once

#include "libgcomm/collective/gpu.h"

/* With a context, the memory is on its GPU. */
gcomm_status_t symmetric_allocate(struct team *team, struct call call, size_t bytes, gpu_context_t context,
                                  void **pointer);

/* That of a pointer from symmetric_allocate on the team, or with NULL any that is left; or NULL. */
struct window *symmetric_find(const struct team *team, const void *pointer);

/* It is given up even if the team has failed. */
gcomm_status_t symmetric_free(struct team *team, struct call call, struct window *window);
