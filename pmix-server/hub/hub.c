#include "pmix-server/hub/hub.h"

#include "pmix-server/hub/diagnosis.h"
#include "pmix-server/hub/fault_log.h"
#include "pmix-server/hub/inquest.h"
#include "pmix-server/hub/losses.h"
#include "pmix-server/hub/printer.h"
#include "pmix-server/hub/report.h"
#include "pmix-server/hub/roll.h"
#include "pmix-server/hub/startup.h"
#include "pmix-server/hub/status.h"
#include "pmix-server/hub/survey.h"
#include "pmix-server/hub/verdict.h"
#include "pmix-server/net/texts.h"

#include <stdlib.h>

static const struct settings *settings;
static struct texts notices;
static bool is_in_use;

static void adopt(struct link *link, const struct message_adopt *child)
{
    children_add(&roll_children, link, child->name);
    if (verdict_exit_status()) {
        link_send(link, MESSAGE_END, NULL, 0, NULL, 0);
        return;
    }
    if (is_in_use)
        link_send(link, MESSAGE_IN_USE, NULL, 0, NULL, 0);
    fault_log_tell(link);
    inquest_tell(link);
    survey_tell(link);
}

static void take_notice(const struct message *message)
{
    const char *notice = texts_add(&notices, message->data, message->size);
    if (notice)
        printer_print(notice);
}

static bool take_topic(struct message *message)
{
    static bool was_told[CLAIM_TOPIC_COUNT];
    struct message_topic head;
    if (!message_take(message, &head, sizeof head) || head.topic >= CLAIM_TOPIC_COUNT)
        return false;
    if (!was_told[head.topic])
        take_notice(message);
    was_told[head.topic] = true;
    return true;
}

static bool take_fatal(struct link *link, struct message *message)
{
    struct message_fatal fatal;
    if (!message_take(message, &fatal, sizeof fatal) || fatal.blame >= BLAME_COUNT)
        return false;
    char *text = support_must(strndup(message->data, message->size));
    inquest_suspect_slurm(fatal.exit_status);
    verdict_offer(fatal.blame, fatal.exit_status, text);
    free(text);
    /* A node that failed before it registered is no child yet. */
    if (verdict_exit_status())
        link_send(link, MESSAGE_END, NULL, 0, NULL, 0);
    return true;
}

static bool take_fault(struct message *message)
{
    struct message_fault news;
    if (!message_take(message, &news, sizeof news))
        return false;
    /* A team's report that a fault has overtaken comes again, unless that has struck the team. */
    if (news.fault.lost_rank >= 0 || news.faults_clear == fault_log()->count)
        fault_log_add(&news.fault, news.is_notice);
    return true;
}

static void start_heartbeats(void)
{
    if (is_in_use)
        return;
    is_in_use = true;
    link_start_heartbeat((int)settings_number(settings, SETTING_NODE_TIMEOUT));
    children_send(&roll_children, MESSAGE_IN_USE, NULL, 0);
}

/* These come only when something is amiss, so only they have the table read. */
static bool take_trouble(struct message *message)
{
    if (!roll_table())
        return false;
    switch (message->type) {
    case MESSAGE_FAULT:
        return take_fault(message);
    case MESSAGE_MISSING:
        return inquest_open(message);
    case MESSAGE_STALL:
        survey_request(false);
        return true;
    case MESSAGE_SIGHTINGS:
        return survey_take_sightings(message);
    default:
        return false;
    }
}

static bool take_endings(struct message *message)
{
    if (!(message->type == MESSAGE_LEAVE ? roll_take_leave(message) : roll_take_ending(message)))
        return false;
    inquest_review();
    survey_review();
    return true;
}

static bool on_message(struct link *link, struct message *message)
{
    struct message_adopt child = {0};
    switch (message->type) {
    case MESSAGE_REGISTER:
        return startup_register(link, message, adopt);
    case MESSAGE_ADOPT:
        if (!message_take(message, &child, sizeof child))
            return false;
        adopt(link, &child);
        return true;
    case MESSAGE_GOODBYE:
        children_remove(&roll_children, link, &(struct child){0});
        return true;
    case MESSAGE_NODES:
        startup_take_node_list(message);
        return true;
    case MESSAGE_RECORDS:
        startup_gather(message);
        return true;
    case MESSAGE_REPORT:
        return report_add(message);
    case MESSAGE_NOTICE:
        take_notice(message);
        return true;
    case MESSAGE_TOPIC:
        return take_topic(message);
    case MESSAGE_FATAL:
        return take_fatal(link, message);
    case MESSAGE_IN_USE:
        start_heartbeats();
        return true;
    case MESSAGE_ENDING:
    case MESSAGE_LEAVE:
        return take_endings(message);
    case MESSAGE_STATUS:
        status_take_question(link);
        return true;
    default:
        return take_trouble(message);
    }
}

static void on_lost(struct link *link, int error)
{
    struct child child;
    status_forget(link);
    if (!children_remove(&roll_children, link, &child))
        return;
    char *text = children_describe_loss(child.name, "srun's host", error,
                                        settings_number(settings, SETTING_NODE_TIMEOUT));
    verdict_offer(BLAME_NODE, EXIT_FAILURE, text);
    free(text);
}

const struct link_owner hub_owner = {on_message, on_lost};

static void on_survey_done(const struct waits *waits, char *const *places)
{
    status_answer(waits, places);
    diagnosis_make(waits, settings);
}

/* That node has told the user why. */
static void on_alarm(void)
{
    verdict_offer(BLAME_ERROR, EXIT_FAILURE, "");
}

void hub_start(const struct launch_step *launch, void (*on_failure)(void))
{
    settings = &launch->settings;
    verdict_start(on_failure);
    if (launch->role == LAUNCH_HUB)
        link_heed_alarm(&launch->alarm, on_alarm);
    startup_begin(settings);
    survey_start(on_survey_done);
    status_start(launch->label);
}

int hub_finish(bool should_have_had_nodes)
{
    if (should_have_had_nodes)
        startup_expect_a_node();
    if (settings && settings_is(settings, SETTING_REPORT, "on"))
        report_print_tallies();
    losses_tell_now();
    verdict_deliver();
    printer_finish();
    return verdict_exit_status();
}
