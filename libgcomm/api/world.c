#include "libgcomm/api/world.h"

#include "libgcomm/boot/report.h"
#include "libgcomm/collective/gpu.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* A handle is an index, from 1, plus a multiple of this that tells it from earlier ones there. */
    MAX_HANDLES = 4096,
};

static struct roster roster;
static pthread_mutex_t handle_lock = PTHREAD_MUTEX_INITIALIZER;
static struct team *_Atomic teams[MAX_HANDLES];
static uintptr_t last_handle;
static enum {
    UNBOOTED,
    READY,
    FORKED
} _Atomic state;

static void note_fork(void)
{
    state = FORKED;
    roster.daemon = -1;
}

gcomm_status_t world_add_team(struct team *team, gcomm_team_t *handle)
{
    pthread_mutex_lock(&handle_lock);
    for (int tries = 0; tries < MAX_HANDLES && !team->handle; tries++) {
        size_t index = ++last_handle % MAX_HANDLES;
        if (index && !teams[index]) {
            *handle = team->handle = (gcomm_team_t)last_handle; /* NOLINT(performance-no-int-to-ptr) */
            teams[index] = team;
        }
    }
    pthread_mutex_unlock(&handle_lock);
    return team->handle
               ? GCOMM_OK
               : FAIL(GCOMM_ERR_SYSTEM, "a process has %d handles at most; free teams that have been shrunk",
                      MAX_HANDLES - 1);
}

void world_remove_team(const struct team *team)
{
    teams[(uintptr_t)team->handle % MAX_HANDLES] = NULL;
}

static gcomm_status_t found_team(struct progress *progress, uint64_t id, const char *name)
{
    struct member *members = calloc(roster_size(&roster), sizeof *members);
    if (!members)
        return FAIL_SYSTEM("allocate a team");
    struct founding founding = {&roster, progress, id, name, members, .self.process = roster.rank};
    for (int rank = 0; rank < roster_size(&roster); rank++)
        if (id == BOARD_WORLD_ID || roster_is_on_this_node(&roster, rank))
            members[founding.member_count++].process = rank;
    struct team *team;
    gcomm_status_t status = team_create(&founding, &team);
    free(members);
    return status == GCOMM_OK ? world_add_team(team, &(gcomm_team_t){0}) : status;
}

static gcomm_status_t join(void)
{
    struct progress *progress;
    TRY(roster_boot(&roster));
    TRY(progress_start(&roster, &progress));
    /* In the order of their handles. */
    TRY(found_team(progress, BOARD_WORLD_ID, "GCOMM_WORLD"));
    TRY(found_team(progress, BOARD_NODE_ID(roster_node_of(&roster, roster.rank)), "GCOMM_NODE"));
    /* Device 0 is CUDA's own default, which spares a program that never uses it the cost of a context. */
    return roster.device > 0 ? gpu_adopt_device(roster.device) : GCOMM_OK;
}

static void boot(void)
{
    if (join() != GCOMM_OK)
        report_fatal_error(&roster);
    if (roster_size(&roster) > 1)
        pthread_atfork(NULL, NULL, note_fork);
    state = READY;
}

const struct roster *world_roster(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (state == READY)
        return &roster;
    pthread_once(&once, boot);
    if (state == FORKED) {
        error_describe(
            "a child of rank %d called gcomm; only the process that made the first call is the rank",
            roster.rank);
        report_fatal_error(&roster);
    }
    return &roster;
}

struct team *world_find_team(gcomm_team_t handle)
{
    world_roster();
    struct team *team = teams[(uintptr_t)handle % MAX_HANDLES];
    if (team && team->handle == handle)
        return team;
    error_describe(
        "%p is not a team; pass GCOMM_WORLD, GCOMM_NODE or one that came of them and has not been freed",
        (void *)handle);
    return NULL;
}
