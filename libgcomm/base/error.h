/* A failure is described once, where it happens, and its status is passed up to the API face. */
#pragma once

#include "common/call.h"

#define TRY(call)                        \
    do {                                 \
        gcomm_status_t status_ = (call); \
        if (status_ != GCOMM_OK)         \
            return status_;              \
    } while (0)

/* Sets this thread's message, and evaluates to `status`. */
#define FAIL(status, ...) (error_describe(__VA_ARGS__), (status))

/* For a call that set errno. */
#define FAIL_SYSTEM(action) (error_describe_errno(action), GCOMM_ERR_SYSTEM)

__attribute__((cold, format(printf, 1, 2))) void error_describe(const char *format, ...);

__attribute__((cold)) void error_describe_errno(const char *action);

/* Says where `cause` was met, which may be this thread's message. `role` is "rank" or "PE". */
__attribute__((cold)) void error_describe_call(const char *function, const char *role, int rank,
                                               const char *cause);

const char *error_message(void);
