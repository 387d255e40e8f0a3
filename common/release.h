/* All parts of a step must be of one release of gcomm. Each says its own first, in a form that no release
 * changes. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum {
    RELEASE_SIZE = 32,
};

struct release {
    char text[RELEASE_SIZE]; /* another's may lack its terminator */
};

#define RELEASE_OWN     \
    {                   \
        PACKAGE_VERSION \
    }

extern const struct release release_own;

static inline bool release_is_own(const struct release *release)
{
    return strncmp(release->text, release_own.text, RELEASE_SIZE) == 0;
}
