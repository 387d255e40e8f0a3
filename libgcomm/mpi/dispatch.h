/* Decides who serves a call. */
#pragma once

#include "libgcomm/mpi/routine.h"

/* The function that takes the call as it is, if a quick look shows that; or NULL. All small calls on host
 * buffers end here. */
void *dispatch_find_shortcut(struct routine *routine, const word *arguments, bool is_from_program);

/* Otherwise. Returns MPI's error code. */
int dispatch(const struct routine *routine, const word *given, int count);
