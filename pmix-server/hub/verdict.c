#include "pmix-server/hub/verdict.h"

#include "pmix-server/hub/losses.h"
#include "pmix-server/hub/printer.h"
#include "pmix-server/hub/roll.h"

#include <stdlib.h>

/* A program that gives up gets longest, so that those which fail alike can print their own errors. */
static const int holds_ms[BLAME_COUNT] = {[BLAME_ERROR] = 100, [BLAME_DESERTION] = 50, [BLAME_EXIT] = 400};

static struct {
    void (*on_failure)(void);
    char *cause;
    enum message_blame blame;
    int exit_status;
    struct event *hold;
    bool is_delivered;
} verdict;

void verdict_start(void (*on_failure)(void))
{
    verdict.on_failure = on_failure;
}

void verdict_deliver(void)
{
    if (!verdict.cause || verdict.is_delivered)
        return;
    verdict.is_delivered = true;
    support_cancel(&verdict.hold);
    losses_tell_now();
    if (*verdict.cause && !losses_have_told(verdict.cause))
        printer_print(verdict.cause);
    children_send(&roll_children, MESSAGE_END, NULL, 0);
    if (verdict.on_failure)
        verdict.on_failure();
}

static void on_hold_over(evutil_socket_t fd, short what, void *context)
{
    verdict_deliver();
}

/* Under --kill-on-bad-exit, Slurm answers an exit with kills. */
static bool is_better_cause(enum message_blame blame)
{
    return !verdict.cause || (blame > verdict.blame && !(blame == BLAME_KILL && verdict.blame == BLAME_EXIT));
}

void verdict_offer(enum message_blame blame, uint32_t exit_status, const char *text)
{
    if (verdict.is_delivered || !is_better_cause(blame))
        return;
    free(verdict.cause);
    verdict.cause = support_must(strdup(text));
    verdict.blame = blame;
    verdict.exit_status = exit_status % 256 ? (int)(exit_status % 256) : EXIT_FAILURE;
    support_cancel(&verdict.hold);
    /* Until the programs run, nothing echoes. */
    if (holds_ms[blame] && roll_has_begun())
        verdict.hold = support_timer(holds_ms[blame], on_hold_over, NULL);
    else
        verdict_deliver();
}

bool verdict_has_cause(void)
{
    return verdict.cause;
}

int verdict_exit_status(void)
{
    return verdict.is_delivered ? verdict.exit_status : 0;
}
