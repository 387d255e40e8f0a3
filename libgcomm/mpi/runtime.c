#include "libgcomm/mpi/runtime.h"

#include "common/symbols.h"
#include "libgcomm/base/error.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct runtime runtime;

static char failure[300];

static void load(void)
{
#define RUNTIME_ROW(name) SYMBOL_ROW(runtime, name)
    static const struct symbol symbols[] = {RUNTIME_FUNCTIONS(RUNTIME_ROW){0}};
    void *library = dlopen("libgcomm.so.0", RTLD_LAZY);
    if (!library || symbols_find(library, symbols))
        snprintf(failure, sizeof failure, "libgcomm " PACKAGE_VERSION " cannot be loaded (%s)", dlerror());
}

const char *runtime_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *failure ? failure : NULL;
}

void runtime_fail(const char *function, const char *format, ...)
{
    char cause[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!runtime_load() && runtime.gcommi_task_rank() >= 0)
        runtime.gcommi_end_step(function, cause);
    fflush(stdout);
    dprintf(STDERR_FILENO, "gcomm: %s: %s\n", function, cause);
    _exit(EXIT_FAILURE);
}

void runtime_check(const char *function, gcomm_status_t status)
{
    if (status != GCOMM_OK)
        runtime_fail(function, "%s", error_message());
}

void *runtime_allocate(const char *function, size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    runtime_check(function, memory ? GCOMM_OK : FAIL_SYSTEM("allocate host memory"));
    return memory;
}
