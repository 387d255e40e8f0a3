/* Under mpirun or `srun --mpi=pmix` a rank opens its own endpoint, and the ranks swap them in one fence. */
#include "common/tcp_port.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/boot/sources.h"

#include <dlfcn.h>
#include <pmix.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PMIX_FILE "libpmix.so.2"
#define RECORD_KEY "gcomm.record"

// clang-format off
#define PMIX_FUNCTIONS(X)                                                                \
    X(PMIx_Init) X(PMIx_Finalize) X(PMIx_Put) X(PMIx_Commit) X(PMIx_Fence) X(PMIx_Get)   \
    X(PMIx_Error_string) X(PMIx_Get_version)
// clang-format on
#define PMIX_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
static struct {
    PMIX_FUNCTIONS(PMIX_FIELD)
} pmix;

#define TRY_PMIX(function, ...)                                                                     \
    do {                                                                                            \
        pmix_status_t result_ = pmix.function(__VA_ARGS__);                                         \
        if (result_ != PMIX_SUCCESS)                                                                \
            return FAIL(GCOMM_ERR_BOOT,                                                             \
                        "cannot find the other ranks through the launcher's PMIx server (%s: %s); " \
                        "start the program with `srun --gcomm` or `gcomm run`",                     \
                        #function, pmix.PMIx_Error_string(result_));                                \
    } while (0)

/* Rank 0's secret becomes the world's key, and names its sockets. */
struct record {
    char node[STEP_NAME_SIZE];
    uint32_t port;
    struct contact contact;
    struct auth_key secret;
};

static gcomm_status_t load_library(void)
{
    void *library = dlopen(PMIX_FILE, RTLD_LAZY | RTLD_GLOBAL);
    bool loaded = library;
#define PMIX_LOAD(name) loaded = loaded && (pmix.name = dlsym(library, #name));
    PMIX_FUNCTIONS(PMIX_LOAD)
    if (!loaded)
        return FAIL(GCOMM_ERR_BOOT,
                    "the launcher offers PMIx, but %s; install libpmix, or use `srun --gcomm`", dlerror());
    return GCOMM_OK;
}

static pid_t client;

/* Launchers report a client that exits without this as a failure. A forked child would hang in it. */
static void finalize(void)
{
    if (getpid() == client)
        pmix.PMIx_Finalize(NULL, 0);
    client = 0;
}

/* A later MPI_Init fails on libpmix 5 if this client is still open, and on libpmix 4 if it is not. */
static bool must_finalize_early(void)
{
    const char *version = pmix.PMIx_Get_version();
    return strtol(version + strcspn(version, "0123456789"), NULL, 10) >= 5;
}

static gcomm_status_t fetch_size(pmix_proc_t job, uint32_t *size)
{
    pmix_value_t *value;
    job.rank = PMIX_RANK_WILDCARD;
    TRY_PMIX(PMIx_Get, &job, PMIX_JOB_SIZE, NULL, 0, &value);
    *size = value->data.uint32;
    free(value);
    return GCOMM_OK;
}

static gcomm_status_t publish(struct record *record)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)record, sizeof *record}};
    static const pmix_key_t key = RECORD_KEY;
    TRY_PMIX(PMIx_Put, PMIX_GLOBAL, key, &value);
    TRY_PMIX(PMIx_Commit);
    pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}};
    TRY_PMIX(PMIx_Fence, NULL, 0, &collect, 1);
    return GCOMM_OK;
}

static gcomm_status_t fetch_record(pmix_proc_t peer, uint32_t rank, struct record *record)
{
    pmix_value_t *value;
    peer.rank = rank;
    TRY_PMIX(PMIx_Get, &peer, RECORD_KEY, NULL, 0, &value);
    bool fits = value->data.bo.size == sizeof *record;
    if (fits)
        memcpy(record, value->data.bo.bytes, sizeof *record);
    free(value->data.bo.bytes);
    free(value);
    return fits ? GCOMM_OK : FAIL(GCOMM_ERR_BOOT, "rank %u runs another version of libgcomm", rank);
}

static int compare_names(const void *left, const void *right)
{
    return memcmp(left, right, STEP_NAME_SIZE);
}

/* Adds the record's node to the table, unless `known`, a tree of the nodes' names, has it. */
static gcomm_status_t find_node(const struct record *record, void **known, struct step_table *table,
                                uint32_t *node)
{
    struct step_node *nodes = step_table_nodes(table), *next = &nodes[table->node_count];
    *next = (struct step_node){.contact = record->contact};
    memcpy(next->name, record->node, sizeof next->name);
    struct step_node **found = tsearch(next, known, compare_names);
    if (!found)
        return FAIL_SYSTEM("allocate the table of ranks");
    table->node_count += *found == next;
    *node = *found - nodes;
    return GCOMM_OK;
}

