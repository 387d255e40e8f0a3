#include "common/exported.h"

#include <stdlib.h>
#include <string.h>

/* FNV-1a. */
uint32_t exported_hash(const char *value)
{
    uint32_t hash = 2166136261U;
    for (; *value; value++)
        hash = (hash ^ (uint8_t)*value) * 16777619U;
    return hash;
}

static void drop_preload(char *entries, const char *unwanted)
{
    for (char *at = entries; *at; at += strspn(at, PRELOAD_SEPARATORS)) {
        size_t length = strcspn(at, PRELOAD_SEPARATORS);
        if (length == strlen(unwanted) && strncmp(at, unwanted, length) == 0) {
            const char *rest = at + length + (at[length] != '\0');
            memmove(*rest || at == entries ? at : at - 1, rest, strlen(rest) + 1);
            return;
        }
        at += length;
    }
}

static void drop_preloads(void)
{
    const char *added = getenv(EXPORTED_PRELOADS_VARIABLE), *all = getenv("LD_PRELOAD");
    char *copy = added ? strdup(added) : NULL, *kept = copy && all ? strdup(all) : NULL;
    for (char *rest = copy; kept && rest;)
        drop_preload(kept, strsep(&rest, PRELOAD_SEPARATORS));
    if (kept && *kept)
        setenv("LD_PRELOAD", kept, 1);
    else if (kept)
        unsetenv("LD_PRELOAD");
    free(kept);
    free(copy);
}

void exported_drop(void)
{
    drop_preloads();
    const char *list = getenv(EXPORTED_VARIABLE);
    if (!list)
        return;
    char *copy = strdup(list), *rest = copy;
    while (rest) {
        char *hash = strsep(&rest, " ");
        const char *name = strsep(&hash, ":"), *value = getenv(name);
        if (hash && value && exported_hash(value) == strtoul(hash, NULL, 16))
            unsetenv(name);
    }
    free(copy);
    unsetenv(EXPORTED_VARIABLE);
}
