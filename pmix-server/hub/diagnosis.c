#include "pmix-server/hub/diagnosis.h"

#include "common/clock.h"
#include "pmix-server/hub/fault_log.h"
#include "pmix-server/hub/inquest.h"
#include "pmix-server/hub/printer.h"
#include "pmix-server/hub/survey.h"
#include "pmix-server/hub/verdict.h"
#include "pmix-server/support.h"
#include "pmix-server/watch/deadlock.h"
#include "pmix-server/watch/lateness.h"
#include "pmix-server/watch/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* What the survey before showed. */
static char suspicion[BOARD_FAULT_TEXT_SIZE];

/* The last slow wait that was named. */
static struct {
    uint32_t generation;
    struct team_sighting side;
    char *late;
    int64_t when_ns;
} noticed;

static void strike(const struct wait *wait, gcomm_status_t status, const char *text)
{
    struct board_fault fault = {wait->generation, -1, wait->side->id, wait->side->epoch, .status = status};
    snprintf(fault.text, sizeof fault.text, "%s", text);
    if (wait->side->returns_errors)
        fault_log_add(&fault, false);
    else
        verdict_offer(BLAME_ERROR, EXIT_FAILURE, text);
}

/* The caller frees it. */
static char *describe_slow(const struct wait *wait, const char *late, const struct deadlock *deadlock,
                           const char *outcome)
{
    struct words call = words_for_call(sighting_call(wait->side));
    uint64_t seconds = wait->side->waited_ms / 1000;
    if (deadlock && (wait == deadlock->waits[0] || wait == deadlock->waits[1]))
        return support_format("%s has waited %" PRIu64 " s; %s, since another thread may step in: %s",
                              call.text, seconds, outcome, deadlock->text);
    if (!wait->member_count)
        return support_format("rank %u has waited %" PRIu64 " s in %s; %s", wait->waiter, seconds, call.text,
                              outcome);
    if (!*late)
        return support_format("%s has taken %" PRIu64 " s, although all its ranks have arrived; %s",
                              call.text, seconds, outcome);
    return support_format("%s has waited %" PRIu64 " s for %s; %s", call.text, seconds, late, outcome);
}

static bool goes_on(const struct wait *now, uint32_t generation, const struct team_sighting *then)
{
    return now->generation == generation && now->side->id == then->id && now->side->epoch == then->epoch &&
           wait_call(now)->number == sighting_wait(then)->number && now->side->waited_ms >= then->waited_ms;
}

/* A survey may catch a wait just as it ends, when its ranks have all come or some have gone. The next tells.
 */
static bool may_be_ending(const struct wait *wait)
{
    static uint32_t generation;
    static struct team_sighting side;
    if (goes_on(wait, generation, &side))
        return false;
    generation = wait->generation;
    side = *wait->side;
    survey_request(false);
    return true;
}

static bool is_noticed_wait_open(const struct waits *waits)
{
    for (const struct wait *now = waits->all; noticed.late && now < waits->all + waits->count; now++)
        if (goes_on(now, noticed.generation, &noticed.side))
            return true;
    return false;
}

/* One line for each hold-up. Ranks that are slow time and again are named only when they are twice as slow.
 */
static void notice_slow(const struct waits *waits, const struct deadlock *deadlock, int64_t slow_ms)
{
    const struct wait *wait = lateness_pick_slow(waits, slow_ms);
    if (!wait || is_noticed_wait_open(waits) ||
        (noticed.late && clock_now_ns() - noticed.when_ns < slow_ms * 1000000))
        return;
    char *late = lateness_name(waits, wait);
    bool is_repeat =
        noticed.late && strcmp(late, noticed.late) == 0 && wait->side->waited_ms < 2 * noticed.side.waited_ms;
    if (is_repeat || ((noticed.late || !*late) && may_be_ending(wait))) {
        free(late);
        return;
    }
    char *text = describe_slow(wait, late, deadlock, "it goes on waiting");
    printer_print(text);
    free(text);
    free(noticed.late);
    noticed.generation = wait->generation;
    noticed.side = *wait->side;
    noticed.late = late;
    noticed.when_ns = clock_now_ns();
}

static bool end_overdue(const struct waits *waits, const struct deadlock *deadlock, int64_t timeout_ms)
{
    const struct wait *wait = lateness_pick_slow(waits, timeout_ms);
    if (!wait)
        return false;
    char *late = lateness_name(waits, wait),
         *text = describe_slow(wait, late, deadlock, "--gcomm-timeout ends it");
    strike(wait, GCOMM_ERR_TIMEOUT, text);
    free(text);
    free(late);
    /* Other teams' time may be up too. */
    survey_request(false);
    return true;
}

static void end_deadlock(const struct deadlock *deadlock)
{
    for (int i = 0; i < 2; i++)
        if (deadlock->waits[i] && strcmp(suspicion, deadlock->text) == 0)
            strike(deadlock->waits[i], deadlock->status, deadlock->text);
    memcpy(suspicion, deadlock->text, sizeof suspicion);
    survey_request(false);
}

/* For ranks that no waiter is looking at. One suffices: had it done its part, all would have arrived. */
static void ask_after_ended_member(const struct waits *waits, const struct wait *wait)
{
    for (uint32_t i = 0; i < wait->member_count; i++) {
        if (lateness_of(waits, wait, wait->members[i]) == LATE_ENDED) {
            inquest_open_on_suspicion(&(struct message_missing){{wait->members[i], wait->generation},
                                                                wait->side->id,
                                                                wait->side->epoch,
                                                                wait->side->faults_clear,
                                                                wait->side->returns_errors,
                                                                wait->waiter,
                                                                sighting_call(wait->side)});
            return;
        }
    }
}

void diagnosis_make(const struct waits *waits, const struct settings *settings)
{
    if (verdict_has_cause())
        return;
    if (waits->count && waits->all->side->id == BOARD_WORLD_ID && !numbered_is_message(wait_call(waits->all)))
        ask_after_ended_member(waits, waits->all);
    struct deadlock found;
    const struct deadlock *deadlock = deadlock_find(waits, &found) ? &found : NULL;
    if (deadlock && deadlock->is_certain) {
        end_deadlock(deadlock);
        return;
    }
    suspicion[0] = '\0';
    int64_t timeout_ms = settings_number(settings, SETTING_TIMEOUT) * 1000;
    int64_t slow_ms = settings_number(settings, SETTING_SLOW_NOTICE) * 1000;
    if (timeout_ms && end_overdue(waits, deadlock, timeout_ms))
        return;
    if (slow_ms)
        notice_slow(waits, deadlock, slow_ms);
}
