#include "pmix-server/hub/survey.h"

#include "pmix-server/hub/fault_log.h"
#include "pmix-server/hub/roll.h"

#include <stdlib.h>

enum {
    ANSWER_MS = 1500,
    PAUSE_MS = 200,
    /* Bounds what the hub takes in, however large the step. */
    RANKS_PER_MS = 10,
};

static struct {
    survey_done *done;
    struct message_survey question;
    struct event *timer; /* its deadline, or the pause after it */
    bool is_running, is_requested, are_places_requested;
    struct sighting *ranks;
    char **places;
    bool *has_answered;
    uint32_t answer_count;
} survey;

void survey_start(survey_done *done)
{
    survey.done = done;
}

static void begin_if_requested(evutil_socket_t fd, short what, void *context);

static bool is_anyone_ahead(const struct waits *waits, const struct wait *wait)
{
    for (uint32_t i = 0; i < wait->member_count; i++) {
        const struct team_sighting *side = waits_counterpart(waits, wait, wait->members[i]);
        if (side && side->last.number > wait_call(wait)->number)
            return true;
    }
    return false;
}

/* Members may be many calls ahead of a wait, and only the next survey can ask them for that call. */
static void refocus(const struct waits *waits)
{
    struct focus focuses[MESSAGE_MAX_FOCUSES] = {0};
    int count = 0;
    for (const struct wait *wait = waits->all; wait < waits->all + waits->count; wait++)
        if (count < MESSAGE_MAX_FOCUSES && wait->side->waited_ms && is_anyone_ahead(waits, wait))
            focuses[count++] = (struct focus){wait->side->id, wait_call(wait)->number};
    survey.is_requested |= count && memcmp(focuses, survey.question.focuses, sizeof focuses) != 0;
    memcpy(survey.question.focuses, focuses, sizeof focuses);
}

/* A rank that awaits a link from another node has no other way to learn that none will come. */
static void tell_departures(uint32_t rank_count)
{
    uint32_t *departures = support_alloc(rank_count, sizeof *departures);
    bool has_any = false;
    for (uint32_t rank = 0; rank < rank_count; rank++) {
        departures[rank] = sighting_departed(&survey.ranks[rank]);
        has_any |= departures[rank] != 0;
    }
    if (has_any)
        children_send(&roll_children, MESSAGE_DEPARTURES, departures, rank_count * sizeof *departures);
    free(departures);
}

static void set_sighting(struct sighting sighting)
{
    free(survey.ranks[sighting.rank].teams);
    survey.ranks[sighting.rank] = sighting;
}

static void finish(evutil_socket_t fd, short what, void *context)
{
    const struct step_table *table = roll_table();
    survey.is_running = false;
    support_cancel(&survey.timer);
    survey.timer = support_timer(PAUSE_MS + table->rank_count / RANKS_PER_MS, begin_if_requested, NULL);
    for (uint32_t rank = 0; rank < table->rank_count; rank++)
        if (roll_has_left(step_table_ranks(table)[rank].node))
            set_sighting((struct sighting){rank, roll_ending(rank)->generation, .state = SIGHTING_ENDED});
    tell_departures(table->rank_count);

    struct waits waits = waits_find(table, fault_log(), survey.ranks);
    refocus(&waits);
    survey.done(&waits, survey.question.wants_places ? survey.places : NULL);
    waits_free(&waits);
    for (uint32_t rank = 0; rank < table->rank_count; rank++) {
        free(survey.places[rank]);
        free(survey.ranks[rank].teams);
    }
    free(survey.places);
    free(survey.ranks);
    free(survey.has_answered);
}

void survey_review(void)
{
    if (!survey.is_running || survey.answer_count < roll_count_present())
        return;
    for (uint32_t node = 0; node < roll_table()->node_count; node++)
        if (!survey.has_answered[node] && !roll_has_left(node))
            return;
    finish(-1, 0, NULL);
}

static void begin_if_requested(evutil_socket_t fd, short what, void *context)
{
    const struct step_table *table = roll_table();
    support_cancel(&survey.timer);
    if (!survey.is_requested)
        return;
    survey.question.sequence++;
    survey.question.wants_places = survey.are_places_requested;
    survey.is_requested = survey.are_places_requested = false;
    survey.is_running = true;
    survey.ranks = support_alloc(table->rank_count, sizeof *survey.ranks);
    survey.places = support_alloc(table->rank_count, sizeof *survey.places);
    survey.has_answered = support_alloc(table->node_count, sizeof *survey.has_answered);
    survey.answer_count = 0;
    survey.timer = support_timer(ANSWER_MS + table->node_count / RANKS_PER_MS, finish, NULL);
    children_send(&roll_children, MESSAGE_SURVEY, &survey.question, sizeof survey.question);
    survey_review();
}

void survey_request(bool wants_places)
{
    survey.is_requested = true;
    survey.are_places_requested |= wants_places;
    if (!survey.timer)
        survey.timer = support_timer(0, begin_if_requested, NULL);
}

static void take_places(const struct message *message)
{
    char *text = support_must(strndup(message->data, message->size)), *rest = NULL, *cells;
    for (char *row = strtok_r(text, "\n", &rest); row; row = strtok_r(NULL, "\n", &rest)) {
        unsigned long rank = strtoul(row, &cells, 10);
        if (rank < roll_table()->rank_count && *cells == '\t' && !survey.places[rank])
            survey.places[rank] = support_must(strdup(cells + 1));
    }
    free(text);
}

bool survey_take_sightings(struct message *message)
{
    struct message_sightings head;
    if (!message_take(message, &head, sizeof head) || head.node >= roll_table()->node_count)
        return false;
    if (!survey.is_running || head.sequence != survey.question.sequence || survey.has_answered[head.node])
        return true;
    for (uint32_t i = 0; i < head.count; i++) {
        struct sighting sighting = {0};
        if (!message_take(message, &sighting, SIGHTING_HEAD_SIZE) ||
            sighting.rank >= roll_table()->rank_count || sighting.team_count > BOARD_MAX_TEAMS)
            return false;
        sighting.teams = support_alloc(sighting.team_count + 1, sizeof *sighting.teams);
        set_sighting(sighting);
        if (!message_take(message, sighting.teams, sighting.team_count * sizeof *sighting.teams))
            return false;
    }
    take_places(message);
    survey.has_answered[head.node] = true;
    survey.answer_count++;
    survey_review();
    return true;
}

void survey_tell(struct link *link)
{
    if (survey.is_running)
        link_send(link, MESSAGE_SURVEY, &survey.question, sizeof survey.question, NULL, 0);
}
