#include "libgcomm/transport/parking.h"

#include "common/clock.h"
#include "libgcomm/boot/farewell.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct parked_link {
    struct parked_link *next;
    struct link_key key;
    struct link_end end;
};

void parking_set_accept_error(struct parking *parking, int error)
{
    pthread_mutex_lock(&parking->lock);
    parking->accept_error = error;
    pthread_mutex_unlock(&parking->lock);
}

/* Under the lock. */
static void park(struct parking *parking, struct parked_link *link, struct link_key key, struct link_end end)
{
    if (parking->take_diverted && key.team_id == parking->diverted_team_id) {
        free(link);
        parking->take_diverted(key, end);
        return;
    }
    struct parked_link **last = &parking->parked;
    while (*last)
        last = &(*last)->next;
    *link = (struct parked_link){NULL, key, end};
    *last = link;
    pthread_cond_broadcast(&parking->changed);
}

bool parking_send_and_park(struct parking *parking, const void *words, size_t size, struct link_key key,
                           struct link_end end)
{
    struct parked_link *link = malloc(sizeof *link);
    if (!link)
        return false;
    pthread_mutex_lock(&parking->lock);
    send(end.fd, words, size, MSG_NOSIGNAL);
    /* Nobody would take it, or close it, and its caller would wait for ever. */
    bool is_wanted = !*farewell_find(key.team_id, (int)key.to).text;
    if (is_wanted)
        park(parking, link, key, end);
    else
        free(link);
    pthread_mutex_unlock(&parking->lock);
    return is_wanted;
}

static struct link_end unpark(struct parked_link **at)
{
    struct parked_link *link = *at;
    struct link_end end = link->end;
    *at = link->next;
    free(link);
    return end;
}

static struct link_end find_link(struct parking *parking, struct link_key key)
{
    for (struct parked_link **at = &parking->parked; *at; at = &(*at)->next)
        if (memcmp(&(*at)->key, &key, sizeof key) == 0)
            return unpark(at);
    return (struct link_end){.fd = -1};
}

gcomm_status_t parking_take_link(struct parking *parking, struct link_key key, int timeout_ms,
                                 struct link_end *end)
{
    struct timespec deadline = clock_deadline((int64_t)timeout_ms * 1000000);
    pthread_mutex_lock(&parking->lock);
    for (bool late = !timeout_ms; (*end = find_link(parking, key)).fd < 0 && !late;)
        late = pthread_cond_clockwait(&parking->changed, &parking->lock, CLOCK_MONOTONIC, &deadline);
    int error = end->fd < 0 ? parking->accept_error : 0;
    pthread_mutex_unlock(&parking->lock);
    if (error)
        return FAIL(GCOMM_ERR_SYSTEM, "cannot accept a link from another rank: %s; raise `ulimit -%c`",
                    strerror(error), error == EAGAIN ? 'u' : 'n');
    return GCOMM_OK;
}

void parking_divert(struct parking *parking, uint64_t team_id, parking_taker *take)
{
    pthread_mutex_lock(&parking->lock);
    parking->diverted_team_id = team_id;
    parking->take_diverted = take;
    pthread_mutex_unlock(&parking->lock);
}

gcomm_status_t parking_link_within(struct parking *parking, struct link_key key, int *fd)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return FAIL_SYSTEM("connect two ranks of one process");
    int far = descriptor_adopt(ends[1]);
    *fd = descriptor_adopt(ends[0]);
    struct parked_link *link = *fd >= 0 && far >= 0 ? malloc(sizeof *link) : NULL;
    if (!link) {
        descriptor_close(far);
        descriptor_close(*fd);
        return FAIL_SYSTEM("connect two ranks of one process");
    }
    pthread_mutex_lock(&parking->lock);
    park(parking, link, key, (struct link_end){.fd = far});
    pthread_mutex_unlock(&parking->lock);
    return GCOMM_OK;
}

void parking_discard_links(struct parking *parking, uint64_t team_id, uint32_t epoch, int to)
{
    pthread_mutex_lock(&parking->lock);
    for (struct parked_link **at = &parking->parked; *at;) {
        struct link_key key = (*at)->key;
        if (key.team_id == team_id && (key.epoch < epoch || (key.epoch == epoch && (int)key.to == to)))
            link_end_close(unpark(at));
        else
            at = &(*at)->next;
    }
    pthread_mutex_unlock(&parking->lock);
}

void parking_clear(struct parking *parking)
{
    while (parking->parked)
        link_end_close(unpark(&parking->parked));
}
