#include "tools/status/ask_slurm.h"

#include "common/hostlist.h"
#include "common/wait_status.h"
#include "tools/status/ask_here.h"

#include <ctype.h>
#include <err.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* A node's daemon ends with its last task, and a step without gcomm has none at all. */
    MOST_NODES_ASKED = 4,
};

/* Why no step has answered. */
static char cause[600];

__attribute__((format(printf, 1, 2))) static void note_cause(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
}

/* Returns the command's output, which the caller frees, or NULL. */
static char *run(char *const *command)
{
    struct capture capture = capture_run(command);
    char *output = capture_is_good(&capture) ? capture_must(strdup(capture.output)) : NULL;
    if (!output && (capture.start_error || wait_status_code(capture.wait_status) != ASK_SLURM_NOT_HERE))
        note_cause("%s%s", capture_describe(&capture, command[0]),
                   capture.start_error ? "; ask on a host with Slurm's commands" : "");
    capture_release(&capture);
    return output;
}

struct search {
    const char *job;
    char label[STATUS_LABEL_SIZE];
    struct steps *steps;
    int asked_count;
};

static void ask_node(const char *node, void *context)
{
    struct search *search = context;
    if (steps_have(search->steps, search->label) || search->asked_count++ >= MOST_NODES_ASKED)
        return;
    char *self = capture_must(realpath("/proc/self/exe", NULL));
    char *rows = run((char *[]){"srun",
                                "--jobid",
                                (char *)search->job,
                                "--nodelist",
                                (char *)node,
                                "--overlap",
                                "--nodes=1",
                                "--ntasks=1",
                                "--cpus-per-task=1",
                                "--gres=none",
                                "--mpi=none",
                                "--gcomm=off",
                                "--immediate=10",
                                "--input=none",
                                "--chdir=/",
                                "--job-name=gcomm-status",
                                self,
                                "status",
                                ("--" ASK_SLURM_OPTION),
                                search->label,
                                NULL});
    if (rows)
        steps_add(search->steps, search->label, rows);
    free(self);
}

/* The caller frees the lines. */
static char *list(const char *job, const char *what, const char *format)
{
    char *lines = run((char *[]){"squeue", "--noheader", "--jobs", (char *)job, "--format", (char *)format,
                                 (char *)what, NULL});
    return lines ? lines : capture_must(strdup(""));
}

static void ask_steps(const char *job, const char *wanted, struct steps *steps)
{
    char *lines = list(job, "--steps", "%i %N"), *rest = NULL;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        strsep(&line, ".");
        const char *step = strsep(&line, " ");
        if (!line || !isdigit((unsigned char)*step) || (wanted && strcmp(step, wanted) != 0))
            continue;
        struct search search = {job, .steps = steps};
        snprintf(search.label, sizeof search.label, "%s.%lu", job, strtoul(step, NULL, 10));
        ask_here(search.label, steps);
        hostlist_visit(line, ask_node, &search);
    }
    free(lines);
}

/* An array or a heterogeneous job is several, each with a number of its own. */
void ask_slurm(const char *job, const char *step, struct steps *steps)
{
    char *lines = list(job, "--states=all", "%A %U %u %T"), *rest = NULL;
    if (!*lines && (!*cause || strstr(cause, "Invalid job id")))
        note_cause("Slurm knows no job %s; `squeue --me` lists yours", job);
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *number = strsep(&line, " "), *uid = strsep(&line, " "), *user = strsep(&line, " ");
        if (!line)
            continue;
        if (strtoul(uid, NULL, 10) != geteuid()) {
            note_cause("job %s belongs to %s; only its owner may see its status", job, user);
        } else if (strcmp(line, "RUNNING") != 0) {
            note_cause("job %s is not running: its state is %s", job, line);
        } else {
            note_cause("job %s has no running step%s%s that uses gcomm; `squeue --steps` lists its steps",
                       job, step ? " " : "", step ? step : "");
            ask_steps(number, step, steps);
        }
    }
    free(lines);
    if (!steps->count)
        errx(EXIT_FAILURE, "%s", cause);
}
