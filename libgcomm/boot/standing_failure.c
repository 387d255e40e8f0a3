/* standing.h: how an error ends the step, or fails a team. */
#include "common/clock.h"
#include "libgcomm/boot/farewell.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/boot/standing.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>

enum {
    VERDICT_POLL_MS = 2,
    LINGER_MS = 600,
};

static pthread_mutex_t verdict_lock = PTHREAD_MUTEX_INITIALIZER;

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
    pthread_mutex_lock(&verdict_lock);
    bool is_first = !standing->verdict;
    if (is_first) {
        snprintf(standing->verdict_text, sizeof standing->verdict_text, "%s", error_message());
        standing->failed_ns = deed ? 0 : clock_now_ns();
        snprintf(farewell.text, sizeof farewell.text, "%s", deed ? deed : standing->verdict_text);
        farewell_post(standing->id, rank, &farewell);
        standing->verdict = deed ? GCOMM_ERR_PEER : farewell.status;
    }
    pthread_mutex_unlock(&verdict_lock);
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
