/* What --gcomm-report prints. */
#pragma once

#include "common/settings.h"
#include "pmix-server/net/message.h"

/* Takes one node's MESSAGE_REPORT: rows of tab-separated cells, each starting with a rank. */
bool report_add(struct message *message);

/* The two times count from the first node's registration. */
void report_print(const struct settings *settings, const struct step_table *table, int64_t registered_ns,
                  int64_t gathered_ns);

/* Takes a node's, as it leaves. */
void report_add_tally(const struct message_tally *tally);

/* At the end of a step of several nodes. */
void report_print_tallies(void);
