#include "libgcomm/api/group.h"

#include "libgcomm/api/batch.h"
#include "libgcomm/api/loose.h"

#include <pthread.h>
#include <stdlib.h>

/* Its memory serves the thread's next group too. */
struct group {
    struct request *requests;
    struct transfer *transfers;
    struct batch *batches;
    int count, room, depth;
    struct request spare; /* stands in while there is no room */
};

static _Thread_local struct group group;
static pthread_key_t cleanup;

static void free_group(void *memory)
{
    struct group *ended = memory;
    free(ended->requests);
    free(ended->transfers);
    free(ended->batches);
    *ended = (struct group){0};
}

__attribute__((constructor)) static void create_cleanup(void)
{
    pthread_key_create(&cleanup, free_group);
}

#define GROW(array, room)                                         \
    do {                                                          \
        void *grown = reallocarray(array, room, sizeof *(array)); \
        if (!grown)                                               \
            return FAIL_SYSTEM("note a call of the group");       \
        (array) = grown;                                          \
    } while (0)

static gcomm_status_t grow(struct group *own)
{
    int room = 2 * own->room + 8;
    pthread_setspecific(cleanup, own);
    GROW(own->requests, room);
    GROW(own->transfers, room);
    GROW(own->batches, room);
    own->room = room;
    return GCOMM_OK;
}

static gcomm_status_t keep_blocks(struct work *work, size_t size)
{
    struct span *blocks = malloc(2 * size * sizeof *blocks);
    if (!blocks)
        return FAIL_SYSTEM("note a call of the group");
    work->recv_blocks = memcpy(blocks, work->recv_blocks, 2 * size * sizeof *blocks);
    work->send_blocks = work->send_blocks ? blocks + size : NULL;
    return GCOMM_OK;
}

static gcomm_status_t add(struct group *own, const struct request *request)
{
    if (own->count && call_is_on_stream(own->requests->work.call) != call_is_on_stream(request->work.call))
        return FAIL(GCOMM_ERR_ARGUMENT,
                    "the group began with %s; keep blocking calls and those on streams in "
                    "separate groups",
                    own->requests->function);
    if (own->count == own->room)
        TRY(grow(own));
    struct request *kept = &own->requests[own->count];
    if (kept != request)
        *kept = *request;
    if (kept->work.recv_blocks)
        TRY(keep_blocks(&kept->work, request->team->layout.size));
    own->count++;
    return GCOMM_OK;
}

struct request *group_next(void)
{
    struct group *own = &group;
    return !own->depth ? NULL : own->count < own->room ? &own->requests[own->count] : &own->spare;
}

gcomm_status_t group_add(const struct request *request)
{
    return add(&group, request) == GCOMM_OK ? GCOMM_OK : request_refuse(request->team, request->function);
}

gcomm_status_t gcomm_group_begin(void)
{
    group.depth++;
    return GCOMM_OK;
}

/* Makes one batch for each team, and returns how many. */
static int sort_into_batches(struct group *own)
{
    struct request *requests = own->requests;
    int count = 0;
    for (int first = 0, end; first < own->count; first = end) {
        end = first + 1;
        for (int i = end; i < own->count; i++) {
            if (requests[i].team != requests[first].team || end++ == i)
                continue;
            struct request later = requests[i];
            memmove(&requests[end], &requests[end - 1], (i - end + 1) * sizeof *requests);
            requests[end - 1] = later;
        }
        own->batches[count].requests = &requests[first];
        own->batches[count].count = end - first;
        own->batches[count++].transfers = &own->transfers[first];
    }
    return count;
}

static void forget(struct group *own)
{
    while (own->count > 0)
        if (own->requests[--own->count].work.recv_blocks)
            free((void *)own->requests[own->count].work.recv_blocks);
}

void gcommi_group_forget(void)
{
    forget(&group);
}

gcomm_status_t gcomm_group_end(void)
{
    struct group *own = &group;
    if (!own->depth) {
        error_describe("no group is open in this thread; call gcomm_group_begin first");
        return request_refuse(NULL, __func__);
    }
    if (--own->depth || !own->count)
        return GCOMM_OK;
    gcomm_status_t status = batches_run(own->batches, sort_into_batches(own));
    forget(own);
    return status;
}
