#include "pmix-server/node/shared_board.h"

#include "common/clock.h"
#include "pmix-server/node/step.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    IDLE_MS = 250,
    /* Less than the pause between two surveys, so that a rank that both show as idle has looked meanwhile. */
    FRESH_MS = 190,
};

static struct board *board;
static struct faults faults;

int shared_board_open(void)
{
    size_t size = board_size(step.task_count, step.launch.rank_count);
    int fd = memfd_create("gcomm-board", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    /* A rank that shortened the file would crash the daemon. */
    if (fd < 0 || ftruncate(fd, (off_t)size) ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW))
        return -1;
    board = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return board == MAP_FAILED ? -1 : fd;
}

static uint32_t count_teams(const struct board_seat *seat)
{
    uint32_t count = seat->team_count;
    return MIN(count, BOARD_MAX_TEAMS);
}

/* The ring is left alone, as `begun` says that it is empty. */
void shared_board_clear_seat(uint32_t local_rank)
{
    struct board_seat *seat = &board->seats[local_rank];
    for (uint32_t team = count_teams(seat); team-- > 0;)
        memset(&seat->teams[team], 0, offsetof(struct board_team, ring));
    seat->team_count = 0;
}

void shared_board_mark_departed(uint32_t local_rank, uint32_t generation)
{
    board_departures(board, step.task_count)[step.tasks[local_rank]->rank] = generation;
}

bool shared_board_take_departures(struct message *message)
{
    _Atomic uint32_t *departures = board_departures(board, step.task_count);
    for (uint32_t rank = 0, generation; rank < step.launch.rank_count; rank++) {
        if (!message_take(message, &generation, sizeof generation))
            return false;
        if (generation > departures[rank])
            departures[rank] = generation;
    }
    return true;
}

static struct numbered_call read_collective(const struct board_team *slot, uint64_t number)
{
    if (!number || number > slot->begun)
        return (struct numbered_call){0};
    struct numbered_call call = {number, .call = board_read_call(&slot->ring[number % BOARD_RING_CALLS])};
    /* The next call is stored before its number. */
    return slot->begun - number < BOARD_RING_CALLS - 1 ? call : (struct numbered_call){0};
}

static struct numbered_call read_wait(const struct board_team *slot, enum board_side side)
{
    uint64_t number = slot->sides[side].number;
    if (side == BOARD_HOST && !(number & BOARD_MESSAGE))
        return read_collective(slot, number);
    return (struct numbered_call){number, board_read_call(&slot->sides[side].call), side == BOARD_STREAM};
}

static void read_awaited(const struct board_team *slot, struct team_sighting *team)
{
    const struct board_wait *wait = &slot->sides[team->stream.number ? BOARD_STREAM : BOARD_HOST];
    uint64_t looked_ns = wait->looked_ns, idle_ms = (looked_ns - wait->since_ns) / 1000000;
    team->awaited = sighting_wait(team)->number && looked_ns ? wait->peer : -1;
    team->is_idle = idle_ms >= IDLE_MS && (clock_now_ns() - looked_ns) / 1000000 <= FRESH_MS;
}

static struct team_sighting sight_team(const struct board_team *slot, const struct message_survey *survey)
{
    struct team_sighting team = {
        .id = slot->id,
        .epoch = slot->epoch,
        .faults_clear = slot->faults_clear,
        .returns_errors = slot->returns_errors != 0,
        .has_failed = slot->has_failed != 0,
    };
    memcpy(team.name.text, slot->name, sizeof slot->name);
    team.host = read_wait(slot, BOARD_HOST);
    team.last = read_collective(slot, slot->begun);
    team.stream = read_wait(slot, BOARD_STREAM);
    read_awaited(slot, &team);
    for (int i = 0; survey && i < MESSAGE_MAX_FOCUSES; i++)
        if (survey->focuses[i].team_id == team.id && survey->focuses[i].number)
            team.focus = read_collective(slot, survey->focuses[i].number);
    return team;
}

struct sighting shared_board_sight(uint32_t local_rank, const struct message_survey *survey)
{
    const struct task *task = step.tasks[local_rank];
    const struct board_seat *seat = &board->seats[local_rank];
    uint32_t count = count_teams(seat);
    struct sighting sighting = {.rank = task->rank,
                                .generation = task->generation,
                                .teams = support_alloc(count + 1, sizeof *sighting.teams)};
    for (uint32_t slot = 0; slot < count; slot++) {
        if (seat->teams[slot].is_taken) {
            sighting.teams[sighting.team_count] = sight_team(&seat->teams[slot], survey);
            sighting.teams[sighting.team_count++].slot = slot;
        }
    }
    return sighting;
}

bool shared_board_post_fault(struct message *message)
{
    struct message_logged logged;
    if (!message_take(message, &logged, sizeof logged) || logged.index >= BOARD_MAX_FAULTS)
        return false;
    /* A node that turns to the hub gets the whole log again. */
    if (logged.index != faults.count)
        return true;
    faults_add(&faults, &logged.fault);
    board->faults[logged.index] = faults.all[logged.index];
    board->fault_count = faults.count;
    return true;
}

const struct faults *shared_board_faults(void)
{
    return &faults;
}
