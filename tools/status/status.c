#include "tools/status/status.h"

#include "common/wait_status.h"
#include "tools/status/ask_here.h"
#include "tools/status/ask_slurm.h"
#include "tools/status/print.h"

#include <err.h>
#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: gcomm status [--json] [JOB[.STEP] | run.PID]\n\n"
    "Shows each rank's node, binding and call, and for whom it waits. Only a job's owner may ask.\n\n"
    "  JOB[.STEP]  A Slurm job's steps, or one of them, from any host that has Slurm's commands.\n"
    "  run.PID     The `gcomm run` with that process id.\n"
    "  (neither)   All your steps that have their srun, their `gcomm run` or a rank on this host.\n"
    "  --json      JSON in place of the tables.\n";

struct options {
    char *wanted;
    bool is_json, is_rows;
};

static void check_name(const char *name)
{
    regex_t valid;
    regcomp(&valid, "^(run|[0-9]{1,10}([_+][0-9]{1,7})?)(\\.[0-9]{1,10})?$", REG_EXTENDED | REG_NOSUB);
    if (regexec(&valid, name, 0, NULL, 0))
        errx(EXIT_USAGE,
             "'%.80s' is not valid; name a job, a step or a run, such as 1234, 1234.0 or run.5678", name);
    regfree(&valid);
}

static struct options read_options(int argc, char **argv)
{
    static const struct option known[] = {{"json", no_argument, NULL, 'j'},
                                          {ASK_SLURM_OPTION, no_argument, NULL, 'r'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct options options = {0};
    for (int code, at = optind; (code = getopt_long(argc, argv, "-:h", known, NULL)) != -1; at = optind) {
        if (code == 'h') {
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        }
        if (code == '?')
            errx(EXIT_USAGE, "'%.80s' is not an option; see `gcomm status --help`", argv[at]);
        if (code == 1 && options.wanted)
            errx(EXIT_USAGE, "name one job at a time; see `gcomm status --help`");
        if (code == 1)
            check_name(options.wanted = optarg);
        options.is_json |= code == 'j';
        options.is_rows |= code == 'r';
    }
    return options;
}

static void ask_elsewhere(char *wanted, struct steps *steps)
{
    if (!wanted || *wanted == 'r') {
        if (!steps->count)
            errx(EXIT_FAILURE, "you have no %s on this host; name a job, or ask where `gcomm run` runs",
                 wanted ? wanted : "gcomm step");
        return;
    }
    const char *job = strsep(&wanted, ".");
    if (!wanted || !steps->count)
        ask_slurm(job, wanted, steps);
}

static int compare_labels(const void *left, const void *right)
{
    return strverscmp(((const struct step_status *)left)->label, ((const struct step_status *)right)->label);
}

int status_command(int argc, char **argv)
{
    static struct steps steps;
    struct options options = read_options(argc, argv);
    ask_here(options.wanted, &steps);
    if (options.is_rows && !steps.count)
        return ASK_SLURM_NOT_HERE;
    if (options.is_rows) {
        fputs(steps.all[0].rows, stdout);
    } else {
        ask_elsewhere(options.wanted, &steps);
        qsort(steps.all, steps.count, sizeof *steps.all, compare_labels);
        (options.is_json ? print_status_json : print_status_tables)(&steps);
    }
    if (fflush(stdout) || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the status");
    return EXIT_SUCCESS;
}
