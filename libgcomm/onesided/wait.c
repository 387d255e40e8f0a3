#include "libgcomm/onesided/wait.h"

#include "libgcomm/base/backoff.h"

enum {
    LOOK_NS = 50 * 1000 * 1000,
};

static struct standing *standing;
static atomic_bool is_one_shown;

void wait_prepare(struct standing *own)
{
    standing = own;
}

void wait_show(struct wait *wait)
{
    if (!wait->is_shown && (wait->is_shown = !atomic_exchange(&is_one_shown, true)))
        standing_begin_messages(standing, call_make(wait->kind, 0, 0, 0));
}

/* No PE may leave before all have finalized. It takes two looks, as one may have done its part just before.
 */
static gcomm_status_t look_for_deserters(struct wait *wait)
{
    const struct roster *roster = standing->roster;
    for (int pe = 0; pe < roster_size(roster); pe++) {
        if (!roster_has_departed(roster, pe))
            continue;
        if (wait->has_seen_one_gone)
            return standing_fail_missing(standing, pe);
        wait->has_seen_one_gone = true;
        break;
    }
    return GCOMM_OK;
}

static gcomm_status_t pause_slowly(struct wait *wait, bool *is_time_to_look)
{
    if (!wait->since_ns)
        wait->since_ns = wait->looked_ns = clock_now_ns();
    long nap_ns = backoff_yield_or_nap(wait->since_ns);
    if (!nap_ns)
        return GCOMM_OK;
    wait_show(wait);
    TRY(wait->is_shown
            ? standing_check_wait((struct waiter){standing, BOARD_HOST}, wait->peer, wait->since_ns)
            : standing_check(standing));
    if ((*is_time_to_look = clock_now_ns() - wait->looked_ns >= LOOK_NS)) {
        wait->looked_ns = clock_now_ns();
        TRY(look_for_deserters(wait));
    }
    backoff_nap(nap_ns);
    return GCOMM_OK;
}

gcomm_status_t wait_pause(struct wait *wait, bool *is_time_to_look)
{
    if (wait->spins == BACKOFF_SPINS)
        return pause_slowly(wait, is_time_to_look);
    wait->spins++;
    backoff_pause();
    return GCOMM_OK;
}

void wait_end(struct wait *wait)
{
    if (wait->is_shown) {
        standing_end_call(standing);
        is_one_shown = false;
    }
    *wait = (struct wait){wait->kind, .peer = wait->peer};
}

void wait_settle(const char *what, gcomm_status_t status)
{
    if (status != GCOMM_OK)
        standing_fail(standing, what, status);
}
