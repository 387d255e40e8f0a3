/* Finds calls that disagree, where no data meets to show it: the ranks just wait. */
#pragma once

#include "pmix-server/watch/waits.h"

struct deadlock {
    const struct wait *waits[2]; /* that it holds up; either may be NULL */
    gcomm_status_t status;
    bool is_certain; /* otherwise another thread, or a stream, may yet resolve it */
    char text[BOARD_FAULT_TEXT_SIZE];
};

/* A survey is no snapshot, so a deadlock counts only once the next one shows the same text. */
bool deadlock_find(const struct waits *waits, struct deadlock *found);
