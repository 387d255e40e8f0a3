/* How messages name calls, teams and ranks. */
#pragma once

#include "pmix-server/net/message.h"

enum {
    WORDS_MOST_RANGES = 6, /* of ranks in one message */
};

/* With '?' for what cannot be printed. */
struct team_name words_for_team(const struct team_name *name);

struct words {
    char text[192];
};

/* "allreduce #812", or a send or receive with its arguments; with the team unless that is the world. */
struct words words_for_call(struct named_call named);

/* "0-3,8", from ranks that ascend. After `most_ranges` the rest is counted. The caller frees it. */
char *words_for_ranks(const uint32_t *ranks, uint32_t count, uint32_t most_ranges);
