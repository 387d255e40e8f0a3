/* Runs libpmix's server for the step. The first two return false after failing the step. */
#pragma once

#include <stdbool.h>

/* Needs the topology, and no task. */
bool pmix_host_start(void);

/* Once the step table is there. Tells every task where to call. */
bool pmix_host_register(void);

/* On libpmix's thread, as a client connects. The description has keys for every rank of the step, so only
 * programs that speak PMIx pay for it. */
void pmix_host_describe_once(void);

/* Removes the files that clients asked to have removed, which one that crashed has left. */
void pmix_host_stop(void);
