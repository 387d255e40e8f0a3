#include "libgcomm/mpi/device.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* Under `ulimit -s unlimited`, what lies deeper may come to hold anything. */
    MOST_STACK_BYTES = 64 << 20,
};

static uintptr_t heap_start = UINTPTR_MAX, statics_start, statics_bytes;

/* The program comes first, and its last segment has its variables. */
static int find_statics(struct dl_phdr_info *program, size_t size, void *argument)
{
    for (int i = 0; i < program->dlpi_phnum; i++) {
        if (program->dlpi_phdr[i].p_type == PT_LOAD) {
            statics_start = program->dlpi_addr + program->dlpi_phdr[i].p_vaddr;
            statics_bytes = program->dlpi_phdr[i].p_memsz;
        }
    }
    return true;
}

__attribute__((constructor)) static void find_host_memory(void)
{
    heap_start = (uintptr_t)sbrk(0);
    dl_iterate_phdr(find_statics, NULL);
}

/* A preloaded library's variables are in the threads' static block, where they take no call to reach. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uintptr_t bottom, top;
} stack;

__attribute__((cold, noinline)) static void find_stack(void)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t bytes = 1;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
    }
    stack.top = (uintptr_t)bottom + bytes;
    stack.bottom = stack.top - MIN(bytes, MOST_STACK_BYTES);
}

bool device_is_ruled_out(const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;
    if (address - statics_start < statics_bytes || (address >= heap_start && address < (uintptr_t)sbrk(0)))
        return true;
    if (!stack.top)
        find_stack();
    return address >= stack.bottom && address < stack.top;
}

gcomm_status_t device_find_context(struct memory_facts memory, CUcontext *context)
{
    const char *problem = cuda_driver_load();
    return problem ? FAIL(GCOMM_ERR_UNSUPPORTED, "a buffer is on a GPU, but %s", problem)
                   : cuda_context_of(memory, context);
}

gcomm_status_t device_wait(struct memory_facts memory)
{
    CUcontext context = NULL;
    TRY(device_find_context(memory, &context));
    return IN_CONTEXT(context, CUDA_STATUS(cuStreamSynchronize, CU_STREAM_LEGACY));
}

gcomm_status_t device_copy(void *to, const void *from, size_t bytes)
{
    return cuda_copy_and_wait(to, from, bytes, CU_STREAM_LEGACY);
}

static gcomm_status_t queue_patch(char *to, const char *from, const struct patch *patch, bool is_to_gpu)
{
    /* The driver takes no wider pitch. */
    if (patch->rows == 1 || patch->pitch > INT_MAX) {
        for (int64_t row = 0; row < patch->rows; row++)
            TRY(cuda_copy(to + row * patch->pitch, from + row * patch->pitch, patch->width,
                          CU_STREAM_LEGACY));
        return GCOMM_OK;
    }
    CUDA_MEMCPY2D copy = {
        .srcMemoryType = is_to_gpu ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = from,
        .srcDevice = cuda_address(from),
        .srcPitch = patch->pitch,
        .dstMemoryType = is_to_gpu ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .dstHost = to,
        .dstDevice = cuda_address(to),
        .dstPitch = patch->pitch,
        .WidthInBytes = patch->width,
        .Height = patch->rows,
    };
    return CUDA_STATUS(cuMemcpy2DAsync, &copy, CU_STREAM_LEGACY);
}

gcomm_status_t device_copy_patches(char *to, const char *from, const struct patches *patches, bool is_to_gpu)
{
    for (size_t i = 0; i < patches->count; i++) {
        const struct patch *patch = &patches->list[i];
        TRY(queue_patch(patches_at(to, patch->offset), patches_at(from, patch->offset), patch, is_to_gpu));
    }
    return CUDA_STATUS(cuStreamSynchronize, CU_STREAM_LEGACY);
}
