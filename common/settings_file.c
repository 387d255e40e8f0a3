#include "common/settings_file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an error number. */
static int run_reader(const char *reader, const char *path, struct settings_file *file)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return errno;
    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int error =
        posix_spawn(&pid, reader, &actions, NULL, (char *[]){(char *)reader, (char *)path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (!error) {
        if (TEMP_FAILURE_RETRY(recv(ends[0], file, sizeof *file, MSG_WAITALL)) != sizeof *file ||
            !release_is_own(&file->release))
            error = EPROTO;
        /* Another release may have more to write. */
        shutdown(ends[0], SHUT_RD);
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    }
    close(ends[0]);
    return error;
}

const char *settings_file_path(const struct install *install)
{
    const char *path = getenv(SETTINGS_FILE_VARIABLE);
    return path && *path ? path : install->conf;
}

static bool read_path(struct settings *settings, const struct install *install, const char *path, char *error)
{
    if (path == install->conf && access(path, F_OK) && errno == ENOENT)
        return true;
    struct settings_file file = {0};
    int failure = run_reader(install->conf_reader, path, &file);
    if (failure) {
        snprintf(error, SETTINGS_ERROR_SIZE, "cannot run %.800s: %s; install gcomm again",
                 install->conf_reader, strerror(failure));
        return false;
    }
    for (int id = 0; id < SETTING_COUNT; id++)
        if (!settings->values[id][0])
            memcpy(settings->values[id], file.settings.values[id], SETTING_VALUE_SIZE);
    memcpy(error, file.error, SETTINGS_ERROR_SIZE);
    return !file.error[0];
}

bool settings_read_file(struct settings *settings, const struct install *install, char *error)
{
    return read_path(settings, install, settings_file_path(install), error);
}

/* A glance, which may err only towards true if the file can be read. */
static bool may_set_enable(const char *path, bool to_never)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    bool may = false;
    while (!may && getline(&line, &capacity, file) >= 0) {
        line[strcspn(line, "#;")] = '\0';
        may = strcasestr(line, settings_table[SETTING_ENABLE].key) && !strcasestr(line, "off") &&
              (strcasestr(line, "never") != NULL) == to_never;
    }
    free(line);
    fclose(file);
    return may;
}

bool settings_file_may_enable(const struct install *install)
{
    return may_set_enable(settings_file_path(install), false);
}

bool settings_file_forbids(const struct install *install)
{
    struct settings site = {0};
    char error[SETTINGS_ERROR_SIZE];
    if (may_set_enable(install->conf, true))
        read_path(&site, install, install->conf, error);
    return settings_is(&site, SETTING_ENABLE, "never");
}
