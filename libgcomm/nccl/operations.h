/* NCCL's types and operations as gcomm's. */
#pragma once

#include "libgcomm/nccl/comm.h"

ncclResult_t operations_find_type(const char *function, ncclDataType_t type, gcomm_type_t *found);

/* For a pre-multiplied sum, it also gives the team its scale. */
ncclResult_t operations_find(const char *function, ncclComm_t comm, ncclRedOp_t op, ncclDataType_t type,
                             cudaStream_t stream, gcomm_op_t *found);
