/* shmem.h: collectives, on teams and on active sets. */
#include "libgcomm/shmem/active_sets.h"
#include "libgcomm/shmem/reductions.h"

#define DO_broadcast(T) moves_broadcast(&collective, PE_root, true)
#define DO_old_broadcast(T) moves_broadcast(&collective, PE_root, false)
#define DO_collect(T) moves_collect(&collective)
#define DO_fcollect(T) moves_fcollect(&collective)
#define DO_alltoall(T) moves_alltoall(&collective)
#define DO_alltoalls(T) moves_alltoalls(&collective, dst, sst)
#define DO_bit_and(T) reductions_run(&collective, NUMBER_KIND(T), GCOMM_AND)
#define DO_bit_or(T) reductions_run(&collective, NUMBER_KIND(T), GCOMM_OR)
#define DO_bit_xor(T) reductions_run(&collective, NUMBER_KIND(T), GCOMM_XOR)
#define DO_largest(T) reductions_run(&collective, NUMBER_KIND(T), GCOMM_MAX)
#define DO_least(T) reductions_run(&collective, NUMBER_KIND(T), GCOMM_MIN)
#define DO_sum(T) reductions_run(&collective, NUMBER_KIND(T), GCOMM_SUM)
#define DO_prod(T) reductions_run(&collective, NUMBER_KIND(T), GCOMM_PROD)

#define DEFINE_ON_TEAM(N, T, result, call, deed, parameters, arguments)                             \
    DEFINE(result, shmem##N##call, parameters)                                                      \
    {                                                                                               \
        struct collective collective = {FUNCTION, teams_find(FUNCTION, team), dest, source, nelems, \
                                        sizeof(T)};                                                 \
        DO_##deed(T);                                                                               \
        return 0;                                                                                   \
    }

#define DEFINE_ON_SET(N, T, result, call, deed, parameters, arguments)                         \
    DEFINE(result, shmem##N##call, parameters)                                                 \
    {                                                                                          \
        struct active_set set = active_set_enter(FUNCTION, PE_start, logPE_stride, PE_size);   \
        struct collective collective = {FUNCTION, &set.team, dest, source, nelems, sizeof(T)}; \
        DO_##deed(T);                                                                          \
        active_set_leave(FUNCTION, &set);                                                      \
    }

GCOMM_SHMEM_COLLECTIVES(GCOMM_SHMEM_EVERY, DEFINE_ON_TEAM)
GCOMM_SHMEM_SIZED_COLLECTIVES(DEFINE_ON_TEAM)

DEFINE(int, shmem_team_sync, (shmem_team_t team))
{
    gcommi_settle(FUNCTION, gcomm_barrier(teams_find(FUNCTION, team)->team));
    return 0;
}

DEFINE(void, shmem_sync_all, (void))
{
    gcommi_settle(FUNCTION, gcomm_barrier(teams_find(FUNCTION, SHMEM_TEAM_WORLD)->team));
}

DEFINE(void, shmem_barrier_all, (void))
{
    gcommi_quiet(FUNCTION);
    gcommi_settle(FUNCTION, gcomm_barrier(GCOMM_WORLD));
}

/* The work arrays, pSync and pWrk. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

GCOMM_SHMEM_SET_MOVES(DEFINE_ON_SET)
GCOMM_SHMEM_SET_REDUCTIONS(DEFINE_ON_SET)

static void meet(const char *function, int start, int log_stride, int size)
{
    struct active_set set = active_set_enter(function, start, log_stride, size);
    gcommi_settle(function, gcomm_barrier(set.team.team));
    active_set_leave(function, &set);
}

DEFINE(void, shmem_sync, (GCOMM_SHMEM_SET, long *pSync))
{
    meet(FUNCTION, PE_start, logPE_stride, PE_size);
}

DEFINE(void, shmem_barrier, (GCOMM_SHMEM_SET, long *pSync))
{
    gcommi_quiet(FUNCTION);
    meet(FUNCTION, PE_start, logPE_stride, PE_size);
}
