#include "libgcomm/shmem/teams.h"

#include <pthread.h>
#include <stdlib.h>

static struct gcomm_shmem_team world, shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, gcomm_shmem_team) split_teams;

static void describe(const char *function, gcomm_team_t team, struct gcomm_shmem_team *described)
{
    *described = (struct gcomm_shmem_team){.team = team, gcomm_rank(team), gcomm_size(team)};
    described->pes = face_allocate(function, described->size, sizeof *described->pes);
    for (int rank = 0; rank < described->size; rank++)
        described->pes[rank] = gcomm_translate_rank(team, rank, GCOMM_WORLD);
}

void teams_open(const char *function)
{
    if (world.team)
        return;
    describe(function, GCOMM_WORLD, &world);
    describe(function, GCOMM_NODE, &shared);
}

static void forget(struct gcomm_shmem_team *team)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(team, entry);
    pthread_mutex_unlock(&lock);
    free(team->pes);
    free(team);
}

void teams_close(void)
{
    for (struct gcomm_shmem_team *team = LIST_FIRST(&split_teams), *next; team; team = next) {
        next = LIST_NEXT(team, entry);
        gcommi_team_drop(team->team);
        forget(team);
    }
}

struct gcomm_shmem_team *teams_find(const char *function, shmem_team_t handle)
{
    if (!gcommi_space.pe_count)
        gcommi_check_open(function);
    if (!handle)
        gcommi_refuse(function, "the team is SHMEM_TEAM_INVALID; let only its members make the call");
    return handle == SHMEM_TEAM_WORLD ? &world : handle == SHMEM_TEAM_SHARED ? &shared : handle;
}

int teams_translate(const char *function, shmem_ctx_t ctx, int pe)
{
    const struct gcomm_shmem_team *team = (const void *)ctx;
    if (!team)
        gcommi_refuse(function, "the context is SHMEM_CTX_INVALID; check what its creation returned");
    if ((unsigned)pe >= (unsigned)team->size)
        gcommi_refuse(function, "%d is not a PE of the context's team; pass 0 to %d", pe, team->size - 1);
    return team->pes[pe];
}

DEFINE(int, shmem_team_my_pe, (shmem_team_t team))
{
    return team ? teams_find(FUNCTION, team)->rank : -1;
}

DEFINE(int, shmem_team_n_pes, (shmem_team_t team))
{
    return team ? teams_find(FUNCTION, team)->size : -1;
}

DEFINE(int, shmem_team_get_config, (shmem_team_t team, long config_mask, shmem_team_config_t *config))
{
    if (team && config_mask & SHMEM_TEAM_NUM_CONTEXTS)
        config->num_contexts = teams_find(FUNCTION, team)->context_count;
    return !team;
}

DEFINE(int, shmem_team_translate_pe, (shmem_team_t src_team, int src_pe, shmem_team_t dest_team))
{
    if (!src_team || !dest_team || (unsigned)src_pe >= (unsigned)teams_find(FUNCTION, src_team)->size)
        return -1;
    return gcomm_translate_rank(teams_find(FUNCTION, src_team)->team, src_pe,
                                teams_find(FUNCTION, dest_team)->team);
}

DEFINE(void *, shmem_team_ptr, (shmem_team_t team, const void *dest, int pe))
{
    return pshmem_ptr(dest, pshmem_team_translate_pe(team, pe, SHMEM_TEAM_WORLD));
}

static shmem_team_t adopt(const char *function, gcomm_team_t part, const shmem_team_config_t *config,
                          long mask)
{
    if (!part)
        return SHMEM_TEAM_INVALID;
    struct gcomm_shmem_team *team = face_allocate(function, 1, sizeof *team);
    describe(function, part, team);
    team->context_count = config && mask & SHMEM_TEAM_NUM_CONTEXTS ? config->num_contexts : 0;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&split_teams, team, entry);
    pthread_mutex_unlock(&lock);
    return team;
}

DEFINE(int, shmem_team_split_strided,
       (shmem_team_t parent_team, int start, int stride, int size, const shmem_team_config_t *config,
        long config_mask, shmem_team_t *new_team))
{
    const struct gcomm_shmem_team *parent = parent_team ? teams_find(FUNCTION, parent_team) : NULL;
    gcomm_team_t part;
    *new_team = SHMEM_TEAM_INVALID;
    if (!parent || !gcommi_team_split_strided(FUNCTION, parent->team, start, stride, size, &part))
        return -1;
    *new_team = adopt(FUNCTION, part, config, config_mask);
    return 0;
}

DEFINE(int, shmem_team_split_2d,
       (shmem_team_t parent_team, int xrange, const shmem_team_config_t *xaxis_config, long xaxis_mask,
        shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config, long yaxis_mask,
        shmem_team_t *yaxis_team))
{
    const struct gcomm_shmem_team *parent = parent_team ? teams_find(FUNCTION, parent_team) : NULL;
    gcomm_team_t row, column;
    *xaxis_team = *yaxis_team = SHMEM_TEAM_INVALID;
    if (!parent || !gcommi_team_split_2d(FUNCTION, parent->team, xrange, &row, &column))
        return -1;
    *xaxis_team = adopt(FUNCTION, row, xaxis_config, xaxis_mask);
    *yaxis_team = adopt(FUNCTION, column, yaxis_config, yaxis_mask);
    return 0;
}

DEFINE(void, shmem_team_destroy, (shmem_team_t team))
{
    if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
        gcommi_refuse(FUNCTION, "the team is predefined; destroy only teams that came of a split");
    if (!team)
        return;
    /* For its contexts. */
    gcommi_quiet(FUNCTION);
    gcommi_settle(FUNCTION, gcomm_team_free(team->team));
    forget(team);
}

DEFINE(int, shmem_team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t *ctx))
{
    (void)options;
    *ctx = team ? (shmem_ctx_t)teams_find(FUNCTION, team) : SHMEM_CTX_INVALID;
    return !team;
}

DEFINE(int, shmem_ctx_create, (long options, shmem_ctx_t *ctx))
{
    return pshmem_team_create_ctx(SHMEM_TEAM_WORLD, options, ctx);
}

DEFINE(void, shmem_ctx_destroy, (shmem_ctx_t ctx))
{
    pshmem_ctx_quiet(ctx);
}

DEFINE(int, shmem_ctx_get_team, (shmem_ctx_t ctx, shmem_team_t *team))
{
    shmem_team_t own = (shmem_team_t)ctx;
    *team = ctx == SHMEM_CTX_DEFAULT || own == &world ? SHMEM_TEAM_WORLD
            : own == &shared                          ? SHMEM_TEAM_SHARED
                                                      : own;
    return !ctx;
}
