/* The progress thread. It answers other ranks whatever this one is doing, and sleeps when there are none.
 * It ends the process if gcommd is lost. */
#pragma once

#include "libgcomm/boot/roster.h"
#include "libgcomm/transport/greeting.h"
#include "libgcomm/transport/link_end.h"

struct progress;

gcomm_status_t progress_start(const struct roster *roster, struct progress **started);

/* For a roster without gcommd, which is to be released. Takes NULL. */
void progress_stop(struct progress *progress);

/* Hands over the oldest link with that key, or sets its `fd` to -1 if none comes in time. */
gcomm_status_t progress_take_link(struct progress *progress, struct link_key key, int timeout_ms,
                                  struct link_end *end);

typedef void progress_taker(struct link_key key, struct link_end end);

/* From now on, that team's links go to `take` as they come, which must not wait. Once in a process. */
void progress_divert(struct progress *progress, uint64_t team_id, progress_taker *take);

/* Makes a link to a rank in this process, and gives the caller's end. */
gcomm_status_t progress_link_within(struct progress *progress, struct link_key key, int *fd);

/* Closes the team's links that were never taken: those of earlier epochs, and in this one those to `to`. */
void progress_discard_links(struct progress *progress, uint64_t team_id, uint32_t epoch, int to);
