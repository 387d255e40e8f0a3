/* The driver's calls as statuses, and small helpers around them. */
#pragma once

#include "common/cuda_driver.h"
#include "libgcomm/base/error.h"
#include "libgcomm/base/memory.h"

#include <stdint.h>
#include <string.h>

#define CUDA_STATUS(function, ...) cuda_status(#function, cuda.function(__VA_ARGS__))
#define TRY_CUDA(function, ...) TRY(cuda_status(#function, cuda.function(__VA_ARGS__)))

static inline gcomm_status_t cuda_status(const char *function, CUresult result)
{
    return result == CUDA_SUCCESS
               ? GCOMM_OK
               : FAIL(GCOMM_ERR_CUDA, "%s failed: %s", function, cuda_driver_describe(result));
}

/* With unified addressing, the two are the same number. */
static inline CUdeviceptr cuda_address(const void *pointer)
{
    return (uintptr_t)pointer;
}

static inline void *cuda_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static inline bool cuda_is_same_gpu(const CUuuid *a, const CUuuid *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Each evaluates a status with something changed for the thread meanwhile. */
#define IN_CONTEXT(context, expression)                          \
    __extension__({                                              \
        CUcontext entered_ = (context), before_ = entered_;      \
        gcomm_status_t result_ = cuda_enter(entered_, &before_); \
        if (result_ == GCOMM_OK)                                 \
            result_ = (expression);                              \
        if (before_ != entered_)                                 \
            cuda.cuCtxSetCurrent(before_);                       \
        result_;                                                 \
    })

/* For set-up, which a capture that the program has begun would forbid. */
#define OUTSIDE_CAPTURE(expression)                                 \
    __extension__({                                                 \
        CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED; \
        cuda.cuThreadExchangeStreamCaptureMode(&mode_);             \
        gcomm_status_t outcome_ = (expression);                     \
        cuda.cuThreadExchangeStreamCaptureMode(&mode_);             \
        outcome_;                                                   \
    })

gcomm_status_t cuda_enter(CUcontext context, CUcontext *before);

/* Waits for all work in the current context. */
gcomm_status_t cuda_synchronize(void);

/* The context in which `memory`, which is not pageable, can be used. */
gcomm_status_t cuda_context_of(struct memory_facts memory, CUcontext *context);

gcomm_status_t cuda_load_module(const void *image, CUmodule *module);

/* The kernel takes one argument, or none. If it starts early, it must wait for the stream's previous one. */
gcomm_status_t cuda_launch(CUfunction kernel, unsigned blocks, unsigned threads, void *arguments,
                           CUstream stream, bool starts_early);

gcomm_status_t cuda_copy(void *to, const void *from, size_t bytes, CUstream stream);
gcomm_status_t cuda_copy_and_wait(void *to, const void *from, size_t bytes, CUstream stream);

/* A stream operation on 32 bits: a write, or a wait until they have counted up to `value`. */
CUstreamBatchMemOpParams cuda_write_operation(const void *word, uint32_t value);
CUstreamBatchMemOpParams cuda_wait_operation(const void *word, uint32_t value);
