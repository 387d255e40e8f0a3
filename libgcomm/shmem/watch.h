/* Looks at integers of the caller's own, which other PEs change, once or until they compare as wanted. */
#pragma once

#include "libgcomm/shmem/face.h"

struct watch {
    const char *function;
    bool waits;
    int comparison;
    const void *variables, *values;
    size_t count, bytes;
    bool is_signed, has_a_value_each;
    const int *excluded; /* may be NULL */
};

bool watch_all(const struct watch *watch);

/* Returns an index, or SIZE_MAX. */
size_t watch_any(const struct watch *watch);

/* Returns how many indices there are. */
size_t watch_some(const struct watch *watch, size_t *indices);

/* Waits for the first variable, and returns what it has seen there. */
uint64_t watch_one(const struct watch *watch);
