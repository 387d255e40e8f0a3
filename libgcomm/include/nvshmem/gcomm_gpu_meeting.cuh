/* How a team's kernels meet. Every word that travels bears a stamp, with the call and its number, so that
 * calls which disagree are caught. Programs include nvshmem.h. */
#ifndef GCOMM_GPU_MEETING_CUH
#define GCOMM_GPU_MEETING_CUH

#include "gcomm_gpu_access.cuh"

/* A word and its stamp travel in one access, so they need no fence. */
struct gcomm_gpu_line {
    uint64_t word, stamp;
};

#define GCOMM_GPU_LOAD_LINE(order)                                                                        \
    asm volatile("{ .reg .b128 line; ld." order ".sys.global.b128 line, [%2]; mov.b128 {%0, %1}, line; }" \
                 : "=l"(line.word), "=l"(line.stamp)                                                      \
                 : "l"(at)                                                                                \
                 : "memory")

GCOMM_GPU_INLINE gcomm_gpu_line gcomm_gpu_load_line(const void *at, bool acquires = false)
{
    gcomm_gpu_line line;
    if (acquires)
        GCOMM_GPU_LOAD_LINE("acquire");
    else
        GCOMM_GPU_LOAD_LINE("relaxed");
    return line;
}

GCOMM_GPU_INLINE void gcomm_gpu_store_line(void *at, gcomm_gpu_line line)
{
    asm volatile("{ .reg .b128 line; mov.b128 line, {%1, %2}; st.relaxed.sys.global.b128 [%0], line; }"
                 :
                 : "l"(at), "l"(line.word), "l"(line.stamp)
                 : "memory");
}

GCOMM_GPU_INLINE gcomm_gpu_team *gcomm_gpu_team_at(int team)
{
    if ((unsigned)team >= GCOMM_GPU_MAX_TEAMS || !gcomm_gpu.heap)
        gcomm_gpu_refuse(GCOMM_GPU_NOT_A_TEAM, team, 0);
    return &gcomm_gpu_own_books()->teams[team];
}

GCOMM_GPU_INLINE gcomm_gpu_team_head gcomm_gpu_read_head(int team)
{
    gcomm_gpu_line line = gcomm_gpu_load_line(&gcomm_gpu_team_at(team)->head);
    gcomm_gpu_team_head head;
    memcpy(&head, &line, sizeof head);
    if (!head.size)
        gcomm_gpu_refuse(GCOMM_GPU_NOT_A_TEAM, team, 0);
    return head;
}

GCOMM_GPU_INLINE int gcomm_gpu_translate(int from, int rank, int to)
{
    int pe = gcomm_gpu_team_at(from)->pes[rank], found = gcomm_gpu_read_head(to).size - 1;
    /* In the world, the answer is the first guess. */
    if (pe <= found && gcomm_gpu_team_at(to)->pes[pe] == pe)
        return pe;
    while (found >= 0 && gcomm_gpu_team_at(to)->pes[found] != pe)
        found--;
    return found;
}

/* One collective. Each of its rounds hears from every rank, so two sets of lines or flags take turns. */
struct gcomm_gpu_meeting {
    gcomm_gpu_group group;
    gcomm_gpu_team *team;
    gcomm_gpu_team_head head;
    uint64_t bytes; /* of a block */
    uint32_t call;

    __device__ __forceinline__ gcomm_gpu_meeting(gcomm_gpu_scope scope, const gcomm_gpu_collective &made)
    {
        group = gcomm_gpu_group_of(scope);
        team = gcomm_gpu_team_at(made.team);
        gcomm_gpu_sync(group);
        head = gcomm_gpu_read_head(made.team);
        head.calls++;
        bytes = gcomm_gpu_check_collective(&made, head.rank, head.size);
        uint64_t arguments = bytes + ((uint64_t)(made.root << 8 | made.type << 4 | made.op) << 41);
        call = (uint32_t)(arguments * 0x9e3779b97f4a7c15 >> (64 - GCOMM_GPU_CALL_BITS + GCOMM_GPU_KIND_BITS))
                   << GCOMM_GPU_KIND_BITS |
               made.kind;
    }

    __device__ __forceinline__ void end() const
    {
        gcomm_gpu_sync(group);
        if (group.index == 0)
            gcomm_gpu_store(&team->head.calls, head.calls);
        gcomm_gpu_sync(group);
    }

    __device__ __forceinline__ uint64_t stamp() const
    {
        return head.calls << GCOMM_GPU_CALL_BITS | call;
    }

