/* One-way messages to any other node's daemon, over links made on first use. */
#pragma once

#include "pmix-server/net/message.h"

/* How often whoever waits for another node checks that it is still there. */
enum {
    PEERS_CHECK_MS = 1000
};

void peers_send(uint32_t node, enum message_type type, const void *head, size_t head_size, const void *tail,
                size_t tail_size);

/* Before link_close_all, which frees the links without a word. Nothing is sent afterwards. */
void peers_stop(void);

/* Opens links to some other nodes, whose heartbeats then show a partition that the tree does not cross. */
void peers_knock(void);

/* Whether the node's daemon has ended. Only a node that was sent something is known to. One that cannot be
 * reached fails the step. */
bool peers_is_gone(uint32_t node);

/* For a node that is gone: the addresses that were tried in vain, to end a message with. May be empty. */
const char *peers_attempts(uint32_t node);

const char *peers_name(uint32_t node);

uint32_t peers_node_of(uint32_t rank);
