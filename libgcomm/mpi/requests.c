#include "libgcomm/mpi/requests.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BUCKET_COUNT = 1021,
};

atomic_size_t requests_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct staged *buckets[BUCKET_COUNT];
static struct staged *_Atomic orphans;

void requests_put(struct staged *staged)
{
    pthread_mutex_lock(&lock);
    struct staged **bucket = &buckets[staged->request % BUCKET_COUNT];
    staged->next = *bucket;
    *bucket = staged;
    requests_count++;
    pthread_mutex_unlock(&lock);
}

struct staged *requests_take(handle request)
{
    pthread_mutex_lock(&lock);
    struct staged **at = &buckets[request % BUCKET_COUNT];
    while (*at && (*at)->request != request)
        at = &(*at)->next;
    struct staged *staged = *at;
    if (staged) {
        *at = staged->next;
        requests_count--;
    }
    pthread_mutex_unlock(&lock);
    return staged;
}

void requests_destroy(struct staged *staged)
{
    staging_close(&staged->staging);
    free(staged->arrays);
    free(staged);
}

static void add_orphan(struct staged *staged)
{
    staged->next = orphans;
    while (!atomic_compare_exchange_weak(&orphans, &staged->next, staged))
        continue;
}

/* The MPI finishes them as it would have. The shadows stay, for that and since CUDA may be gone by now. */
static int release_orphans(handle comm, int key, void *value, void *state)
{
    for (struct staged *staged = orphans; staged; staged = staged->next)
        mpi.Request_free(&staged->request);
    return 0;
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static void watch_for_finalize(void)
{
    int key;
    if (abi_world_size() && mpi.Comm_create_keyval(abi_copy_nothing, release_orphans, &key, NULL) == 0)
        mpi.Comm_set_attr(mpi.self, key, NULL);
}

void requests_adopt(struct staged *staged)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_finalize);
    add_orphan(staged);
}

void requests_reap(void)
{
    for (struct staged *staged = orphans ? atomic_exchange(&orphans, NULL) : NULL, *next; staged;
         staged = next) {
        int is_complete = false;
        next = staged->next;
        if (staged->request != mpi.no_request)
            mpi.Request_get_status(staged->request, &is_complete, &(abi_status){0});
        if (is_complete) {
            mpi.Request_free(&staged->request);
            requests_destroy(staged);
        } else {
            add_orphan(staged);
        }
    }
}
