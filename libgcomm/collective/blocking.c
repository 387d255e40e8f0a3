#include "libgcomm/collective/blocking.h"

#include "libgcomm/base/memory.h"
#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/host_direct.h"
#include "libgcomm/collective/select.h"

#include <limits.h>

/* On doing a call with kernels. Those of an alltoallv differ, since its ranks know only their own sizes. */
enum ballot {
    BALLOT_WISHES = 1,
    BALLOT_HESITATES = 2, /* outweighs a wish */
    BALLOT_DEMANDS = 4,
    BALLOT_OBJECTS = 8, /* outweighs all */
};

static bool is_on_gpu(const void *buffer, size_t bytes)
{
    return bytes && memory_is_on_gpu(buffer);
}

static gcomm_status_t do_share(struct lane *lane, const struct work *share, void *mover)
{
    return host_collective(lane, share, mover);
}

static inline gcomm_status_t run_on_host(struct team *team, const struct work *work,
                                         const struct mover *mover)
{
    if (team->layout.node_count == 1 || select_strands(&team->layout, work, INT_MAX) == 1)
        return host_collective(&team->lane, work, mover);
    TRY(strands_agree_on_cpus(&team->lane, work->call, &team->cpus));
    return strands_run(&team->strands, &team->lane, work, select_strands(&team->layout, work, team->cpus),
                       do_share, (void *)mover);
}

static gcomm_status_t run_on_shadows(struct team *team, const struct work *work)
{
    return run_on_host(team, work, NULL);
}

static gcomm_status_t ask(struct team *team, const struct work *work, bool uses_gpu,
                          enum direct_outcome *outcome)
{
    enum placing placing = !uses_gpu               ? PLACED_ON_HOST
                           : gpu_takes(team, work) ? PLACED_ON_GPU
                                                   : PLACED_ELSEWHERE;
    *outcome = placing == PLACED_ON_GPU ? DIRECT_ALL_ON_GPUS : DIRECT_NOT_POSSIBLE;
    return team->layout.size > 1 ? host_direct(&team->lane, work, placing, outcome) : GCOMM_OK;
}

/* For a small call. It is not to wait behind the team's calls on streams, or for a sibling's hardware queue.
 */
static bool are_kernels_worth_it(const struct team *team)
{
    return (team->gpu || team->shadowed_calls >= SELECT_CALLS_WORTH_A_SETUP) && !team->has_used_streams &&
           team->siblings == 1 && !gpu_is_known_to_be_slow(team);
}

static enum ballot choose_ballot(const struct team *team, const struct work *work, bool uses_gpu)
{
    bool has_data = work->send_bytes || work->recv_bytes;
    if (has_data ? !uses_gpu || !gpu_takes(team, work) : !team->gpu)
        return BALLOT_OBJECTS;
    if (!select_fits_shadows(work))
        return BALLOT_DEMANDS;
    return are_kernels_worth_it(team) ? BALLOT_WISHES : BALLOT_HESITATES;
}

static inline bool is_time_to_vote(struct team *team, const struct work *work, bool uses_gpu)
{
    if (work->kind != CALL_ALLTOALLV)
        return !thinning_skips(&team->small_votes);
    team->has_used_gpu |= uses_gpu;
    return !thinning_skips(&team->alltoallv_votes);
}

static gcomm_status_t vote(struct team *team, const struct work *work, bool uses_gpu,
                           enum direct_outcome *outcome)
{
    struct {
        uint8_t ballot, has_used_gpu;
    } all = {choose_ballot(team, work, uses_gpu), team->has_used_gpu};
    TRY(host_combine_bytes(&team->lane, work->call, GCOMM_OR, &all, sizeof all));
    bool is_carried =
        all.ballot == BALLOT_WISHES || (all.ballot & BALLOT_DEMANDS && !(all.ballot & BALLOT_OBJECTS));
    *outcome = is_carried ? DIRECT_ALL_ON_GPUS : DIRECT_NOT_POSSIBLE;
    if (work->kind != CALL_ALLTOALLV) {
        thinning_count_vote(&team->small_votes, THINNING_QUICKLY, is_carried);
        return GCOMM_OK;
    }
    thinning_count_vote(&team->alltoallv_votes, THINNING_SLOWLY, all.has_used_gpu);
    team->has_used_gpu = false;
    return GCOMM_OK;
}

gcomm_status_t blocking_collective(struct team *team, struct work *work)
{
    bool uses_gpu = !memory_is_all_pageable() &&
                    (is_on_gpu(work->send, work->send_bytes) || is_on_gpu(work->recv, work->recv_bytes));
    enum direct_outcome outcome = DIRECT_NOT_POSSIBLE;
    work->call.turn = ++team->lane.turn;
    if (select_asks_for_buffers(&team->layout, work))
        TRY(ask(team, work, uses_gpu, &outcome));
    else if (select_may_vote(&team->layout, work) && is_time_to_vote(team, work, uses_gpu))
        TRY(vote(team, work, uses_gpu, &outcome));
    if (outcome != DIRECT_NOT_POSSIBLE)
        return outcome == DIRECT_DONE ? GCOMM_OK : gpu_collective_blocking(team, work);
    if (uses_gpu && team->layout.size > 1 && select_fits_shadows(work))
        return gpu_collective_in_shadows(team, work, run_on_shadows);
    return run_on_host(team, work, uses_gpu ? &gpu_mover : NULL);
}

gcomm_status_t blocking_messages(struct team *team, struct transfer *transfers, int count)
{
    bool uses_gpu = false;
    for (int i = 0; i < count && !uses_gpu && !memory_is_all_pageable(); i++)
        uses_gpu = is_on_gpu(transfers[i].from, transfers[i].bytes) ||
                   is_on_gpu(transfers[i].to, transfers[i].bytes);
    return exchange(&team->lane, transfers, count, uses_gpu ? &gpu_mover : NULL);
}

gcomm_status_t blocking_meet(struct team *team, struct call call)
{
    return host_combine_bytes(&team->lane, call, GCOMM_OR, WORK_NO_BUFFER, 0);
}
