#pragma once

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum {
    EXIT_USAGE = 2,
};

/* As a shell reports it. */
static inline int wait_status_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

struct wait_status_text {
    char text[40];
};

/* "exited with status 3", or "was killed by SIGKILL". */
static inline struct wait_status_text wait_status_describe(int status)
{
    struct wait_status_text described;
    if (!WIFSIGNALED(status))
        snprintf(described.text, sizeof described.text, "exited with status %d", WEXITSTATUS(status));
    else if (sigabbrev_np(WTERMSIG(status)))
        snprintf(described.text, sizeof described.text, "was killed by SIG%s",
                 sigabbrev_np(WTERMSIG(status)));
    else
        snprintf(described.text, sizeof described.text, "was killed by signal %d", WTERMSIG(status));
    return described;
}
