/* Secrets as they travel in variables. Not libsodium's, since the plugin needs libc alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Returns whether the text is that many bytes, in lower case. */
static inline bool hex_parse(const char *text, uint8_t *bytes, size_t size)
{
    if (strspn(text, "0123456789abcdef") != 2 * size || text[2 * size])
        return false;
    for (size_t i = 0; i < size; i++)
        bytes[i] = strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    return true;
}
