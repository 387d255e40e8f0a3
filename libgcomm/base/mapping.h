/* Maps shared memory once in a process, however many of its ranks use it. They then see the same addresses,
 * which ThreadSanitizer needs to follow the order that their flags give. */
#pragma once

#include "libgcomm/base/error.h"

gcomm_status_t mapping_take(int memory, size_t bytes, char **base);

void mapping_give_back(const char *base);
