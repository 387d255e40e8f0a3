#include "pmix-server/node/exchange.h"

#include "common/address.h"
#include "common/tcp_port.h"
#include "pmix-server/net/own_host.h"
#include "pmix-server/net/records.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/node/step.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool has_sent_record;

/* The plan gives every rank a card if the node has one. */
static bool has_rdma(void)
{
    return step.tasks[0]->nics[0];
}

bool exchange_send_record(void)
{
    if (step.launch.node_count > 1 && !has_rdma() &&
        transport_choice_asked(&step.launch.settings) == TRANSPORT_REQUIRE_VERBS) {
        tree_fail(EXIT_FAILURE,
                  "transport = verbs, but node %s has no RDMA card with an active port; check `ibv_devinfo` "
                  "there, or use --gcomm-transport=auto",
                  step.launch.node_name);
        return false;
    }
    struct record record = {
        .identity = {.address = tree_own_address(), .has_rdma = has_rdma(), .contact = *own_host_contact()},
        .node = step.node,
        .daemon_port = tree_own_port(),
        .rank_count = step.task_count};
    memcpy(record.identity.name, step.launch.node_name, STEP_NAME_SIZE);
    /* The socket stays open for the life of the step. */
    if (step.tasks[0]->rank == 0 && step.launch.rank_count > 1 &&
        tcp_port_reserve(settings_ports(&step.launch.settings), &record.master_port) < 0)
        return step_cannot("reserve a TCP port");

    struct evbuffer *bytes = support_buffer();
    support_append(bytes, &record, sizeof record);
    for (uint32_t i = 0; i < step.task_count; i++) {
        struct record_rank rank = {step.tasks[i]->rank, step.tasks[i]->port};
        support_append(bytes, &rank, sizeof rank);
    }
    has_sent_record = true;
    tree_send_record(support_bytes(bytes), evbuffer_get_length(bytes));
    evbuffer_free(bytes);
    return true;
}

/* All that follows looks this node's tasks up by the table. */
static bool holds_own_record(const struct step_table *table)
{
    uint32_t found = 0;
    for (uint32_t rank = 0; has_sent_record && rank < table->rank_count; rank++)
        if (step_table_ranks(table)[rank].node == step.node &&
            (found == step.task_count || step.tasks[found++]->rank != rank))
            return false;
    return has_sent_record && found == step.task_count;
}

bool exchange_take_table(const char *records, size_t size)
{
    size_t table_size = step_table_size(step.launch.node_count, step.launch.rank_count);
    struct step_table *table = support_alloc(1, table_size);
    *table = (struct step_table){.rank_count = step.launch.rank_count, .node_count = step.launch.node_count};
    auth_derive_key(&step.launch.key, "ranks", &table->key);
    step.daemon_ports = support_alloc(table->node_count, sizeof *step.daemon_ports);
    if (!records_read(records, size, table, step.daemon_ports, &step.master_port) ||
        !holds_own_record(table)) {
        free(table);
        tree_fail(EXIT_FAILURE, "the nodes' tasks do not add up to the step's %u ranks on %u nodes",
                  step.launch.rank_count, step.launch.node_count);
        return false;
    }
    struct in6_addr hub = tree_hub_address();
    struct step_node *nodes = step_table_nodes(table);
    for (uint32_t node = 0; node < table->node_count; node++) {
        nodes[node].address = address_reachable(&nodes[node].address, &hub);
        if (node != step.node)
            own_host_narrow(&nodes[node].contact);
    }
    step.table = table;
    step.transport = records_choose_transport(table, &step.launch.settings);

    step.table_fd = memfd_create("gcomm-table", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (step.table_fd < 0 || pwrite(step.table_fd, table, table_size, 0) != (ssize_t)table_size ||
        fcntl(step.table_fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE))
        return step_cannot("write the step table");
    return true;
}
