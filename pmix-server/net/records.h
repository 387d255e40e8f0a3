/* The one record that each node contributes at start-up, and the step table that all of them make. */
#pragma once

#include "common/step_table.h"
#include "common/transport_choice.h"

#include <stdbool.h>

/* It is followed by rank_count of struct record_rank. */
struct record {
    struct step_node identity;
    uint32_t node;
    uint32_t daemon_port;
    uint32_t master_port; /* kept free for PyTorch on rank 0's node */
    uint32_t rank_count;
};

struct record_rank {
    uint32_t rank;
    uint32_t port;
};

/* Fills a zeroed table whose counts are set, and one port for each node. Returns false unless the records,
 * in any order, hold each node and each rank exactly once. */
bool records_read(const char *records, size_t size, struct step_table *table, uint32_t *daemon_ports,
                  uint32_t *master_port);

/* The first node with no RDMA card, or NULL. */
const struct step_node *records_find_node_without_rdma(const struct step_table *table);

enum transport_choice records_choose_transport(const struct step_table *table,
                                               const struct settings *settings);
