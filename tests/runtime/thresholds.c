#include "tests/runtime/thresholds.h"

#include "kernels/gpu_kernels.h"
#include "libgcomm/api/world.h"
#include "libgcomm/base/memory.h"
#include "libgcomm/collective/select.h"
#ifdef HAVE_CUDA
#include "libgcomm/collective/gpu_team.h"
#endif

#include <string.h>

struct search {
    const struct team *team;
    enum call_kind kind;
    bool on_streams;
};

struct way {
    size_t facts[24];
    int count;
};

static void note(struct way *way, size_t fact)
{
    way->facts[way->count++] = fact;
}

static void note_reduction(struct way *way, const struct layout *layout, const struct work *work)
{
    size_t bytes = work->bytes, owners = select_slice_owners(layout, bytes);
    note(way, owners);
    note(way, bytes > (owners ? owners * select_box_bytes(layout) : select_note_bytes(layout)));
    note(way, layout->node_count > 1 && bytes >= MAX(owners, 1) * SELECT_HALVING_BYTES);
    note(way, bytes > select_piece_bytes(layout, work_sends_blocks(work)));
    note(way, work->kind == CALL_REDUCE && select_reduces_in_pipes(layout, bytes));
}

static void note_levels(struct way *way, const struct team *team, const struct work *work)
{
    const struct layout *layout = &team->layout;
    size_t bytes = work->bytes;
    bool is_in_levels =
        !work_combines(work) && work->kind != CALL_SEND && select_moves_in_levels(layout, work);
    note(way, MIN(select_strands(layout, work, team->cpus ? team->cpus : SELECT_MOST_STRANDS), 3));
    note(way, work_combines(work) && select_gathers_sums(layout, bytes));
    note(way, select_scatters_sums(layout, work) ? 1 + (bytes > select_summed_block_bytes(layout)) : 0);
    note(way, is_in_levels ? 1 + (bytes > select_staged_part_bytes(layout, work)) : 0);
    note(way, is_in_levels && select_shares_every_trade(bytes));
    note(way, work->kind == CALL_BROADCAST ? select_broadcast_arity(layout, bytes) : 0);
}

static void note_host(struct way *way, const struct layout *layout, const struct work *work)
{
    size_t bytes = work->bytes;
    bool is_dealt = work->kind == CALL_ALLTOALL || work->kind == CALL_REDUCE_SCATTER;
    bool is_in_rounds =
        layout->node_count == 1 && (is_dealt || call_traits(work->kind)->getters == PARTY_ALL) &&
        work->kind != CALL_BROADCAST && work->kind != CALL_ALLTOALLV && work->kind != CALL_SEND;
    note(way, bytes * (is_dealt ? MAX(layout->size - 1, 1) : 1) > SHM_INLINE_BYTES);
    note(way, work->kind != CALL_SEND && select_asks_for_buffers(layout, work));
    note(way, select_streaming(layout, bytes * (is_in_rounds && !work_combines(work) ? layout->size : 1)));
    if (work_combines(work))
        note_reduction(way, layout, work);
    if (is_dealt)
        note(way, select_deals_in_notes(layout, bytes) + (bytes > select_box_bytes(layout)));
    if (is_in_rounds)
        note(way, bytes > select_note_bytes(layout));
    if (is_in_rounds)
        return;
    note(way, select_offers(bytes));
    note(way, work->kind == CALL_SCATTER && select_scatters_to_all(layout, bytes));
    /* Other nodes may have rings of other sizes. */
    struct layout fullest = {.local_size = layout->most_per_node};
    note(way, bytes > select_ring_bytes(&fullest, work->kind == CALL_BROADCAST) / PIPE_QUARTERS);
    note(way, layout->node_count > 1 && bytes > SELECT_WINDOW_BYTES);
}

#ifdef HAVE_CUDA
static void note_gpu(struct way *way, const struct gpu_team *gpu, const struct work *work)
{
    struct gpu_shape shape = work->kind == CALL_SEND ? (struct gpu_shape){.kernel = GPU_EXCHANGE}
                                                     : gpu_select_shape(gpu->capacity, work);
    struct gpu_transfer transfer = {.bytes = work->bytes};
    if (shape.kernel == GPU_EXCHANGE)
        gpu_select_chunks(gpu_select_pipe(gpu->size, gpu->capacity.blocks),
                          gpu_select_fan(work->kind, gpu->size), &transfer);
    note(way, shape.kernel);
    note(way, shape.is_light + transfer.is_stamped);
    note(way, shape.blocks > 1 || transfer.chunk_count > 1);
    note(way,
         shape.kernel == GPU_DIRECT && work->bytes > (size_t)shape.blocks * shape.threads * GPU_WORD_BYTES);
    note(way, MIN(shape.staged.steps, 5));
    note(way, shape.first_owner);
    note(way, transfer.lanes ? MIN(howmany(transfer.chunk_count, transfer.lanes), GPU_PLAIN_SLOTS + 1) : 0);
}
#endif

static struct way way_of(const struct search *search, size_t bytes)
{
    const struct team *team = search->team;
    struct work work = {.kind = search->kind, .bytes = bytes};
    struct way way = {0};
#ifdef HAVE_CUDA
    if (search->on_streams && team->gpu && team->gpu->is_connected && team->layout.size > 1) {
        note_gpu(&way, team->gpu, &work);
        return way;
    }
#endif
    note_host(&way, &team->layout, &work);
    if (team->layout.node_count > 1)
        note_levels(&way, team, &work);
    size_t blocks = work_sends_blocks(&work) || work_receives_blocks(&work) ? team->layout.size : 1;
    if (search->on_streams)
        note(&way, bytes * blocks > (size_t)GPU_RELAYED_WORDS * GPU_WORD_BYTES);
    else if (!memory_is_all_pageable())
        note(&way, search->kind == CALL_SEND
                       ? bytes > DEPOT_BYTES
                       : (bytes * blocks > SELECT_SHADOW_BYTES) + select_may_vote(&team->layout, &work));
    return way;
}

static int bisect(const struct search *search, size_t low, size_t high, size_t *thresholds, int count)
{
    struct way below = way_of(search, low), above = way_of(search, high);
    if (count == THRESHOLDS_MOST || memcmp(below.facts, above.facts, sizeof below.facts) == 0)
        return count;
    if (high == low + 1) {
        thresholds[count] = high;
        return count + 1;
    }
    size_t middle = (low + high) / 2;
    return bisect(search, middle, high, thresholds, bisect(search, low, middle, thresholds, count));
}

int thresholds_find(gcomm_team_t team, enum call_kind kind, bool on_streams, size_t limit,
                    size_t thresholds[THRESHOLDS_MOST])
{
    return bisect(&(struct search){world_find_team(team), kind, on_streams}, 1, limit, thresholds, 0);
}
