/* The thread that takes kernels' requests to far PEs. A kernel cannot wake it, so it naps when idle. */
#pragma once

#include "libgcomm/base/error.h"

gcomm_status_t gpu_proxy_start(void);
void gpu_proxy_stop(void);
