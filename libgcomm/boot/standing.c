#include "libgcomm/boot/standing.h"

#include "libgcomm/base/backoff.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/boot/farewell.h"
#include "libgcomm/boot/report.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    VERDICT_POLL_MS = 2,
    LINKS_LOOK_NS = 50 * 1000 * 1000,
    /* Only without gcommd, which has a setting for it and names all who are late in one line. */
    SLOW_SECONDS = 30,
    LINGER_MS = 600,
};

static pthread_mutex_t seat_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int64_t in_flight_ns;
_Thread_local struct chore standing_chore;

static bool is_founder(const struct standing *standing, int process)
{
    for (int i = 0; i < standing->founder_count; i++)
        if (standing->founders[i].process == process)
            return true;
    return false;
}

static bool strikes(const struct standing *standing, const struct board_fault *fault)
{
    if (fault->generation != standing->roster->generation)
        return false;
    if (fault->lost_rank >= 0)
        return is_founder(standing, fault->lost_rank);
    return fault->team_id == standing->id && fault->epoch == standing->epoch;
}

int standing_count_room(const struct roster *roster)
{
    int room = BOARD_MAX_TEAMS;
    for (uint32_t i = 0; i < roster->seat->team_count; i++)
        room -= roster->seat->teams[i].is_taken != 0;
    return room;
}

gcomm_status_t standing_open(struct standing *standing, const char *name)
{
    struct board_seat *seat = standing->roster->seat;
    uint32_t index = 0;
    pthread_mutex_lock(&seat_lock);
    while (index < seat->team_count && seat->teams[index].is_taken)
        index++;
    if (index < BOARD_MAX_TEAMS) {
        struct board_team *slot = standing->slot = &seat->teams[index];
        slot->begun = 0;
        slot->epoch = slot->faults_clear = slot->returns_errors = slot->has_failed = 0;
        slot->id = standing->id;
        snprintf(slot->name, sizeof slot->name, "%s", name);
        slot->is_taken = true;
        seat->team_count += index == seat->team_count;
    }
    pthread_mutex_unlock(&seat_lock);
    return standing->slot
               ? GCOMM_OK
               : FAIL(GCOMM_ERR_SYSTEM, "a process holds %d teams at most; free those that are done",
                      BOARD_MAX_TEAMS);
}

void standing_reopen(struct standing *standing)
{
    const struct board *board = standing->roster->board;
    struct board_team *slot = standing->slot;
    standing->faults_clear = standing->faults_before = board->fault_count;
    for (uint32_t i = 0; i < standing->faults_before; i++)
        standing->epoch += strikes(standing, &board->faults[i]);
    slot->begun = 0;
    slot->has_failed = false;
    slot->epoch = standing->epoch;
    slot->faults_clear = standing->faults_before;
}

void standing_retire(struct standing *standing)
{
    static struct board_team nowhere;
    nowhere.returns_errors = true;
    standing->slot = &nowhere;
}

void standing_close(struct standing *standing)
{
    standing->slot->is_taken = false;
}

bool standing_has_lost(const struct standing *standing, int process)
{
    const struct roster *roster = standing->roster;
    for (uint32_t i = 0; i < standing->faults_before; i++) {
        const struct board_fault *fault = &roster->board->faults[i];
        if (fault->generation == roster->generation && fault->lost_rank == process)
            return true;
    }
    return false;
}

gcomm_status_t standing_check(struct standing *standing)
{
    const struct board *board = standing->roster->board;
    uint32_t faults = board->fault_count;
    if (standing->verdict)
        return FAIL(standing->verdict, "%s", standing->verdict_text);
    for (uint32_t i = standing->faults_clear; i < faults; i++)
        if (strikes(standing, &board->faults[i]))
            return FAIL(board->faults[i].status, "%.*s", BOARD_FAULT_TEXT_SIZE, board->faults[i].text);
    standing->slot->faults_clear = standing->faults_clear = faults;
    return GCOMM_OK;
}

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

