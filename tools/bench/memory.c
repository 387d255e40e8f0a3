#include "tools/bench/memory.h"

#include "tools/bench/subject.h"

#include <stdlib.h>
#include <string.h>

static char *host_allocate(size_t bytes)
{
    char *memory = malloc(bytes);
    if (!memory)
        bench_die("cannot allocate %zu bytes; lower --max", bytes);
    return memory;
}

static void host_copy(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

static const char *host_read(const char *from, size_t bytes)
{
    (void)bytes;
    return from;
}

static void host_finish(void)
{
}

struct bench_memory bench_host_memory(void)
{
    return (struct bench_memory){host_allocate, host_copy, host_read, host_finish, .stream = NULL};
}

#ifdef HAVE_CUDA
#include "common/cuda_driver.h"

#include <stdint.h>

#define CHECK(function, ...) check(#function, cuda.function(__VA_ARGS__))

static CUstream stream;
static CUgraphExec runnable;
static void *pinned;

static void check(const char *function, CUresult result)
{
    if (result != CUDA_SUCCESS)
        bench_die("%s failed: %s", function, cuda_driver_describe(result));
}

static char *gpu_allocate(size_t bytes)
{
    CUdeviceptr memory;
    CHECK(cuMemAlloc, &memory, bytes);
    return (char *)(uintptr_t)memory; /* NOLINT(performance-no-int-to-ptr) */
}

static void gpu_finish(void)
{
    CHECK(cuStreamSynchronize, stream);
}

static void gpu_copy(char *to, const char *from, size_t bytes)
{
    CHECK(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, stream);
    gpu_finish();
}

static const char *gpu_read(const char *from, size_t bytes)
{
    gpu_copy(pinned, from, bytes);
    return pinned;
}

static void begin_capture(void)
{
    if (runnable)
        CHECK(cuGraphExecDestroy, runnable);
    CHECK(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

static void end_capture(void)
{
    CUgraph graph;
    CHECK(cuStreamEndCapture, stream, &graph);
    CHECK(cuGraphInstantiate, &runnable, graph, 0);
    CHECK(cuGraphDestroy, graph);
}

static void replay(void)
{
    CHECK(cuGraphLaunch, runnable, stream);
}

struct bench_memory bench_gpu_memory(int device, size_t bytes)
{
    const char *no_driver = cuda_driver_load();
    if (no_driver)
        bench_die("--memory gpu: %s", no_driver);
    CUcontext context;
    CHECK(cuInit, 0);
    CHECK(cuDevicePrimaryCtxRetain, &context, device);
    CHECK(cuCtxSetCurrent, context);
    CHECK(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    CHECK(cuMemHostAlloc, &pinned, bytes, 0);
    return (struct bench_memory){gpu_allocate, gpu_copy,      gpu_read,    gpu_finish,
                                 stream,       begin_capture, end_capture, replay};
}

#else

struct bench_memory bench_gpu_memory(int device, size_t bytes)
{
    (void)device, (void)bytes;
    bench_die("--memory gpu: this gcomm was built without the CUDA Toolkit");
}

#endif
