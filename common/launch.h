/* How a launcher, the Slurm plugin or `gcomm run`, starts gcommd and puts its tasks in gcommd's care.
 * They talk over the lifeline, a socket pair whose end also ends the daemon. */
#pragma once

#include "common/alarm.h"
#include "common/auth.h"
#include "common/claim.h"
#include "common/release.h"
#include "common/settings.h"
#include "common/status.h"
#include "common/step_table.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

enum {
    LAUNCH_LIFELINE_FD = 3,
    LAUNCH_MAX_CPUS = 8192,
    LAUNCH_MAX_NUMA_NODES = 1024,
    LAUNCH_MAX_LOCAL_RANKS = 4096,
    LAUNCH_MAX_NODES = 65536,
    LAUNCH_MAX_RANKS = 1 << 22,
    LAUNCH_LIST_SIZE = 8192,
    LAUNCH_WORD_BITS = 8 * sizeof(unsigned long),
};

enum launch_role {
    LAUNCH_HUB,   /* beside srun: the root of the tree. Its listener comes with the message */
    LAUNCH_NODE,  /* on each node of a Slurm step */
    LAUNCH_ALONE, /* both at once, for `gcomm run` */
};

/* The lifeline's first message. A hub needs only what comes before the counts. */
struct launch_step {
    struct release release;
    uint32_t role;
    struct auth_key key;
    struct alarm alarm;
    struct settings settings;
    char label[STATUS_LABEL_SIZE];
    uint32_t rank_count, node_count, local_count;
    uint32_t cpus_per_task; /* 0 if not asked for */
    char node_name[STEP_NAME_SIZE];
    char node_list[LAUNCH_LIST_SIZE]; /* as Slurm abbreviates it; empty if too long */
    char hub_host[INET6_ADDRSTRLEN];
    uint32_t hub_port;
    char gpus[LAUNCH_LIST_SIZE]; /* the step's, as CUDA_VISIBLE_DEVICES spells them */
    bool has_all_gpus;           /* in place of that list */
    bool keeps_cpus;             /* the user bound the cores */
    bool keeps_memory;
    bool has_own_pmix; /* the launcher serves that protocol itself, and keeps its clients */
    bool has_own_pmi;
    bool is_heterogeneous;
    bool wants_lone_tasks; /* the user asked for one task on a node in so many words */
};

enum launch_request_kind {
    LAUNCH_JOIN,   /* from a task before its exec; answered on its own socket by a launch_place */
    LAUNCH_EXITED, /* from the launcher; answered by one byte, which for the last task means "cleaned up" */
};

enum launch_join_descriptor {
    LAUNCH_JOIN_REPLY,
    LAUNCH_JOIN_PIDFD,
    LAUNCH_JOIN_ENVIRON,
    LAUNCH_JOIN_STDERR, /* optional */
    LAUNCH_JOIN_FD_COUNT,
};

struct launch_request {
    uint32_t kind;
    pid_t pid;
    int wait_status;
    uint32_t rank, node;
    int pmi_fd; /* the number under which the task would keep a PMI socket */
    unsigned long cpus[LAUNCH_MAX_CPUS / LAUNCH_WORD_BITS];
};

enum launch_place_descriptor {
    LAUNCH_PLACE_EDITS, /* an environ file: NAME=VALUE sets a variable, and NAME removes it */
    LAUNCH_PLACE_PMI,   /* optional */
    LAUNCH_PLACE_FD_COUNT,
};

struct launch_place {
    bool refused; /* the step has failed, and the user was told why */
    bool binds_cpus;
    int memory_policy; /* for set_mempolicy, or MPOL_DEFAULT to leave it */
    unsigned long cpus[LAUNCH_MAX_CPUS / LAUNCH_WORD_BITS];
    unsigned long memory[LAUNCH_MAX_NUMA_NODES / LAUNCH_WORD_BITS];
};

/* The launcher's end comes first. */
int launch_open_lifeline(int ends[2]);

/* In a new child: leaves the launcher's session, keeps only the standard streams and the daemon's end of the
 * lifeline, and becomes gcommd. Returns only on failure. Safe after a fork among threads. */
void launch_exec_daemon(const char *path, int daemon_end, char *const *environment);

/* `value` is NULL to remove the variable. */
typedef bool launch_set_variable(void *context, const char *name, const char *value);

struct launch_task {
    uint32_t rank, node;
    char *const *environment;
    launch_set_variable *set_variable;
    void *context;
};

/* In a task before its exec: waits until every node is ready, then binds the task and edits its environment.
 * Returns false with the cause in `error`, which is empty if gcommd has already told the user. */
bool launch_join(int lifeline, const struct settings *settings, const struct launch_task *task,
                 char error[CLAIM_TEXT_SIZE]);

/* Returns false if gcommd has ended or stopped answering, which costs a few seconds, once. */
bool launch_report_exit(int lifeline, pid_t pid, int wait_status);
