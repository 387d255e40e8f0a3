#include "libgcomm/collective/blocking.h"

#include "libgcomm/base/memory.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/collective/exchange.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/host_direct.h"
#include "libgcomm/collective/select.h"

#include <limits.h>

static bool is_on_gpu(const void *buffer, size_t bytes)
{
    return bytes && memory_is_on_gpu(buffer);
}

/* The ranks have no common size by which to decide on asking one another. */
static void notice_staging(struct team *team, size_t bytes)
{
    if (team->has_noticed_staging || team->layout.node_count > 1 || bytes < SELECT_STAGING_NOTICE_BYTES)
        return;
    team->has_noticed_staging = true;
    report_notice(team->standing.roster,
                  "a blocking send, recv or alltoallv takes GPU data through host memory, "
                  "which is slow; use the calls that end in _on_stream");
}

static gcomm_status_t do_share(struct lane *lane, const struct work *share, void *mover)
{
    return host_collective(lane, share, mover);
}

gcomm_status_t blocking_collective(struct team *team, struct work *work)
{
    bool uses_gpu = !memory_is_all_pageable() &&
                    (is_on_gpu(work->send, work->send_bytes) || is_on_gpu(work->recv, work->recv_bytes));
    work->call.turn = ++team->lane.turn;
    if (select_asks_for_buffers(&team->layout, work)) {
        enum placing placing = !uses_gpu               ? PLACED_ON_HOST
                               : gpu_takes(team, work) ? PLACED_ON_GPU
                                                       : PLACED_ELSEWHERE;
        enum direct_outcome outcome = placing == PLACED_ON_GPU ? DIRECT_ALL_ON_GPUS : DIRECT_NOT_POSSIBLE;
        if (team->layout.size > 1)
            TRY(host_direct(&team->lane, work, placing, &outcome));
        if (outcome != DIRECT_NOT_POSSIBLE)
            return outcome == DIRECT_DONE ? GCOMM_OK : gpu_collective_blocking(team, work);
    }
    if (uses_gpu && work->kind == CALL_ALLTOALLV)
        notice_staging(team, work->bytes);
    const struct mover *mover = uses_gpu ? &gpu_mover : NULL;
    if (team->layout.node_count == 1 || select_strands(&team->layout, work, INT_MAX) == 1)
        return host_collective(&team->lane, work, mover);
    TRY(strands_agree_on_cpus(&team->lane, work->call, &team->cpus));
    return strands_run(&team->strands, &team->lane, work, select_strands(&team->layout, work, team->cpus),
                       do_share, (void *)mover);
}

gcomm_status_t blocking_messages(struct team *team, struct transfer *transfers, int count)
{
    bool uses_gpu = false;
    for (int i = 0; i < count && !memory_is_all_pageable(); i++) {
        if (is_on_gpu(transfers[i].from, transfers[i].bytes) ||
            is_on_gpu(transfers[i].to, transfers[i].bytes)) {
            notice_staging(team, transfers[i].bytes);
            uses_gpu = true;
        }
    }
    return exchange(&team->lane, transfers, count, uses_gpu ? &gpu_mover : NULL);
}

gcomm_status_t blocking_meet(struct team *team, struct call call)
{
    return host_combine_bytes(&team->lane, call, GCOMM_OR, WORK_NO_BUFFER, 0);
}
