/* Runs a race (common/race.h) in the event loop, until it has a proven connection to a daemon or gives up. */
#pragma once

#include "common/race.h"

struct dialer;

/* `fd` is -1 if the dialer gave up; `race` then tells why. The dialer is freed before this call. */
typedef void dialer_done(void *context, int fd, const struct race *race);

/* `key` is the listener's. `done` is never called during this call. */
struct dialer *dialer_start(const struct contact *own, const struct contact *other, uint32_t port,
                            const struct auth_key *key, dialer_done *done, void *context);

void dialer_cancel(struct dialer **dialer);

/* From now on, a dial that finds the network down is kept up: for ever, or as long as the heartbeat allows.
 */
void dialer_be_patient(void);

/* The socket of its first address, or -1. */
int dialer_first_socket(const struct dialer *dialer);
