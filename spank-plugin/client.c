/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
#include "spank-plugin/client.h"

#include "common/exported.h"
#include "common/launch.h"
#include "common/local_socket.h"
#include "common/settings_file.h"
#include "common/tcp_port.h"
#include "common/wait_status.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* srun has this function, which no installed header declares. It returns NULL if SrunPortRange is not set. */
extern uint16_t *slurm_get_srun_port_range(void) __attribute__((weak));

static struct settings flags;
static struct install install;
static struct launch_step step = {.release = RELEASE_OWN, .role = LAUNCH_HUB};
static int listener = -1, lifeline = -1;
static pid_t hub, srun;

static _Noreturn void refuse(const char *error)
{
    fprintf(stderr, "gcomm: %s\n", error);
    exit(EXIT_FAILURE);
}

static _Noreturn void die(const char *what, const char *object)
{
    char error[PATH_MAX + 200];
    snprintf(error, sizeof error, "cannot %s %s: %s", what, object, strerror(errno));
    refuse(error);
}

static int on_flag(int id, const char *value, int is_remote)
{
    char error[SETTINGS_ERROR_SIZE];
    /* This is how a flag without a value comes down from sbatch or salloc. */
    if (settings_table[id].kind == SETTING_SWITCH && value && (!*value || strcmp(value, "(null)") == 0))
        value = NULL;
    if (!is_remote && !settings_set_flag(&flags, id, value, error))
        refuse(error);
    return 0;
}

void client_register_flags(spank_t spank)
{
    for (int id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &settings_table[id];
        bool is_switch = setting->kind == SETTING_SWITCH;
        struct spank_option option = {
            .name = (char *)setting->flag,
            .arginfo = is_switch ? "[on|off]" : (char *)setting->syntax,
            .usage = (char *)setting->help,
            .has_arg = is_switch ? 2 : 1,
            .val = id,
            .cb = on_flag,
        };
        if (setting->flag)
            spank_option_register(spank, &option);
    }
}

static void forget_handover(void)
{
    char name[HANDOVER_NAME_SIZE];
    for (int i = 0; i < HANDOVER_VARIABLE_COUNT; i++)
        unsetenv(handover_name(i, name));
}

/* The hub knows how a failed step should end: with MPI_Abort's status, say, rather than that of a killed
 * task. */
static void end_hub(int srun_status, void *context)
{
    (void)context;
    int status;
    if (getpid() != srun)
        return;
    kill(hub, SIGCONT);
    send(lifeline, &srun_status, sizeof srun_status, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(waitpid(hub, &status, 0)) != hub || !status)
        return;
    if (WIFSIGNALED(status))
        fprintf(stderr, "gcomm: gcommd on srun's host %s\n", wait_status_describe(status).text);
    fflush(NULL);
    _exit(WIFSIGNALED(status) ? EXIT_FAILURE : WEXITSTATUS(status));
}

void client_begin(void)
{
    /* This command may be run by a rank of another step. */
    exported_drop();
    forget_handover();
    /* Registered before Slurm's own handlers, so that it runs after them. */
    on_exit(end_hub, NULL);
}

static void open_listener(void)
{
    const uint16_t *site = slurm_get_srun_port_range ? slurm_get_srun_port_range() : NULL;
    struct port_range range =
        site && site[0] ? (struct port_range){site[0], site[1]} : settings_ports(&step.settings);
    listener = tcp_port_listen(range, &step.hub_port);
    if (listener < 0)
        die("listen on", "a TCP port of SrunPortRange, or of `ports` in gcomm.conf");
    if (getrandom(&step.key, sizeof step.key, 0) != sizeof step.key ||
        getrandom(&step.alarm, sizeof step.alarm, 0) != sizeof step.alarm)
        die("make", "the step's key");
}

static int set_secret(const char *variable, const uint8_t *bytes, size_t size)
{
    char text[2 * size + 1];
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return setenv(variable, text, 1);
}

/* This cannot wait for the hub's start: by then Slurm has copied the environment of all components but one.
 */
