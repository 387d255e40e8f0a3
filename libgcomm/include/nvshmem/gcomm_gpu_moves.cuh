/* Broadcast, fcollect and all-to-all, in kernels. Programs include nvshmem.h. */
#ifndef GCOMM_GPU_MOVES_CUH
#define GCOMM_GPU_MOVES_CUH

#include "gcomm_gpu_meeting.cuh"

struct gcomm_gpu_moving {
    gcomm_gpu_meeting &meeting;
    const gcomm_gpu_collective &call;

    __device__ __forceinline__ size_t bytes_from(unsigned rank) const
    {
        return call.kind != GCOMM_GPU_BROADCAST || rank == (unsigned)call.root ? meeting.bytes : 0;
    }

    __device__ __forceinline__ const char *source_for(unsigned rank) const
    {
        return (const char *)call.source + (call.kind == GCOMM_GPU_ALLTOALL ? rank * meeting.bytes : 0);
    }

    __device__ __forceinline__ char *dest_from(unsigned rank) const
    {
        return (char *)call.dest + (call.kind == GCOMM_GPU_BROADCAST ? 0 : rank * meeting.bytes);
    }

    /* A rank with nothing to give sends one line all the same. */
    __device__ __forceinline__ void in_lines() const
    {
        gcomm_gpu_group group = meeting.group;
        unsigned size = meeting.head.size, own = (unsigned)bytes_from(meeting.head.rank);
#pragma unroll 1
        for (unsigned item = group.index; item < max((own + 7) / 8, 1U) * size; item += group.count) {
            unsigned rank = item % size, offset = item / size * 8;
            meeting.post(rank, item / size, gcomm_gpu_read_piece(source_for(rank) + offset, own - offset));
        }
#pragma unroll 1
        for (unsigned item = group.index; item < max(((unsigned)meeting.bytes + 7) / 8, 1U) * size;
             item += group.count) {
            unsigned rank = item % size, offset = item / size * 8, bytes = (unsigned)bytes_from(rank);
            if (offset < bytes || !offset)
                gcomm_gpu_write_piece(dest_from(rank) + offset, bytes - offset,
                                      meeting.await(rank, item / size));
        }
    }

    /* Ranks fetch a broadcast side by side, where its root would have to serve them in turn. */
    __device__ __forceinline__ void by_copies() const
    {
        bool is_get = call.kind == GCOMM_GPU_BROADCAST;
        meeting.meet();
        gcomm_gpu_sync(meeting.group);
#pragma unroll 1
        for (unsigned distance = 0; distance < (is_get ? 1 : meeting.head.size); distance++) {
            unsigned rank = is_get ? call.root : meeting.rank_after(distance);
            gcomm_gpu_move(meeting.group, dest_from(meeting.head.rank), source_for(rank), meeting.bytes,
                           meeting.team->pes[rank], is_get, false);
        }
        meeting.meet_again();
    }
};

GCOMM_GPU_INLINE uint64_t gcomm_gpu_do_move(gcomm_gpu_scope scope, const gcomm_gpu_collective &call)
{
    gcomm_gpu_meeting meeting(scope, call);
    gcomm_gpu_moving moving = {meeting, call};
    if (meeting.fits_in_lines(4096U / meeting.head.size))
        moving.in_lines();
    else
        moving.by_copies();
    meeting.end();
    return 0;
}

#endif
