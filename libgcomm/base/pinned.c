#include "libgcomm/base/pinned.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

struct block {
    struct block *next;
    size_t bytes;
    unsigned long long context_id;
    _Alignas(128) char memory[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block *unused;

static struct block *reuse(size_t bytes, unsigned long long context_id)
{
    pthread_mutex_lock(&lock);
    struct block **at = &unused;
    while (*at && ((*at)->bytes != bytes || (*at)->context_id != context_id))
        at = &(*at)->next;
    struct block *block = *at;
    if (block)
        *at = block->next;
    pthread_mutex_unlock(&lock);
    return block;
}

gcomm_status_t pinned_take(size_t bytes, void **memory)
{
    unsigned long long context_id;
    TRY_CUDA(cuCtxGetId, NULL, &context_id);
    struct block *block = reuse(bytes, context_id);
    if (!block) {
        size_t length = sizeof *block + bytes;
        /* Shared, so that a fork does not move it from under the GPU. */
        block = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED)
            return FAIL_SYSTEM("allocate pinned memory");
        *block = (struct block){NULL, bytes, context_id};
        gcomm_status_t status = CUDA_STATUS(cuMemHostRegister, block, length, CU_MEMHOSTREGISTER_DEVICEMAP);
        if (status != GCOMM_OK)
            munmap(block, length);
        TRY(status);
    }
    *memory = memset(block->memory, 0, bytes);
    return GCOMM_OK;
}

void pinned_give_back(void *memory)
{
    if (!memory)
        return;
    struct block *block = (struct block *)((char *)memory - offsetof(struct block, memory));
    pthread_mutex_lock(&lock);
    block->next = unused;
    unused = block;
    pthread_mutex_unlock(&lock);
}
