/* Each adds its findings. */
#pragma once

#include "common/install.h"
#include "common/settings.h"
#include "tools/doctor/findings.h"
#include "tools/doctor/slurm.h"

void check_plugin(const struct slurm *slurm, const struct install *install);
void check_gpus(const struct slurm *slurm);
void check_tcp(const struct settings *settings);
void check_rdma(const struct slurm *slurm, const struct settings *settings);
