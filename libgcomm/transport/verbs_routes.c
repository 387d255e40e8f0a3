#include "libgcomm/transport/verbs_routes.h"

#include "common/call.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    GID_BITS = 128,
    /* A GID has no netmask, and its interface may be in another namespace. So these stand for a subnet. */
    IPV4_SUBNET_BITS = 96 + 24,
    SUBNET_BITS = 64,
    LAST_RESORT_TIER = 3,
    LARGEST_MTU = 5,
    TIE_BREAKING_BITS = 12, /* the lowest of a cost */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *failures; /* a tree whose keys are digests, not pointers */

static bool is_ipv4(const struct verbs_address *address)
{
    return IN6_IS_ADDR_V4MAPPED(&address->gid);
}

bool verbs_address_is_link_local(const struct verbs_address *address)
{
    const uint8_t *bytes = address->gid.s6_addr;
    if (address->fabric != VERBS_ROCE_V2)
        return address->fabric == VERBS_ROCE_V1;
    return is_ipv4(address) ? bytes[12] == 169 && bytes[13] == 254 : IN6_IS_ADDR_LINKLOCAL(&address->gid);
}

bool verbs_ports_admit(struct verbs_ports *ports)
{
    if (ports->count > VERBS_MAX_PORTS)
        return false;
    for (struct verbs_port *port = ports->ports; port < ports->ports + ports->count; port++) {
        if (port->address_count > VERBS_MAX_ADDRESSES || !port->mtu || port->mtu > LARGEST_MTU)
            return false;
        port->card[VERBS_NAME_SIZE - 1] = '\0';
    }
    return true;
}

static int count_common_bits(const struct verbs_address *a, const struct verbs_address *b)
{
    for (int i = 0; i < GID_BITS / 8; i++)
        if (a->gid.s6_addr[i] != b->gid.s6_addr[i])
            return 8 * i + __builtin_clz(a->gid.s6_addr[i] ^ b->gid.s6_addr[i]) - 24;
    return GID_BITS;
}

/* Between InfiniBand subnets a packet needs a router's LID, which only the subnet manager knows. */
static bool can_pair(const struct verbs_address *a, const struct verbs_address *b)
{
    return a->fabric == b->fabric && a->fabric <= VERBS_ROCE_V1 && is_ipv4(a) == is_ipv4(b) &&
           verbs_address_is_link_local(a) == verbs_address_is_link_local(b) &&
           (a->fabric != VERBS_INFINIBAND || count_common_bits(a, b) >= SUBNET_BITS);
}

/* Where the addresses tell nothing, cards of one name are the likeliest to share a switch. */
static uint32_t cost_of(const struct verbs_port *const ports[2], const struct verbs_address *a,
                        const struct verbs_address *b)
{
    int common = count_common_bits(a, b);
    uint32_t distance = MAX((is_ipv4(a) ? IPV4_SUBNET_BITS : SUBNET_BITS) - common, 0);
    uint32_t is_unlike = strcmp(ports[0]->card, ports[1]->card) != 0 || ports[0]->number != ports[1]->number;
    return (uint32_t)verbs_address_is_link_local(a) << 28 | (uint32_t)a->fabric << 24 | distance << 16 |
           is_unlike << TIE_BREAKING_BITS | !is_ipv4(a) << 8 | (GID_BITS - common);
}

/* Adds the best of the two ports' routes with link-local addresses, or with others. */
static bool add_best(struct verbs_routes *routes, int callers, int listeners, bool is_link_local, int tier)
{
    const struct verbs_port *const ports[] = {&routes->ends[0]->ports[callers],
                                              &routes->ends[1]->ports[listeners]};
    struct verbs_route best = {.cost = UINT32_MAX};
    for (uint32_t i = 0; i < ports[0]->address_count; i++) {
        for (uint32_t j = 0; j < ports[1]->address_count; j++) {
            const struct verbs_address *a = &ports[0]->addresses[i], *b = &ports[1]->addresses[j];
            if (can_pair(a, b) && verbs_address_is_link_local(a) == is_link_local &&
                cost_of(ports, a, b) < best.cost)
                best = (struct verbs_route){{callers, listeners}, {i, j}, tier, cost_of(ports, a, b)};
        }
    }
    if (best.cost != UINT32_MAX)
        routes->all[routes->count++] = best;
    return best.cost != UINT32_MAX;
}

static uint64_t rank_of(const struct verbs_route *route)
{
    return (uint64_t)route->tier << 48 | (uint64_t)route->cost << 16 | route->ports[0] << 8 | route->ports[1];
}

