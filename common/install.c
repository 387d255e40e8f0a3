#include "common/install.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Cuts the first name off `*path`, and returns its length. */
static size_t take_name(const char **path)
{
    *path += strspn(*path, "/");
    size_t length = strcspn(*path, "/");
    *path += length;
    return length;
}

static void cut_last_name(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

/* Walks from `own_file`'s folder as one would from `folder` to `target`. */
static void follow(const char *own_file, const char *folder, const char *target, char *path)
{
    for (;;) {
        const char *folder_rest = folder, *target_rest = target;
        size_t length = take_name(&folder_rest);
        if (!length || take_name(&target_rest) != length ||
            memcmp(folder_rest - length, target_rest - length, length) != 0)
            break;
        folder = folder_rest;
        target = target_rest;
    }
    if (!realpath(own_file, path))
        snprintf(path, PATH_MAX, "%s", own_file);
    do
        cut_last_name(path);
    while (take_name(&folder));
    strncat(path, target, PATH_MAX - strlen(path) - 1);
}

void install_locate(const char *own_file, const char *configured_folder, struct install *install)
{
    follow(own_file, configured_folder, INSTALL_LIBEXEC "/gcommd", install->daemon);
    follow(own_file, configured_folder, INSTALL_LIBEXEC "/gcomm-conf", install->conf_reader);
    follow(own_file, configured_folder, INSTALL_SYSCONF "/gcomm.conf", install->conf);
    follow(own_file, configured_folder, INSTALL_PLUGIN "/" INSTALL_PLUGIN_FILE, install->plugin);
    follow(own_file, configured_folder, INSTALL_PKGLIB, install->libraries);
}
