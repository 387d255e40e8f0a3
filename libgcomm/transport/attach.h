/* Reads and writes another process's memory, where the kernel allows that. Nothing here widens what it
 * allows. A failure describes no error, since there is always another way. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct attachment {
    int32_t pid;
    uint32_t flags; /* the caller's */
    const uint64_t *token_address;
    uint64_t token;
};

struct attachment attach_offer(uint32_t flags);

/* A seccomp filter might kill the process for trying. */
bool attach_is_safe(void);

/* Whether the id is that of the process that offered it. In another namespace it may be a stranger's. */
bool attach_is_genuine(const struct attachment *attachment);

bool attach_read(const struct attachment *attachment, void *to, const void *from, size_t bytes);
bool attach_write(const struct attachment *attachment, void *to, const void *from, size_t bytes);
