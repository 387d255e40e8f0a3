/* What this daemon has sent and received, for --gcomm-report. */
#pragma once

#include "pmix-server/net/message.h"

void tally_add(enum message_type type, size_t size);

void tally_end_startup(void);

struct message_tally tally_of_startup(void);

struct message_tally tally_of_step(void);

/* That of start-up, with the descriptors of the whole step: a node's ranks call only after its start-up. */
struct message_tally tally_of_node(void);
