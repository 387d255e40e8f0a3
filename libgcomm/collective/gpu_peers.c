#include "libgcomm/collective/gpu_peers.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/collective/host.h"
#include "libgcomm/collective/select.h"
#include "libgcomm/transport/gpu_reach.h"

struct introduction {
    struct gpu_reach reach;
    int device, blocks;
    bool is_under_mps;
    uint64_t context; /* tells apart those of one process */
};

static gcomm_status_t hear(struct team *team, const struct channel *channel, const struct introduction *own,
                           int index)
{
    struct gpu_team *gpu = team->gpu;
    struct introduction other;
    int memory, rank = layout_neighbours(&team->layout)[index], process = channel_process(channel, rank);
    TRY(channel_await_post(channel, rank, &other, sizeof other, &memory));
    bool shares_context = process == channel_roster(channel)->rank && other.context == own->context;
    struct gpu_peer peer = {
        .is_met = true,
        .is_mapped = gpu_reach_is_mutual(&own->reach, &other.reach),
        .takes_turns = cuda_is_same_gpu(&own->reach.own, &other.reach.own) && !shares_context &&
                       !(own->is_under_mps && other.is_under_mps),
        .process = process,
        .device = other.device,
        .blocks = other.blocks,
        .gpu = other.reach.own,
        .pipe = gpu_select_pipe(gpu->size, MIN(own->blocks, other.blocks)),
    };
    gcomm_status_t status = peer.is_mapped ? gpu_mapping_import(gpu->scratch, index, memory) : GCOMM_OK;
    descriptor_close(memory);
    if (status == GCOMM_OK)
        gpu->peers[index] = peer;
    return status;
}

/* `wanted` has a bit for each. All are told before any is waited for. */
static gcomm_status_t meet(struct team *team, uint32_t wanted)
{
    struct channel channel = lane_channel(&team->lane, LANE_GPU_PEERS);
    const struct gpu_team *gpu = team->gpu;
    struct introduction own = {
        .device = gpu->device, gpu->blocks, gpu->is_under_mps, (uintptr_t)gpu->context};
    int memory;
    TRY(gpu_reach_find(&own.reach));
    TRY(gpu_mapping_export(team->gpu->scratch, &memory));
    gcomm_status_t status = GCOMM_OK;
    for (int index = 0; index < team->gpu->size && status == GCOMM_OK; index++)
        if (wanted >> index & 1)
            status =
                channel_post(&channel, layout_neighbours(&team->layout)[index], &own, sizeof own, memory);
    descriptor_close(memory);
    for (int index = 0; index < team->gpu->size && status == GCOMM_OK; index++)
        if (wanted >> index & 1)
            status = hear(team, &channel, &own, index);
    return status;
}

static void notice(struct team *team, bool is_mapped, bool takes_turns)
{
    const struct roster *roster = team->standing.roster;
    if (team->gpu->has_noticed || (is_mapped && !takes_turns))
        return;
    team->gpu->has_noticed = true;
    if (team->layout.local_size > GPU_MAX_RANKS)
        report_notice(roster, "GPU data goes through host memory, because a node has more than %d ranks",
                      GPU_MAX_RANKS);
    else if (!is_mapped)
        gpu_reach_notice_lack(roster);
    else
        report_notice(roster, "ranks take turns on a shared GPU, which is slow; add --gcomm-mps");
}

void gpu_peers_notice(struct team *team, int index)
{
    const struct gpu_peer *peer = &team->gpu->peers[MAX(index, 0)];
    if (index < 0 || index > team->gpu->rank)
        notice(team, index >= 0 && peer->is_mapped, peer->takes_turns);
}

static gcomm_status_t notice_idle_gpus(struct team *team)
{
    struct gpu_team *gpu = team->gpu;
    int visible, in_use = 0;
    TRY_CUDA(cuDeviceGetCount, &visible);
    for (int index = 0; index < gpu->size; index++) {
        int first = 0;
        while (!cuda_is_same_gpu(&gpu->peers[first].gpu, &gpu->peers[index].gpu))
            first++;
        in_use += first == index;
    }
    /* The ranks of a part may share a GPU while others use the rest. */
    gpu->has_noticed = in_use < MIN(gpu->size, visible) && !BOARD_IS_SPLIT(team->standing.id);
    if (gpu->has_noticed)
        report_notice(team->standing.roster,
                      "%d ranks use only %d of their node's %d GPUs; call cudaSetDevice(gcomm_device()) "
                      "before any other CUDA call",
                      gpu->size, in_use, visible);
    return GCOMM_OK;
}

