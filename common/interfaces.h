/* This host's network interfaces, as the kernel lists them. */
#pragma once

#include "common/settings.h"

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An interface has one entry without an address, and one more for each that it has. */
struct interface {
    char name[IF_NAMESIZE];
    struct in6_addr address;
    bool is_usable; /* it is up, and the address can mean something to another host */
    bool is_bridge;
    uint32_t megabits; /* 0 if unknown */
};

struct interfaces {
    struct interface *all; /* the caller frees it */
    size_t count;
    uint64_t host_id; /* from all the addresses: hosts that agree in it cannot be told apart by a network */
};

/* Returns false with the cause in `error`, which is to follow the node's name. */
bool interfaces_read(struct interfaces *interfaces, char error[SETTINGS_ERROR_SIZE]);
