#include "libgcomm/boot/endpoint.h"

#include "common/tcp_port.h"
#include "libgcomm/base/descriptor.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

gcomm_status_t endpoint_open(struct roster *roster, bool listens, struct opening *opening)
{
    struct settings *settings = &opening->settings;
    struct endpoint *own = &opening->own;
    *opening = (struct opening){0};
    /* No launcher of gcomm's has read gcomm.conf, so only the variables count. */
    if (!settings_read_variables(settings, opening->lack))
        return FAIL(GCOMM_ERR_BOOT, "%s", opening->lack);
    roster->node_timeout = settings_number(settings, SETTING_NODE_TIMEOUT);
    roster->transport = transport_choice_asked(settings);
    gethostname(own->node, sizeof own->node - 1);
    opening->has_contact = interfaces_read(&opening->interfaces, opening->lack) &&
                           contact_offer(&opening->interfaces, settings, NULL, &own->contact, opening->lack);
    if (!listens)
        return GCOMM_OK;
    roster->tcp_listener = DESCRIPTOR_OPEN(tcp_port_listen(settings_ports(settings), &own->port));
    if (roster->tcp_listener < 0 && errno == EADDRINUSE)
        return FAIL(GCOMM_ERR_SYSTEM,
                    "cannot open this rank's endpoint: no TCP port is free on %s; widen GCOMM_PORTS",
                    own->node);
    return roster->tcp_listener < 0 ? FAIL_SYSTEM("open this rank's endpoint") : GCOMM_OK;
}

/* Containers, and machines made from one image, may share a name. */
static int compare_nodes(const void *left, const void *right)
{
    const struct step_node *a = left, *b = right;
    uint64_t a_id = a->contact.host_id, b_id = b->contact.host_id;
    return a_id != b_id ? (a_id > b_id) - (a_id < b_id) : memcmp(a->name, b->name, sizeof a->name);
}

/* Adds the endpoint's node to the table, unless `known`, a tree of its nodes, has it. */
static gcomm_status_t find_node(const struct endpoint *endpoint, void **known, struct step_table *table,
                                uint32_t *node)
{
    struct step_node *nodes = step_table_nodes(table), *next = &nodes[table->node_count];
    *next = (struct step_node){.contact = endpoint->contact};
    memcpy(next->name, endpoint->node, sizeof next->name - 1);
    struct step_node **found = tsearch(next, known, compare_nodes);
    if (!found)
        return FAIL_SYSTEM("allocate the table of ranks");
    table->node_count += *found == next;
    *node = *found - nodes;
    return GCOMM_OK;
}

static void leave_alone(void *node)
{
    (void)node;
}

/* The table has room for as many nodes as ranks. What is left over is never touched, and costs no memory. */
static gcomm_status_t fill_table(const struct endpoint *all, struct step_table *table)
{
    struct step_rank *ranks = (struct step_rank *)(step_table_nodes(table) + table->rank_count);
    gcomm_status_t status = GCOMM_OK;
    void *known = NULL;
    for (uint32_t rank = 0; rank < table->rank_count && status == GCOMM_OK; rank++) {
        status = find_node(&all[rank], &known, table, &ranks[rank].node);
        ranks[rank].port = all[rank].port;
    }
    tdestroy(known, leave_alone);
    memmove(step_table_ranks(table), ranks, table->rank_count * sizeof *ranks);
    return status;
}

gcomm_status_t endpoint_tabulate(struct roster *roster, const struct opening *opening,
                                 const struct endpoint *all, uint32_t count, const struct auth_key *key)
{
    struct step_table *table = calloc(1, step_table_size(count, count));
    if (!table)
        return FAIL_SYSTEM("allocate the table of ranks");
    *table = (struct step_table){count, .key = *key};
    roster->table = table;
    TRY(fill_table(all, table));
    for (uint32_t node = 0; node < table->node_count; node++)
        if (node != roster_node_of(roster, roster->rank))
            contact_narrow(&opening->interfaces, &step_table_nodes(table)[node].contact);
    if (table->node_count == 1) {
        descriptor_close(roster->tcp_listener);
        roster->tcp_listener = -1;
        roster->transport = TRANSPORT_TCP;
    }
    return GCOMM_OK;
}

gcomm_status_t endpoint_listen_locally(struct roster *roster)
{
    snprintf(roster->name, sizeof roster->name, "gcomm-%016llx",
             (unsigned long long)roster_digest(&roster->table->key, "socket name"));
    char endpoint[2 * LOCAL_SOCKET_NAME_SIZE];
    snprintf(endpoint, sizeof endpoint, CLAIM_ENDPOINT_FORMAT, roster->name, roster->rank);
    roster->local_listener = DESCRIPTOR_OPEN(local_socket_listen(endpoint));
    return roster->local_listener < 0 ? FAIL_SYSTEM("listen for the node's other ranks") : GCOMM_OK;
}

gcomm_status_t endpoint_check_contact(const struct opening *opening)
{
    return opening->has_contact ? GCOMM_OK
                                : FAIL(GCOMM_ERR_BOOT, "node %s %s", opening->own.node, opening->lack);
}

void endpoint_forget(struct opening *opening)
{
    free(opening->interfaces.all);
    opening->interfaces.all = NULL;
}
