/* Connects to a rank on another node, at an address where a rank of that node has proved the key. Only there
 * does a refusal mean that a rank is gone. */
#pragma once

#include "libgcomm/boot/standing.h"

/* Sets `fd` to -1 if the rank is gone. */
gcomm_status_t dial_tcp(struct waiter waiter, int peer, int *fd);

/* As dial_glance. It takes about 1.5 s if an address says nothing. */
bool dial_tcp_glance(const struct roster *roster, int peer, int *fd);
