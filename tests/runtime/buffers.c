#include "tests/runtime/buffers.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        errx(EXIT_FAILURE, "CUDA: %s", cudaGetErrorString(error));
}
#define CUDA(call) check(call)
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define CUDA(call) errx(EXIT_FAILURE, "this build has no CUDA")
#endif

char *buffer_allocate(enum buffer_kind kind, size_t bytes, gcomm_team_t team)
{
    void *memory = kind == BUFFER_PAGEABLE ? malloc(bytes) : NULL;
    if (kind == BUFFER_SYMMETRIC_HOST || kind == BUFFER_SYMMETRIC_GPU)
        gcomm_alloc(bytes, kind == BUFFER_SYMMETRIC_GPU ? GCOMM_MEMORY_GPU : GCOMM_MEMORY_HOST, team,
                    &memory);
    if (kind == BUFFER_PINNED)
        CUDA(cudaMallocHost(&memory, bytes));
    if (kind == BUFFER_MANAGED)
        CUDA(cudaMallocManaged(&memory, bytes, cudaMemAttachGlobal));
    if (kind == BUFFER_DEVICE)
        CUDA(cudaMalloc(&memory, bytes));
    if (!memory)
        errx(EXIT_FAILURE, "cannot allocate memory of kind %d", kind);
    return memory;
}

void buffer_copy(enum buffer_kind kind, char *to, const char *from, size_t bytes, gcomm_stream_t stream)
{
    if (kind < BUFFER_PINNED) {
        memcpy(to, from, bytes);
        return;
    }
    CUDA(cudaStreamSynchronize(stream));
    CUDA(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    CUDA(cudaStreamSynchronize(stream));
}

gcomm_stream_t buffer_stream(void)
{
    gcomm_stream_t stream = NULL;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void buffer_begin_capture(gcomm_stream_t stream)
{
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
}

void buffer_replay(gcomm_stream_t stream, int times)
{
#ifdef HAVE_CUDA
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&runnable, graph, 0));
    for (int i = 0; i < times; i++)
        CUDA(cudaGraphLaunch(runnable, stream));
    CUDA(cudaStreamSynchronize(stream));
    CUDA(cudaGraphExecDestroy(runnable));
    CUDA(cudaGraphDestroy(graph));
#endif
}
