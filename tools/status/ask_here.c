#include "tools/status/ask_here.h"

#include "common/local_socket.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Longer than gcommd keeps a caller. */
    ANSWER_SECONDS = 12,
};

static _Noreturn void give_up(int signal_number)
{
    static const char text[] =
        "gcomm: the step's gcommd does not answer; if the job is suspended, resume it first\n";
    (void)signal_number;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    _exit(EXIT_FAILURE);
}

static bool is_wanted(const char *label, const char *wanted)
{
    size_t length = wanted ? strlen(wanted) : 0;
    return !wanted || (strncmp(label, wanted, length) == 0 && (!label[length] || label[length] == '.'));
}

/* Another user's socket is passed over, and so is that of a step which is just ending. */
static void ask(const char *name, const char *label, struct steps *steps)
{
    struct status_answer answer = {0};
    int file = -1;
    time_t start = time(NULL);
    alarm(ANSWER_SECONDS);
    int daemon = local_socket_connect(name);
    ssize_t size = daemon < 0 ? 0 : local_socket_receive(daemon, &answer, sizeof answer, &file, 1);
    alarm(0);
    if (daemon >= 0)
        close(daemon);
    if (size <= 0 && time(NULL) - start > ANSWER_SECONDS / 2)
        give_up(0);
    if (size > 0 && (answer.version != STATUS_VERSION || file < 0))
        errx(EXIT_FAILURE, "step %s runs another release of gcomm; use that release's command", label);
    if (size > 0)
        steps_add(steps, label, capture_read_file(file));
}

void ask_here(const char *wanted, struct steps *steps)
{
    static const char mark[] = " @" STATUS_SOCKET_PREFIX;
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets)
        err(EXIT_FAILURE, "cannot list this host's sockets in /proc/net/unix");
    signal(SIGALRM, give_up);
    char line[512], label[STATUS_LABEL_SIZE];
    while (fgets(line, sizeof line, sockets)) {
        line[strcspn(line, "\n")] = '\0';
        const char *found = strstr(line, mark);
        if (!found)
            continue;
        const char *rest = found + strlen(mark);
        snprintf(label, sizeof label, "%.*s", (int)strcspn(rest, "/"), rest);
        if (is_wanted(label, wanted) && !steps_have(steps, label))
            ask(found + strlen(" @"), label, steps);
    }
    fclose(sockets);
}
