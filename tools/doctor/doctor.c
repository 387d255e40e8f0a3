#include "tools/doctor/doctor.h"

#include "common/settings_file.h"
#include "common/wait_status.h"
#include "tools/capture.h"
#include "tools/doctor/checks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char help[] =
    "usage: gcomm doctor [--quiet]\n\n"
    "Checks this node, and gives the fix for each finding. It changes nothing, and exits with 1 for a "
    "problem.\n"
    "To check nodes as jobs find them, with their limits and their GPUs:\n\n"
    "    srun --nodes=N --ntasks-per-node=1 --exclusive --gpus-per-node=G gcomm doctor --quiet\n\n"
    "  -q, --quiet  Leave out what is in order.\n";

static bool check_settings(const struct install *install, struct settings *settings)
{
    char error[SETTINGS_ERROR_SIZE];
    bool are_good = settings_read_variables(settings, error) && settings_read_file(settings, install, error);
    if (are_good)
        findings_add(FINE, "settings", "gcomm is %s",
                     settings_file_forbids(install)                ? "off for all jobs"
                     : settings_is(settings, SETTING_ENABLE, "on") ? "on for all jobs"
                                                                   : "on for jobs that ask for it");
    else
        findings_add(PROBLEM, "settings", "%s", error);
    const char *path = settings_file_path(install);
    struct stat status;
    if (stat(path, &status) == 0 && !(status.st_mode & S_IROTH))
        findings_add(NOTE, "settings", "not every user can read the settings; run `chmod o+r %s`", path);
    return are_good;
}

/* Only a real step shows that gcommd finds its libraries, the topology and a folder for PMIx. */
static void check_daemon(void)
{
    char *self = capture_must(realpath("/proc/self/exe", NULL));
    struct capture step =
        capture_run((char *[]){self, "run", "-n1", "--gcomm-mps=off", "--gcomm-report=off",
                               "--gcomm-transport=auto", "--", "sh", "-c", "echo \"$PMIX_VERSION\"", NULL});
    int version_length = (int)strcspn(step.output, "\n");
    if (!capture_is_good(&step))
        findings_add(PROBLEM, "gcommd", "%s", capture_describe(&step, "a trial step"));
    else if (*step.errors)
        findings_add(NOTE, "gcommd", "a trial step said: %.*s", (int)strcspn(step.errors, "\n"), step.errors);
    else if (version_length)
        findings_add(FINE, "gcommd", "runs a step, and serves PMIx %.*s", version_length, step.output);
    else
        findings_add(NOTE, "gcommd", "serves no PMIx, which Open MPI needs; set pmix = on");
    capture_release(&step);
    free(self);
}

int doctor_command(int argc, char **argv)
{
    static struct install install;
    static struct settings settings;
    bool is_quiet = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            return fputs(help, stdout) < 0;
        if (!(is_quiet = strcmp(argv[i], "--quiet") == 0 || strcmp(argv[i], "-q") == 0)) {
            fprintf(stderr, "gcomm: '%s' is not an option; see `gcomm doctor --help`\n", argv[i]);
            return EXIT_USAGE;
        }
    }
    const char *local_task = getenv("SLURM_LOCALID");
    if (local_task && strcmp(local_task, "0") != 0)
        return EXIT_SUCCESS;
    install_locate("/proc/self/exe", INSTALL_BIN, &install);
    findings_begin(is_quiet);
    struct slurm slurm = slurm_ask();
    if (slurm.config)
        check_plugin(&slurm, &install);
    if (check_settings(&install, &settings))
        check_daemon();
    check_gpus(&slurm);
    check_tcp(&settings);
    check_rdma(&slurm, &settings);
    free(slurm.config);
    return findings_print();
}
