/* One access to a PE of the world: a load or a store if it is on this node, and otherwise a request. */
#pragma once

#include "libgcomm/shmem/face.h"

FACE_INLINE void access_put(const char *function, void *dest, const void *source, size_t bytes, int pe)
{
    char *view = bytes ? space_view(dest, bytes, pe) : NULL;
    if (view)
        word_copy(view, source, bytes);
    else
        gcommi_put(function, dest, source, bytes, pe);
}

FACE_INLINE void access_get(const char *function, void *dest, const void *source, size_t bytes, int pe,
                            bool waits)
{
    const char *view = bytes ? space_view(source, bytes, pe) : NULL;
    if (view)
        word_copy(dest, view, bytes);
    else
        gcommi_get(function, dest, source, bytes, pe, waits);
}

/* `fetched` may be NULL. */
FACE_INLINE void access_atomic(const char *function, void *dest, struct word_atomic atomic, int pe,
                               void *fetched, bool waits)
{
    char *view = (uintptr_t)dest % atomic.bytes ? NULL : space_view(dest, atomic.bytes, pe);
    if (!view) {
        struct word_atomic request = atomic;
        gcommi_atomic(function, dest, &request, pe, fetched, waits);
    } else if (fetched) {
        word_to_value(word_apply(view, atomic), fetched, atomic.bytes);
    } else {
        word_apply(view, atomic);
    }
}
