/* The version, results, and the text of the last error. */
#include "libgcomm/nccl/face.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define PREFIX "gcomm: "

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The process's, since PyTorch and others ask from another thread. */
static char last[sizeof PREFIX + FACE_ERROR_SIZE];
static _Thread_local char own[FACE_ERROR_SIZE];

static bool prints_errors(void)
{
    const char *level = getenv("NCCL_DEBUG");
    return level && (!strcasecmp(level, "WARN") || !strcasecmp(level, "INFO") || !strcasecmp(level, "TRACE"));
}

void face_describe(const char *function, const char *format, ...)
{
    va_list arguments;
    int length = function ? snprintf(own, sizeof own, "%s: ", function) : 0;
    va_start(arguments, format);
    vsnprintf(own + length, sizeof own - length, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&lock);
    bool is_new = strcmp(last + strlen(PREFIX), own) != 0;
    snprintf(last, sizeof last, PREFIX "%s", own);
    pthread_mutex_unlock(&lock);
    if (is_new && prints_errors())
        dprintf(STDERR_FILENO, PREFIX "%s\n", own);
}

ncclResult_t face_translate(const char *function, gcomm_status_t status)
{
    static const ncclResult_t results[] = {
        [GCOMM_ERR_ARGUMENT] = ncclInvalidArgument, [GCOMM_ERR_BOOT] = ncclSystemError,
        [GCOMM_ERR_SYSTEM] = ncclSystemError,       [GCOMM_ERR_CUDA] = ncclUnhandledCudaError,
        [GCOMM_ERR_PEER] = ncclRemoteError,         [GCOMM_ERR_MISMATCH] = ncclInvalidUsage,
        [GCOMM_ERR_UNSUPPORTED] = ncclInvalidUsage, [GCOMM_ERR_TIMEOUT] = ncclRemoteError,
    };
    return FACE_FAIL(results[status], function, "%s", gcomm_error_message());
}

void face_keep(struct outcome *outcome, ncclResult_t result)
{
    if (result == ncclSuccess || outcome->result != ncclSuccess)
        return;
    outcome->result = result;
    memcpy(outcome->text, own, sizeof own);
}

ncclResult_t face_repeat(const struct outcome *outcome)
{
    return outcome->result == ncclSuccess ? ncclSuccess
                                          : FACE_FAIL(outcome->result, NULL, "%s", outcome->text);
}

DEFINE_RETURNING(const char *, ncclGetLastError, ncclComm_t comm)
{
    static _Thread_local char copy[sizeof last];
    (void)comm;
    pthread_mutex_lock(&lock);
    memcpy(copy, last, sizeof last);
    pthread_mutex_unlock(&lock);
    return copy;
}

DEFINE_RETURNING(const char *, ncclGetErrorString, ncclResult_t result)
{
#define HINT " (ncclGetLastError or NCCL_DEBUG=WARN gives the cause)"
    static const char *const texts[ncclNumResults] = {
        [ncclSuccess] = "success",
        [ncclUnhandledCudaError] = "a CUDA call failed" HINT,
        [ncclSystemError] = "a system call or the network failed" HINT,
        [ncclInternalError] = "a defect in gcomm" HINT,
        [ncclInvalidArgument] = "a bad argument" HINT,
        [ncclInvalidUsage] = "calls that disagree, or are not supported" HINT,
        [ncclRemoteError] = "another rank is gone" HINT,
        [ncclInProgress] = "the call goes on",
    };
    return (unsigned)result < ncclNumResults ? texts[result] : "not a result of NCCL";
}

DEFINE(ncclGetVersion, int *version)
{
    FACE_NEED(FUNCTION, version);
    *version = NCCL_VERSION_CODE;
    return ncclSuccess;
}

/* There is nothing to reset, since NCCL_DEBUG is read at each error. */
DEFINE_RETURNING(void, ncclResetDebugInit, void)
{
}
