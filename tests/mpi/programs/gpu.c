#include "gpu.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *find(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        abort();
    return dlsym(driver, name);
}

static void check(const char *name, int result)
{
    if (result) {
        fprintf(stderr, "%s failed with %d\n", name, result);
        abort();
    }
}

/* Every argument that is used here fits a register. */
#define CALL(name, a, b, c, d)                                                      \
    do {                                                                            \
        static int (*_Atomic function)(size_t, size_t, size_t, size_t);             \
        if (function == NULL)                                                       \
            function = (int (*)(size_t, size_t, size_t, size_t))find(#name);        \
        check(#name, function((size_t)(a), (size_t)(b), (size_t)(c), (size_t)(d))); \
    } while (0)

void gpu_start(void)
{
    void *context = NULL;
    const char *device = getenv("GCOMM_DEVICE");
    CALL(cuInit, 0, 0, 0, 0);
    CALL(cuDevicePrimaryCtxRetain, &context, device ? strtol(device, NULL, 10) : 0, 0, 0);
    CALL(cuCtxSetCurrent, context, 0, 0, 0);
}

void *gpu_allocate(size_t bytes)
{
    void *memory = NULL;
    CALL(cuMemAlloc_v2, &memory, bytes, 0, 0);
    return memory;
}

void *gpu_allocate_managed(size_t bytes)
{
    void *memory = NULL;
    CALL(cuMemAllocManaged, &memory, bytes, 1, 0);
    return memory;
}

void *gpu_allocate_pinned(size_t bytes)
{
    void *memory = NULL;
    CALL(cuMemHostAlloc, &memory, bytes, 0, 0);
    return memory;
}

void gpu_copy(void *to, const void *from, size_t bytes)
{
    CALL(cuMemcpyAsync, to, from, bytes, 0);
    CALL(cuStreamSynchronize, 0, 0, 0, 0);
}

int *gpu_mock_variable(const char *name)
{
    return find(name);
}

void (**gpu_mock_hook(void))(void)
{
    return find("mock_on_libgcomm_call");
}
