#include "libgcomm/mpi/pool.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    SMALLEST_BITS = 8,
    LARGEST_BITS = 28,
    MOST_KEPT_BYTES = 1 << 30,
    ALWAYS_POOLED_BYTES = 1 << 20,
    MOST_SPARSENESS = 4,
    /* Small pieces share slabs, since a process may have only some 65,000 mappings. */
    MOST_CARVED_BYTES = 64 << 10,
    SLAB_BYTES = 1 << 20,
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
    bool has_room = lease.bytes <= MOST_CARVED_BYTES || kept_bytes + lease.bytes <= MOST_KEPT_BYTES;
    if (has_room) {
        char **first = &unused[size_class(lease.bytes)];
        *(char **)lease.memory = *first;
        *first = lease.memory;
        kept_bytes += lease.bytes;
    }
    pthread_mutex_unlock(&lock);
    return has_room;
}

/* Pinned memory is shared, so that a fork does not move it from under the GPU. Unlike the driver's own it
 * outlives cudaDeviceReset. */
static gcomm_status_t map(size_t bytes, bool is_pinned, char **memory)
{
    *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                   MAP_ANONYMOUS | (is_pinned ? MAP_SHARED : MAP_PRIVATE | MAP_NORESERVE), -1, 0);
    if (*memory == MAP_FAILED)
        return FAIL_SYSTEM("allocate host memory for a GPU buffer");
    return is_pinned ? CUDA_STATUS(cuMemHostRegister, *memory, bytes, CU_MEMHOSTREGISTER_PORTABLE) : GCOMM_OK;
}

static gcomm_status_t carve(struct lease *lease)
{
    static char *slab;
    static size_t left_bytes;
    gcomm_status_t status = GCOMM_OK;
    pthread_mutex_lock(&lock);
    if (left_bytes < lease->bytes) {
        status = map(SLAB_BYTES, true, &slab);
        left_bytes = status == GCOMM_OK ? SLAB_BYTES : 0;
    }
    if (status == GCOMM_OK) {
        left_bytes -= lease->bytes;
        lease->memory = slab + left_bytes;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

gcomm_status_t pool_take(size_t bytes, size_t used_bytes, struct lease *lease)
{
    bool is_pooled =
        bytes <= ALWAYS_POOLED_BYTES || (bytes <= 1 << LARGEST_BITS && bytes <= MOST_SPARSENESS * used_bytes);
    *lease = (struct lease){NULL, is_pooled ? (size_t)1 << size_class(bytes) : bytes, is_pooled};
    if (is_pooled && (lease->memory = reuse(lease->bytes)))
        return GCOMM_OK;
    return lease->bytes <= MOST_CARVED_BYTES ? carve(lease) : map(lease->bytes, is_pooled, &lease->memory);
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