static void notice_slow(const struct roster *roster, int peer)
{
    if (peer < 0)
        report_notice(roster, "rank %d has waited %d s for a flag or a lock, and goes on waiting",
                      roster->rank, SLOW_SECONDS);
    else
        report_notice(roster, "rank %d has waited %d s for rank %d on %s, and goes on waiting", roster->rank,
                      SLOW_SECONDS, peer, roster_node_name(roster, peer));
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
    if (roster->daemon < 0 && now_ns - since_ns > SLOW_SECONDS * 1000000000LL &&
        atomic_exchange(&standing->slow_since_ns, since_ns) != since_ns)
        notice_slow(roster, peer);
    return standing_check(standing);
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

/* gcommd either ends the step or logs a fault. If it is lost, the progress thread ends the process. */
static gcomm_status_t report_and_await_verdict(struct standing *standing, enum claim_report_kind kind,
                                               int peer, gcomm_status_t status)
{
    const struct roster *roster = standing->roster;
    struct claim_report report = {kind, standing->slot - roster->seat->teams, peer, .status = status,
                                  .epoch = standing->epoch};
    for (;;) {
        uint32_t faults = standing->faults_clear;
        if (!report_error(roster, report))
            return status;
        while (standing->faults_clear == faults) {
            TRY(standing_check(standing));
            poll(NULL, 0, VERDICT_POLL_MS);
        }
    }
}

gcomm_status_t standing_fail_missing(struct standing *standing, int peer)
{
    const struct roster *roster = standing->roster;
    TRY(standing_check(standing));
    error_describe("rank %d on %s ended%s while rank %d was waiting for it", peer,
                   roster_node_name(roster, peer), standing->is_loose ? ", or left," : "", roster->rank);
    return report_and_await_verdict(standing, CLAIM_REPORT_MISSING, peer, GCOMM_ERR_PEER);
}

gcomm_status_t standing_refuse(const struct standing *standing, const char *function, gcomm_status_t status)
{
    error_describe_call(function, "rank", standing->roster->rank, error_message());
    if (!standing_returns_errors(standing))
        report_fatal_error(standing->roster);
    return status;
}

/* With this thread's error; for a failure, without a deed. Returns false if there is a verdict already. */
static bool pass_verdict(struct standing *standing, struct farewell farewell, int rank, const char *deed)
{
    pthread_mutex_lock(&seat_lock);
    bool is_first = !standing->verdict;
    if (is_first) {
        snprintf(standing->verdict_text, sizeof standing->verdict_text, "%s", error_message());
        standing->failed_ns = deed ? 0 : clock_now_ns();
        snprintf(farewell.text, sizeof farewell.text, "%s", deed ? deed : standing->verdict_text);
        farewell_post(standing->id, rank, &farewell);
        standing->verdict = deed ? GCOMM_ERR_PEER : farewell.status;
    }
    pthread_mutex_unlock(&seat_lock);
    return is_first;
}

/* Its streams are let go, so a program that never asks would take their results for good. gcommd prints the
 * loss of a rank by itself. */
static gcomm_status_t fail_loose(struct standing *standing, gcomm_status_t status, bool is_own)
{
    if (pass_verdict(standing, (struct farewell){.status = status}, FAREWELL_OF_ALL, NULL) &&
        (is_own || status != GCOMM_ERR_PEER))
        report_notice(standing->roster, "%s", standing->verdict_text);
    return standing_check(standing);
}

gcomm_status_t standing_fail(struct standing *standing, const char *function, gcomm_status_t status)
{
    gcomm_status_t earlier = standing_check(standing);
    bool is_own = earlier == GCOMM_OK;
    if (is_own)
        earlier = report_and_await_verdict(standing, CLAIM_REPORT_BROKEN, -1,
                                           standing_refuse(standing, function, status));
    if (!standing_returns_errors(standing))
        report_fatal_error(standing->roster);
    standing->slot->has_failed = true;
    return standing->is_loose ? fail_loose(standing, earlier, is_own) : earlier;
}

gcomm_status_t standing_share_failure(struct standing *standing, gcomm_status_t status, const char *text)
{
    error_describe("%s", text);
    pass_verdict(standing, (struct farewell){.status = status}, FAREWELL_OF_ALL, NULL);
    return standing_check(standing);
}

void standing_withdraw(struct standing *standing, int rank, const char *deed, bool quits)
{
    error_describe("rank %d %s", rank, deed);
    pass_verdict(standing, (struct farewell){.has_quit = quits}, rank, deed);
}

void standing_linger(const struct standing *standing)
{
    int64_t left_ms = LINGER_MS - (clock_now_ns() - standing->failed_ns) / 1000000;
    if (standing->failed_ns && standing->roster->daemon < 0 && roster_size(standing->roster) > 1 &&
        left_ms > 0)
        poll(NULL, 0, (int)left_ms);
}
