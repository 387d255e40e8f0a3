/* When verbs is worth trying, and what the user is told if it cannot be had. Neither needs libibverbs. */
#pragma once

#include "libgcomm/boot/roster.h"

bool verbs_node_has_card(const struct roster *roster);

/* Fails if verbs is required. `cause` starts with a node's name, and ends with the fix. */
gcomm_status_t verbs_fall_back(const struct roster *roster, const char *cause, bool is_worth_a_notice);
