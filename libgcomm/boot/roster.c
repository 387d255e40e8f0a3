#include "libgcomm/boot/sources.h"

#include "common/alarm.h"
#include "common/hex.h"
#include "common/settings.h"
#include "libgcomm/base/descriptor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static long variable_number(const char *name)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : 0;
}

/* One that offers no way to find the other ranks. */
struct mute_launcher {
    const char *mark; /* a variable that it sets */
    const char *size;
    const char *name;
};

#define LAUNCHER_ROW(mark, size, name) {mark, size, name},
static const struct mute_launcher inner_launchers[] = {CLAIM_INNER_LAUNCHERS(LAUNCHER_ROW){0}};
static const struct mute_launcher *const torchrun = &inner_launchers[0];

static const struct mute_launcher outer_launchers[] = {
    {"GCOMM_RANK", "GCOMM_SIZE", "gcomm, but " CLAIM_SERVER_VARIABLE " was removed from the environment"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "srun without --gcomm"},
    {"PMI_RANK", "PMI_SIZE", "a PMI launcher"},
    {"RANK", "WORLD_SIZE", "a launcher that sets RANK and WORLD_SIZE"},
    {0},
};

static gcomm_status_t refuse_if_one_of_many(const struct mute_launcher *launcher)
{
    long size = getenv(launcher->mark) ? variable_number(launcher->size) : 1;
    if (size <= 1)
        return GCOMM_OK;
    return FAIL(GCOMM_ERR_BOOT,
                "this is one of %ld tasks started by %s, and cannot find the others; start it with "
                "`srun --gcomm`, or on one machine with `gcomm run -n %ld`",
                size, launcher->name, size);
}

/* The other nodes wait for this one, and the hub cannot tell it from one with a slow prolog. */
static gcomm_status_t refuse_if_node_lacks_plugin(void)
{
    const char *node = getenv("SLURMD_NODENAME"), *hub = getenv(ALARM_HOST_VARIABLE),
               *secret = getenv(ALARM_VARIABLE);
    struct alarm alarm;
    if (!node || !hub || !secret || !*secret || variable_number("SLURM_STEP_NUM_TASKS") <= 1)
        return GCOMM_OK;
    if (hex_parse(secret, alarm.bytes, sizeof alarm))
        alarm_raise(&alarm, hub, variable_number(ALARM_PORT_VARIABLE));
    return FAIL(GCOMM_ERR_BOOT,
                "Slurm has not loaded the plugin on node %s; `gcomm doctor` there gives the fix", node);
}

static gcomm_status_t roster_of_one(struct roster *roster)
{
    struct step_table *table = calloc(1, step_table_size(1, 1));
    if (!table)
        return FAIL_SYSTEM("allocate the table of ranks");
    table->rank_count = table->node_count = 1;
    gethostname(step_table_nodes(table)->name, STEP_NAME_SIZE - 1);
    roster->table = table;
    return GCOMM_OK;
}

static bool is_under_other_pmix(void)
{
    const char *namespace = getenv("PMIX_NAMESPACE"), *tasks_namespace = getenv("GCOMM_PMIX_NAMESPACE");
    bool namespace_is_the_tasks =
        getenv(CLAIM_SERVER_VARIABLE) && namespace && tasks_namespace && !strcmp(namespace, tasks_namespace);
    /* torchrun under `srun --mpi=pmix` hands that identity to every worker. */
    return namespace && !namespace_is_the_tasks && !getenv(torchrun->mark);
}

static const struct mute_launcher *find_inner_launcher(void)
{
    for (const struct mute_launcher *launcher = inner_launchers; launcher->mark; launcher++)
        if (getenv(launcher->mark))
            return launcher;
    return NULL;
}

static gcomm_status_t ask_launcher(struct roster *roster)
{
    const char *server = getenv(CLAIM_SERVER_VARIABLE);
    const struct mute_launcher *inner = find_inner_launcher();
    if (!server)
        TRY(refuse_if_node_lacks_plugin());
    if (is_under_other_pmix())
        return roster_from_pmix(roster);
    if (inner) {
        TRY(refuse_if_one_of_many(inner));
        return roster_of_one(roster);
    }
    if (server)
        return roster_from_gcommd(server, roster);
    for (const struct mute_launcher *launcher = outer_launchers; launcher->mark; launcher++)
        TRY(refuse_if_one_of_many(launcher));
    return roster_of_one(roster);
}

int roster_task_rank(void)
{
    bool is_task = getenv(CLAIM_SERVER_VARIABLE) && getenv("GCOMM_RANK") && !is_under_other_pmix() &&
                   !find_inner_launcher();
    return is_task ? (int)variable_number("GCOMM_RANK") : -1;
}

gcomm_status_t roster_boot(struct roster *roster)
{
    *roster = roster_blank(0);
    TRY(ask_launcher(roster));
    return roster_complete(roster);
}

static gcomm_status_t read_patience(struct roster *roster)
{
    struct settings settings = {0};
    char error[SETTINGS_ERROR_SIZE];
    if (!settings_read_variable(&settings, SETTING_SLOW_NOTICE, error) ||
        !settings_read_variable(&settings, SETTING_TIMEOUT, error))
        return FAIL(GCOMM_ERR_BOOT, "%s", error);
    roster->slow_notice = settings_number(&settings, SETTING_SLOW_NOTICE);
    /* A meeting leaves the id's maker the time to name the ranks that are late. */
    roster->timeout = roster->is_for_meeting ? 0 : settings_number(&settings, SETTING_TIMEOUT);
    return GCOMM_OK;
}

gcomm_status_t roster_complete(struct roster *roster)
{
    if (roster->table->node_count > 1 &&
        !(roster->proven = calloc(ROSTER_PROVEN_COUNT, sizeof *roster->proven)))
        return FAIL_SYSTEM("allocate the cache of addresses");
    if (roster->board)
        return GCOMM_OK;
    TRY(read_patience(roster));
    struct board *board = mmap(NULL, board_size(1, roster_size(roster)), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED)
        return FAIL_SYSTEM("allocate the board");
    roster->board = board;
    roster->seat = board->seats;
    roster->departures = board_departures(board, 1);
    return GCOMM_OK;
}

void roster_release(struct roster *roster)
{
    descriptor_close(roster->local_listener);
    descriptor_close(roster->tcp_listener);
    if (roster->board)
        munmap(roster->board, board_size(1, roster_size(roster)));
    free((void *)roster->proven);
    free((void *)roster->table);
    *roster = roster_blank(0);
}

uint64_t roster_digest(const struct auth_key *key, const char *purpose)
{
    struct auth_key derived;
    uint64_t digest;
    auth_derive_key(key, purpose, &derived);
    memcpy(&digest, derived.bytes, sizeof digest);
    return digest;
}
