/* What the files of the NCCL face share: how a function is defined, and how it fails. */
#pragma once

#include "libgcomm/api/loose.h"
#include "libgcomm/include/nccl/nccl.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* Begins a definition. A profiler replaces the usual name, and reaches it by the other. */
#define DEFINE_RETURNING(result, name, ...)                                  \
    extern __typeof__(p##name) name __attribute__((weak, alias("p" #name))); \
    result p##name(__VA_ARGS__)
#define DEFINE(name, ...) DEFINE_RETURNING(ncclResult_t, name, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Its name, for errors. */
#define FUNCTION (&__func__[1])

#define CHECK(call)                    \
    do {                               \
        ncclResult_t result_ = (call); \
        if (result_ != ncclSuccess)    \
            return result_;            \
    } while (0)

enum {
    FACE_ERROR_SIZE = 900,
};

/* An error that waits for whoever asks. */
struct outcome {
    ncclResult_t result;
    char text[FACE_ERROR_SIZE];
};

/* Sets the text of ncclGetLastError. `function` may be NULL. */
__attribute__((cold, format(printf, 2, 3))) void face_describe(const char *function, const char *format, ...);

#define FACE_FAIL(result, function, ...) (face_describe(function, __VA_ARGS__), (result))
#define FACE_REFUSE(function, ...) FACE_FAIL(ncclInvalidArgument, function, __VA_ARGS__)
#define FACE_LACK_MEMORY(function) FACE_FAIL(ncclSystemError, function, "out of memory; ask for more")

/* Returns from `function` if its argument is NULL. */
#define FACE_NEED(function, pointer) \
    CHECK((pointer) ? ncclSuccess : FACE_REFUSE(function, "`" #pointer "` is NULL; pass an address"))

__attribute__((cold)) ncclResult_t face_translate(const char *function, gcomm_status_t status);

/* For a call of libgcomm. */
static inline ncclResult_t face_settle(const char *function, gcomm_status_t status)
{
    return status == GCOMM_OK ? ncclSuccess : face_translate(function, status);
}

/* Keeps this thread's last error, unless there is one already; and makes that the last again. */
void face_keep(struct outcome *outcome, ncclResult_t result);
ncclResult_t face_repeat(const struct outcome *outcome);
