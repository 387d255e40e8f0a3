/* Who waits for whom, worked out from a survey. */
#pragma once

#include "pmix-server/watch/faults.h"
#include "pmix-server/watch/sighting.h"

/* The earliest collective in which a team's running members wait: those in later ones wait for the same
 * ranks. Or one rank's send or receive, whose only member is its peer. */
struct wait {
    const uint32_t *members; /* ascending */
    uint32_t member_count;
    uint32_t waiter, generation;
    const struct team_sighting *side; /* the waiter's */
};

struct waits {
    const struct step_table *table;
    const struct faults *faults;
    const struct sighting *ranks;
    struct wait *all; /* the collectives first, by team id */
    uint32_t count;
    uint32_t *members;
};

static inline const struct numbered_call *wait_call(const struct wait *wait)
{
    return sighting_wait(wait->side);
}

/* `ranks` has a sighting for each rank. The result points to all three arguments. */
struct waits waits_find(const struct step_table *table, const struct faults *faults,
                        const struct sighting *ranks);

void waits_free(struct waits *waits);

/* Whether the rank runs, and waits on that team, and has read the whole log: a fault might end its wait. */
bool waits_is_waiting(const struct waits *waits, uint32_t rank, const struct team_sighting *side);

/* The wait that the rank is in on that team, or NULL. */
const struct wait *waits_of_rank(const struct waits *waits, uint32_t rank, const struct team_sighting *side);

/* The member's side of a collective, if its calls are numbered as the wait's are; otherwise NULL. */
const struct team_sighting *waits_counterpart(const struct waits *waits, const struct wait *wait,
                                              uint32_t rank);
