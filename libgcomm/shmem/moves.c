#include "libgcomm/shmem/moves.h"

#include <stdlib.h>

void moves_broadcast(const struct collective *call, int root, bool updates_root)
{
    const struct gcomm_shmem_team *team = call->team;
    if ((unsigned)root >= (unsigned)team->size)
        gcommi_refuse(call->function, "the root, %d, is not a PE of the team; pass 0 to %d", root,
                      team->size - 1);
    size_t bytes = collective_check(call, 1, team->rank == root);
    void *dest = team->rank == root && !updates_root ? (void *)call->source : call->dest;
    gcommi_settle(call->function, gcomm_broadcast(call->source, dest, bytes, GCOMM_U8, root, team->team));
}

/* Programs let the two overlap, which gcomm takes only in place. Returns a copy of the source then, or NULL.
 */
static void *copy_if_overlapping(const struct collective *call, size_t dest_bytes, size_t source_bytes)
{
    uintptr_t source = (uintptr_t)call->source, dest = (uintptr_t)call->dest;
    if (!source_bytes || (source - dest >= dest_bytes && dest - source >= source_bytes))
        return NULL;
    return memcpy(face_allocate(call->function, source_bytes, 1), call->source, source_bytes);
}

void moves_collect(const struct collective *call)
{
    const struct gcomm_shmem_team *team = call->team;
    size_t bytes = collective_check(call, 0, 1), total = 0;
    size_t *all = face_allocate(call->function, team->size, sizeof *all);
    gcommi_settle(call->function, gcomm_allgather(&bytes, all, sizeof bytes, GCOMM_U8, team->team));
    for (int rank = 0; rank < team->size; rank++)
        total += all[rank];
    face_check_address(call->function, "dest", call->dest, total, true);
    void *copy = copy_if_overlapping(call, total, bytes);
    gcommi_settle(call->function,
                  gcomm_allgatherv(copy ? copy : call->source, call->dest, all, NULL, GCOMM_U8, team->team));
    free(copy);
    free(all);
}

FACE_INLINE void move_blocks(const struct collective *call, size_t source_blocks,
                             __typeof__(gcomm_alltoall) *move)
{
    size_t size = call->team->size, bytes = collective_check(call, size, source_blocks);
    void *copy = copy_if_overlapping(call, size * bytes, source_blocks * bytes);
    gcommi_settle(call->function,
                  move(copy ? copy : call->source, call->dest, bytes, GCOMM_U8, call->team->team));
    if (copy)
        free(copy);
}

void moves_fcollect(const struct collective *call)
{
    move_blocks(call, 1, gcomm_allgather);
}

void moves_alltoall(const struct collective *call)
{
    move_blocks(call, call->team->size, gcomm_alltoall);
}

static size_t extent_of(const struct collective *call, size_t count, size_t stride)
{
    return count ? face_bytes(call->function, face_bytes(call->function, count - 1, stride) + 1,
                              call->element_bytes)
                 : 0;
}

void moves_alltoalls(const struct collective *call, ptrdiff_t dest_stride, ptrdiff_t source_stride)
{
    if (dest_stride < 1 || source_stride < 1)
        gcommi_refuse(call->function, "the strides are %td and %td; pass 1 or more", dest_stride,
                      source_stride);
    if (dest_stride == 1 && source_stride == 1) {
        moves_alltoall(call);
        return;
    }
    size_t count = face_bytes(call->function, call->count, call->team->size), bytes = call->element_bytes;
    face_check_address(call->function, "dest", call->dest, extent_of(call, count, dest_stride), true);
    face_check_address(call->function, "source", call->source, extent_of(call, count, source_stride), false);
    char *packed = face_allocate(call->function, count, bytes);
    for (size_t i = 0; i < count; i++)
        word_copy(packed + i * bytes, (const char *)call->source + i * source_stride * bytes, bytes);
    gcommi_settle(call->function,
                  gcomm_alltoall(packed, packed, call->count * bytes, GCOMM_U8, call->team->team));
    for (size_t i = 0; i < count; i++)
        word_copy((char *)call->dest + i * dest_stride * bytes, packed + i * bytes, bytes);
    free(packed);
}
