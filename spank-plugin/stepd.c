/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
#include "spank-plugin/stepd.h"

#include "common/alarm.h"
#include "spank-plugin/daemon.h"
#include "spank-plugin/step_facts.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define OWN_PREFIX "gcomm: "

enum {
    DAEMON_EXIT_WAIT_MS = 2000,
    DAEMON_DEATH_WAIT_MS = 100, /* its sockets close before its end shows */
};

static bool is_gcomm_step;
static struct launch_step step;
static struct install install;
static int lifeline = -1;
/* Only a task can tell the user, so a failure waits here until the tasks are forked. */
static char error[SETTINGS_ERROR_SIZE];

void stepd_open_lifeline(spank_t spank)
{
    is_gcomm_step = handover_step_has_ranks(spank) && step_facts_number(spank, HANDOVER_PORT);
    if (!is_gcomm_step)
        return;
    handover_locate(&install);
    if (step_facts_read(spank, &step, error) && (lifeline = daemon_prepare(&step)) < 0)
        snprintf(error, sizeof error, "cannot connect to %.800s: %s", install.daemon, strerror(errno));
    char name[HANDOVER_NAME_SIZE];
    for (int i = 0; i < HANDOVER_VARIABLE_COUNT; i++)
        spank_unsetenv(spank, handover_name(i, name));
}

void stepd_start_daemon(spank_t spank)
{
    if (is_gcomm_step && !error[0] && !daemon_start(spank, install.daemon))
        snprintf(error, sizeof error, "cannot start %.800s: %s; `gcomm doctor` there gives the fix",
                 install.daemon, strerror(errno));
}

static bool set_variable(void *spank, const char *name, const char *value)
{
    return (value ? spank_setenv(spank, name, value, 1) : spank_unsetenv(spank, name)) == ESPANK_SUCCESS;
}

static void tell_user(void)
{
    dprintf(STDERR_FILENO, OWN_PREFIX "node %s: %s\n", step.node_name, error);
}

/* For one task of a node that has no daemon. */
static void give_up_node(void)
{
    char complaint[SETTINGS_ERROR_SIZE - 100];
    if (daemon_read_complaint(complaint, sizeof complaint)) {
        bool is_own = strncmp(complaint, OWN_PREFIX, strlen(OWN_PREFIX)) == 0;
        snprintf(error, sizeof error, is_own ? "%s" : "gcommd did not start: %s; install what it lacks there",
                 complaint + (is_own ? strlen(OWN_PREFIX) : 0));
    }
    tell_user();
    alarm_raise(&step.alarm, step.hub_host, step.hub_port);
}

void stepd_place_task(spank_t spank)
{
    if (!is_gcomm_step)
        return;
    char **environment;
    int local_id = 0;
    spank_get_item(spank, S_JOB_ENV, &environment);
    spank_get_item(spank, S_TASK_ID, &local_id);
    struct launch_task task = {
        .rank = step_facts_number(spank, "SLURM_PROCID"),
        .node = step_facts_number(spank, "SLURM_NODEID"),
        .environment = environment,
        .set_variable = set_variable,
        .context = spank,
    };
    bool never_started = error[0];
    if (!never_started && launch_join(lifeline, &step.settings, &task, error))
        return;
    bool has_no_daemon = never_started || (error[0] && daemon_ends_within(DAEMON_DEATH_WAIT_MS));
    if (has_no_daemon && local_id == 0)
        give_up_node();
    else if (!has_no_daemon && error[0])
        tell_user();
    _exit(EXIT_FAILURE);
}

/* A daemon that its user has stopped must not hold the node. */
void stepd_report_exit(spank_t spank)
{
    pid_t pid;
    int status;
    if (is_gcomm_step && !error[0] && spank_get_item(spank, S_TASK_PID, &pid) == ESPANK_SUCCESS &&
        spank_get_item(spank, S_TASK_EXIT_STATUS, &status) == ESPANK_SUCCESS &&
        !launch_report_exit(lifeline, pid, status))
        daemon_kill();
}

void stepd_end_daemon(void)
{
    if (lifeline < 0)
        return;
    shutdown(lifeline, SHUT_RDWR);
    if (!daemon_ends_within(DAEMON_EXIT_WAIT_MS))
        daemon_kill();
}
