#include "libgcomm/mpi/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>

struct position {
    int index;
    char file[PATH_MAX];
};

static int count_down(struct dl_phdr_info *library, size_t size, void *argument)
{
    struct position *position = argument;
    (void)size;
    if (position->index-- > 0)
        return false;
    snprintf(position->file, sizeof position->file, "%s", library->dlpi_name);
    return true;
}

const char *loader_file_of(const void *address)
{
    Dl_info library;
    return dladdr(address, &library) ? library.dli_fname : "";
}

/* One library at a time, since dlopen inside dl_iterate_phdr could deadlock with another thread's. */
static void *search_local_libraries(const char *name)
{
    static const char own_mark;
    static void *_Atomic last;
    void *symbol = last ? dlsym(last, name) : NULL;
    struct position position;
    for (int index = 1; !symbol && (position.index = index, dl_iterate_phdr(count_down, &position));
         index++) {
        void *library = dlopen(position.file, RTLD_LAZY | RTLD_NOLOAD);
        symbol = library ? dlsym(library, name) : NULL;
        if (symbol && loader_file_of(symbol) == loader_file_of(&own_mark))
            symbol = NULL;
        /* It stays open, and so outlives the program's dlclose. */
        if (symbol)
            last = library;
        else if (library)
            dlclose(library);
    }
    return symbol;
}

void *loader_find_function(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    return function ? function : search_local_libraries(name);
}

void *loader_find_object(const char *name)
{
    void *object = dlsym(RTLD_DEFAULT, name);
    return object ? object : search_local_libraries(name);
}
