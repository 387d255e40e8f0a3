#include "pmix-server/node/reports.h"

#include "pmix-server/net/tree.h"
#include "pmix-server/node/shared_board.h"
#include "pmix-server/node/step.h"

#include <stdio.h>
#include <stdlib.h>

static void take_team_report(const struct sighting *own, const struct team_sighting *side,
                             const struct claim_report *report)
{
    if (report->kind == CLAIM_REPORT_MISSING && (uint32_t)report->peer < step.launch.rank_count) {
        struct message_missing missing = {{report->peer, own->generation},
                                          side->id,
                                          side->epoch,
                                          side->faults_clear,
                                          side->returns_errors,
                                          own->rank,
                                          {side->name, *sighting_wait(side)}};
        tree_send_news(MESSAGE_MISSING, &missing, sizeof missing);
    } else if (report->kind == CLAIM_REPORT_BROKEN && report->status != GCOMM_OK) {
        struct message_fault news = {side->faults_clear, .fault = {own->generation, -1, side->id, side->epoch,
                                                                   .status = report->status}};
        snprintf(news.fault.text, sizeof news.fault.text, "%.*s", BOARD_FAULT_TEXT_SIZE - 1, report->text);
        tree_send_news(MESSAGE_FAULT, &news, sizeof news);
    }
}

static void take_notice(const struct claim_report *report)
{
    if (report->topic == CLAIM_TOPIC_NONE || report->topic >= CLAIM_TOPIC_COUNT) {
        tree_notice("%.*s", CLAIM_TEXT_SIZE, report->text);
        return;
    }
    struct {
        struct message_topic head;
        char text[CLAIM_TEXT_SIZE];
    } news = {.head.topic = report->topic};
    memcpy(news.text, report->text, sizeof news.text);
    tree_send_news(MESSAGE_TOPIC, &news, sizeof news.head + strnlen(news.text, sizeof news.text));
}

void reports_take(uint32_t local_rank, const struct claim_report *report)
{
    if (report->kind == CLAIM_REPORT_NOTICE)
        take_notice(report);
    else if (report->kind == CLAIM_REPORT_FATAL)
        tree_fail(EXIT_FAILURE, "%.*s", CLAIM_TEXT_SIZE, report->text);
    struct sighting own = shared_board_sight(local_rank, NULL);
    for (size_t i = 0; i < own.team_count; i++)
        if (own.teams[i].slot == report->team && own.teams[i].epoch == report->epoch)
            take_team_report(&own, &own.teams[i], report);
    free(own.teams);
}
