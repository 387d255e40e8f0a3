#include "libgcomm/transport/verbs_pool.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    RESERVED_CHUNKS = 8,
};

struct verbs_pool {
    struct ibv_mr *region;
    _Atomic uint32_t taken; /* a bit for each chunk */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct verbs_pool pools[VERBS_MAX_PORTS][VERBS_POOL_KINDS];

gcomm_status_t verbs_pool_prepare(const struct verbs_card *card)
{
    gcomm_status_t status = GCOMM_OK;
    pthread_mutex_lock(&lock);
    for (int kind = 0; kind < VERBS_POOL_KINDS && status == GCOMM_OK; kind++)
        if (!pools[card->index][kind].region)
            status = verbs_region_allocate(card, (size_t)VERBS_POOL_CHUNKS * VERBS_CHUNK_BYTES,
                                           kind == VERBS_POOL_GRANTED ? IBV_ACCESS_REMOTE_WRITE : 0,
                                           &pools[card->index][kind].region);
    pthread_mutex_unlock(&lock);
    return status;
}

bool verbs_pool_take(const struct verbs_card *card, enum verbs_pool_kind kind, bool has_others,
                     struct verbs_chunk *chunk)
{
    struct verbs_pool *pool = &pools[card->index][kind];
    uint32_t taken = pool->taken;
    size_t index;
    do {
        if (__builtin_popcount(taken) >= VERBS_POOL_CHUNKS - (has_others ? RESERVED_CHUNKS : 0))
            return false;
        index = __builtin_ctz(~taken);
    } while (!atomic_compare_exchange_weak(&pool->taken, &taken, taken | 1U << index));
    *chunk = (struct verbs_chunk){pool, pool->region, index * VERBS_CHUNK_BYTES};
    return true;
}

void verbs_pool_give_back(struct verbs_chunk *chunk)
{
    if (chunk->pool)
        chunk->pool->taken &= ~(1U << chunk->offset / VERBS_CHUNK_BYTES);
    chunk->pool = NULL;
}
