/* A call's GPU buffers, replaced by copies on the host with the same layout. The MPI then sees an ordinary
 * call, so the other ranks need not know. */
#pragma once

#include "libgcomm/mpi/buffers.h"
#include "libgcomm/mpi/pool.h"

struct shadow {
    char *gpu, *host; /* what the patches' offsets count from */
    struct patches patches;
    struct lease lease;
    CUcontext context;
    bool is_read, is_written;
    bool ends_with_message; /* only as much is written as has come */
};

struct staging {
    const struct routine *routine;
    struct shadow shadows[SIDE_COUNT];
};

/* Puts the shadows into the call's arguments. They need its datatypes and arrays no longer. */
void staging_open(struct staging *staging, const struct buffers *buffers);

/* Before each start of the operation. */
void staging_fetch(const struct staging *staging);

/* After it has completed. Only a message needs its status. */
void staging_deliver(const struct staging *staging, const void *status);

void staging_close(struct staging *staging);

/* All of those around a blocking call. Returns MPI's error code. */
int staging_call(const struct buffers *buffers);
