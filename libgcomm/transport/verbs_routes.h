/* Which ports of two ranks to join. Both ends work it out alike, from the lists that they have swapped. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    VERBS_MAX_PORTS = 32,
    VERBS_MAX_ADDRESSES = 4, /* of a port */
    VERBS_MAX_RAILS = 8,
    VERBS_MAX_ROUNDS = 8,
    VERBS_MAX_ROUTES = 2 * VERBS_MAX_PORTS * VERBS_MAX_PORTS,
    VERBS_NAME_SIZE = 64,
};

/* The better first. */
enum verbs_fabric {
    VERBS_INFINIBAND,
    VERBS_ROCE_V2,
    VERBS_ROCE_V1,
};

struct verbs_address {
    struct in6_addr gid;
    uint16_t gid_index;
    uint16_t fabric;
};

/* As it travels. */
struct verbs_port {
    char card[VERBS_NAME_SIZE];
    uint16_t lid;
    uint8_t number;
    uint8_t mtu; /* an enum ibv_mtu */
    uint8_t is_planned, needs_global_route, has_atomics;
    uint8_t most_reads; /* under way at once, either way */
    uint32_t address_count;
    struct verbs_address addresses[VERBS_MAX_ADDRESSES];
};

struct verbs_ports {
    uint32_t count;
    struct verbs_port ports[VERBS_MAX_PORTS];
};

/* Each pair is the caller's, then the listener's. */
struct verbs_route {
    uint8_t ports[2], addresses[2];
    uint8_t tier;  /* 0 if both ports are planned and have no better addresses; then ever worse */
    uint32_t cost; /* within the tier */
};

struct verbs_route_set {
    uint8_t bits[VERBS_MAX_ROUTES / 8];
};

struct verbs_routes {
    const struct verbs_ports *ends[2];
    int count;
    struct verbs_route all[VERBS_MAX_ROUTES]; /* the best first */
    struct verbs_route_set ruled_out;
    uint32_t busy_ports[2]; /* of the rails between planned ports */
    int kept_count, rounds_left;
    bool has_crossed; /* a rail works between ports that seemed to be on separate networks */
};

/* Whether it reaches no further than the cable or the switch. */
bool verbs_address_is_link_local(const struct verbs_address *address);

/* Makes a peer's list safe to use. Returns false if it cannot be. */
bool verbs_ports_admit(struct verbs_ports *ports);

void verbs_routes_list(const struct verbs_ports *callers, const struct verbs_ports *listeners,
                       struct verbs_routes *routes);

/* Gives the indexes of those to try side by side now, and never again. Returns how many there are: none after
 * VERBS_MAX_ROUNDS. */
int verbs_routes_pick(struct verbs_routes *routes, int picked[VERBS_MAX_RAILS]);

/* For one that was picked, and works. */
void verbs_routes_keep(struct verbs_routes *routes, int index);

/* The index of the best route between the caller's port and the listener's, or -1. */
int verbs_routes_find(const struct verbs_routes *routes, const uint8_t ports[2]);

/* Once the rounds are over, finds a planned port at each end that should have made a rail, and has not. */
bool verbs_routes_find_lost_rail(const struct verbs_routes *routes, uint8_t ports[2]);

/* The process remembers which addresses could not reach each other, since each try takes seconds. */
void verbs_routes_remember_failure(const struct verbs_routes *routes, int index);
void verbs_routes_recall_failures(const struct verbs_routes *routes, struct verbs_route_set *failed);

void verbs_routes_rule_out(struct verbs_routes *routes, const struct verbs_route_set *set);

/* Those that have been picked are too. */
bool verbs_routes_is_ruled_out(const struct verbs_routes *routes, int index);

static inline const struct verbs_port *verbs_route_port(const struct verbs_routes *routes, int index, int end)
{
    return &routes->ends[end]->ports[routes->all[index].ports[end]];
}

static inline const struct verbs_address *verbs_route_address(const struct verbs_routes *routes, int index,
                                                              int end)
{
    return &verbs_route_port(routes, index, end)->addresses[routes->all[index].addresses[end]];
}
