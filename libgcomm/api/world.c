#include "libgcomm/api/world.h"

#include "libgcomm/boot/report.h"
#include "libgcomm/collective/gpu.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* A handle is an index, from 1, plus a multiple of this that tells it from earlier ones there. */
    MAX_HANDLES = 4096,
    NODE_HANDLE = 2, /* it and the world's are kept free for them */
};

static struct roster roster;
static struct progress *world_progress;
static pthread_mutex_t boot_lock = PTHREAD_MUTEX_INITIALIZER;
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
        if (index > NODE_HANDLE && !teams[index]) {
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

static gcomm_status_t found_team(gcomm_team_t handle, uint64_t id, const char *name)
{
    struct member *members = calloc(roster_size(&roster), sizeof *members);
    if (!members)
        return FAIL_SYSTEM("allocate a team");
    struct founding founding = {&roster, world_progress, id, name, members, .self.process = roster.rank};
    for (int rank = 0; rank < roster_size(&roster); rank++)
        if (id == BOARD_WORLD_ID || roster_is_on_this_node(&roster, rank))
            members[founding.member_count++].process = rank;
    struct team *team;
    gcomm_status_t status = team_create(&founding, &team);
    free(members);
    TRY(status);
    team->handle = handle;
    teams[(uintptr_t)handle] = team;
    return GCOMM_OK;
}

static gcomm_status_t join(bool adopts_device)
{
    TRY(roster_boot(&roster));
    TRY(progress_start(&roster, &world_progress));
    TRY(found_team(GCOMM_WORLD, BOARD_WORLD_ID, "GCOMM_WORLD"));
    TRY(found_team(GCOMM_NODE, BOARD_NODE_ID(roster_node_of(&roster, roster.rank)), "GCOMM_NODE"));
    /* Device 0 is CUDA's own default, which spares a program that never uses it the cost of a context. */
    if (adopts_device && roster.device > 0)
        TRY(gpu_adopt_device(roster.device));
    if (roster_size(&roster) > 1)
        pthread_atfork(NULL, NULL, note_fork);
    state = READY;
    return GCOMM_OK;
}

/* A claim that gcommd has refused leaves nothing behind, and can be made again. */
static void boot(bool is_needed)
{
    pthread_mutex_lock(&boot_lock);
    if (state == UNBOOTED && join(is_needed) != GCOMM_OK && (is_needed || roster.daemon >= 0))
        report_fatal_error(&roster);
    pthread_mutex_unlock(&boot_lock);
}

const struct roster *world_try_roster(struct progress **progress)
{
    if (state == UNBOOTED)
        boot(false);
    if (state != READY || roster.daemon < 0)
        return NULL;
    *progress = world_progress;
    return &roster;
}

const struct roster *world_roster(void)
{
    if (state == UNBOOTED)
        boot(true);
    if (state == FORKED) {
        error_describe(
            "a child of rank %d called gcomm; only the process that made the first call is the rank",
            roster.rank);
        report_fatal_error(&roster);
    }
    return &roster;
}

static struct team *look_up(gcomm_team_t handle)
{
    struct team *team = teams[(uintptr_t)handle % MAX_HANDLES];
    return team && team->handle == handle ? team : NULL;
}

struct team *world_find_team(gcomm_team_t handle)
{
    struct team *team = look_up(handle);
    /* A loose team needs no world. */
    if (state != READY && !(team && team->standing.is_loose))
        world_roster();
    if (team || (team = look_up(handle)))
        return team;
    error_describe(
        "%p is not a team; pass GCOMM_WORLD, GCOMM_NODE or one that came of them and has not been freed",
        (void *)handle);
    return NULL;
}
