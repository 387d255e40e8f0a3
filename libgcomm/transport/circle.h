/* The roster of the processes that have met by one unique id, where gcommd has none of them. The process's
 * ranks share it, and so do teams that come of theirs. It ends with the last of those. */
#pragma once

#include "libgcomm/boot/endpoint.h"
#include "libgcomm/transport/progress.h"

struct circle {
    struct roster roster;
    struct progress *progress; /* once it is formed */
    struct opening opening;
    struct circle *next;
    struct auth_key key;
    int holders;
};

/* Holds the one with that key. The first to ask opens its endpoint. */
gcomm_status_t circle_open(const struct auth_key *key, struct circle **circle);

/* `all` is by process, and this one is `rank`. Only the first call counts. */
gcomm_status_t circle_form(struct circle *circle, const struct endpoint *all, int count, int rank);

/* These two do nothing for a roster that is no circle's. */
void circle_hold(const struct roster *roster);
void circle_let_go(const struct roster *roster);
