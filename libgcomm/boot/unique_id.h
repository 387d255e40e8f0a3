/* What lets processes form a team under any launcher or none: a key, and where its maker listens. */
#pragma once

#include "libgcomm/boot/endpoint.h"

enum {
    UNIQUE_ID_MOST_RANKS = 1 << 16,
    UNIQUE_ID_MAKER = 0, /* its rank in the rosters below */
};

struct unique_id {
    uint32_t mark; /* changes with the format of a meeting */
    uint16_t port;
    uint8_t is_named, address_count; /* with the next two, a struct contact */
    uint64_t host_id;
    struct in6_addr addresses[CONTACT_MAX_ADDRESSES];
    struct auth_key key;
};

/* These two give a roster of the maker and one caller, so that those connect as ranks do. It goes to
 * roster_release whatever happens. The maker's has the listener. */
gcomm_status_t unique_id_make(struct unique_id *id, struct roster *roster, struct settings *settings);
gcomm_status_t unique_id_read(const struct unique_id *id, struct roster *roster);
