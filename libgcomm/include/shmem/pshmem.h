/* OpenSHMEM's profiling interface: every call under a second name, with a `p` before it. */
#ifndef GCOMM_PSHMEM_H
#define GCOMM_PSHMEM_H

#include "shmem.h"

#define GCOMM_SHMEM_NAME(name) p##name
#include "gcomm_shmem_calls.h"

#endif
