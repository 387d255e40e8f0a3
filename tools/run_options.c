#include "tools/run_options.h"

#include "common/launch.h"
#include "common/settings_file.h"
#include "common/wait_status.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_SETTING_CODE = 256,
};

static bool is_option(enum setting_id id)
{
    return settings_table[id].flag && id != SETTING_ENABLE;
}

static _Noreturn void print_help(void)
{
    puts("usage: gcomm run -n N [OPTION...] [--] COMMAND [ARGUMENT...]\n\n"
         "Runs N ranks of COMMAND on this machine, placed and connected as `srun --gcomm` would.\n\n"
         "  -n, --ranks=N\n      The number of ranks.");
    for (int id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &settings_table[id];
        if (is_option(id))
            printf(setting->kind == SETTING_SWITCH ? "  --%s[=%s]\n      %s\n" : "  --%s=%s\n      %s\n",
                   setting->flag, setting->syntax, setting->help);
    }
    exit(EXIT_SUCCESS);
}

static _Noreturn void refuse(const char *error)
{
    fprintf(stderr, "gcomm: %s\n", error);
    exit(EXIT_USAGE);
}

static unsigned read_rank_count(const char *text)
{
    char *end, error[200];
    long count = strtol(text, &end, 10);
    if (!*end && count >= 1 && count <= LAUNCH_MAX_LOCAL_RANKS)
        return count;
    snprintf(error, sizeof error, "-n: '%.80s' is not valid; use a whole number from 1 to %d", text,
             LAUNCH_MAX_LOCAL_RANKS);
    refuse(error);
}

void run_options_read(int argc, char **argv, const struct install *install, struct run_options *options)
{
    struct option known[SETTING_COUNT + 3] = {{"ranks", required_argument, NULL, 'n'},
                                              {"help", no_argument, NULL, 'h'}};
    for (int id = 0, count = 2; id < SETTING_COUNT; id++) {
        int argument = settings_table[id].kind == SETTING_SWITCH ? optional_argument : required_argument;
        if (is_option(id))
            known[count++] =
                (struct option){settings_table[id].flag, argument, NULL, FIRST_SETTING_CODE + id};
    }
    char error[SETTINGS_ERROR_SIZE];
    for (int code, at = optind; (code = getopt_long(argc, argv, "+:n:h", known, NULL)) != -1; at = optind) {
        if (code == 'h') {
            print_help();
        } else if (code == 'n') {
            options->rank_count = read_rank_count(optarg);
        } else if (code < FIRST_SETTING_CODE) {
            snprintf(error, sizeof error, "'%.80s' %s; see `gcomm run --help`", argv[at],
                     code == ':' ? "needs a value" : "is not an option");
            refuse(error);
        } else if (!settings_set_flag(&options->settings, code - FIRST_SETTING_CODE, optarg, error)) {
            refuse(error);
        }
    }
    if (!options->rank_count || optind == argc)
        refuse("say how many ranks of what to run, as in `gcomm run -n 4 ./app`");
    options->command = argv + optind;
    if (!settings_read_variables(&options->settings, error) ||
        !settings_read_file(&options->settings, install, error))
        refuse(error);
}
