/* Waits that belong to no team's call. Any number of threads may be in one; the board shows the first. */
#pragma once

#include "libgcomm/boot/standing.h"

/* It starts as zeros, but for the first two. */
struct wait {
    enum call_kind kind;
    int peer; /* or -1, if any PE may end it */
    int spins;
    int64_t since_ns, looked_ns;
    bool is_shown, has_seen_one_gone;
};

void wait_prepare(struct standing *own);

/* Spins, yields or naps. Sets `is_time_to_look` every so often, once the wait has lasted. */
gcomm_status_t wait_pause(struct wait *wait, bool *is_time_to_look);

/* At once, for a wait that the transport does. */
void wait_show(struct wait *wait);

/* Also when something has moved. It may then go on. */
void wait_end(struct wait *wait);

/* Ends the step for an error in `what`, a call that one PE makes by itself. */
void wait_settle(const char *what, gcomm_status_t status);
