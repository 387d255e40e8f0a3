/* Ends a connection once the other host has not answered for a while. It is the kernels that answer, so a
 * stopped daemon or a suspended job is not lost. */
#pragma once

#include <stdbool.h>

/* 0 until the step has a heartbeat. */
extern int heartbeat_seconds;

void heartbeat_apply(int fd);

/* Whether an error means that the other host does not answer, rather than that its daemon is gone. */
bool heartbeat_is_cut(int error);