static void leave_alone(void *name)
{
    (void)name;
}

/* The table has room for as many nodes as ranks. What is left over is never touched, and costs no memory. */
static gcomm_status_t fill_table(pmix_proc_t self, struct step_table *table)
{
    struct step_rank *ranks = (struct step_rank *)(step_table_nodes(table) + table->rank_count);
    gcomm_status_t status = GCOMM_OK;
    void *known = NULL;
    for (uint32_t rank = 0; rank < table->rank_count && status == GCOMM_OK; rank++) {
        struct record record = {0};
        if ((status = fetch_record(self, rank, &record)) == GCOMM_OK)
            status = find_node(&record, &known, table, &ranks[rank].node);
        ranks[rank].port = record.port;
        if (rank == 0)
            table->key = record.secret;
    }
    tdestroy(known, leave_alone);
    memmove(step_table_ranks(table), ranks, table->rank_count * sizeof *ranks);
    return status;
}

static gcomm_status_t swap_records(pmix_proc_t self, struct record *own, const struct interfaces *interfaces,
                                   struct roster *roster)
{
    uint32_t size;
    TRY(fetch_size(self, &size));
    TRY(publish(own));
    struct step_table *table = calloc(1, step_table_size(size, size));
    if (!table)
        return FAIL_SYSTEM("allocate the table of ranks");
    roster->table = table;
    table->rank_count = size;
    TRY(fill_table(self, table));
    for (uint32_t node = 0; node < table->node_count; node++)
        if (node != roster_node_of(roster, roster->rank))
            contact_narrow(interfaces, &step_table_nodes(table)[node].contact);
    return GCOMM_OK;
}

static gcomm_status_t listen_locally(struct roster *roster)
{
    struct auth_key derived;
    auth_derive_key(&roster->table->key, "socket name", &derived);
    unsigned long long unique;
    memcpy(&unique, derived.bytes, sizeof unique);
    snprintf(roster->name, sizeof roster->name, "gcomm-%016llx", unique);
    char endpoint[2 * LOCAL_SOCKET_NAME_SIZE];
    snprintf(endpoint, sizeof endpoint, CLAIM_ENDPOINT_FORMAT, roster->name, roster->rank);
    roster->local_listener = DESCRIPTOR_OPEN(local_socket_listen(endpoint));
    return roster->local_listener < 0 ? FAIL_SYSTEM("listen for the node's other ranks") : GCOMM_OK;
}

/* No launcher of gcomm's has read gcomm.conf, so only the variables count. */
static gcomm_status_t read_settings(struct roster *roster, struct settings *settings)
{
    char error[SETTINGS_ERROR_SIZE];
    if (!settings_read_variables(settings, error))
        return FAIL(GCOMM_ERR_BOOT, "%s", error);
    roster->node_timeout = settings_number(settings, SETTING_NODE_TIMEOUT);
    roster->transport = transport_choice_asked(settings);
    return GCOMM_OK;
}

gcomm_status_t roster_from_pmix(struct roster *roster)
{
    struct settings settings = {0};
    TRY(read_settings(roster, &settings));
    TRY(load_library());
    pmix_proc_t self;
    TRY_PMIX(PMIx_Init, &self, NULL, 0);
    client = getpid();
    atexit(finalize);
    at_quick_exit(finalize);
    roster->rank = (int)self.rank;

    struct record own = {0};
    gethostname(own.node, sizeof own.node - 1);
    roster->tcp_listener = DESCRIPTOR_OPEN(tcp_port_listen(settings_ports(&settings), &own.port));
    if (roster->tcp_listener < 0 || (self.rank == 0 && getentropy(&own.secret, sizeof own.secret)))
        return FAIL_SYSTEM("open this rank's endpoint");
    struct interfaces interfaces;
    char lack[SETTINGS_ERROR_SIZE];
    bool has_contact =
        interfaces_read(&interfaces, lack) && contact_offer(&interfaces, &settings, NULL, &own.contact, lack);
    gcomm_status_t status = swap_records(self, &own, &interfaces, roster);
    free(interfaces.all);
    TRY(status);
    if (roster->table->node_count == 1) {
        descriptor_close(roster->tcp_listener);
        roster->tcp_listener = -1;
        roster->transport = TRANSPORT_TCP;
    }
    TRY(listen_locally(roster));
    /* A peer that refuses a connection from here on is gone. */
    TRY_PMIX(PMIx_Fence, NULL, 0, NULL, 0);
    if (must_finalize_early())
        finalize();
    /* Only now, so that no rank is left in a fence. One node needs no network. */
    if (!has_contact && roster->table->node_count > 1)
        return FAIL(GCOMM_ERR_BOOT, "node %s %s", own.node, lack);
    return GCOMM_OK;
}
