#pragma once

#include <stddef.h>

/* Reads a file of /proc or /sys, without its last newline. Its path is given as a format, and is absolute or
 * below the folder `root`. Returns `text`, which is empty if the file cannot be read. */
__attribute__((format(printf, 4, 5))) char *short_file_read(int root, char *text, size_t size,
                                                            const char *format, ...);
