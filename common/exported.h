/* A step lists what it exported to a task, so that a launcher which the task starts can drop it again. */
#pragma once

#include <stdint.h>

/* Words of the form NAME:HASH. The hash tells a value that the task has since changed, which stays. */
#define EXPORTED_VARIABLE "GCOMM_EXPORTED"
#define EXPORTED_FORMAT "%s:%x "

/* The entries that the step added to LD_PRELOAD, whose other entries are the user's. */
#define EXPORTED_PRELOADS_VARIABLE "GCOMM_PRELOADED"
#define PRELOAD_SEPARATORS ": "

uint32_t exported_hash(const char *value);

void exported_drop(void);
