/* What a node's daemon sees of one rank, for a survey. */
#pragma once

#include "pmix-server/net/message.h"

enum sighting_state {
    SIGHTING_UNSEEN,     /* its daemon has not answered */
    SIGHTING_NO_PROGRAM, /* its task runs, and no program holds the rank */
    SIGHTING_PROGRAM,
    SIGHTING_ENDED,
};

struct team_sighting {
    struct team_name name;
    uint64_t id;
    uint32_t slot, epoch, faults_clear, returns_errors, has_failed;
    /* For the call that sighting_wait gives: */
    int32_t awaited;    /* a rank, or -1 */
    uint64_t is_idle;   /* it has looked for that rank for a while, until just now, and nothing has come */
    uint64_t waited_ms; /* while not stopped */
    struct numbered_call last;         /* the collective that it has begun */
    struct numbered_call host, stream; /* that they wait in */
    struct numbered_call focus;        /* an earlier one, in which another member may still wait */
};

/* On the wire the teams take the pointer's place. */
struct sighting {
    uint32_t rank;
    uint32_t generation; /* of its last program, or 0 */
    uint32_t state;
    int32_t pid;
    uint32_t is_stopped;
    uint32_t has_threads;
    uint64_t team_count;
    struct team_sighting *teams; /* several ranks of a team may be in one process */
};

#define SIGHTING_HEAD_SIZE offsetof(struct sighting, teams)

/* A host that waits as well is behind its stream. */
static inline const struct numbered_call *sighting_wait(const struct team_sighting *team)
{
    return team->stream.number ? &team->stream : &team->host;
}

/* The call that the rank is in on this team, or else its last. */
static inline struct named_call sighting_call(const struct team_sighting *team)
{
    return (struct named_call){team->name, sighting_wait(team)->number ? *sighting_wait(team) : team->last};
}

/* The team in whose call the rank is, or else the one that it has used most. */
static inline const struct team_sighting *sighting_main_team(const struct sighting *sighting)
{
    static const struct team_sighting none;
    const struct team_sighting *busiest = &none;
    for (size_t i = 0; i < sighting->team_count; i++) {
        const struct team_sighting *team = &sighting->teams[i];
        if (sighting_wait(team)->number)
            return team;
        if (team->last.number > busiest->last.number)
            busiest = team;
    }
    return busiest;
}

/* The last generation that is gone, as in board_departures. */
static inline uint32_t sighting_departed(const struct sighting *sighting)
{
    if (sighting->state == SIGHTING_ENDED)
        return BOARD_TASK_ENDED;
    return sighting->generation - (sighting->state == SIGHTING_PROGRAM && sighting->generation);
}
