/* The library's descriptors. None takes the place of a standard stream that the program has closed, where
 * its output would land in a link, and none stays open in a child, where it would hide the rank's end. */
#pragma once

#include <errno.h>
#include <stdbool.h>

/* Returns the descriptor to use instead of `fd`, or -1 with errno set. It passes -1 through. */
int descriptor_adopt(int fd);

/* Raises the soft limit on open files to the hard one, and returns whether that made room. It waits for a
 * shortage, since a program that uses select counts on the limit. Leaves errno alone. */
bool descriptor_raise_limit(void);

/* Adopts what the call returns, and repeats the call if the program has left no descriptor free. */
#define DESCRIPTOR_OPEN(call)                                                                            \
    __extension__({                                                                                      \
        int opened_ = (call);                                                                            \
        descriptor_adopt(opened_ < 0 && errno == EMFILE && descriptor_raise_limit() ? (call) : opened_); \
    })

/* Leaves errno alone, and ignores -1. */
void descriptor_close(int fd);

/* Whether any of them passes the test. */
bool descriptor_any(bool (*test)(int fd));
