/* The library's descriptors. None takes the place of a standard stream that the program has closed, where
 * its output would land in a link, and none stays open in a child, where it would hide the rank's end. */
#pragma once

#include <stdbool.h>

/* Returns the descriptor to use instead of `fd`, or -1 with errno set. It passes -1 through. */
int descriptor_adopt(int fd);

/* Leaves errno alone, and ignores -1. */
void descriptor_close(int fd);

/* Whether any of them passes the test. */
bool descriptor_any(bool (*test)(int fd));