/* For a team on one node. */
static gcomm_status_t agree(struct team *team)
{
    struct gpu_team *gpu = team->gpu;
    struct {
        bool is_connected, may_spin;
    } all = {gpu->size == team->layout.size, true};
    gpu->capacity = (struct gpu_capacity){.ranks = gpu->size, .blocks = gpu->blocks};
    for (int index = 0; index < gpu->size; index++) {
        all.is_connected &= gpu->peers[index].is_mapped;
        all.may_spin &= !gpu->peers[index].takes_turns;
        gpu->capacity.blocks = MIN(gpu->capacity.blocks, gpu->peers[index].blocks);
    }
    struct call call = call_make(CALL_GPU_SETUP, 0, 0, 0);
    TRY(host_combine_bytes(&team->lane, call, GCOMM_AND, &all, sizeof all));
    gpu->is_connected = all.is_connected;
    gpu->capacity.may_spin = all.may_spin;
    if (team->layout.rank == 0 && all.is_connected)
        TRY(notice_idle_gpus(team));
    if (team->layout.rank == 0)
        notice(team, all.is_connected, !all.may_spin);
    gpu->has_noticed = true;
    struct channel channel = lane_channel(&team->lane, LANE_GPU_BULLETINS);
    if (all.is_connected)
        TRY(bulletins_share(&gpu->bulletins, &channel, layout_neighbours(&team->layout), gpu->size,
                            !all.may_spin));
    return GCOMM_OK;
}

static uint32_t find_strangers(const struct team *team, struct gpu_needs needs)
{
    const struct gpu_team *gpu = team->gpu;
    uint32_t strangers = 0;
    for (int index = 0; needs.has_collectives && !gpu->is_agreed && index < gpu->size; index++)
        strangers |= (uint32_t)!gpu->peers[index].is_met << index;
    for (int i = 0; i < needs.message_count; i++) {
        int index = gpu_team_index_of(team, needs.messages[i].peer);
        if (index >= 0 && !gpu->peers[index].is_met)
            strangers |= 1U << index;
    }
    return strangers;
}

bool gpu_is_prepared(const struct team *team, struct gpu_needs needs)
{
    return team->gpu && (team->gpu->is_agreed || (!needs.has_collectives && !find_strangers(team, needs)));
}

static gcomm_status_t prepare(struct team *team, struct gpu_needs needs)
{
    if (!team->gpu)
        TRY(gpu_team_create(team));
    uint32_t strangers = find_strangers(team, needs);
    if (strangers)
        TRY(meet(team, strangers));
    if (needs.has_collectives && team->layout.node_count == 1)
        TRY(agree(team));
    if (needs.has_collectives && select_most_strands(&team->layout) > 1)
        TRY(strands_agree_on_cpus(&team->lane, call_make(CALL_GPU_SETUP, 0, 0, 0), &team->cpus));
    team->gpu->is_agreed = needs.has_collectives;
    return GCOMM_OK;
}

gcomm_status_t gpu_peers_prepare(struct team *team, struct gpu_needs needs)
{
    /* A group's calls were all checked before the first of them chose the context. */
    if (team->gpu && !team->gpu->is_agreed) {
        CUcontext current;
        TRY_CUDA(cuCtxGetCurrent, &current);
        if (current != team->gpu->context)
            return gpu_team_refuse_context(team->gpu->device);
    }
    return gpu_is_prepared(team, needs) ? GCOMM_OK : OUTSIDE_CAPTURE(prepare(team, needs));
}

bool gpu_is_mapped(const struct team *team, int local_rank)
{
    int index = gpu_team_index_of(team, layout_neighbours(&team->layout)[local_rank]);
    return index >= 0 && team->gpu->peers[index].is_mapped;
}

bool gpu_is_known_to_be_slow(const struct team *team)
{
    return team->gpu && team->gpu->is_agreed && !(team->gpu->is_connected && team->gpu->capacity.may_spin);
}
