/* Under mpirun or `srun --mpi=pmix` a rank opens its own endpoint, and the ranks swap them in one fence. */
#include "common/symbols.h"
#include "libgcomm/boot/endpoint.h"
#include "libgcomm/boot/sources.h"

#include <pmix.h>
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
    struct endpoint endpoint;
    struct auth_key secret;
};

static gcomm_status_t load_library(void)
{
#define PMIX_ROW(name) SYMBOL_ROW(pmix, name)
    static const struct symbol symbols[] = {PMIX_FUNCTIONS(PMIX_ROW){0}};
    void *library = dlopen(PMIX_FILE, RTLD_LAZY | RTLD_GLOBAL);
    if (!library || symbols_find(library, symbols))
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
    return fits ? GCOMM_OK
                : FAIL(GCOMM_ERR_BOOT, "rank %u runs another version of libgcomm; give all ranks the same",
                       rank);
}

static gcomm_status_t swap_records(pmix_proc_t self, const struct opening *opening, struct roster *roster)
{
    struct record record = {.endpoint = opening->own};
    uint32_t size;
    if (self.rank == 0 && getentropy(&record.secret, sizeof record.secret))
        return FAIL_SYSTEM("make a key");
    TRY(fetch_size(self, &size));
    TRY(publish(&record));
    struct endpoint *all = calloc(size, sizeof *all);
    gcomm_status_t status = all ? GCOMM_OK : FAIL_SYSTEM("allocate the table of ranks");
    /* Downwards, so that rank 0's secret is left. */
    for (uint32_t rank = size; rank-- > 0 && status == GCOMM_OK;) {
        status = fetch_record(self, rank, &record);
        all[rank] = record.endpoint;
    }
    if (status == GCOMM_OK)
        status = endpoint_tabulate(roster, opening, all, size, &record.secret);
    free(all);
    return status;
}

static gcomm_status_t join(struct roster *roster, struct opening *opening)
{
    TRY(endpoint_open(roster, true, opening));
    TRY(load_library());
    pmix_proc_t self;
    TRY_PMIX(PMIx_Init, &self, NULL, 0);
    client = getpid();
    atexit(finalize);
    at_quick_exit(finalize);
    roster->rank = (int)self.rank;
    TRY(swap_records(self, opening, roster));
    TRY(endpoint_listen_locally(roster));
    /* A peer that refuses a connection from here on is gone. */
    TRY_PMIX(PMIx_Fence, NULL, 0, NULL, 0);
    if (must_finalize_early())
        finalize();
    /* Only now, so that no rank is left in a fence. One node needs no network. */
    return roster->table->node_count > 1 ? endpoint_check_contact(opening) : GCOMM_OK;
}

gcomm_status_t roster_from_pmix(struct roster *roster)
{
    struct opening opening;
    gcomm_status_t status = join(roster, &opening);
    endpoint_forget(&opening);
    return status;
}
