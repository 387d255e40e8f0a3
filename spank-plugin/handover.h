/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
/* What the plugin's two sides share. srun hands a step to the nodes in variables named SLURM_*, because only
 * those survive --export=NONE. Every release keeps those of the port, the alarm and the release. */
#pragma once

#include "common/alarm.h"
#include "common/install.h"
#include "common/settings.h"
#include "common/status.h"

#include <slurm/spank.h>
#include <stdint.h>
#include <sys/types.h>

#define HANDOVER_PORT ALARM_PORT_VARIABLE /* empty or absent in a step without gcomm */
#define HANDOVER_KEY "SLURM_GCOMM_KEY"    /* in hexadecimal */
#define HANDOVER_ALARM ALARM_VARIABLE
#define HANDOVER_RELEASE "SLURM_GCOMM_RELEASE"

enum {
    HANDOVER_NAME_SIZE = 64,
    HANDOVER_VARIABLE_COUNT = SETTING_COUNT + 4,
};

/* The settings' variables come first, in the order of their table. Returns `name`. */
const char *handover_name(int index, char name[HANDOVER_NAME_SIZE]);

/* Batch scripts, salloc's shell and the extern step are no ranks. */
bool handover_step_has_ranks(spank_t spank);

/* JOB.STEP, by which `gcomm status` finds the step. */
void handover_label(spank_t spank, char label[STATUS_LABEL_SIZE]);

void handover_locate(struct install *install);
