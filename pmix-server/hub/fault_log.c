#include "pmix-server/hub/fault_log.h"

#include "pmix-server/hub/losses.h"
#include "pmix-server/hub/roll.h"
#include "pmix-server/hub/verdict.h"

#include <stdlib.h>

static struct faults faults;

const struct faults *fault_log(void)
{
    return &faults;
}

void fault_log_add(const struct board_fault *fault, bool is_notice)
{
    if (verdict_has_cause() || faults_have(&faults, fault))
        return;
    if (faults.count == BOARD_MAX_FAULTS) {
        char *text =
            support_format("the step has had more than the %d faults that it can go on after; the last: %.*s",
                           BOARD_MAX_FAULTS, BOARD_FAULT_TEXT_SIZE, fault->text);
        verdict_offer(BLAME_ERROR, EXIT_FAILURE, text);
        free(text);
        return;
    }
    faults_add(&faults, fault);
    struct message_logged logged = {faults.count - 1, faults.all[faults.count - 1]};
    if (is_notice)
        losses_tell_soon(&logged.fault);
    children_send(&roll_children, MESSAGE_LOGGED, &logged, sizeof logged);
}

void fault_log_tell(struct link *link)
{
    for (uint32_t i = 0; i < faults.count; i++)
        link_send(link, MESSAGE_LOGGED, &(struct message_logged){i, faults.all[i]},
                  sizeof(struct message_logged), NULL, 0);
}
