#include "pmix-server/node/stalls.h"

#include "common/clock.h"
#include "common/process.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/net/uplink.h"
#include "pmix-server/node/peers.h"
#include "pmix-server/node/placement.h"
#include "pmix-server/node/shared_board.h"
#include "pmix-server/node/step.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    TICK_MS = 200,
    /* A longer gap between two ticks means that the daemon was suspended. */
    LONGEST_TICK_MS = 1000,
    FIRST_SURVEY_MS = 400, /* in time to end, within a second, a wait for a rank that has ended */
    SECOND_SURVEY_MS = 1000,
    LONGEST_SURVEY_GAP_MS = 16000,
    KNOCK_MS = 2000,
};

struct stall {
    uint64_t team_id;
    uint32_t epoch;
    uint64_t number;
    uint64_t waited_ms;
};

static struct stall (*stalls)[BOARD_MAX_TEAMS];
static struct event *tick;
static int64_t tick_ns, surveyed_ns;

static bool crosses(uint64_t before_ms, uint64_t after_ms, uint64_t mark_ms)
{
    return before_ms < mark_ms && mark_ms <= after_ms;
}

/* At 0.4, 1, 2, 4, 8 and every 16 s, and when a setting's time is up. */
static bool is_survey_due(uint64_t before_ms, uint64_t after_ms)
{
    const struct settings *settings = &step.launch.settings;
    for (uint64_t mark_ms = SECOND_SURVEY_MS; mark_ms < LONGEST_SURVEY_GAP_MS; mark_ms *= 2)
        if (crosses(before_ms, after_ms, mark_ms))
            return true;
    return crosses(before_ms, after_ms, FIRST_SURVEY_MS) ||
           before_ms / LONGEST_SURVEY_GAP_MS != after_ms / LONGEST_SURVEY_GAP_MS ||
           crosses(before_ms, after_ms, settings_number(settings, SETTING_SLOW_NOTICE) * 1000) ||
           crosses(before_ms, after_ms, settings_number(settings, SETTING_TIMEOUT) * 1000);
}

static bool goes_on(const struct stall *stall, const struct team_sighting *side)
{
    return stall->number && stall->number == sighting_wait(side)->number && stall->team_id == side->id &&
           stall->epoch == side->epoch;
}

static void time_waits(uint32_t local_rank, uint64_t elapsed_ms)
{
    struct sighting sighting = shared_board_sight(local_rank, NULL);
    for (size_t i = 0; i < sighting.team_count; i++) {
        const struct team_sighting *side = &sighting.teams[i];
        struct stall *stall = &stalls[local_rank][side->slot];
        uint64_t before_ms = stall->waited_ms;
        if (!goes_on(stall, side)) {
            *stall = (struct stall){side->id, side->epoch, sighting_wait(side)->number, 0};
        } else if (!process_is_stopped(step.tasks[local_rank]->program)) {
            stall->waited_ms += elapsed_ms;
            if (is_survey_due(before_ms, stall->waited_ms))
                tree_send_news(MESSAGE_STALL, NULL, 0);
            if (side->id != BOARD_NODE_ID(step.node) && crosses(before_ms, stall->waited_ms, KNOCK_MS))
                peers_knock();
        }
    }
    free(sighting.teams);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    int64_t elapsed_ms = (clock_now_ns() - tick_ns) / 1000000;
    bool has_programs = false;
    tick_ns = clock_now_ns();
    for (uint32_t i = 0; i < step.task_count; i++) {
        if (step.tasks[i]->program) {
            time_waits(i, elapsed_ms > LONGEST_TICK_MS ? TICK_MS : elapsed_ms);
            has_programs = true;
        }
    }
    support_cancel(&tick);
    if (has_programs)
        tick = support_timer(TICK_MS, on_tick, NULL);
}

void stalls_watch(uint32_t local_rank)
{
    if (!stalls)
        stalls = support_alloc(step.task_count, sizeof *stalls);
    memset(stalls[local_rank], 0, sizeof *stalls);
    if (!tick) {
        tick_ns = clock_now_ns();
        tick = support_timer(TICK_MS, on_tick, NULL);
    }
}

void stalls_note_departure(void)
{
    if (surveyed_ns && (clock_now_ns() - surveyed_ns) / 1000000 < LONGEST_SURVEY_GAP_MS + LONGEST_TICK_MS)
        tree_send_news(MESSAGE_STALL, NULL, 0);
}

void stalls_stop(void)
{
    surveyed_ns = 0;
    support_cancel(&tick);
}

static struct sighting sight(uint32_t local_rank, const struct message_survey *survey)
{
    const struct task *task = step.tasks[local_rank];
    struct sighting sighting = {.rank = task->rank, .generation = task->generation, .state = SIGHTING_ENDED};
    if (!task->end_watch)
        return sighting;
    if (task->program)
        sighting = shared_board_sight(local_rank, survey);
    sighting.state = task->program ? SIGHTING_PROGRAM : SIGHTING_NO_PROGRAM;
    sighting.pid = task->program ? task->program : task->pid;
    sighting.is_stopped = process_is_stopped(sighting.pid);
    sighting.has_threads = task->program && process_has_threads(task->program);
    for (size_t i = 0; i < sighting.team_count; i++) {
        struct team_sighting *side = &sighting.teams[i];
        const struct stall *stall = &stalls[local_rank][side->slot];
        side->waited_ms = goes_on(stall, side) ? stall->waited_ms : 0;
    }
    return sighting;
}

bool stalls_take_survey(struct message *message)
{
    struct message_survey survey;
    if (!message_take(message, &survey, sizeof survey))
        return false;
    surveyed_ns = clock_now_ns();
    struct evbuffer *tail = support_buffer();
    for (uint32_t i = 0; i < step.task_count; i++) {
        struct sighting sighting = sight(i, &survey);
        support_append(tail, &sighting, SIGHTING_HEAD_SIZE);
        support_append(tail, sighting.teams, sighting.team_count * sizeof *sighting.teams);
        free(sighting.teams);
    }
    if (survey.wants_places) {
        char *rows = placement_describe();
        support_append(tail, rows, strlen(rows));
        free(rows);
    }
    struct message_sightings head = {survey.sequence, step.node, step.task_count};
    uplink_send(MESSAGE_SIGHTINGS, &head, sizeof head, support_bytes(tail), evbuffer_get_length(tail));
    evbuffer_free(tail);
    return true;
}
