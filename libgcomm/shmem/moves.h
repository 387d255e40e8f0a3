/* The collectives that only move data, on those of gcomm.h. */
#pragma once

#include "libgcomm/shmem/teams.h"

struct collective {
    const char *function;
    const struct gcomm_shmem_team *team;
    void *dest;
    const void *source;
    size_t count, element_bytes;
};

/* Refuses the call unless those many elements of each are symmetric. Returns the bytes of `count` elements.
 */
FACE_INLINE size_t collective_check(const struct collective *call, size_t dest_blocks, size_t source_blocks)
{
    size_t bytes = face_bytes(call->function, call->count, call->element_bytes);
    face_check_address(call->function, "dest", call->dest, face_bytes(call->function, bytes, dest_blocks),
                       true);
    face_check_address(call->function, "source", call->source,
                       face_bytes(call->function, bytes, source_blocks), false);
    return bytes;
}

void moves_broadcast(const struct collective *call, int root, bool updates_root);
void moves_collect(const struct collective *call);
void moves_fcollect(const struct collective *call);
void moves_alltoall(const struct collective *call);
void moves_alltoalls(const struct collective *call, ptrdiff_t dest_stride, ptrdiff_t source_stride);
