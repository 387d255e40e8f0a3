#include "common/short_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

char *short_file_read(int root, char *text, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    text[0] = '\0';
    int fd = openat(root, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return text;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    /* Some kernels send a null byte after the newline. */
    size_t end = strlen(text);
    if (end > 0 && text[end - 1] == '\n')
        text[end - 1] = '\0';
    return text;
}
