#include "common/address.h"

#include <arpa/inet.h>

static struct in6_addr map_v4(in_addr_t v4)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), v4}};
}

struct in6_addr address_loopback(void)
{
    return map_v4(htonl(INADDR_LOOPBACK));
}

bool address_is_loopback(const struct in6_addr *address)
{
    return IN6_IS_ADDR_LOOPBACK(address) ||
           (address_is_v4(address) && address->s6_addr[12] == IN_LOOPBACKNET);
}

int address_count_shared_bits(const struct in6_addr *a, const struct in6_addr *b)
{
    for (int word = 0; word < 4; word++)
        if (a->s6_addr32[word] != b->s6_addr32[word])
            return 32 * word + __builtin_clz(ntohl(a->s6_addr32[word] ^ b->s6_addr32[word]));
    return 128;
}

bool address_parse(const char *text, struct in6_addr *address)
{
    in_addr_t v4;
    if (inet_pton(AF_INET, text, &v4) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = map_v4(v4);
    return true;
}

void address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN])
{
    if (address_is_v4(address))
        inet_ntop(AF_INET, &address->s6_addr32[3], text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

union address_socket address_to_socket(const struct in6_addr *address, unsigned port)
{
    if (address_is_v4(address))
        return (union address_socket){.v4 = {AF_INET, htons(port), .sin_addr = {address->s6_addr32[3]}}};
    return (union address_socket){.v6 = {AF_INET6, htons(port), .sin6_addr = *address}};
}

struct in6_addr address_from_socket(const union address_socket *socket)
{
    switch (socket->any.sa_family) {
    case AF_INET:
        return map_v4(socket->v4.sin_addr.s_addr);
    case AF_INET6:
        return socket->v6.sin6_addr;
    default:
        return address_loopback();
    }
}

struct in6_addr address_reachable(const struct in6_addr *address, const struct in6_addr *hub)
{
    return address_is_loopback(address) ? *hub : *address;
}
