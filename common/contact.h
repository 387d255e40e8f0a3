/* The few addresses at which a node offers to be called. Which of them works, only a call shows: see race.h.
 */
#pragma once

#include "common/interfaces.h"
#include "common/settings.h"

enum {
    CONTACT_MAX_ADDRESSES = 5,
};

struct contact {
    uint64_t host_id;
    uint32_t is_named; /* the setting `interfaces` chose them */
    uint32_t count;
    struct in6_addr addresses[CONTACT_MAX_ADDRESSES]; /* the best first */
};

static inline struct contact contact_at(struct in6_addr address)
{
    return (struct contact){.count = 1, .addresses = {address}};
}

/* Chooses this host's. `usual` is an address that is known to be of use, or NULL. Returns false with the
 * cause and the fix in `error`, which is to follow the node's name. */
bool contact_offer(const struct interfaces *interfaces, const struct settings *settings,
                   const struct in6_addr *usual, struct contact *own, char error[SETTINGS_ERROR_SIZE]);

/* Leaves another node's contact with the addresses that are worth a call from this host. */
void contact_narrow(const struct interfaces *interfaces, struct contact *other);

/* Connects a socket. Where interfaces were named, it calls from one of them. `own` may be NULL. */
int contact_connect(int fd, const struct contact *own, const struct in6_addr *address, uint32_t port);
