#include "libgcomm/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[800];

void error_describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

void error_describe_errno(const char *action)
{
    const char *fix = errno == EMFILE   ? "; raise `ulimit -n`"
                      : errno == ENOMEM ? "; ask for more memory, or raise `ulimit -v`"
                                        : "";
    error_describe("cannot %s: %m%s", action, fix);
}

void error_describe_call(const char *function, const char *role, int rank, const char *cause)
{
    char copy[sizeof message];
    snprintf(copy, sizeof copy, "%s", cause);
    error_describe("%s on %s %d: %s", function, role, rank, copy);
}

const char *error_message(void)
{
    return message;
}
