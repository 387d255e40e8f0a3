/* A secret that a node without a daemon sends to the hub in place of a hello. The step then ends at once, and
 * not after start_timeout. All of this is the same in every release. */
#pragma once

#include "common/auth.h"

/* Where a task finds the hub. A node's plugin removes the last two. */
#define ALARM_HOST_VARIABLE "SLURM_SRUN_COMM_HOST"
#define ALARM_PORT_VARIABLE "SLURM_GCOMM_HUB_PORT"
#define ALARM_VARIABLE "SLURM_GCOMM_ALARM" /* in hexadecimal */

struct alarm {
    uint8_t bytes[sizeof(struct auth_nonce) + sizeof(struct auth_proof)];
};

void alarm_raise(const struct alarm *alarm, const char *hub_host, unsigned hub_port);
