/* Which members of a wait are late, and why. */
#pragma once

#include "pmix-server/watch/waits.h"

/* In the order in which they are named. */
enum lateness {
    LATE_STOPPED,
    LATE_UNSEEN,
    LATE_BUSY,
    LATE_UNCLAIMED,
    LATE_EARLIER_PROGRAM,
    LATE_ENDED,
    LATE_ELSEWHERE, /* it waits in another call */
    LATE_NOT,
};

enum lateness lateness_of(const struct waits *waits, const struct wait *wait, uint32_t rank);

/* Of the waits that have lasted that long, the one that is most likely to hold up the others; or NULL. */
const struct wait *lateness_pick_slow(const struct waits *waits, uint64_t milliseconds);

/* Such as "rank 5 on n2 (stopped), ranks 8-11"; empty if all have arrived. The caller frees it. */
char *lateness_name(const struct waits *waits, const struct wait *wait);
