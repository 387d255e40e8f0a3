/* Without gcommd a process opens its own endpoint, and makes its roster from everyone's. */
#pragma once

#include "libgcomm/boot/roster.h"

struct endpoint {
    char node[STEP_NAME_SIZE];
    uint32_t port;
    struct contact contact;
};

/* What a process knows before it has heard of the others. */
struct opening {
    struct endpoint own;
    struct settings settings;
    struct interfaces interfaces;
    bool has_contact;
    char lack[SETTINGS_ERROR_SIZE];
};

/* Gives the roster its settings, and with `listens` its TCP listener. Call endpoint_forget whatever happens.
 */
gcomm_status_t endpoint_open(struct roster *roster, bool listens, struct opening *opening);

/* Gives it its table, in which its rank is set. */
gcomm_status_t endpoint_tabulate(struct roster *roster, const struct opening *opening,
                                 const struct endpoint *all, uint32_t count, const struct auth_key *key);

/* With the table, opens the listener for the node's ranks. */
gcomm_status_t endpoint_listen_locally(struct roster *roster);

/* Fails if other nodes have no address at which to call this one. */
gcomm_status_t endpoint_check_contact(const struct opening *opening);

void endpoint_forget(struct opening *opening);