    /* After each look that has found another stamp. */
    __device__ __forceinline__ void pause(gcomm_gpu_wait &wait, unsigned rank, uint64_t seen) const
    {
        if ((seen ^ stamp()) >> GCOMM_GPU_CALL_BITS == 0)
            gcomm_gpu_refuse(GCOMM_GPU_MISMATCH, stamp(),
                             (uint64_t)team->pes[rank] << GCOMM_GPU_CALL_BITS |
                                 seen % (1 << GCOMM_GPU_CALL_BITS));
        wait.pause([&] { return team->pes[rank]; });
    }

    /* ---- In a near team ---- */

    __device__ __forceinline__ char *view(const void *address, unsigned rank) const
    {
        return gcomm_gpu_view(address, head.first_slot + (int)rank * head.slot_stride);
    }

    /* Each sender's lines fill cache lines of their own. */
    __device__ __forceinline__ char *line_at(unsigned sender, unsigned index) const
    {
        const unsigned run = 8;
        return team->work + head.calls % 2 * (GCOMM_GPU_WORK_BYTES / 2) +
               ((index / run * head.size + sender) * run + index % run) * sizeof(gcomm_gpu_line);
    }

    __device__ __forceinline__ bool fits_in_lines(uint64_t most_bytes) const
    {
        return head.is_near && bytes <= most_bytes && bytes * head.size <= GCOMM_GPU_WORK_BYTES / 8;
    }

    __device__ __forceinline__ void post(unsigned rank, unsigned index, uint64_t word) const
    {
        gcomm_gpu_store_line(view(line_at(head.rank, index), rank), {word, stamp()});
    }

    __device__ __forceinline__ uint64_t await(unsigned rank, unsigned index, bool acquires = false) const
    {
        gcomm_gpu_wait wait = {};
        gcomm_gpu_line line;
        while ((line = gcomm_gpu_load_line(line_at(rank, index), acquires)).stamp != stamp())
            pause(wait, rank, line.stamp);
        return line.word;
    }

    /* ---- In any team ---- */

    __device__ __forceinline__ unsigned rank_after(unsigned distance) const
    {
        unsigned rank = head.rank + distance;
        return rank < head.size ? rank : rank - head.size;
    }

    /* What the group has stored is seen by every rank's group afterwards. It has just met. */
    __device__ __forceinline__ void meet() const
    {
        if (!head.is_near) {
            disseminate();
            return;
        }
        if (group.index + 1 < head.size)
            gcomm_gpu_order_memory();
#pragma unroll 1
        for (unsigned distance = group.index + 1; distance < head.size; distance += group.count)
            post(rank_after(distance), 0, 0);
#pragma unroll 1
        for (unsigned distance = group.index + 1; distance < head.size; distance += group.count)
            await(rank_after(distance), 0, true);
    }

    /* The same in a round of its own, once the group's puts are complete. */
    __device__ __forceinline__ void meet_again()
    {
        head.calls++;
        gcomm_gpu_sync(group);
        if (!head.is_near)
            quiet();
        meet();
    }

    __device__ __forceinline__ void quiet() const
    {
        if (!gcomm_gpu.mail)
            return;
        if (group.index == 0)
            gcomm_gpu_far_quiet();
        gcomm_gpu_sync(group);
    }

    __device__ __forceinline__ void disseminate() const
    {
#pragma unroll 1
        for (unsigned unit = 1, round = 0; unit < head.size; unit *= GCOMM_GPU_RADIX, round++) {
            uint64_t *flags = team->flags[head.calls % 2][round];
            unsigned count = min((head.size + unit - 1) / unit, (unsigned)GCOMM_GPU_RADIX);
#pragma unroll 1
            for (unsigned i = group.index + 1; i < count; i += group.count)
                gcomm_gpu_signal(
                    {flags + i, stamp(), 0, team->pes[rank_after(i * unit)], GCOMM_GPU_SET, 8, false, false});
#pragma unroll 1
            for (unsigned i = group.index + 1; i < count; i += group.count) {
                gcomm_gpu_wait wait = {};
                for (uint64_t seen; (seen = gcomm_gpu_acquire(flags + i)) != stamp();)
                    pause(wait, rank_after(head.size - i * unit), seen);
            }
            gcomm_gpu_sync(group);
        }
    }
};

GCOMM_GPU_INLINE uint64_t gcomm_gpu_do_barrier(gcomm_gpu_scope scope, const gcomm_gpu_collective &call)
{
    gcomm_gpu_meeting meeting(scope, call);
    if (call.kind == GCOMM_GPU_BARRIER)
        meeting.quiet();
    meeting.meet();
    meeting.end();
    return 0;
}

#endif
