/* Does a list of transfers side by side, so that none waits for another but those on the same wire. */
#pragma once

#include "libgcomm/collective/lane.h"
#include "libgcomm/collective/mover.h"

gcomm_status_t exchange(struct lane *lane, struct transfer *transfers, int count, const struct mover *mover);

/* Once the chunk of a TRANSFER_PEEK has been read. */
void exchange_release(struct lane *lane, const struct transfer *transfer);
