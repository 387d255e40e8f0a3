/* What every rank knows about its step. gcommd writes it once, into a sealed memfd. */
#pragma once

#include "common/auth.h"
#include "common/contact.h"

#include <netinet/in.h>
#include <stddef.h>
#include <stdint.h>

enum {
    STEP_NAME_SIZE = 68,
};

struct step_node {
    char name[STEP_NAME_SIZE];
    uint32_t has_rdma;       /* a card with an active port; known only to gcommd */
    struct in6_addr address; /* for programs that take one alone; known only to gcommd. IPv4 is mapped */
    struct contact contact;  /* narrowed for this node, but for its own */
};

struct step_rank {
    uint32_t node;
    uint32_t port; /* of its TCP listener; 0 in a step of one node */
};

/* The header is followed by node_count nodes, then rank_count ranks. */
struct step_table {
    uint32_t rank_count;
    uint32_t node_count;
    struct auth_key key; /* for links between ranks; derived from the step's key */
};

static inline struct step_node *step_table_nodes(const struct step_table *table)
{
    return (struct step_node *)(table + 1);
}

static inline struct step_rank *step_table_ranks(const struct step_table *table)
{
    return (struct step_rank *)(step_table_nodes(table) + table->node_count);
}

static inline size_t step_table_size(uint32_t node_count, uint32_t rank_count)
{
    return sizeof(struct step_table) + node_count * sizeof(struct step_node) +
           rank_count * sizeof(struct step_rank);
}
