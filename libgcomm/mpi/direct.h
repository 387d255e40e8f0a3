/* A collective on GPU buffers, in libgcomm's terms. */
#pragma once

#include "libgcomm/base/cuda.h"
#include "libgcomm/mpi/buffers.h"

struct direct {
    const struct buffers *buffers;
    char *data[SIDE_COUNT];
    size_t block_bytes; /* the largest */
    size_t count;       /* of a block */
    size_t *counts[SIDE_COUNT], *offsets[SIDE_COUNT];
    gcomm_type_t type;
    gcomm_op_t op;
    CUcontext context;
};

/* Returns whether libgcomm can do this rank's part. direct_release must follow either way. */
bool direct_prepare(const struct buffers *buffers, struct direct *direct);

/* `team` is not used by a rank that is alone. */
void direct_run(const struct direct *direct, gcomm_team_t team);

void direct_release(struct direct *direct);
