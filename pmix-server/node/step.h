/* What a node's daemon knows about its step. */
#pragma once

#include "common/launch.h"
#include "common/local_socket.h"
#include "common/transport_choice.h"
#include "pmix-server/support.h"

#include <hwloc.h>

struct task {
    uint32_t rank;
    pid_t pid;
    int reply;               /* on which it waits for its place */
    int error_stream;        /* for a failure that the hub cannot print */
    struct event *end_watch; /* on its pidfd; NULL once it has ended */
    char **environment;
    char **edits; /* to that environment */
    size_t edit_count;
    struct evbuffer *exported;
    int pmi_socket; /* the task's end, until it is handed over; or -1 */
    int pmi_fd;     /* its number in the task */

    /* Its place. The cores are the launcher's until the plan changes them. */
    struct launch_place place;
    hwloc_cpuset_t cpus;
    char *memory, *gpus, *nics; /* as lists for people to read; NULL or empty if none */
    int device;
    int gpu_sharers; /* the ranks on its GPU, itself included */

    uint32_t port;
    uint32_t generation; /* how many programs have claimed its rank */
    pid_t program;       /* that holds it now, or 0 */
};

struct step {
    struct launch_step launch;
    char name[32];                       /* the same on all nodes, and no other user can guess it */
    char server[LOCAL_SOCKET_NAME_SIZE]; /* where this node takes claims */
    hwloc_topology_t topology;
    uint32_t node;
    struct task **tasks; /* in rank order once all have joined */
    uint32_t task_count;

    /* From the exchange between nodes. */
    const struct step_table *table;
    int table_fd;
    enum transport_choice transport;
    uint32_t *daemon_ports;
    uint32_t master_port;
};

extern struct step step;

void step_begin(const struct launch_step *launch);

/* Returns the rank's position among this node's, or -1. */
int step_local_rank(uint32_t rank);

/* A private folder, made on first use. NULL, after failing the step, if it cannot be. */
const char *step_folder(void);

/* Also in the keeper, which knows only the name. */
void step_remove_folder(void);

/* Fails the step with errno's text: "node NAME cannot WHAT: CAUSE". Returns false. */
bool step_cannot(const char *what);

/* Fails the step with "rank R on NODE exited with status S" or the like, followed by `circumstance`. */
void step_fail_for_rank(uint32_t rank, int wait_status, const char *circumstance);
