#include "libgcomm/nvshmem/modules.h"

#include "libgcomm/api/onesided.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gcomm_nvshmem_module *modules;
static atomic_bool is_one_lacking, is_one_foreign;

/* It comes from a constructor, which may be too early for CUDA. */
void gcomm_nvshmem_add_module(struct gcomm_nvshmem_module *module)
{
    pthread_mutex_lock(&lock);
    if (module->layout == GCOMM_GPU_LAYOUT) {
        module->next = modules;
        modules = module;
    } else {
        is_one_foreign = true;
    }
    is_one_lacking = true;
    pthread_mutex_unlock(&lock);
}

void gcomm_nvshmem_remove_module(struct gcomm_nvshmem_module *module)
{
    pthread_mutex_lock(&lock);
    struct gcomm_nvshmem_module **at = &modules;
    while (*at && *at != module)
        at = &(*at)->next;
    if (*at)
        *at = module->next;
    pthread_mutex_unlock(&lock);
}

void modules_load(const char *function, const struct gcomm_gpu_state *state, gcomm_stream_t stream)
{
    if (!is_one_lacking)
        return;
    if (is_one_foreign)
        gcommi_refuse(function,
                      "the program was compiled with another release's nvshmem.h; compile it again");
    pthread_mutex_lock(&lock);
    for (struct gcomm_nvshmem_module *module = modules; module; module = module->next) {
        const char *problem = module->is_loaded ? NULL : module->load(state, stream);
        if (problem)
            gcommi_refuse(function,
                          "cannot reach the program's kernels: %s; check nvcc's -arch, and cudaSetDevice",
                          problem);
        module->is_loaded = true;
    }
    is_one_lacking = false;
    pthread_mutex_unlock(&lock);
}

void modules_forget(void)
{
    pthread_mutex_lock(&lock);
    for (struct gcomm_nvshmem_module *module = modules; module; module = module->next)
        module->is_loaded = false;
    is_one_lacking = true;
    pthread_mutex_unlock(&lock);
}
