#include "tools/doctor/slurm.h"

#include "tools/capture.h"
#include "tools/doctor/findings.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CONFIGLESS_CONF "/run/slurm/conf/slurm.conf"

struct slurm slurm_ask(void)
{
    struct slurm slurm = {0};
    struct capture version = capture_run((char *[]){"scontrol", "--version", NULL});
    struct capture config = capture_run((char *[]){"scontrol", "show", "config", NULL});
    char *number = version.output + strcspn(version.output, "0123456789"), *rest;
    slurm.release = strtoul(number, &rest, 10) << 8;
    slurm.release |= *rest ? strtoul(rest + 1, NULL, 10) : 0;
    if (version.start_error == ENOENT) {
        findings_add(NOTE, "Slurm",
                     "there is no scontrol, so only `gcomm run` is checked; put Slurm's commands on PATH");
    } else if (!capture_is_good(&config)) {
        findings_add(PROBLEM, "Slurm", "%s; mend Slurm first, as `scontrol ping` shows",
                     capture_describe(&config, "scontrol"));
    } else {
        findings_add(FINE, "Slurm", "release %.*s", (int)strcspn(number, "\n"), number);
        slurm.config = capture_must(strdup(config.output));
    }
    capture_release(&version);
    capture_release(&config);
    return slurm;
}

struct slurm_text slurm_setting(const struct slurm *slurm, const char *key)
{
    struct slurm_text value = {""};
    size_t length = strlen(key);
    for (const char *line = slurm->config; line && (line = strchr(line, '\n')); line++) {
        if (strncmp(line + 1, key, length) != 0 || line[1 + length] != ' ')
            continue;
        const char *start = line + 1 + length + strspn(line + 1 + length, " =");
        if (strncmp(start, "(null", strlen("(null")) != 0)
            snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(start, "\n"), start);
    }
    return value;
}

/* scontrol gives the controller's path. */
struct slurm_text slurm_file(const struct slurm *slurm, const char *name)
{
    struct slurm_text conf = slurm_setting(slurm, "SLURM_CONF"), path;
    const char *own = getenv("SLURM_CONF");
    if (own || (access(conf.text, F_OK) && !access(CONFIGLESS_CONF, F_OK)))
        snprintf(conf.text, sizeof conf.text, "%s", own ? own : CONFIGLESS_CONF);
    snprintf(path.text, sizeof path.text, "%s%s%s", *name == '/' ? "" : dirname(conf.text),
             *name == '/' ? "" : "/", name);
    return path;
}

bool slurm_read_lines(const char *path,
                      void (*visit)(const char *path, int number, char *line, void *context), void *context)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    if (!file)
        return false;
    for (int number = 1; getline(&line, &capacity, file) >= 0; number++) {
        line[strcspn(line, "#\r\n")] = '\0';
        visit(path, number, line, context);
    }
    free(line);
    fclose(file);
    return true;
}
