/* What the MPI face calls in libgcomm, besides gcomm.h. It is exported for that face alone. */
#pragma once

#include <gcomm.h>

/* The process's rank in a step of gcommd's, or -1. It joins nothing. Only there can some ranks join without
 * waiting for all. */
int gcommi_task_rank(void);

_Noreturn void gcommi_end_step(const char *function, const char *cause);

/* Of those ranks of the world, which include the caller. It waits for nobody. */
gcomm_team_t gcommi_team_of(const char *function, const int *ranks, int count);

/* From now on, the thread calls `run` again and again in each wait on the host that lasts. NULL ends that. */
void gcommi_while_waiting(void (*run)(const void *argument), const void *argument);
