/* Words for what gcomm_gpu_checks.h and the kernels find. */
#pragma once

#include "libgcomm/base/error.h"

#include <gcomm_gpu_calls.h>

gcomm_status_t gpu_fault_describe(enum gcomm_gpu_fault_kind kind, uint64_t first, uint64_t second);
