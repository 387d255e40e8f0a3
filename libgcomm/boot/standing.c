/* standing.h: a team's slot on the board, and the log of faults. */
#include "libgcomm/boot/standing.h"

#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t seat_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_founder(const struct standing *standing, int process)
{
    for (int i = 0; i < standing->founder_count; i++)
        if (standing->founders[i].process == process)
            return true;
    return false;
}

static bool strikes(const struct standing *standing, const struct board_fault *fault)
{
    if (fault->generation != standing->roster->generation)
        return false;
    if (fault->lost_rank >= 0)
        return is_founder(standing, fault->lost_rank);
    return fault->team_id == standing->id && fault->epoch == standing->epoch;
}

int standing_count_room(const struct roster *roster)
{
    int room = BOARD_MAX_TEAMS;
    for (uint32_t i = 0; i < roster->seat->team_count; i++)
        room -= roster->seat->teams[i].is_taken != 0;
    return room;
}

gcomm_status_t standing_open(struct standing *standing, const char *name)
{
    struct board_seat *seat = standing->roster->seat;
    uint32_t index = 0;
    pthread_mutex_lock(&seat_lock);
    while (index < seat->team_count && seat->teams[index].is_taken)
        index++;
    if (index < BOARD_MAX_TEAMS) {
        struct board_team *slot = standing->slot = &seat->teams[index];
        slot->begun = 0;
        slot->epoch = slot->faults_clear = slot->returns_errors = slot->has_failed = 0;
        slot->id = standing->id;
        snprintf(slot->name, sizeof slot->name, "%s", name);
        slot->is_taken = true;
        seat->team_count += index == seat->team_count;
    }
    pthread_mutex_unlock(&seat_lock);
    return standing->slot
               ? GCOMM_OK
               : FAIL(GCOMM_ERR_SYSTEM, "a process holds %d teams at most; free those that are done",
                      BOARD_MAX_TEAMS);
}

void standing_reopen(struct standing *standing)
{
    const struct board *board = standing->roster->board;
    struct board_team *slot = standing->slot;
    standing->faults_clear = standing->faults_before = board->fault_count;
    for (uint32_t i = 0; i < standing->faults_before; i++)
        standing->epoch += strikes(standing, &board->faults[i]);
    slot->begun = 0;
    slot->has_failed = false;
    slot->epoch = standing->epoch;
    slot->faults_clear = standing->faults_before;
}

void standing_retire(struct standing *standing)
{
    static struct board_team nowhere;
    nowhere.returns_errors = true;
    standing->slot = &nowhere;
}

void standing_close(struct standing *standing)
{
    standing->slot->is_taken = false;
}

bool standing_has_lost(const struct standing *standing, int process)
{
    const struct roster *roster = standing->roster;
    for (uint32_t i = 0; i < standing->faults_before; i++) {
        const struct board_fault *fault = &roster->board->faults[i];
        if (fault->generation == roster->generation && fault->lost_rank == process)
            return true;
    }
    return false;
}

gcomm_status_t standing_check(struct standing *standing)
{
    const struct board *board = standing->roster->board;
    uint32_t faults = board->fault_count;
    if (standing->verdict)
        return FAIL(standing->verdict, "%s", standing->verdict_text);
    for (uint32_t i = standing->faults_clear; i < faults; i++)
        if (strikes(standing, &board->faults[i]))
            return FAIL(board->faults[i].status, "%.*s", BOARD_FAULT_TEXT_SIZE, board->faults[i].text);
    standing->slot->faults_clear = standing->faults_clear = faults;
    return GCOMM_OK;
}
