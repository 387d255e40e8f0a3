/* Tells a GPU's memory from the host's, and copies between them. */
#pragma once

#include "libgcomm/base/cuda.h"
#include "libgcomm/mpi/patches.h"

/* True for the program's variables, the main heap and the thread's stack. It is far quicker than the driver.
 */
bool device_is_ruled_out(const void *pointer);

/* Whether the CPU cannot touch it. It can touch managed memory. */
static inline bool device_owns(const void *pointer)
{
    return !device_is_ruled_out(pointer) && memory_inspect(pointer).kind == MEMORY_DEVICE;
}

gcomm_status_t device_find_context(struct memory_facts memory, CUcontext *context);

/* For earlier work on the default stream of that memory's context. */
gcomm_status_t device_wait(struct memory_facts memory);

/* In the current context, after earlier work on the default stream. Both return once the data is there. */
gcomm_status_t device_copy(void *to, const void *from, size_t bytes);
gcomm_status_t device_copy_patches(char *to, const char *from, const struct patches *patches, bool is_to_gpu);
