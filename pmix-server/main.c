/* gcommd: a step's daemon. Its launcher says over the lifeline which role it has. */
#include "common/launch.h"
#include "common/local_socket.h"
#include "common/wait_status.h"
#include "pmix-server/hub/hub.h"
#include "pmix-server/keeper.h"
#include "pmix-server/node.h"
#include "pmix-server/support.h"

#include <event2/thread.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TASK_DESCRIPTORS = 10,
    OTHER_DESCRIPTORS = 100,
    /* How long the nodes get to end a failed step, before Slurm is asked to. */
    END_GRACE_MS = 3000,
};

static pid_t launcher;
static bool has_srun_succeeded;

/* This reaches tasks that no daemon can, such as those on a node without the plugin. */
static void end_step_through_srun(evutil_socket_t fd, short what, void *context)
{
    if (getppid() == launcher)
        kill(launcher, SIGTERM);
}

static void on_step_failure(void)
{
    support_timer(END_GRACE_MS, end_step_through_srun, NULL);
}

static void on_srun_end(evutil_socket_t fd, short what, void *context)
{
    int srun_status = EXIT_FAILURE;
    recv(fd, &srun_status, sizeof srun_status, 0);
    has_srun_succeeded = srun_status == EXIT_SUCCESS;
    event_base_loopbreak(support_loop);
}

static void make_room_for_descriptors(uint32_t task_count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    /* Once libpmix has started its threads, each growth of the kernel's table takes many milliseconds. */
    int highest = fcntl(LAUNCH_LIFELINE_FD, F_DUPFD, OTHER_DESCRIPTORS + TASK_DESCRIPTORS * task_count);
    support_close(&highest);
}

static bool receive_launch(struct launch_step *launch, int *listener)
{
    char host[STEP_NAME_SIZE] = "";
    ssize_t size = fcntl(LAUNCH_LIFELINE_FD, F_SETFD, FD_CLOEXEC)
                       ? -1
                       : local_socket_receive(LAUNCH_LIFELINE_FD, launch, sizeof *launch, listener, 1);
    if (size == sizeof *launch && release_is_own(&launch->release))
        return true;
    gethostname(host, sizeof host - 1);
    if (size <= 0)
        fputs("gcomm: gcommd is started by `srun --gcomm` or `gcomm run`\n", stderr);
    else
        fprintf(stderr,
                "gcomm: gcommd on %s is of gcomm " PACKAGE_VERSION
                ", but what started it is of %.*s; install gcomm again there\n",
                host, RELEASE_SIZE, launch->release.text);
    return false;
}

int main(void)
{
    static struct launch_step launch;
    int listener;
    if (!receive_launch(&launch, &listener))
        return EXIT_USAGE;
    make_room_for_descriptors(launch.local_count);
    evthread_use_pthreads();
    support_loop = support_must(event_base_new());
    link_set_key(&launch.key);

    if (launch.role == LAUNCH_HUB) {
        launcher = getppid();
        keeper_start(NULL);
        hub_start(&launch, on_step_failure);
        link_listen(listener, &hub_owner);
        support_watch(LAUNCH_LIFELINE_FD, on_srun_end, NULL);
    } else if (launch.role == LAUNCH_ALONE) {
        hub_start(&launch, NULL);
        node_start(&launch, &hub_owner);
    } else {
        node_start(&launch, NULL);
    }
    event_base_dispatch(support_loop);
    keeper_dismiss();
    return hub_finish(has_srun_succeeded);
}
