/* The hub's part in a step's start: it places each node as it registers, and turns the records into the
 * table. */
#pragma once

#include "common/settings.h"
#include "pmix-server/net/link.h"

void startup_begin(const struct settings *settings);

/* Takes a MESSAGE_REGISTER, and calls `adopt` if the hub is to be that node's parent. */
bool startup_register(struct link *link, struct message *message,
                      void (*adopt)(struct link *link, const struct message_adopt *child));

void startup_take_node_list(const struct message *message);

void startup_gather(const struct message *message);

/* Fails a step that ran without any node calling. */
void startup_expect_a_node(void);
