/* The progress thread. It answers other ranks whatever this one is doing, and sleeps when there are none.
 * It ends the process if gcommd is lost. */
#pragma once

#include "libgcomm/boot/roster.h"
#include "libgcomm/transport/parking.h"

struct progress;

gcomm_status_t progress_start(const struct roster *roster, struct progress **started);

/* For a roster without gcommd, which is to be released. Takes NULL. */
void progress_stop(struct progress *progress);

/* Where it leaves the links that it accepts. */
struct parking *progress_parking(struct progress *progress);
