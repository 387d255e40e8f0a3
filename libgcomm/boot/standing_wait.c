/* standing.h: waits that last. */
#include "libgcomm/base/backoff.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/boot/standing.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>

enum {
    LINKS_LOOK_NS = 50 * 1000 * 1000,
    SECOND_NS = 1000 * 1000 * 1000,
    AWAITED_SIZE = STEP_NAME_SIZE + 32,
};

static _Atomic int64_t in_flight_ns;
static _Thread_local int64_t awake_ns; /* until when this thread is known to have run */
_Thread_local struct chore standing_chore;

static bool has_data_in_flight(int fd)
{
    struct tcp_info state;
    return getsockopt(fd, IPPROTO_TCP, TCP_INFO, &state, &(socklen_t){sizeof state}) == 0 &&
           state.tcpi_state == TCP_ESTABLISHED && (state.tcpi_unacked || state.tcpi_probes);
}

void standing_note_data_in_flight(void)
{
    in_flight_ns = clock_now_ns();
}

/* While the network holds some of its data, a process that waits is not part of a deadlock. */
static int64_t find_idle_since(const struct roster *roster, int64_t since_ns, int64_t now_ns)
{
    static _Atomic int64_t looked_ns;
    if (roster->table->node_count > 1 && now_ns - MAX(since_ns, looked_ns) >= LINKS_LOOK_NS) {
        looked_ns = now_ns;
        if (descriptor_any(has_data_in_flight))
            in_flight_ns = now_ns;
    }
    return MIN(MAX(since_ns, in_flight_ns), now_ns);
}

static const char *name_awaited(const struct roster *roster, int peer, char name[AWAITED_SIZE])
{
    if (peer < 0)
        return "a flag or a lock";
    if (peer == roster->rank)
        return "another rank of its own process";
    snprintf(name, AWAITED_SIZE, "rank %d on %s", peer, roster_node_name(roster, peer));
    return name;
}

void standing_note_time_awake(int64_t spent_ns)
{
    awake_ns += spent_ns;
}

static int64_t count_seconds_awake(int64_t since_ns, int64_t now_ns)
{
    static _Thread_local int64_t counted_since_ns, asleep_ns;
    if (counted_since_ns != since_ns)
        asleep_ns = 0;
    counted_since_ns = since_ns;
    awake_ns = MAX(awake_ns, since_ns);
    asleep_ns += now_ns - awake_ns - clock_awake_ns(awake_ns, now_ns);
    awake_ns = now_ns;
    return (now_ns - since_ns - asleep_ns) / SECOND_NS;
}

static gcomm_status_t time_wait(struct standing *standing, int peer, int64_t since_ns, int64_t now_ns)
{
    const struct roster *roster = standing->roster;
    int64_t seconds = count_seconds_awake(since_ns, now_ns);
    char name[AWAITED_SIZE];
    if (roster->timeout && seconds >= roster->timeout)
        return FAIL(GCOMM_ERR_TIMEOUT, "rank %d has waited %u s for %s; GCOMM_TIMEOUT ends the wait",
                    roster->rank, roster->timeout, name_awaited(roster, peer, name));
    if (roster->slow_notice && seconds >= roster->slow_notice &&
        atomic_exchange(&standing->slow_since_ns, since_ns) != since_ns)
        report_notice(roster, "rank %d has waited %u s for %s, and goes on waiting", roster->rank,
                      roster->slow_notice, name_awaited(roster, peer, name));
    return GCOMM_OK;
}

gcomm_status_t standing_check_wait(struct waiter waiter, int peer, int64_t since_ns)
{
    struct standing *standing = waiter.standing;
    const struct roster *roster = standing->roster;
    struct board_wait *wait = &standing->slot->sides[waiter.side];
    int64_t now_ns = clock_now_ns();
    wait->peer = peer;
    wait->since_ns = find_idle_since(roster, since_ns, now_ns);
    wait->looked_ns = now_ns;
    if (standing_chore.run)
        standing_chore.run(standing_chore.argument);
    TRY(standing_check(standing));
    return time_wait(standing, peer, since_ns, now_ns);
}

gcomm_status_t
standing_await_descriptor_on_path(struct waiter waiter, int peer, int fd, short events,
                                  gcomm_status_t (*check_path)(int fd, const struct roster *roster, int peer))
{
    for (int64_t since = clock_now_ns();;) {
        bool is_gone = roster_has_departed(waiter.standing->roster, peer);
        int ready =
            poll(&(struct pollfd){.fd = fd, .events = events}, 1, is_gone ? 0 : BACKOFF_LONGEST_SLEEP_MS);
        if (ready > 0)
            return GCOMM_OK;
        if (ready < 0 && errno != EINTR)
            return FAIL_SYSTEM("wait for another rank");
        TRY(is_gone ? standing_fail_missing(waiter.standing, peer)
                    : standing_check_wait(waiter, peer, since));
        if (check_path)
            TRY(check_path(fd, waiter.standing->roster, peer));
    }
}