static void hand_over(void)
{
    char name[HANDOVER_NAME_SIZE], port[16];
    for (int id = 0; id < SETTING_COUNT; id++)
        if (step.settings.values[id][0])
            setenv(handover_name(id, name), step.settings.values[id], 1);
    snprintf(port, sizeof port, "%u", step.hub_port);
    if (set_secret(HANDOVER_KEY, step.key.bytes, sizeof step.key) ||
        set_secret(HANDOVER_ALARM, step.alarm.bytes, sizeof step.alarm) ||
        setenv(HANDOVER_RELEASE, PACKAGE_VERSION, 1) || setenv(HANDOVER_PORT, port, 1))
        die("set", HANDOVER_KEY);
}

/* Returns whether the step gets gcomm. A mistake in the file stops only those who ask for it, or try to. */
static bool decide(void)
{
    char error[SETTINGS_ERROR_SIZE], file_error[SETTINGS_ERROR_SIZE];
    const char *variable = getenv(settings_table[SETTING_ENABLE].variable);
    bool is_asked = flags.values[SETTING_ENABLE][0] || (variable && *variable);
    bool are_variables_good = settings_read_variables(&step.settings, error);
    if (step.settings.values[SETTING_ENABLE][0] && !settings_is(&step.settings, SETTING_ENABLE, "on"))
        return false;
    handover_locate(&install);
    if (!is_asked && !settings_file_may_enable(&install))
        return false;
    if (settings_file_forbids(&install)) {
        if (!is_asked)
            return false;
        snprintf(error, sizeof error,
                 "this site has switched gcomm off (enable = never in %.800s); leave out the --gcomm flags "
                 "and GCOMM_ENABLE",
                 install.conf);
        refuse(error);
    }
    bool is_file_good = settings_read_file(&step.settings, &install, file_error);
    if (!is_asked && !settings_is(&step.settings, SETTING_ENABLE, "on"))
        return false;
    if (!are_variables_good || (is_asked && !is_file_good))
        refuse(are_variables_good ? file_error : error);
    if (!is_file_good && spank_context() == S_CTX_LOCAL)
        fprintf(stderr, "gcomm: this step runs without gcomm, because of %s\n", file_error);
    return is_file_good;
}

void client_resolve_settings(void)
{
    step.settings = flags;
    forget_handover();
    if (!decide() || spank_context() != S_CTX_LOCAL)
        return;
    if (access(install.daemon, X_OK))
        die("run", install.daemon);
    if (listener < 0)
        open_listener();
    hand_over();
}

/* mpirun and Hydra start their daemons through srun, and the ranks themselves. */
static bool is_starting_a_launcher(spank_t spank)
{
    static const char *const daemons[] = {"orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy"};
    int argc = 0;
    char **argv;
    spank_get_item(spank, S_JOB_ARGV, &argc, &argv);
    for (size_t i = 0; argc > 0 && i < sizeof daemons / sizeof *daemons; i++)
        if (strcmp(basename(argv[0]), daemons[i]) == 0)
            return true;
    return false;
}

/* A child of srun has the listener too, so nodes would wait there for a hub that is gone. */
static void *stop_listening_after_hub(void *context)
{
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = lifeline, .events = POLLRDHUP}, 1, -1));
    shutdown(listener, SHUT_RDWR);
    return context;
}

/* The thread takes none of srun's signals. */
static void watch_hub(void)
{
    pthread_t thread;
    sigset_t all, own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    if (pthread_create(&thread, NULL, stop_listening_after_hub, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void client_start_hub(spank_t spank)
{
    if (!getenv(HANDOVER_PORT))
        return;
    if (!handover_step_has_ranks(spank) || is_starting_a_launcher(spank)) {
        /* Slurm merges these over its earlier copy, so removing them would change nothing. */
        setenv(HANDOVER_PORT, "", 1);
        setenv(HANDOVER_KEY, "", 1);
        setenv(HANDOVER_ALARM, "", 1);
        close(listener);
        return;
    }
    int ends[2];
    handover_label(spank, step.label);
    if (launch_open_lifeline(ends) || local_socket_send(ends[0], &step, sizeof step, &listener, 1) ||
        (hub = fork()) < 0)
        die("start", install.daemon);
    if (hub == 0) {
        launch_exec_daemon(install.daemon, ends[1], environ);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    lifeline = ends[0];
    srun = getpid();
    watch_hub();
}
