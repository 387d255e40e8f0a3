#include "common/release.h"

const struct release release_own = RELEASE_OWN;
