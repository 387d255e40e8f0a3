/* Why this process's ranks no longer take part in loose teams. It is kept for peers that wait, and ask. */
#pragma once

#include "common/board.h"

#define FAREWELL_OF_ALL (-1)

struct farewell {
    uint32_t status;   /* with which the team has failed, or GCOMM_OK if the rank has only left it */
    uint32_t has_quit; /* it has left in the middle of its calls, and may hold their links open */
    char text[BOARD_FAULT_TEXT_SIZE]; /* the cause, or what the rank did; empty if it still takes part */
};

/* `rank` is of the team, or FAREWELL_OF_ALL for a failure. Only the latest thousand are kept. */
void farewell_post(uint64_t team_id, int rank, const struct farewell *farewell);

/* A failure outranks a departure. */
struct farewell farewell_find(uint64_t team_id, int rank);
