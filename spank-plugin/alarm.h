/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
#pragma once

#include "common/launch.h"

/* From a task whose node has no daemon: has the hub end the step now, and not after start_timeout. */
void alarm_raise(const struct launch_step *step);
