#include "tools/capture.h"

#include "common/await.h"
#include "common/pidfd.h"
#include "common/wait_status.h"

#include <err.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    COMMAND_MS = 30000,
};

void *capture_must(void *allocated)
{
    if (!allocated)
        errx(EXIT_FAILURE, "out of memory");
    return allocated;
}

char *capture_read_file(int file)
{
    struct stat status;
    if (fstat(file, &status))
        err(EXIT_FAILURE, "cannot read an answer");
    char *text = capture_must(calloc(status.st_size + 1, 1));
    if (pread(file, text, status.st_size, 0) < 0)
        err(EXIT_FAILURE, "cannot read an answer");
    close(file);
    return text;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static char **copy_plain_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **plain = capture_must(calloc(count + 1, sizeof *plain)), **next = plain;
    for (char **entry = environ; *entry; entry++)
        if (starts_with(*entry, "SLURM_CONF") ||
            !(starts_with(*entry, "SLURM_") || starts_with(*entry, "SRUN_") ||
              starts_with(*entry, "SQUEUE_")))
            *next++ = *entry;
    return plain;
}

struct capture capture_run(char *const *command)
{
    int output = memfd_create("output", MFD_CLOEXEC), errors = memfd_create("errors", MFD_CLOEXEC);
    char **environment = copy_plain_environment();
    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    struct capture capture = {.start_error =
                                  posix_spawnp(&pid, command[0], &actions, NULL, command, environment)};
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    if (!capture.start_error) {
        int pidfd = pidfd_of(pid);
        if (!await_readable(pidfd, COMMAND_MS))
            kill(pid, SIGKILL);
        close(pidfd);
        waitpid(pid, &capture.wait_status, 0);
    }
    capture.output = capture_read_file(output);
    capture.errors = capture_read_file(errors);
    return capture;
}

const char *capture_describe(const struct capture *capture, const char *name)
{
    static char text[500];
    if (capture->start_error)
        snprintf(text, sizeof text, "cannot run %s: %s", name, strerror(capture->start_error));
    else
        snprintf(text, sizeof text, "%s %s: %.*s", name, wait_status_describe(capture->wait_status).text,
                 (int)strcspn(capture->errors, "\n"), capture->errors);
    return text;
}

void capture_release(struct capture *capture)
{
    free(capture->output);
    free(capture->errors);
}