static int compare_routes(const void *a, const void *b)
{
    return (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

void verbs_routes_list(const struct verbs_ports *callers, const struct verbs_ports *listeners,
                       struct verbs_routes *routes)
{
    *routes = (struct verbs_routes){.ends = {callers, listeners}, .rounds_left = VERBS_MAX_ROUNDS};
    for (int i = 0; i < (int)callers->count; i++) {
        for (int j = 0; j < (int)listeners->count; j++) {
            int tier = !callers->ports[i].is_planned + !listeners->ports[j].is_planned;
            bool has_better = add_best(routes, i, j, false, tier);
            add_best(routes, i, j, true, has_better ? LAST_RESORT_TIER + tier : tier);
        }
    }
    qsort(routes->all, routes->count, sizeof *routes->all, compare_routes);
}

static void add_to_set(struct verbs_route_set *set, int index)
{
    set->bits[index / 8] |= 1U << index % 8;
}

static void occupy(uint32_t busy_ports[2], const struct verbs_route *route)
{
    for (int end = 0; end < 2; end++)
        busy_ports[end] |= 1U << route->ports[end];
}

static bool is_busy(const uint32_t busy_ports[2], const uint8_t ports[2])
{
    return (busy_ports[0] >> ports[0] | busy_ports[1] >> ports[1]) & 1;
}

bool verbs_routes_is_ruled_out(const struct verbs_routes *routes, int index)
{
    return routes->ruled_out.bits[index / 8] >> index % 8 & 1;
}

static bool are_planned(const struct verbs_routes *routes, const uint8_t ports[2])
{
    return routes->ends[0]->ports[ports[0]].is_planned && routes->ends[1]->ports[ports[1]].is_planned;
}

/* The best tier that has a route to try, and leaves a round for each worse one. Only planned ports are
 * striped over: any other is a way out, and belongs to another rank. */
static int choose_tier(const struct verbs_routes *routes)
{
    int tier = -1;
    if (routes->kept_count)
        return routes->rounds_left ? 0 : -1;
    for (int i = routes->count - 1, spare_rounds = routes->rounds_left; i >= 0 && spare_rounds; i--) {
        if (!verbs_routes_is_ruled_out(routes, i) && routes->all[i].tier != tier) {
            tier = routes->all[i].tier;
            spare_rounds--;
        }
    }
    return tier;
}

int verbs_routes_pick(struct verbs_routes *routes, int picked[VERBS_MAX_RAILS])
{
    uint32_t busy_ports[] = {routes->busy_ports[0], routes->busy_ports[1]};
    int tier = choose_tier(routes), most = tier ? 1 : VERBS_MAX_RAILS - routes->kept_count, count = 0;
    for (int i = 0; i < routes->count && count < most; i++) {
        const struct verbs_route *route = &routes->all[i];
        if (route->tier != tier || verbs_routes_is_ruled_out(routes, i) || is_busy(busy_ports, route->ports))
            continue;
        occupy(busy_ports, route);
        add_to_set(&routes->ruled_out, i);
        picked[count++] = i;
    }
    routes->rounds_left -= count > 0;
    return count;
}

int verbs_routes_find(const struct verbs_routes *routes, const uint8_t ports[2])
{
    for (int i = 0; i < routes->count; i++)
        if (memcmp(routes->all[i].ports, ports, sizeof routes->all[i].ports) == 0)
            return i;
    return -1;
}

static uint32_t cost_between(const struct verbs_routes *routes, const uint8_t ports[2])
{
    int index = verbs_routes_find(routes, ports);
    return index < 0 ? UINT32_MAX : routes->all[index].cost;
}

/* Whether either port has a likelier partner that is not planned. If rails are separate networks, such ports
 * have no route although nothing is broken. */
static bool is_crossing(const struct verbs_routes *routes, const uint8_t ports[2])
{
    uint32_t cost = cost_between(routes, ports);
    for (const struct verbs_route *other = routes->all; other < routes->all + routes->count; other++)
        if ((other->ports[0] == ports[0] || other->ports[1] == ports[1]) &&
            !are_planned(routes, other->ports) &&
            other->cost >> TIE_BREAKING_BITS < cost >> TIE_BREAKING_BITS)
            return true;
    return false;
}

void verbs_routes_keep(struct verbs_routes *routes, int index)
{
    const struct verbs_route *route = &routes->all[index];
    if (are_planned(routes, route->ports))
        occupy(routes->busy_ports, route);
    if (route->tier)
        routes->rounds_left = 0;
    else
        routes->has_crossed |= is_crossing(routes, route->ports);
    routes->kept_count++;
}

bool verbs_routes_find_lost_rail(const struct verbs_routes *routes, uint8_t ports[2])
{
    uint64_t least_cost = UINT64_MAX;
    for (uint32_t i = 0; i < routes->ends[0]->count && routes->kept_count < VERBS_MAX_RAILS; i++) {
        for (uint32_t j = 0; j < routes->ends[1]->count; j++) {
            const uint8_t pair[] = {i, j};
            if (are_planned(routes, pair) && !is_busy(routes->busy_ports, pair) &&
                cost_between(routes, pair) < least_cost &&
                (routes->has_crossed || !is_crossing(routes, pair))) {
                least_cost = cost_between(routes, pair);
                memcpy(ports, pair, sizeof pair);
            }
        }
    }
    return least_cost != UINT64_MAX;
}

/* The same whichever end calls, and for all ranks that use those ports. */
static void *digest_of(const struct verbs_routes *routes, int index)
{
    uint64_t sum = 0;
    for (int end = 0; end < 2; end++) {
        const struct verbs_address *address = verbs_route_address(routes, index, end);
        uint64_t halves[2];
        memcpy(halves, &address->gid, sizeof halves);
        sum += call_mix(call_mix(call_mix(0, address->fabric), halves[0]), halves[1]);
    }
    return (void *)(uintptr_t)sum;
}

static int compare_digests(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void verbs_routes_remember_failure(const struct verbs_routes *routes, int index)
{
    pthread_mutex_lock(&lock);
    tsearch(digest_of(routes, index), &failures, compare_digests);
    pthread_mutex_unlock(&lock);
}

void verbs_routes_recall_failures(const struct verbs_routes *routes, struct verbs_route_set *failed)
{
    *failed = (struct verbs_route_set){0};
    pthread_mutex_lock(&lock);
    for (int i = 0; i < routes->count; i++)
        if (tfind(digest_of(routes, i), &failures, compare_digests))
            add_to_set(failed, i);
    pthread_mutex_unlock(&lock);
}

void verbs_routes_rule_out(struct verbs_routes *routes, const struct verbs_route_set *set)
{
    for (size_t i = 0; i < sizeof set->bits; i++)
        routes->ruled_out.bits[i] |= set->bits[i];
}
