#include "tools/run.h"

#include "common/await.h"
#include "common/exported.h"
#include "common/launch.h"
#include "common/local_socket.h"
#include "common/orphans.h"
#include "common/pidfd.h"
#include "common/wait_status.h"
#include "tools/run_options.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>

enum {
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
    DAEMON_EXIT_WAIT_MS = 2000,
};

struct run {
    struct run_options options;
    int lifeline;
    pid_t daemon; /* 0 once it has exited */
    int daemon_status;
    pid_t *tasks; /* 0 for each that has exited */
    unsigned running_count;
    int first_failure;
    sigset_t original_signals;
};

static _Noreturn void die(const char *what, const char *object)
{
    fprintf(stderr, "gcomm: cannot %s %s: %s\n", what, object, strerror(errno));
    orphans_end(0);
    _exit(EXIT_FAILURE);
}

static void start_daemon(struct run *run, const char *path)
{
    static struct launch_step step = {RELEASE_OWN, LAUNCH_ALONE, .node_count = 1};
    const char *gpus = getenv("CUDA_VISIBLE_DEVICES");
    step.settings = run->options.settings;
    step.rank_count = step.local_count = run->options.rank_count;
    step.has_all_gpus = !gpus;
    /* -n has no default, so one rank is what the user asked for. */
    step.wants_lone_tasks = true;
    snprintf(step.gpus, sizeof step.gpus, "%s", gpus ? gpus : "");
    snprintf(step.label, sizeof step.label, STATUS_RUN_PREFIX "%d", getpid());
    gethostname(step.node_name, sizeof step.node_name - 1);

    int ends[2];
    if (access(path, X_OK) || getrandom(&step.key, sizeof step.key, 0) != sizeof step.key ||
        launch_open_lifeline(ends) || local_socket_send(ends[0], &step, sizeof step, NULL, 0) ||
        (run->daemon = fork()) < 0)
        die("start", path);
    if (run->daemon == 0) {
        launch_exec_daemon(path, ends[1], environ);
        die("start", path);
    }
    close(ends[1]);
    run->lifeline = ends[0];
}

static bool set_variable(void *context, const char *name, const char *value)
{
    (void)context;
    return (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

static _Noreturn void become_task(const struct run *run, unsigned rank)
{
    char error[CLAIM_TEXT_SIZE];
    char **command = run->options.command;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &run->original_signals, NULL);
    if (rank > 0 && !freopen("/dev/null", "r", stdin))
        die("open", "/dev/null");
    struct launch_task task = {.rank = rank, .environment = environ, .set_variable = set_variable};
    int status = EXIT_FAILURE;
    if (launch_join(run->lifeline, &run->options.settings, &task, error)) {
        execvp(command[0], command);
        status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
        snprintf(error, sizeof error, "cannot run %s: %s", command[0], strerror(errno));
        /* The other ranks have the same command. */
        if (rank > 0)
            error[0] = '\0';
    }
    if (error[0])
        fprintf(stderr, "gcomm: %s\n", error);
    _exit(status);
}

static void signal_tasks(const struct run *run, int signal_number)
{
    for (unsigned rank = 0; rank < run->options.rank_count; rank++)
        if (run->tasks[rank] > 0)
            kill(run->tasks[rank], signal_number);
}

static void take_exit(struct run *run, pid_t pid, int status)
{
    if (pid == run->daemon) {
        run->daemon = 0;
        run->daemon_status = wait_status_code(status);
        if (WIFSIGNALED(status))
            fprintf(stderr, "gcomm: gcommd %s\n", wait_status_describe(status).text);
        signal_tasks(run, SIGKILL);
    }
    for (unsigned rank = 0; rank < run->options.rank_count; rank++) {
        if (run->tasks[rank] == pid) {
            run->tasks[rank] = 0;
            run->running_count--;
            if (!run->first_failure)
                run->first_failure = wait_status_code(status);
            launch_report_exit(run->lifeline, pid, status);
        }
    }
}

static void await_tasks(struct run *run, const sigset_t *signals)
{
    while (run->running_count > 0) {
        siginfo_t info;
        int status, signal_number = sigwaitinfo(signals, &info);
        /* What the terminal sends has reached the tasks already. */
        if (signal_number > 0 && signal_number != SIGCHLD && info.si_code != SI_KERNEL)
            signal_tasks(run, signal_number);
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
            take_exit(run, pid, status);
    }
}

static void await_daemon(struct run *run)
{
    int status;
    close(run->lifeline);
    if (run->daemon && !await_readable(pidfd_of(run->daemon), DAEMON_EXIT_WAIT_MS))
        kill(run->daemon, SIGKILL);
    if (run->daemon && waitpid(run->daemon, &status, 0) > 0)
        take_exit(run, run->daemon, status);
}

/* The descriptors made later must not take the place of a standard stream. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            die("open", "/dev/null");
}

/* An outer step's MPS server stays in use, because CUDA_VISIBLE_DEVICES counts the GPUs as that server does.
 */
static void drop_outer_step(struct settings *settings)
{
    const char *name = "CUDA_MPS_PIPE_DIRECTORY", *found = getenv(name);
    char *server = found ? strdup(found) : NULL, error[SETTINGS_ERROR_SIZE];
    exported_drop();
    if (server && !getenv(name)) {
        setenv(name, server, 1);
        settings_set(settings, SETTING_MPS, "off", "an outer step", error);
    }
    free(server);
}

int run_command(int argc, char **argv)
{
    static struct run run;
    static struct install install;
    fill_closed_streams();
    signal(SIGCHLD, SIG_DFL);
    install_locate("/proc/self/exe", INSTALL_BIN, &install);
    run_options_read(argc, argv, &install, &run.options);
    drop_outer_step(&run.options.settings);

    static const int handled[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, &run.original_signals);

    orphans_adopt();
    if (!(run.tasks = calloc(run.options.rank_count, sizeof *run.tasks)))
        die("start", "the ranks");
    start_daemon(&run, install.daemon);
    for (unsigned rank = 0; rank < run.options.rank_count; rank++, run.running_count++) {
        if ((run.tasks[rank] = fork()) < 0)
            die("start", "the ranks");
        if (run.tasks[rank] == 0)
            become_task(&run, rank);
    }
    await_tasks(&run, &signals);
    await_daemon(&run);
    orphans_end(0);
    return run.daemon_status ? run.daemon_status : run.first_failure;
}
