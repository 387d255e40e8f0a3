/* The deprecated collectives name their PEs in each call, and only those make it. Each such set becomes a
 * team, which is kept if all its members have room. */
#pragma once

#include "libgcomm/shmem/teams.h"

struct active_set {
    struct gcomm_shmem_team team; /* without its `pes` */
    bool is_kept;
};

struct active_set active_set_enter(const char *function, int start, int log_stride, int size);

void active_set_leave(const char *function, const struct active_set *set);

/* After a barrier. */
void active_sets_close(void);
