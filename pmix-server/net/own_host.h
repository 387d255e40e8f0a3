/* This node's place in the network: what it offers to others, and what it makes of their offers. */
#pragma once

#include "common/contact.h"

/* `usual` is this node's end of its link to the hub. Returns false with what is to follow the node's name. */
bool own_host_start(const struct settings *settings, const struct in6_addr *usual,
                    char error[SETTINGS_ERROR_SIZE]);

/* Zeroed in the hub, and in a step of one node. */
const struct contact *own_host_contact(void);

void own_host_narrow(struct contact *other);
