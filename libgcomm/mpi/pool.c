#include "libgcomm/mpi/pool.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    SMALLEST_BITS = 12,
    LARGEST_BITS = 28,
    MOST_KEPT_BYTES = 1 << 30,
    ALWAYS_POOLED_BYTES = 1 << 20,
    MOST_SPARSENESS = 4,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* By size, a power of two. Each piece begins with the address of the next. */
static char *unused[LARGEST_BITS + 1];
static size_t kept_bytes;

static int size_class(size_t bytes)
{
    return bytes <= 1 << SMALLEST_BITS ? SMALLEST_BITS : 64 - __builtin_clzll(bytes - 1);
}

static char *reuse(size_t bytes)
{
    pthread_mutex_lock(&lock);
    char **first = &unused[size_class(bytes)], *memory = *first;
    if (memory) {
        *first = *(char **)memory;
        kept_bytes -= bytes;
    }
    pthread_mutex_unlock(&lock);
    return memory;
}

static bool keep(struct lease lease)
{
    pthread_mutex_lock(&lock);
    bool has_room = kept_bytes + lease.bytes <= MOST_KEPT_BYTES;
    if (has_room) {
        char **first = &unused[size_class(lease.bytes)];
        *(char **)lease.memory = *first;
        *first = lease.memory;
        kept_bytes += lease.bytes;
    }
    pthread_mutex_unlock(&lock);
    return has_room;
}

gcomm_status_t pool_take(size_t bytes, size_t used_bytes, struct lease *lease)
{
    bool is_pooled =
        bytes <= ALWAYS_POOLED_BYTES || (bytes <= 1 << LARGEST_BITS && bytes <= MOST_SPARSENESS * used_bytes);
    *lease = (struct lease){NULL, is_pooled ? (size_t)1 << size_class(bytes) : bytes, is_pooled};
    if (is_pooled && (lease->memory = reuse(lease->bytes)))
        return GCOMM_OK;
    /* Pinned memory is shared, so that a fork does not move it from under the GPU. Unlike the driver's own it
     * outlives cudaDeviceReset. */
    lease->memory = mmap(NULL, lease->bytes, PROT_READ | PROT_WRITE,
                         MAP_ANONYMOUS | (is_pooled ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE), -1, 0);
    if (lease->memory == MAP_FAILED)
        return FAIL_SYSTEM("allocate host memory for a GPU buffer");
    return is_pooled
               ? CUDA_STATUS(cuMemHostRegister, lease->memory, lease->bytes, CU_MEMHOSTREGISTER_PORTABLE)
               : GCOMM_OK;
}

gcomm_status_t pool_give_back(struct lease lease)
{
    if (lease.is_pooled && keep(lease))
        return GCOMM_OK;
    if (lease.is_pooled && memory_inspect(lease.memory).kind == MEMORY_PINNED)
        TRY_CUDA(cuMemHostUnregister, lease.memory);
    munmap(lease.memory, lease.bytes);
    return GCOMM_OK;
}
