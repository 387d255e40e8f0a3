#include "libgcomm/nvshmem/gpu.h"

#include "libgcomm/nvshmem/modules.h"
#include "libgcomm/nvshmem/teams.h"

#include <stdio.h>
#include <stdlib.h>

struct gcomm_gpu_state gpu_state;

/* For a program that does not finalize. It comes before CUDA's own handlers, as peers may still need the GPU.
 */
static void meet_at_exit(int status, void *unused)
{
    (void)unused;
    if (status % 256 || !gpu_state.heap || !gcommi_may_close())
        return;
    fflush(stdout);
    gcomm_nvshmem_quiet("nvshmem_finalize");
    gcommi_meet_to_close("nvshmem_finalize");
}

void gpu_set_up(const char *function)
{
    teams_find(function, NVSHMEM_TEAM_WORLD);
    if (!gpu_state.heap) {
        gcommi_gpu_open(function, &gpu_state);
        teams_show_to_gpu(function, gpu_state.near_count == gcomm_size(GCOMM_NODE));
        modules_forget();
        gpu_require(function);
        on_exit(meet_at_exit, NULL);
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
