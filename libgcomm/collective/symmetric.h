/* Symmetric memory. Every rank of the team calls these, within `call`. */
#pragma once

#include "libgcomm/collective/gpu.h"

/* With a context, the memory is on its GPU. */
gcomm_status_t symmetric_allocate(struct team *team, struct call call, size_t bytes, gpu_context_t context,
                                  void **pointer);

/* Whether `pointer` came from symmetric_allocate on that team, or with NULL, whether any is left. */
bool symmetric_is_held(const struct team *team, const void *pointer);

/* It is freed even if the team has failed. */
gcomm_status_t symmetric_free(struct team *team, struct call call, void *pointer);
