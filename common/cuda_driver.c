#include "common/cuda_driver.h"

#include "common/symbols.h"

#include <pthread.h>
#include <stdio.h>

#define DRIVER_FILE "libcuda.so.1"

struct cuda_driver cuda;

static char failure[256];

static void load(void)
{
#define DRIVER_ROW(name) SYMBOL_ROW(cuda, name)
    static const struct symbol symbols[] = {CUDA_DRIVER_FUNCTIONS(DRIVER_ROW){0}};
    void *driver = dlopen(DRIVER_FILE, RTLD_LAZY);
    const char *missing = driver ? symbols_find(driver, symbols) : NULL;
    if (!driver)
        snprintf(failure, sizeof failure, "%s; install NVIDIA's driver", dlerror());
    if (missing)
        snprintf(failure, sizeof failure, "the CUDA driver lacks %s; install one for CUDA %d.%d or later",
                 missing, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
}

const char *cuda_driver_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *failure ? failure : NULL;
}

const char *cuda_driver_describe(CUresult result)
{
    const char *text = NULL;
    cuda.cuGetErrorString(result, &text);
    return text ? text : "unknown error";
}
