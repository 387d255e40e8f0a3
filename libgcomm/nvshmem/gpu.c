#include "libgcomm/nvshmem/gpu.h"

#include "libgcomm/nvshmem/modules.h"
#include "libgcomm/nvshmem/teams.h"

struct gcomm_gpu_state gpu_state;

void gpu_set_up(const char *function)
{
    teams_find(function, NVSHMEM_TEAM_WORLD);
    if (!gpu_state.heap) {
        gcommi_gpu_open(function, &gpu_state);
        teams_show_to_gpu(function, gpu_state.near_count == gcomm_size(GCOMM_NODE));
        modules_forget();
    }
    gpu_require(function);
}

void gpu_require(const char *function)
{
    if (!gpu_state.heap) {
        teams_find(function, NVSHMEM_TEAM_WORLD);
        gcommi_refuse(function, "the GPU is not set up; call nvshmem_malloc or nvshmem_barrier_all first");
    }
    modules_load(function, &gpu_state, gcommi_gpu_own_stream());
}

void gpu_tear_down(const char *function)
{
    if (gpu_state.heap)
        gcommi_gpu_close(function);
    gpu_state = (struct gcomm_gpu_state){0};
    modules_forget();
}
