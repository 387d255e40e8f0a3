/* The ranks that hold a unique id meet at its maker, where an usher hands each of them everyone's records,
 * round by round. */
#pragma once

#include "libgcomm/boot/unique_id.h"

enum {
    MEETING_MOST_RECORD_BYTES = 256,
};

/* A record follows it. One of no bytes makes the last round, after which the usher hangs up. */
struct meeting_request {
    uint32_t size, rank, record_bytes;
};

/* The records follow it, unless the meeting has failed. */
struct meeting_answer {
    uint32_t status;
    char text[252];
};

struct meeting {
    int size, rank;
    const atomic_bool *is_called_off;
    int fd;
    long timeout; /* in seconds, or 0 */
    int64_t looked_ns, waited_ns;
};

/* With the first three fields set. Call meeting_leave whatever happens. */
gcomm_status_t meeting_enter(struct meeting *meeting, const struct unique_id *id);

/* Waits for every rank. `all` has room for their records. */
gcomm_status_t meeting_swap(struct meeting *meeting, const void *own, size_t bytes, void *all);

/* The last round. */
gcomm_status_t meeting_conclude(struct meeting *meeting);

void meeting_leave(struct meeting *meeting);
