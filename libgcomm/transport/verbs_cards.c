#include "libgcomm/transport/verbs_cards.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/verbs.h"
#include "libgcomm/transport/verbs_budget.h"
#include "libgcomm/transport/verbs_choice.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define NICS_VARIABLE "GCOMM_NICS"

enum {
    MOST_GIDS = 2000, /* of a card: the kernel takes less than 64 KiB of them */
    MOST_READS = 16,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_looked;
static enum verbs_verdict verdict;
static char cause[CLAIM_TEXT_SIZE];
static struct verbs_ports own;
static struct verbs_card cards[VERBS_MAX_PORTS];
static int card_count, card_of_port[VERBS_MAX_PORTS];

static const char *next_name(const char *list)
{
    const char *comma = strchr(list, ',');
    return comma ? comma + 1 : NULL;
}

/* Of the list's first. */
static bool name_is(const char *list, const char *name)
{
    size_t length = strcspn(list, ",");
    return length == strlen(name) && memcmp(list, name, length) == 0;
}

static bool is_listed(const char *list, const char *name)
{
    while (list && !name_is(list, name))
        list = next_name(list);
    return list;
}

static gcomm_status_t check_names(const char *allowed, struct ibv_device **devices)
{
    char present[CLAIM_NICS_SIZE] = "";
    for (size_t i = 0, length = 0; devices[i] && length < sizeof present; i++)
        length += snprintf(present + length, sizeof present - length, "%s%s", i ? "," : "", devices[i]->name);
    for (; allowed; allowed = next_name(allowed)) {
        struct ibv_device **device = devices;
        while (*device && !name_is(allowed, (*device)->name))
            device++;
        if (!*device)
            return FAIL(GCOMM_ERR_SYSTEM, "has no RDMA card '%.*s', which " NICS_VARIABLE " names; it has %s",
                        (int)strcspn(allowed, ","), allowed, present);
    }
    return GCOMM_OK;
}

static enum verbs_fabric fabric_of(const struct ibv_port_attr *state, const struct ibv_gid_entry *entry)
{
    if (state->link_layer != IBV_LINK_LAYER_ETHERNET)
        return VERBS_INFINIBAND;
    return entry->gid_type == IBV_GID_TYPE_ROCE_V2 ? VERBS_ROCE_V2 : VERBS_ROCE_V1;
}

/* Keeps the first that can be routed, and one link-local one of the best fabric. */
static void add_addresses(struct verbs_port *port, const struct ibv_port_attr *state,
                          const struct ibv_gid_entry *entries, ssize_t count)
{
    struct verbs_address local = {.fabric = UINT16_MAX};
    for (const struct ibv_gid_entry *entry = entries; entry < entries + count; entry++) {
        struct verbs_address address = {.gid_index = entry->gid_index, .fabric = fabric_of(state, entry)};
        memcpy(&address.gid, &entry->gid, sizeof address.gid);
        if (entry->port_num != port->number || entry->gid_index > UINT8_MAX)
            continue;
        if (verbs_address_is_link_local(&address))
            local = address.fabric < local.fabric ? address : local;
        else if (port->address_count < (address.fabric == VERBS_INFINIBAND ? 1 : VERBS_MAX_ADDRESSES - 1))
            port->addresses[port->address_count++] = address;
    }
    if (local.fabric != UINT16_MAX)
        port->addresses[port->address_count++] = local;
}

static gcomm_status_t add_ports(struct ibv_context *context, struct ibv_gid_entry *entries)
{
    const char *name = context->device->name;
    struct ibv_device_attr limits;
    ssize_t count = ibv.query_gid_table(context, entries, MOST_GIDS, 0, sizeof *entries);
    if ((errno = count < 0 ? (int)-count : ibv.query_device(context, &limits)))
        return FAIL(GCOMM_ERR_SYSTEM, "cannot query %s: %m; check `ibv_devinfo -v` there", name);
    for (int number = 1; count >= 0 && number <= limits.phys_port_cnt && own.count < VERBS_MAX_PORTS;
         number++) {
        /* The exported function fills the structure as far as `flags`. */
        struct ibv_port_attr state = {0};
        if (ibv.query_port(context, number, (struct _compat_ibv_port_attr *)&state) ||
            state.state != IBV_PORT_ACTIVE)
            continue;
        struct verbs_port port = {
            .lid = state.lid,
            .number = number,
            .mtu = state.active_mtu,
            .needs_global_route =
                state.link_layer == IBV_LINK_LAYER_ETHERNET || state.flags & IBV_QPF_GRH_REQUIRED,
            .has_atomics = limits.atomic_cap != IBV_ATOMIC_NONE,
            .most_reads = MIN(MIN(limits.max_qp_rd_atom, limits.max_qp_init_rd_atom), MOST_READS),
        };
        snprintf(port.card, sizeof port.card, "%s", name);
        add_addresses(&port, &state, entries, count);
        if (!port.address_count) {
            error_describe("has no GID on port %d of %s; give its network interface an address", number,
                           name);
            continue;
        }
        card_of_port[own.count] = card_count;
        own.ports[own.count++] = port;
    }
    return GCOMM_OK;
}

/* Leaves it out if it is of no use, and describes why unless its ports are down. */
static void add_card(struct ibv_device *device, struct ibv_gid_entry *entries)
{
    if (device->transport_type != IBV_TRANSPORT_IB) {
        error_describe("has %s, which is neither InfiniBand nor RoCE; set --gcomm-transport=tcp",
                       device->name);
        return;
    }
    struct ibv_context *context = ibv.open_device(device);
    if (!context) {
        error_describe("cannot open %s: %m; give the job access to /dev/infiniband", device->name);
        return;
    }
    struct ibv_pd *domain = NULL;
    struct ibv_comp_channel *events = NULL;
    uint32_t ports_before = own.count;
    if (add_ports(context, entries) == GCOMM_OK && own.count > ports_before &&
        (!(domain = ibv.alloc_pd(context)) || !(events = ibv.create_comp_channel(context))))
        error_describe("cannot use %s: %m; check `dmesg` there", device->name);
    if (!events) {
        own.count = ports_before;
        ibv.close_device(context);
        return;
    }
    /* A child that kept them would keep a dead rank's queue pairs, and its pinned memory. */
    context->cmd_fd = descriptor_adopt(context->cmd_fd);
    context->async_fd = descriptor_adopt(context->async_fd);
    events->fd = descriptor_adopt(events->fd);
    fcntl(events->fd, F_SETFL, O_NONBLOCK);
    cards[card_count] = (struct verbs_card){card_count, context, domain, events};
    card_count++;
}

/* Without a plan that fits, all ports of the best fabric are used, as the planner would for a lone rank. */
static void mark_planned(const char *planned)
{
    bool has_planned = false, has_infiniband = false;
    for (struct verbs_port *port = own.ports; port < own.ports + own.count; port++) {
        has_planned |= port->is_planned = is_listed(planned, port->card);
        has_infiniband |= port->addresses->fabric == VERBS_INFINIBAND;
    }
    for (struct verbs_port *port = own.ports; !has_planned && port < own.ports + own.count; port++)
        port->is_planned = !has_infiniband || port->addresses->fabric == VERBS_INFINIBAND;
}

static enum verbs_verdict add_cards(struct ibv_device **devices, const char *allowed)
{
    if (check_names(allowed, devices) != GCOMM_OK)
        return VERBS_MISCONFIGURED;
    struct ibv_gid_entry *entries = calloc(MOST_GIDS, sizeof *entries);
    if (entries)
        error_describe("has no active port on %s; check `ibv_devinfo` there",
                       allowed ? "the cards that " NICS_VARIABLE " names"
                               : "the cards that libibverbs finds");
    else
        error_describe_errno("list its GIDs");
    for (struct ibv_device **device = devices; entries && *device; device++)
        if (!allowed || is_listed(allowed, (*device)->name))
            add_card(*device, entries);
    free(entries);
    return own.count ? VERBS_USABLE : VERBS_UNUSABLE;
}

static enum verbs_verdict look(const struct roster *roster)
{
    const char *allowed = getenv(NICS_VARIABLE);
    if (!verbs_node_has_card(roster))
        return FAIL(VERBS_NO_CARD, "has no RDMA card with an active port; check `ibv_devinfo` there");
    if (verbs_budget_read() != GCOMM_OK)
        return VERBS_MISCONFIGURED;
    /* Under a low limit on locked memory, libibverbs would print a warning in every rank. */
    if (verbs_budget_check_least() != GCOMM_OK || verbs_library_load() != GCOMM_OK)
        return VERBS_UNUSABLE;
    struct ibv_device **devices = ibv.get_device_list(NULL);
    enum verbs_verdict found = VERBS_UNUSABLE;
    if (devices && *devices)
        found = add_cards(devices, allowed && *allowed ? allowed : NULL);
    else
        error_describe("has an RDMA card that libibverbs does not find; install its driver "
                       "(ibverbs-providers), and give the job access to /dev/infiniband");
    if (devices)
        ibv.free_device_list(devices);
    mark_planned(roster->nics);
    return found;
}

enum verbs_verdict verbs_cards_list(const struct roster *roster, struct verbs_ports *ports)
{
    pthread_mutex_lock(&lock);
    if (!has_looked) {
        verdict = look(roster);
        snprintf(cause, sizeof cause, "%s", error_message());
        has_looked = true;
    }
    pthread_mutex_unlock(&lock);
    *ports = own;
    return verdict == VERBS_USABLE ? verdict : FAIL(verdict, "%s", cause);
}

const struct verbs_card *verbs_card_of_port(int port)
{
    return &cards[card_of_port[port]];
}

gcomm_status_t verbs_name_ports(char *names, size_t size)
{
    static const struct roster alone;
    struct verbs_ports ports;
    enum verbs_verdict found = verbs_cards_list(&alone, &ports);
    *names = '\0';
    for (size_t i = 0, length = 0; i < ports.count && length < size; i++)
        length += snprintf(names + length, size - length, "%s%s:%d", i ? ", " : "", ports.ports[i].card,
                           ports.ports[i].number);
    return found == VERBS_USABLE || found == VERBS_NO_CARD ? GCOMM_OK : GCOMM_ERR_SYSTEM;
}
