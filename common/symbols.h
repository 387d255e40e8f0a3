/* Fills a table of functions from a library that was opened at run time. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

/* A list of them ends with one of zeros. */
struct symbol {
    const char *name;
    void **address;
};

/* For a member that has its function's name. Called from a macro, it gets the name as headers have renamed
 * it. */
#define SYMBOL_ROW(table, member) {#member, (void **)&(table).member},

/* Returns NULL, or the name of the first that is missing, which dlerror describes. */
static inline const char *symbols_find(void *library, const struct symbol *symbols)
{
    while (symbols->name && (*symbols->address = dlsym(library, symbols->name)))
        symbols++;
    return symbols->name;
}
