/* A team's state. Nothing is connected or allocated until a call needs it. */
#pragma once

#include "libgcomm/base/thinning.h"
#include "libgcomm/collective/strands.h"

struct team {
    struct standing standing;
    struct layout layout;
    gcomm_team_t handle;
    double scale;
    int siblings;         /* its ranks in this process, or those of the team that it was split from */
    struct span *blocks;  /* room for those of an alltoallv */
    struct gpu_team *gpu; /* for calls on streams */
    struct team *failed;  /* an earlier attempt at shrinking, whose links must stay open for now */
    bool is_shrunk;
    bool has_used_streams;
    /* On whether a blocking call stays on the GPUs: */
    struct thinning small_votes, alltoallv_votes;
    bool has_used_gpu; /* in an alltoallv, since its last vote */
    char *shadows;
    uint64_t shadowed_calls;
    uint8_t cpus;     /* see strands_agree_on_cpus */
    struct lane lane; /* for blocking calls */
    struct strands *strands;
    uint64_t *picked; /* the ids of the teams that team_pick has made of it */
    int picked_count;
};

struct founding {
    const struct roster *roster;
    struct progress *progress;
    uint64_t id;
    const char *name;
    const struct member *members;
    int member_count;
    struct member self;
};

gcomm_status_t team_create(const struct founding *founding, struct team **created);

/* Forms a team anew, in the same slot, from those founders that the step has not lost so far. */
gcomm_status_t team_recreate(const struct team *team, struct team **created);

/* Lets go of all but its layout and its standing. */
void team_disconnect(struct team *team);

/* Leaves the slot alone. */
void team_destroy(struct team *team);
