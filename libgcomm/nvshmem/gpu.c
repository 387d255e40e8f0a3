#include "libgcomm/nvshmem/gpu.h"

#include "libgcomm/nvshmem/modules.h"
#include "libgcomm/nvshmem/teams.h"

#include <stdlib.h>

struct gcomm_gpu_state gpu_state;

/* For a program that does not finalize. It comes before CUDA's own handlers, as peers may still need the GPU.
 */
static void meet_at_exit(int status, void *unused)
{
    (void)unused;
    if (gpu_state.heap && gcommi_may_close())
        gcommi_meet_at_exit("nvshmem_finalize", status, gcomm_nvshmem_quiet);
}

void gpu_set_up(const char *function)
{
    static bool meets_at_exit;
    if (!gpu_state.heap) {
        teams_check_open(function);
        gcommi_gpu_open(function, &gpu_state);
        teams_show_to_gpu(function, gpu_state.near_count == gcomm_size(GCOMM_NODE));
        modules_forget();
    }
    gpu_require(function);
    /* Only now has CUDA's runtime surely registered its handlers. */
    if (!meets_at_exit) {
        on_exit(meet_at_exit, NULL);
        meets_at_exit = true;
    }
}

void gpu_require(const char *function)
{
    if (!gpu_state.heap) {
        teams_check_open(function);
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
