/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
/* gcommd as a process, from slurmstepd. Under contain_spank, user_init and task_exit each run in a child that
 * shares slurmstepd's memory but not its descriptors. So those that last are made by daemon_prepare. */
#pragma once

#include "common/launch.h"

#include <slurm/spank.h>

/* Before user_init. Returns the lifeline, or -1. */
int daemon_prepare(const struct launch_step *step);

/* In user_init. Returns false with errno set. */
bool daemon_start(spank_t spank, const char *path);

bool daemon_ends_within(int milliseconds);

void daemon_kill(void);

/* The first line that it, or the dynamic loader, has printed. Returns false if there is none. */
bool daemon_read_complaint(char *text, size_t size);
