/* What the files of the OpenSHMEM face share. */
#pragma once

#include "libgcomm/api/onesided.h"

#include <pshmem.h>

/* The library defines the functions behind these three. */
#undef shmem_sync
#undef shmem_wait
#undef shmem_wait_until

#define FACE_INLINE static inline __attribute__((always_inline))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* Begins the definition of a call. A profiler replaces its usual name, and reaches it by the other. */
#define DEFINE(result, name, parameters)                                     \
    extern __typeof__(p##name) name __attribute__((weak, alias("p" #name))); \
    result p##name parameters

/* Its name, for errors. */
#define FUNCTION (&__func__[1])

/* For the table. The file has a DO_deed(T), which may use `ctx`. */
#define DEFINE_ROW(N, T, result, call, deed, parameters, arguments)  \
    DEFINE(result, shmem##N##call, parameters)                       \
    {                                                                \
        __attribute__((unused)) shmem_ctx_t ctx = SHMEM_CTX_DEFAULT; \
        DO_##deed(T);                                                \
    }
#define DEFINE_TWINS(N, T, result, call, deed, parameters, arguments)   \
    DEFINE_ROW(N, T, result, call, deed, parameters, arguments)         \
    DEFINE(result, shmem_ctx##N##call, GCOMM_SHMEM_WITH_CTX parameters) \
    {                                                                   \
        DO_##deed(T);                                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

FACE_INLINE size_t face_bytes(const char *function, size_t count, size_t element_bytes)
{
    ptrdiff_t bytes;
    if (__builtin_mul_overflow(count, element_bytes, &bytes))
        gcommi_refuse(function, "the count, %zd, is negative or too large", (ssize_t)count);
    return bytes;
}

FACE_INLINE void face_check_address(const char *function, const char *name, const void *address, size_t bytes,
                                    bool is_written)
{
    if (!gcommi_space.pe_count || !space_find(address, bytes))
        gcommi_check_address(function, name, address, bytes, is_written);
}

/* Zeroed. */
void *face_allocate(const char *function, size_t count, size_t element_bytes);
