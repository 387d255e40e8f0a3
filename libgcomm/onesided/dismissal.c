#include "libgcomm/onesided/dismissal.h"

#include "libgcomm/base/thread.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/onesided/wait.h"
#include "libgcomm/transport/net.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    FANOUT = 4,
    FLUSH_NS = 1000 * 1000 * 1000,
};

static struct channel channel;
static atomic_int least_origin = INT_MAX;
static atomic_bool has_announced;
static sem_t flushed;

void dismissal_prepare(const struct channel *own)
{
    channel = *own;
    sem_init(&flushed, false, 0);
}

/* When many PEs announce at once, the lowest prevails, and the others' news goes no further. */
static bool prevails(int origin)
{
    for (int least = least_origin; origin < least;)
        if (atomic_compare_exchange_weak(&least_origin, &least, origin))
            return true;
    return false;
}

/* The link stays open, since its end is the sign to leave. */
static gcomm_status_t tell(int pe, int32_t origin, int *fd)
{
    struct net_link link = {0};
    TRY(channel_is_local(&channel, pe) ? channel_dial(&channel, pe, &link.end.fd)
                                       : net_open(&channel, pe, true, &link));
    *fd = link.end.fd;
    return send(*fd, &origin, sizeof origin, MSG_NOSIGNAL) > 0 ? GCOMM_OK
                                                               : channel_fail_missing(&channel, pe);
}

static gcomm_status_t await_receipt(int pe, int fd)
{
    TRY(standing_await_descriptor(channel.waiter, pe, fd, POLLIN));
    return recv(fd, &(char){0}, 1, 0) > 0 ? GCOMM_OK : channel_fail_missing(&channel, pe);
}

static gcomm_status_t spread(int origin)
{
    int64_t size = roster_size(channel_roster(&channel));
    int64_t first = (channel.rank + size - origin) % size * FANOUT + 1;
    int fds[FANOUT];
    for (int i = 0; i < FANOUT && first + i < size; i++)
        TRY(tell((origin + first + i) % size, origin, &fds[i]));
    for (int i = 0; i < FANOUT && first + i < size; i++)
        TRY(await_receipt((origin + first + i) % size, fds[i]));
    return GCOMM_OK;
}

gcomm_status_t dismissal_announce(void)
{
    /* A launcher gives little time after a bad status. */
    fflush(stdout);
    wait_show(&(struct wait){CALL_SHMEM_EXIT, .peer = -1});
    has_announced = true;
    if (atomic_compare_exchange_strong(&least_origin, &(int){INT_MAX}, channel.rank))
        return spread(channel.rank);
    for (;;)
        pause();
}

static void *flush(void *unused)
{
    fflush(NULL);
    sem_post(&flushed);
    return unused;
}

/* A thread that is blocked in a read holds its stream, and would keep this one waiting. */
static void flush_streams(void)
{
    pthread_t thread;
    if (thread_start("gcomm-flush", flush, NULL, &thread) != GCOMM_OK)
        return;
    pthread_detach(thread);
    thread_await_within(&flushed, FLUSH_NS);
}

void dismissal_leave(int status)
{
    flush_streams();
    quick_exit(status);
}

static void *obey(void *argument)
{
    int fd = (int)(intptr_t)argument;
    int32_t origin;
    if (recv(fd, &origin, sizeof origin, MSG_WAITALL) != sizeof origin || origin < 0 || !prevails(origin))
        return NULL;
    /* Now too, since a launcher gives little time after a bad status. */
    flush_streams();
    if (spread(origin) != GCOMM_OK)
        report_fatal_error(channel_roster(&channel));
    report_withdraw();
    /* gcommd would miss the PEs that have left. An announcer's call is needed for its status. */
    if (!has_announced)
        channel_roster(&channel)->seat->team_count = 0;
    send(fd, "", 1, MSG_NOSIGNAL);
    TEMP_FAILURE_RETRY(recv(fd, &(char){0}, 1, 0));
    dismissal_leave(EXIT_SUCCESS);
}

void dismissal_take_link(struct link_end end)
{
    pthread_t thread;
    if (thread_start("gcomm-dismissal", obey, (void *)(intptr_t)end.fd, &thread) != GCOMM_OK)
        report_fatal_error(channel_roster(&channel));
    pthread_detach(thread);
}
