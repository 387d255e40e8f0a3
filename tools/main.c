/* The gcomm command. */
#include "common/wait_status.h"
#include "tools/bench/bench.h"
#include "tools/doctor/doctor.h"
#include "tools/plan.h"
#include "tools/run.h"
#include "tools/status/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", run_command, "Start ranks on this machine, without Slurm"},
    {"plan", plan_command, "Show where ranks would be placed on a node"},
    {"status", status_command, "Show what a job's ranks are doing, and who waits for whom"},
    {"doctor", doctor_command, "Check this node, and say how to mend what is wrong"},
    {"bench", bench_command, "Time collectives, and check their results"},
};

static const struct command *const commands_end = commands + sizeof commands / sizeof *commands;

static void print_usage(FILE *stream)
{
    fputs("usage: gcomm COMMAND [ARGUMENT...]\n       gcomm --version\n\n", stream);
    for (const struct command *command = commands; command < commands_end; command++)
        fprintf(stream, "  %-8s%s\n", command->name, command->summary);
    fputs("\n`gcomm COMMAND --help` says more.\n", stream);
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : "";
    for (const struct command *command = commands; command < commands_end; command++)
        if (strcmp(word, command->name) == 0)
            return command->run(argc - 1, argv + 1);
    if (strcmp(word, "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (argc > 1)
        fprintf(stderr, "gcomm: '%s' is not a command\n", word);
    print_usage(stderr);
    return EXIT_USAGE;
}
