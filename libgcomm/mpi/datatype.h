/* Which bytes a datatype covers. */
#pragma once

#include "libgcomm/mpi/abi.h"
#include "libgcomm/mpi/patches.h"

struct datatype {
    handle type;
    int64_t bytes;       /* of data; 0 for a handle that is no datatype */
    int64_t extent;      /* from one element to the next */
    int64_t first, span; /* where an element's data lies */
};

struct datatype datatype_measure(handle type);

/* Adds the bytes of `count` elements, and none of the gaps: other requests and kernels may be using those. */
gcomm_status_t datatype_cover(const struct datatype *datatype, handle comm, int64_t offset, int64_t count,
                              struct patches *patches);

/* Whether any of its displacements is an address in a GPU's memory, as with MPI_BOTTOM. */
bool datatype_has_gpu_address(const char *function, handle type);
