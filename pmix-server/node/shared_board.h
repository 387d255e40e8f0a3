/* gcommd's side of common/board.h. */
#pragma once

#include "pmix-server/watch/faults.h"
#include "pmix-server/watch/sighting.h"

/* Returns the board's file, or -1 with errno set. */
int shared_board_open(void);

void shared_board_clear_seat(uint32_t local_rank);

void shared_board_mark_departed(uint32_t local_rank, uint32_t generation);

bool shared_board_take_departures(struct message *message);

/* Fills in what the board tells. `survey` may be NULL. The caller frees the teams. */
struct sighting shared_board_sight(uint32_t local_rank, const struct message_survey *survey);

/* Takes a MESSAGE_LOGGED. */
bool shared_board_post_fault(struct message *message);

const struct faults *shared_board_faults(void);
