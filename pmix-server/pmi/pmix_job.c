#include "pmix-server/pmi/pmix_job.h"

#include "common/address.h"
#include "pmix-server/node/step.h"

#include <pmix.h>
#include <stdlib.h>
#include <string.h>

static void add(void *list, const char *key, const void *value, pmix_data_type_t type)
{
    if (PMIx_Info_list_add(list, key, value, type) != PMIX_SUCCESS)
        support_must(NULL);
}

static void add_count(void *list, const char *key, uint32_t count)
{
    add(list, key, &count, PMIX_UINT32);
}

static void add_rank(void *list, const char *key, pmix_rank_t rank)
{
    add(list, key, &rank, PMIX_PROC_RANK);
}

/* Frees the text. */
static void add_made_text(void *list, const char *key, char *text)
{
    add(list, key, support_must(text), PMIX_STRING);
    free(text);
}

static void finish(void *list, pmix_data_array_t *array)
{
    if (PMIx_Info_list_convert(list, array) != PMIX_SUCCESS)
        support_must(NULL);
    PMIx_Info_list_release(list);
}

/* Releases the inner list. */
static void add_list(void *list, const char *key, void *inner)
{
    pmix_data_array_t array;
    finish(inner, &array);
    add(list, key, &array, PMIX_DATA_ARRAY);
    PMIX_DATA_ARRAY_DESTRUCT(&array);
}

static void add_map(void *list, const char *key, struct evbuffer *plain,
                    pmix_status_t (*compress)(const char *plain, char **map))
{
    char *text = support_take_text(plain), *map = NULL;
    compress(text, &map);
    add(list, key, support_must(map), PMIX_REGEX);
    free(map);
    free(text);
}

/* libpmix works out each node's peers, size and leader from these two. */
static void add_maps(void *list)
{
    const struct step_table *table = step.table;
    struct evbuffer **peers = support_alloc(table->node_count, sizeof(struct evbuffer *));
    for (uint32_t rank = 0; rank < table->rank_count; rank++) {
        struct evbuffer **own = &peers[step_table_ranks(table)[rank].node];
        const char *comma = *own ? "," : "";
        if (!*own)
            *own = support_buffer();
        evbuffer_add_printf(*own, "%s%u", comma, rank);
    }
    struct evbuffer *names = support_buffer(), *ranks = support_buffer();
    for (uint32_t node = 0; node < table->node_count; node++) {
        evbuffer_add_printf(names, "%s%s", node ? "," : "", step_table_nodes(table)[node].name);
        evbuffer_add_printf(ranks, "%s", node ? ";" : "");
        evbuffer_add_buffer(ranks, peers[node]);
        evbuffer_free(peers[node]);
    }
    free(peers);
    add_map(list, PMIX_NODE_MAP, names, PMIx_generate_regex);
    add_map(list, PMIX_PROC_MAP, ranks, PMIx_generate_ppn);
}

static void add_job(void *list, const char *folder)
{
    add(list, PMIX_JOBID, step.name, PMIX_STRING);
    add_count(list, PMIX_UNIV_SIZE, step.table->rank_count);
    add_count(list, PMIX_JOB_SIZE, step.table->rank_count);
    add_count(list, PMIX_MAX_PROCS, step.table->rank_count);
    add_count(list, PMIX_NUM_NODES, step.table->node_count);
    add_count(list, PMIX_JOB_NUM_APPS, 1);
    add_rank(list, PMIX_NPROC_OFFSET, 0);
    add(list, PMIX_SPAWNED, &(bool){false}, PMIX_BOOL);
    add_maps(list);
    add_count(list, PMIX_LOCAL_SIZE, step.task_count);
    add_count(list, PMIX_NODE_SIZE, step.task_count);
    add(list, PMIX_TMPDIR, folder, PMIX_STRING);
    add(list, PMIX_NSDIR, folder, PMIX_STRING);
    add(list, PMIX_TDIR_RMCLEAN, &(bool){true}, PMIX_BOOL);
    add(list, "gcomm.version", PACKAGE_VERSION, PMIX_STRING);
    add(list, "gcomm.server", step.server, PMIX_STRING);
}

static void add_application(void *list)
{
    void *own = support_must(PMIx_Info_list_start());
    add_count(own, PMIX_APPNUM, 0);
    add_count(own, PMIX_APP_SIZE, step.table->rank_count);
    add_rank(own, PMIX_APPLDR, 0);
    add_list(list, PMIX_APP_INFO_ARRAY, own);
}

static void add_place(void *list, const struct task *task)
{
    pmix_cpuset_t cpus = {.source = "hwloc", .bitmap = task->cpus};
    char *text = NULL;
    /* libpmix gives none for a rank that may run anywhere. */
    if (PMIx_server_generate_locality_string(&cpus, &text) == PMIX_SUCCESS && text)
        add_made_text(list, PMIX_LOCALITY_STRING, text);
    if (PMIx_server_generate_cpuset_string(&cpus, &text) == PMIX_SUCCESS && text)
        add_made_text(list, PMIX_CPUSET, text);
    add(list, PMIX_PROC_PID, &task->pid, PMIX_PID);
    add(list, "gcomm.device", &(int32_t){task->device}, PMIX_INT32);
    add(list, "gcomm.nics", task->nics, PMIX_STRING);
}

static void add_process(void *list, uint32_t rank, uint16_t local_rank)
{
    const struct step_rank *entry = &step_table_ranks(step.table)[rank];
    char address[INET6_ADDRSTRLEN];
    address_format(&step_table_nodes(step.table)[entry->node].address, address);
    void *own = support_must(PMIx_Info_list_start());
    add_rank(own, PMIX_RANK, rank);
    add_rank(own, PMIX_GLOBAL_RANK, rank);
    add_rank(own, PMIX_APP_RANK, rank);
    add_count(own, PMIX_APPNUM, 0);
    add_count(own, PMIX_NODEID, entry->node);
    add(own, PMIX_LOCAL_RANK, &local_rank, PMIX_UINT16);
    add(own, PMIX_NODE_RANK, &local_rank, PMIX_UINT16);
    add(own, "gcomm.address", address, PMIX_STRING);
    add_count(own, "gcomm.port", entry->port);
    if (entry->node == step.node)
        add_place(own, step.tasks[local_rank]);
    add_list(list, PMIX_PROC_DATA, own);
}

void pmix_job_describe(const char *folder, pmix_data_array_t *keys)
{
    void *list = support_must(PMIx_Info_list_start());
    add_job(list, folder);
    add_application(list);
    uint16_t *counts = support_alloc(step.table->node_count, sizeof *counts);
    for (uint32_t rank = 0; rank < step.table->rank_count; rank++)
        add_process(list, rank, counts[step_table_ranks(step.table)[rank].node]++);
    free(counts);
    finish(list, keys);
}
