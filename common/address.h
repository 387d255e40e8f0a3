/* Addresses are kept as IPv6, with IPv4 mapped. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

union address_socket {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct in6_addr address_loopback(void);

bool address_is_loopback(const struct in6_addr *address);

static inline bool address_is_v4(const struct in6_addr *address)
{
    return IN6_IS_ADDR_V4MAPPED(address);
}

static inline int address_family(const struct in6_addr *address)
{
    return address_is_v4(address) ? AF_INET : AF_INET6;
}

/* The length of their common prefix. */
int address_count_shared_bits(const struct in6_addr *a, const struct in6_addr *b);

bool address_parse(const char *text, struct in6_addr *address);

void address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN]);

union address_socket address_to_socket(const struct in6_addr *address, unsigned port);

/* Loopback for a socket of any other family. */
struct in6_addr address_from_socket(const union address_socket *socket);

/* A node that knows itself only by loopback shares srun's host, so others reach it where they reach the hub.
 */
struct in6_addr address_reachable(const struct in6_addr *address, const struct in6_addr *hub);
