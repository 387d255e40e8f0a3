#include "pmix-server/hub/inquest.h"

#include "common/wait_status.h"
#include "pmix-server/hub/fault_log.h"
#include "pmix-server/hub/roll.h"
#include "pmix-server/hub/verdict.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    ANSWER_MS = 700,
    /* Without an answer the step must end, so ranks that would go on get more time. */
    TOLERANT_ANSWER_MS = 5000,
};

struct inquest {
    LIST_ENTRY(inquest) entry;
    struct message_missing missing;
    bool is_suspicion;
    struct event *deadline;
};

static LIST_HEAD(, inquest) inquests;

static void close_inquest(struct inquest *inquest)
{
    LIST_REMOVE(inquest, entry);
    support_cancel(&inquest->deadline);
    free(inquest);
}

/* A fault has come meanwhile. If that does not end the reporter's wait, it reports again. */
static bool is_overtaken(const struct message_missing *missing)
{
    return missing->faults_clear < fault_log()->count;
}

static void conclude(const struct message_missing *missing, const struct ending *ending, bool goes_on)
{
    struct message_inquiry peer = missing->peer;
    char *text = ending_describe(ending, roll_node_name(peer.rank), peer.generation, missing);
    if (goes_on) {
        struct board_fault fault = {peer.generation, (int32_t)peer.rank, .status = GCOMM_ERR_PEER};
        snprintf(fault.text, sizeof fault.text, "%s", text);
        fault_log_add(&fault, true);
    } else {
        verdict_offer(BLAME_DESERTION, wait_status_code(ending_status(ending, peer.generation)), text);
    }
    free(text);
}

static bool try_to_conclude(const struct message_missing *missing, bool is_suspicion)
{
    const struct ending *ending = roll_ending(missing->peer.rank);
    if (is_overtaken(missing))
        return true;
    if (!ending_covers(ending, missing->peer.generation))
        return false;
    if (!is_suspicion || ending_precedes(ending, missing))
        conclude(missing, ending, missing->returns_errors);
    return true;
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    struct inquest *inquest = context;
    const struct message_missing *missing = &inquest->missing;
    if (!try_to_conclude(missing, inquest->is_suspicion) && !inquest->is_suspicion)
        conclude(missing,
                 &(struct ending){.rank = missing->peer.rank, .generation = missing->peer.generation}, false);
    close_inquest(inquest);
}

static void open_inquest(const struct message_missing *missing, bool is_suspicion)
{
    if (verdict_has_cause() || try_to_conclude(missing, is_suspicion))
        return;
    bool is_asked = false;
    struct inquest *inquest;
    for (inquest = LIST_FIRST(&inquests); inquest; inquest = LIST_NEXT(inquest, entry))
        is_asked |= memcmp(&inquest->missing.peer, &missing->peer, sizeof missing->peer) == 0;
    inquest = support_alloc(1, sizeof *inquest);
    inquest->missing = *missing;
    inquest->is_suspicion = is_suspicion;
    inquest->deadline =
        support_timer(missing->returns_errors ? TOLERANT_ANSWER_MS : ANSWER_MS, on_deadline, inquest);
    LIST_INSERT_HEAD(&inquests, inquest, entry);
    if (!is_asked)
        children_send(&roll_children, MESSAGE_INQUIRY, &missing->peer, sizeof missing->peer);
}

bool inquest_open(struct message *message)
{
    struct message_missing missing;
    if (!message_take(message, &missing, sizeof missing) || missing.peer.rank >= roll_table()->rank_count ||
        !missing.peer.generation)
        return false;
    open_inquest(&missing, false);
    return true;
}

void inquest_open_on_suspicion(const struct message_missing *missing)
{
    open_inquest(missing, true);
}

void inquest_review(void)
{
    for (struct inquest *inquest = LIST_FIRST(&inquests), *next; inquest; inquest = next) {
        next = LIST_NEXT(inquest, entry);
        if (try_to_conclude(&inquest->missing, inquest->is_suspicion))
            close_inquest(inquest);
    }
}

void inquest_suspect_slurm(uint32_t exit_status)
{
    const struct ending *task = roll_lately_failed_task();
    if (!task || (exit_status != 128 + SIGKILL && exit_status != 128 + SIGTERM) || !roll_table() ||
        faults_have_lost(fault_log(), task->rank, task->generation + 1))
        return;
    char *text = ending_describe(task, roll_node_name(task->rank), task->generation + 1, NULL);
    verdict_offer(BLAME_KILL, wait_status_code(task->task_status), text);
    free(text);
}

void inquest_tell(struct link *link)
{
    for (struct inquest *inquest = LIST_FIRST(&inquests); inquest; inquest = LIST_NEXT(inquest, entry))
        link_send(link, MESSAGE_INQUIRY, &inquest->missing.peer, sizeof inquest->missing.peer, NULL, 0);
}
