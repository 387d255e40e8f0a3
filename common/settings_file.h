/* Reads gcomm.conf through the gcomm-conf program, so that the caller links to no parser. */
#pragma once

#include "common/install.h"
#include "common/release.h"
#include "common/settings.h"

#define SETTINGS_FILE_VARIABLE "GCOMM_CONF"

/* What gcomm-conf writes to its standard output. */
struct settings_file {
    struct release release;
    struct settings settings;        /* from the good lines */
    char error[SETTINGS_ERROR_SIZE]; /* about the first bad one */
};

const char *settings_file_path(const struct install *install);

/* Fills what is not set yet, from the good lines even if it returns false for a bad one. */
bool settings_read_file(struct settings *settings, const struct install *install, char *error);

/* False only if the file cannot say `enable = on`. This spares jobs without gcomm the start of a program. */
bool settings_file_may_enable(const struct install *install);

/* Whether the site's own file says `enable = never`, which neither a user's settings nor a user's file
 * outrank. */
bool settings_file_forbids(const struct install *install);
