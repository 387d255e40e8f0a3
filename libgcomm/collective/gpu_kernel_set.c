#include "libgcomm/collective/gpu_kernel_set.h"

#include "kernels/gpu_kernels.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    FIRST_PTX_THAT_STARTS_EARLY = 90,
};

#define QUOTED(name) #name
#define NAME_OF(kernel) QUOTED(kernel)
#define DIRECT_ROW(type, op) NAME_OF(GPU_DIRECT_KERNEL(type, op)),
#define SUMMING_ROW(type) [REDUCTION_##type##_SUM] = NAME_OF(GPU_SLICED_KERNEL(type)),
#define EXCHANGE_ROW(capacity) {NAME_OF(GPU_EXCHANGE_KERNEL(capacity)), capacity},

static const char *const direct_names[] = {REDUCTIONS(DIRECT_ROW)};
static const char *const summing_names[REDUCTION_COUNT] = {GPU_SUMMED_TYPES(SUMMING_ROW)};
static const struct {
    const char *name;
    int capacity;
} exchanges[] = {GPU_EXCHANGE_CAPACITIES(EXCHANGE_ROW)};

_Static_assert(sizeof exchanges / sizeof *exchanges ==
                   sizeof((struct gpu_kernel_set){0}.exchanges) / sizeof(CUfunction),
               "one for each capacity");

struct loaded {
    struct loaded *next;
    unsigned long long context_id; /* unlike its handle, never reused */
    struct gpu_kernel_set kernels;
};

static gcomm_status_t load(struct gpu_kernel_set *kernels)
{
    CUmodule module;
    TRY(cuda_load_module(gpu_kernels_image, &module));
    for (int i = 0; i < REDUCTION_COUNT; i++) {
        TRY_CUDA(cuModuleGetFunction, &kernels->direct[i], module, direct_names[i]);
        TRY_CUDA(cuModuleGetFunction, &kernels->sliced[i], module,
                 summing_names[i] ? summing_names[i] : NAME_OF(GPU_SLICED_KERNEL(reducing)));
    }
    for (size_t i = 0; i < sizeof exchanges / sizeof *exchanges; i++)
        TRY_CUDA(cuModuleGetFunction, &kernels->exchanges[i], module, exchanges[i].name);
    TRY_CUDA(cuModuleGetFunction, &kernels->gathering, module, NAME_OF(GPU_GATHERING_KERNEL));
    TRY_CUDA(cuModuleGetFunction, &kernels->moving, module, NAME_OF(GPU_SLICED_KERNEL(moving)));
    int ptx;
    TRY_CUDA(cuFuncGetAttribute, &ptx, CU_FUNC_ATTRIBUTE_PTX_VERSION, kernels->moving);
    kernels->can_start_early = ptx >= FIRST_PTX_THAT_STARTS_EARLY;
    return GCOMM_OK;
}

static gcomm_status_t find_or_load(unsigned long long context_id, const struct gpu_kernel_set **kernels)
{
    static struct loaded *all;
    struct loaded *loaded = all;
    while (loaded && loaded->context_id != context_id)
        loaded = loaded->next;
    if (!loaded) {
        struct gpu_kernel_set fresh;
        TRY(load(&fresh));
        if (!(loaded = malloc(sizeof *loaded)))
            return FAIL_SYSTEM("allocate a list of kernels");
        *loaded = (struct loaded){all, context_id, fresh};
        all = loaded;
    }
    *kernels = &loaded->kernels;
    return GCOMM_OK;
}

gcomm_status_t gpu_kernel_set_find(CUcontext context, const struct gpu_kernel_set **kernels)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    unsigned long long context_id;
    TRY_CUDA(cuCtxGetId, context, &context_id);
    pthread_mutex_lock(&lock);
    gcomm_status_t status = find_or_load(context_id, kernels);
    pthread_mutex_unlock(&lock);
    return status;
}

CUfunction gpu_kernel_set_exchange(const struct gpu_kernel_set *kernels, int transfer_count)
{
    int index = 0;
    while (exchanges[index].capacity < transfer_count)
        index++;
    return kernels->exchanges[index];
}
