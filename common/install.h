/* Finds the installed files from one of them, so that a prefix still works after it was moved. */
#pragma once

#include <limits.h>

#define INSTALL_PLUGIN_FILE "spank_gcomm.so"

/* In that file, followed by gcomm's version and SLURM_VERSION_NUMBER, so that nobody need load it to know. */
#define INSTALL_PLUGIN_MARK "spank_gcomm was built as "

struct install {
    char daemon[PATH_MAX];
    char conf_reader[PATH_MAX];
    char conf[PATH_MAX];
    char plugin[PATH_MAX];
    char libraries[PATH_MAX]; /* the folder of those that stand in for another product's */
};

/* `own_file` is where the caller is now, and `configured_folder` where configure meant it to be. */
void install_locate(const char *own_file, const char *configured_folder, struct install *install);
