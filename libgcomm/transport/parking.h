/* Links that other ranks have made to this process, and that nobody has taken yet. */
#pragma once

#include "libgcomm/transport/greeting.h"
#include "libgcomm/transport/link_end.h"

#include <pthread.h>

typedef void parking_taker(struct link_key key, struct link_end end);

struct parking {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct parked_link *parked; /* the oldest first */
    int accept_error;
    uint64_t diverted_team_id;
    parking_taker *take_diverted;
};

#define PARKING_EMPTY \
    ((struct parking){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER})

/* Under one lock, so that the link is there once the caller goes on, but is not used before the last words.
 * Returns whether it was kept. */
bool parking_send_and_park(struct parking *parking, const void *words, size_t size, struct link_key key,
                           struct link_end end);

/* Until it is 0 again, a wait for a link that is not there fails with that errno. */
void parking_set_accept_error(struct parking *parking, int error);

/* Hands over the oldest link with that key, or sets its `fd` to -1 if none comes in time. */
gcomm_status_t parking_take_link(struct parking *parking, struct link_key key, int timeout_ms,
                                 struct link_end *end);

/* From now on, that team's links go to `take` as they come, which must not wait. Once in a process. */
void parking_divert(struct parking *parking, uint64_t team_id, parking_taker *take);

/* Makes a link to a rank in this process, and gives the caller's end. */
gcomm_status_t parking_link_within(struct parking *parking, struct link_key key, int *fd);

/* Closes the team's links that were never taken: those of earlier epochs, and in this one those to `to`. */
void parking_discard_links(struct parking *parking, uint64_t team_id, uint32_t epoch, int to);

/* Closes them all, once no other thread uses it. */
void parking_clear(struct parking *parking);
