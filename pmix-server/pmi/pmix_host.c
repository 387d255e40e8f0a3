#include "pmix-server/pmi/pmix_host.h"

#include "pmix-server/net/tree.h"
#include "pmix-server/node/environment.h"
#include "pmix-server/pmi/pmix_calls.h"
#include "pmix-server/pmi/pmix_job.h"

#include <netinet/tcp.h>
#include <pmix.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STARTUP_DESCRIPTORS = 64,
    FIRST_BYTES_SECONDS = 60,
};

static const char *folder;
static bool is_registered;

static bool check(pmix_status_t status, const char *what)
{
    if (status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED)
        return true;
    tree_fail(EXIT_FAILURE, "node %s cannot %s: %s; GCOMM_PMIX=off runs the step without PMIx",
              step.launch.node_name, what, PMIx_Error_string(status));
    return false;
}

/* libpmix's one thread blocks on each new connection until it speaks, so a silent one would stop the server.
 * It has no call that gives its listener, which at this point is the only one on loopback. */
static void bound_silence(void)
{
    for (int fd = 0; fd < STARTUP_DESCRIPTORS; fd++) {
        struct sockaddr_in own = {0};
        int listens = 0;
        if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens}) || !listens ||
            getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}) || own.sin_family != AF_INET ||
            own.sin_addr.s_addr != htonl(INADDR_LOOPBACK))
            continue;
        /* The kernel holds a caller back until its first bytes; accepted sockets inherit the timeout. */
        setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){FIRST_BYTES_SECONDS}, sizeof(int));
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1}, sizeof(struct timeval));
    }
}

bool pmix_host_start(void)
{
    folder = step_folder();
    if (!folder)
        return false;
    /* Clients then need only their socket: no shared files, which a container would hide, and no munge. */
    setenv("PMIX_MCA_gds", "hash", 1);
    setenv("PMIX_MCA_psec", "native", 1);
    unsetenv("PMIX_SECURITY_MODE");

    /* These point at what libpmix must not free, so they are filled in place and never destructed. */
    static pmix_topology_t topology = {.source = "hwloc"};
    topology.topology = step.topology;
    pmix_info_t options[] = {
        {.key = PMIX_SERVER_TMPDIR, .value = {PMIX_STRING, .data.string = (char *)folder}},
        {.key = PMIX_SYSTEM_TMPDIR, .value = {PMIX_STRING, .data.string = (char *)folder}},
        {.key = PMIX_SERVER_NSPACE, .value = {PMIX_STRING, .data.string = step.server}},
        {.key = PMIX_SERVER_RANK, .value = {PMIX_PROC_RANK, .data.rank = 0}},
        {.key = PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = step.launch.node_name}},
        {.key = PMIX_TOPOLOGY2, .value = {PMIX_TOPO, .data.topo = &topology}},
    };
    pmix_status_t status = PMIx_server_init(&pmix_calls_module, options, sizeof options / sizeof *options);
    bound_silence();
    return check(status, "start its PMIx server");
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* A client tries the newest kind of address first, even if that is an outer launcher's. */
static void remove_outer_server(struct task *task)
{
    for (char **entry = task->environment; *entry; entry++) {
        if (starts_with(*entry, "PMIX_SERVER_URI") || starts_with(*entry, "PMIX_DSTORE_")) {
            char *name = support_format("%.*s", (int)strcspn(*entry, "="), *entry);
            environment_remove(task, name);
            free(name);
        }
    }
}

static bool export_server(struct task *task)
{
    pmix_proc_t process;
    PMIX_LOAD_PROCID(&process, step.name, task->rank);
    char **entries = NULL;
    if (!check(PMIx_server_setup_fork(&process, &entries), "prepare a PMIx client"))
        return false;
    remove_outer_server(task);
    for (char **entry = entries; entry && *entry; entry++) {
        char *value = *entry;
        const char *name = strsep(&value, "=");
        environment_set(task, name, "%s", value ? value : "");
        free(*entry);
    }
    free(entries);
    return true;
}

static void on_registration_failure(evutil_socket_t fd, short what, void *status)
{
    check(*(pmix_status_t *)status, "register the step with its PMIx server");
    free(status);
}

/* On libpmix's thread. */
static void on_registered(pmix_status_t status, void *context)
{
    pmix_data_array_t *keys = context;
    if (keys)
        PMIX_DATA_ARRAY_DESTRUCT(keys);
    if (status != PMIX_SUCCESS)
        support_call_soon(on_registration_failure, support_copy(&status, sizeof status));
}

/* libpmix's one thread digests this before it reads the client's first request. */
void pmix_host_describe_once(void)
{
    static pmix_data_array_t keys;
    static bool is_described;
    if (is_described)
        return;
    is_described = true;
    pmix_job_describe(folder, &keys);
    pmix_nspace_t name;
    PMIX_LOAD_NSPACE(name, step.name);
    pmix_status_t status =
        PMIx_server_register_nspace(name, (int)step.task_count, keys.array, keys.size, on_registered, &keys);
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        on_registered(status, &keys);
}

bool pmix_host_register(void)
{
    for (uint32_t i = 0; i < step.task_count; i++)
        if (!export_server(step.tasks[i]))
            return false;
    pmix_proc_t process;
    PMIX_LOAD_PROCID(&process, step.name, PMIX_RANK_WILDCARD);
    is_registered = true;
    for (uint32_t i = 0; i < step.task_count; i++) {
        process.rank = step.tasks[i]->rank;
        if (!check(PMIx_server_register_client(&process, geteuid(), getegid(), NULL, on_registered, NULL),
                   "register a PMIx client"))
            return false;
    }
    return true;
}

void pmix_host_stop(void)
{
    pmix_proc_t process;
    for (uint32_t i = 0; is_registered && i < step.task_count; i++) {
        PMIX_LOAD_PROCID(&process, step.name, step.tasks[i]->rank);
        PMIx_server_deregister_client(&process, NULL, NULL);
    }
    is_registered = false;
}
