/* Where the benchmark's buffers live: plain malloc, or what cudaMalloc gives. */
#pragma once

#include <gcomm.h>

struct bench_memory {
    char *(*allocate)(size_t bytes);
    /* Into this memory, from it or from the host's, after the stream's earlier work. */
    void (*copy)(char *to, const char *from, size_t bytes);
    /* Likewise gives the bytes in host memory, until the next read. */
    const char *(*read)(const char *from, size_t bytes);
    void (*finish_stream)(void);
    /* On a GPU. There is one graph at a time. */
    gcomm_stream_t stream;
    void (*begin_capture)(void);
    void (*end_capture)(void);
    void (*replay)(void);
};

struct bench_memory bench_host_memory(void);

/* Creates the device's context. No read is larger than `bytes`. */
struct bench_memory bench_gpu_memory(int device, size_t bytes);
