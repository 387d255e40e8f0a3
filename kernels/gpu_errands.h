/* The kernels of the one-sided layer. An errand makes one call from a stream, with the code that programs'
 * kernels use. The agent carries out the inbox's orders. */
#pragma once

#include <gcomm_gpu_calls.h>

enum {
    GPU_ERRAND_THREADS = 512,
    GPU_AGENT_THREADS = 128, /* of 32 registers, so that it fits wherever as many others would */
};

enum gpu_deed {
    GPU_DEED_WORD,
    GPU_DEED_TRANSFER, /* its blocks share the elements */
    GPU_DEED_WATCH,
    GPU_DEED_BARRIER,
    GPU_DEED_QUIET,
};

struct gpu_errand {
    enum gpu_deed deed;
    bool has_result; /* for the news */
    union {
        struct gcomm_gpu_word word;
        struct gcomm_gpu_transfer transfer;
        struct gcomm_gpu_watch watch;
        struct gcomm_gpu_collective barrier;
    };
};

extern const char gpu_errands_image[];
