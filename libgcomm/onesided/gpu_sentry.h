/* The thread that acts on the news from programs' kernels: it shows their waits on the board, and ends the
 * step for their errors, or because they ask to. */
#pragma once

#include "libgcomm/boot/roster.h"

gcomm_status_t gpu_sentry_start(const struct roster *own);
void gpu_sentry_stop(void);
