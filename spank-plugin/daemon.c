/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
#include "spank-plugin/daemon.h"

#include "common/await.h"
#include "common/local_socket.h"
#include "common/pidfd.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    COMPLAINT_SIZE = 4096,
};

struct user {
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
};

/* A socket pair that holds one descriptor for all hooks: the daemon's end of the lifeline, and then its
 * pidfd. */
static int locker[2] = {-1, -1};
static int complaint = -1;

static bool lock_away(int fd)
{
    return fd >= 0 && local_socket_send(locker[0], "", 1, &fd, 1) == 0;
}

int daemon_prepare(const struct launch_step *step)
{
    int lifeline[2];
    complaint = memfd_create("gcommd's errors", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (complaint < 0 || ftruncate(complaint, COMPLAINT_SIZE) || fcntl(complaint, F_ADD_SEALS, F_SEAL_GROW) ||
        launch_open_lifeline(locker) || launch_open_lifeline(lifeline) ||
        local_socket_send(lifeline[0], step, sizeof *step, NULL, 0) || !lock_away(lifeline[1]))
        return -1;
    close(lifeline[1]);
    return lifeline[0];
}

/* Slurm has changed only the effective ids so far. It also shields itself from the out-of-memory killer. */
static bool become_user(const struct user *user)
{
    if (getuid() == 0) {
        if (seteuid(0) || setgroups(user->group_count, user->groups))
            return false;
        int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
        if (score >= 0 && write(score, "0", 1) < 0)
            close(score);
    }
    return setresgid(user->gid, user->gid, user->gid) == 0 && setresuid(user->uid, user->uid, user->uid) == 0;
}

static _Noreturn void become_daemon(const char *path, int lifeline, const struct user *user)
{
    /* Where slurmd finds programs and libraries; nothing of the user's. */
    char *environment[3] = {0};
    int count = 0;
    for (char **entry = environ; *entry && count < 2; entry++)
        if (strncmp(*entry, "PATH=", strlen("PATH=")) == 0 ||
            strncmp(*entry, "LD_LIBRARY_PATH=", strlen("LD_LIBRARY_PATH=")) == 0)
            environment[count++] = *entry;

    int null = open("/dev/null", O_RDWR);
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
        dup2(complaint, STDERR_FILENO) >= 0 && chdir("/") == 0 && become_user(user))
        launch_exec_daemon(path, lifeline, environment);
    _exit(EXIT_FAILURE);
}

/* gcommd is a grandchild, because proctrack/linuxproc would kill a child along with the tasks, before it had
 * cleaned up. */
static bool fork_daemon(const char *path, int lifeline, const struct user *user)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        pid_t daemon = fork();
        if (daemon == 0)
            become_daemon(path, lifeline, user);
        _exit(daemon > 0 && lock_away(pidfd_of(daemon)) ? 0 : errno);
    }
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child &&
           (errno = WEXITSTATUS(status)) == 0;
}

bool daemon_start(spank_t spank, const char *path)
{
    struct user user;
    int lifeline;
    local_socket_receive(locker[1], &(char){0}, 1, &lifeline, 1);
    errno = EINVAL;
    bool has_started =
        spank_get_item(spank, S_JOB_UID, &user.uid) == ESPANK_SUCCESS &&
        spank_get_item(spank, S_JOB_GID, &user.gid) == ESPANK_SUCCESS &&
        spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &user.groups, &user.group_count) == ESPANK_SUCCESS &&
        faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 && fork_daemon(path, lifeline, &user);
    if (lifeline >= 0)
        close(lifeline);
    return has_started;
}

bool daemon_ends_within(int milliseconds)
{
    int pidfd = local_socket_peek_descriptor(locker[1]);
    if (pidfd < 0)
        return true;
    bool has_ended = await_readable(pidfd, milliseconds);
    close(pidfd);
    return has_ended;
}

void daemon_kill(void)
{
    int pidfd = local_socket_peek_descriptor(locker[1]);
    if (pidfd < 0)
        return;
    pidfd_signal(pidfd, SIGKILL);
    close(pidfd);
}

bool daemon_read_complaint(char *text, size_t size)
{
    ssize_t length = pread(complaint, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return *text;
}
