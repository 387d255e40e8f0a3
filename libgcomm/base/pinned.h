/* Host memory that the current context addresses as the host does. It is kept for reuse, since unpinning
 * waits for every kernel, and it outlives a reset of the device. */
#pragma once

#include "libgcomm/base/cuda.h"

/* It starts as zeros. */
gcomm_status_t pinned_take(size_t bytes, void **memory);

/* Takes NULL too. */
void pinned_give_back(void *memory);
