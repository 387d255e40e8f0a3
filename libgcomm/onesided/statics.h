/* The program's global and static variables. They are moved into shared memory, at the same addresses, so
 * that the node's other PEs can map them. A child of `fork` gets a copy of its own. */
#pragma once

#include "libgcomm/base/error.h"

enum {
    STATICS_MAX_RANGES = 4,
};

struct statics {
    int memory; /* has the ranges one after another */
    int count;
    size_t bytes;
    uint64_t digest; /* of how they are laid out */
    struct statics_range {
        char *base;
        size_t offset, bytes;
    } ranges[STATICS_MAX_RANGES];
};

/* Does nothing the second time. What another thread stores in a variable meanwhile would be lost, so it is
 * first tried before `main`. */
gcomm_status_t statics_move(const struct statics **moved);

/* Whether those bytes are among the program's constants, which are the same at all PEs. */
bool statics_are_constant(const void *address, size_t bytes);
