#include "libgcomm/boot/farewell.h"

#include <pthread.h>
#include <sys/param.h>

enum {
    MOST_KEPT = 1000,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct posted {
    uint64_t team_id;
    int rank;
    struct farewell farewell;
} ring[MOST_KEPT];
static size_t count;

void farewell_post(uint64_t team_id, int rank, const struct farewell *farewell)
{
    pthread_mutex_lock(&lock);
    ring[count++ % MOST_KEPT] = (struct posted){team_id, rank, *farewell};
    pthread_mutex_unlock(&lock);
}

struct farewell farewell_find(uint64_t team_id, int rank)
{
    struct farewell found = {0};
    pthread_mutex_lock(&lock);
    for (const struct posted *posted = ring; posted < ring + MIN(count, MOST_KEPT); posted++)
        if (posted->team_id == team_id &&
            (posted->rank == FAREWELL_OF_ALL || (posted->rank == rank && !*found.text)))
            found = posted->farewell;
    pthread_mutex_unlock(&lock);
    return found;
}
