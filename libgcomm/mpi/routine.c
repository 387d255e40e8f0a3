#include "libgcomm/mpi/routine.h"

#include "libgcomm/mpi/loader.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static signed char find_from(const char *signature, int start, const char *letters)
{
    const char *found = start < 0 ? NULL : strpbrk(signature + start, letters);
    return (signed char)(found ? found - signature : -1);
}

static struct places find_places(const char *signature, const char *letters)
{
    struct places places = {.buffer = find_from(signature, 0, letters)};
    places.count = find_from(signature, places.buffer, "cC");
    places.type = find_from(signature, places.buffer, "tT");
    places.displacements = find_from(signature, places.buffer, "DA");
    if (places.displacements > places.type)
        places.displacements = -1;
    return places;
}

bool routine_bind(struct routine *routine)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *plain = loader_find_function(routine_name(routine));
    /* A serial stand-in for MPI has no profiling interface. */
    void *profiled = loader_find_function(routine->name), *function = profiled ? profiled : plain;
    bool is_narrowed = !function && routine->is_large;
    if (is_narrowed) {
        char name[100];
        snprintf(name, sizeof name, "%.*s", (int)(strlen(routine->name) - strlen("_c")), routine->name);
        function = loader_find_function(name);
    }
    if (!function || (is_narrowed && !abi_load()))
        return false;
    bool is_known = abi_load(), is_wrapped = plain && loader_file_of(plain) != loader_file_of(function);
    pthread_mutex_lock(&lock);
    if (!routine->is_bound) {
        routine->function = function;
        routine->is_narrowed = is_narrowed;
        routine->profiler = is_wrapped ? plain : NULL;
        routine->places[SEND] = find_places(routine->signature, "s");
        routine->places[RECV] = find_places(routine->signature, "rb");
        if (!is_known)
            routine->mode = MODE_FOREIGN;
        routine->is_bound = true;
    }
    pthread_mutex_unlock(&lock);
    return true;
}

word *routine_find(const struct routine *routine, word *arguments, char letter)
{
    const char *found = strchr(routine->signature, letter);
    return found ? &arguments[found - routine->signature] : NULL;
}
