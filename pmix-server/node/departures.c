#include "pmix-server/node/departures.h"

#include "common/process.h"
#include "common/wait_status.h"
#include "pmix-server/net/tally.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/node/shared_board.h"
#include "pmix-server/node/stalls.h"
#include "pmix-server/node/step.h"
#include "pmix-server/watch/ending.h"

#include <stdlib.h>

enum {
    /* For the launcher or a wrapper to tell what the kernel does not. */
    SETTLE_MS = 250,
};

struct departure {
    struct ending ending;
    uint32_t asked_generation; /* that the hub awaits an answer for, or 0 */
    bool is_tolerated;

    /* The program whose end is not yet in `ending`. */
    struct event *settle_timer;
    struct sighting last_sight;
    pid_t pid;
    int pidfd;
    bool has_outlived_task;
};

static struct departure *departures;
static bool has_told_of_failed_task;

void departures_start(void)
{
    departures = support_alloc(step.task_count, sizeof *departures);
    for (uint32_t i = 0; i < step.task_count; i++)
        departures[i].ending.rank = step.tasks[i]->rank;
}

static void answer_if_known(struct departure *departure)
{
    if (departure->asked_generation && !departure->settle_timer &&
        ending_covers(&departure->ending, departure->asked_generation)) {
        tree_send_news(MESSAGE_ENDING, &departure->ending, sizeof departure->ending);
        departure->asked_generation = 0;
    }
}

/* A program that gets an error status and gives up would add a line for each rank. */
static bool has_given_up(const struct departure *departure)
{
    const struct sighting *sight = &departure->last_sight;
    for (size_t i = 0; WIFEXITED(departure->ending.status) && i < sight->team_count; i++)
        if (sight->teams[i].has_failed)
            return true;
    return false;
}

static void report_loss(struct departure *departure)
{
    const struct ending *ending = &departure->ending;
    char *text = ending_describe(ending, step.launch.node_name, ending->generation, NULL);
    departure->is_tolerated = false;
    for (size_t i = 0; i < departure->last_sight.team_count; i++)
        departure->is_tolerated |= departure->last_sight.teams[i].returns_errors != 0;
    if (departure->is_tolerated) {
        struct message_fault news = {
            .fault = {ending->generation, (int32_t)ending->rank, .status = GCOMM_ERR_PEER},
            .is_notice = !has_given_up(departure)};
        snprintf(news.fault.text, sizeof news.fault.text, "%s", text);
        tree_send_news(MESSAGE_FAULT, &news, sizeof news);
    } else {
        tree_blame(ending_blame(ending->status), wait_status_code(ending->status), "%s", text);
    }
    free(text);
}

static void record(struct departure *departure, enum ending_manner manner, int status)
{
    struct ending *ending = &departure->ending;
    const struct sighting *sight = &departure->last_sight;
    const struct team_sighting *team = sighting_main_team(sight);
    support_cancel(&departure->settle_timer);
    support_close(&departure->pidfd);
    ending->generation = sight->generation;
    ending->manner = manner;
    ending->status = status;
    ending->call = sighting_call(team);
    ending->was_in_call = sighting_wait(team)->number != 0;
    /* GCOMM_WORLD has the first slot. */
    ending->world_epoch = sight->team_count ? sight->teams->epoch : 0;
    ending->world_number = sight->team_count ? sight->teams->last.number : 0;
    if (status || (manner == ENDING_UNKNOWN && ending->was_in_call))
        report_loss(departure);
    answer_if_known(departure);
    stalls_note_departure();
}

static void try_to_settle(struct departure *departure, bool is_last_try)
{
    const struct ending *ending = &departure->ending;
    bool is_task = departure->pid == step.tasks[departure - departures]->pid;
    int status = 0;
    /* One that outlives its task ends because it is dismissed. */
    enum process_fate fate = departure->has_outlived_task
                                 ? PROCESS_REAPED
                                 : process_fate(departure->pid, departure->pidfd, &status);
    if (is_task && ending->has_task_exited)
        record(departure, ENDING_BY_ITSELF, ending->task_status);
    /* /proc shows 0 for what it will not tell. */
    else if (fate == PROCESS_ENDED && (status || !is_task || is_last_try))
        record(departure, ENDING_BY_ITSELF, status);
    else if (ending->has_task_exited)
        record(departure, ENDING_WITH_TASK, ending->task_status);
    else if (is_last_try)
        record(departure, fate == PROCESS_ALIVE ? ENDING_LET_GO : ENDING_UNKNOWN, 0);
}

static void on_settle_timer(evutil_socket_t fd, short what, void *departure)
{
    try_to_settle(departure, true);
}

void departures_take_program(uint32_t local_rank, pid_t pid, int pidfd)
{
    struct departure *departure = &departures[local_rank];
    free(departure->last_sight.teams);
    departure->last_sight = shared_board_sight(local_rank, NULL);
    departure->pid = pid;
    departure->pidfd = pidfd;
    departure->has_outlived_task =
        !step.tasks[local_rank]->end_watch && process_fate(pid, pidfd, &(int){0}) == PROCESS_ALIVE;
    departure->settle_timer = support_timer(SETTLE_MS, on_settle_timer, departure);
    try_to_settle(departure, false);
}

void departures_settle(uint32_t local_rank)
{
    if (departures[local_rank].settle_timer)
        try_to_settle(&departures[local_rank], true);
}

void departures_take_exit(uint32_t local_rank, int wait_status)
{
    struct departure *departure = &departures[local_rank];
    departure->ending.has_task_exited = true;
    departure->ending.task_status = wait_status;
    departures_settle(local_rank);
    answer_if_known(departure);
    stalls_note_departure();
    if (ending_is_failed_task(&departure->ending) && !has_told_of_failed_task) {
        has_told_of_failed_task = true;
        tree_send_news(MESSAGE_ENDING, &departure->ending, sizeof departure->ending);
    }
}

bool departures_is_tolerated(uint32_t local_rank)
{
    const struct departure *departure = &departures[local_rank];
    const struct faults *faults = shared_board_faults();
    for (uint32_t i = 0; i < faults->count; i++)
        if (faults->all[i].lost_rank == (int32_t)departure->ending.rank &&
            faults->all[i].generation >= departure->ending.generation)
            return true;
    return departure->is_tolerated;
}

bool departures_take_inquiry(struct message *message)
{
    struct message_inquiry inquiry;
    if (!message_take(message, &inquiry, sizeof inquiry))
        return false;
    int local_rank = step_local_rank(inquiry.rank);
    if (local_rank >= 0) {
        departures[local_rank].asked_generation = inquiry.generation;
        answer_if_known(&departures[local_rank]);
    }
    return true;
}

struct evbuffer *departures_write_will(void)
{
    struct evbuffer *will = support_buffer();
    support_append(will, &(struct message_node){step.node, tally_of_node()}, sizeof(struct message_node));
    for (uint32_t i = 0; departures && i < step.task_count; i++) {
        departures_settle(i);
        support_append(will, &departures[i].ending, sizeof departures[i].ending);
    }
    return will;
}
