/* loose.h: the ranks that hold a unique id become a team: on the step's roster if they are its ranks, so that
 * gcommd watches them, and otherwise on one of their own. */
#include "libgcomm/api/loose.h"

#include "libgcomm/api/world.h"
#include "libgcomm/collective/shrink.h"
#include "libgcomm/collective/split.h"
#include "libgcomm/transport/circle.h"
#include "libgcomm/transport/meeting.h"
#include "libgcomm/transport/usher.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(struct unique_id) == GCOMMI_UNIQUE_ID_BYTES, "it fills NCCL's");
_Static_assert(sizeof(struct endpoint) <= MEETING_MOST_RECORD_BYTES, "it is a record");

enum name {
    NAME_PROCESS,
    NAME_TASK, /* its rank in a step of gcomm's, or -1 */
    NAME_COUNT,
};

struct applicant {
    int64_t names[NAME_COUNT];
    uint64_t has_gpu;
    struct auth_nonce nonce; /* the first rank's goes into their key */
};

/* The arrays are by rank. */
struct joining {
    struct unique_id id;
    struct meeting meeting;
    struct applicant *applicants;
    int *firsts[NAME_COUNT]; /* the first rank that has the same name */
    int *order;
    void *records;
    struct member *members;
    const struct roster *roster;
    struct progress *progress;
};

static struct auth_nonce process_nonce;

static void name_process(void)
{
    auth_new_nonce(&process_nonce);
}

static struct applicant apply(bool has_gpu)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint64_t random;
    pthread_once(&once, name_process);
    memcpy(&random, &process_nonce, sizeof random);
    /* A child has its parent's nonce. */
    struct applicant own = {{(int64_t)call_mix(random, getpid()), roster_task_rank()}, .has_gpu = has_gpu};
    auth_new_nonce(&own.nonce);
    return own;
}

struct sorting {
    const struct applicant *applicants;
    enum name name;
};

static int compare_by_name(const void *left, const void *right, void *context)
{
    const struct sorting *by = context;
    int a = *(const int *)left, b = *(const int *)right;
    int64_t a_name = by->applicants[a].names[by->name], b_name = by->applicants[b].names[by->name];
    return a_name != b_name ? (a_name > b_name) - (a_name < b_name) : a - b;
}

static void find_firsts(const struct joining *joining, enum name name)
{
    const struct applicant *all = joining->applicants;
    int size = joining->meeting.size, *order = joining->order;
    for (int rank = 0; rank < size; rank++)
        order[rank] = rank;
    qsort_r(order, size, sizeof *order, compare_by_name, &(struct sorting){all, name});
    for (int i = 0, first = order[0]; i < size; i++) {
        if (all[order[i]].names[name] != all[first].names[name])
            first = order[i];
        joining->firsts[name][order[i]] = first;
    }
}

/* Processes are numbered in the order of their first ranks. Returns how many there are. */
static int list_members(const struct joining *joining)
{
    int count = 0, *later_siblings = joining->order;
    for (int rank = 0; rank < joining->meeting.size; rank++) {
        int first = joining->firsts[NAME_PROCESS][rank];
        struct member *leader = &joining->members[first];
        later_siblings[rank] = 0;
        if (first == rank) {
            *leader = (struct member){.process = count++};
        } else {
            leader->sibling = 1;
            joining->members[rank] = (struct member){leader->process, 1 + ++later_siblings[first]};
        }
    }
    return count;
}

static gcomm_status_t check_gpus(const struct joining *joining)
{
    const struct applicant *all = joining->applicants;
    for (int rank = 1; rank < joining->meeting.size; rank++)
        if (all[rank].has_gpu != all->has_gpu)
            return FAIL(GCOMM_ERR_MISMATCH, "rank %d has a GPU, but rank %d has none; give every rank one",
                        all->has_gpu ? 0 : rank, all->has_gpu ? rank : 0);
    return GCOMM_OK;
}

/* A task's children, such as torchrun's workers, all have its rank. None of them may claim it. */
static bool is_each_process_a_task(const struct joining *joining)
{
    for (int rank = 0; rank < joining->meeting.size; rank++)
        if (joining->applicants[rank].names[NAME_TASK] < 0 ||
            joining->firsts[NAME_TASK][rank] != joining->firsts[NAME_PROCESS][rank])
            return false;
    return true;
}

/* Leaves the roster unset unless all are in one step, and in the same program of their tasks. */
static gcomm_status_t try_step(struct joining *joining)
{
    struct progress *progress;
    const struct roster *roster = world_try_roster(&progress);
    uint64_t own = roster ? call_mix(roster_digest(&roster->table->key, "step"), roster->generation) : 0;
    const uint64_t *all = joining->records;
    TRY(meeting_swap(&joining->meeting, &own, sizeof own, joining->records));
    for (int rank = 0; rank < joining->meeting.size; rank++)
        if (!roster || all[rank] != own)
            return GCOMM_OK;
    for (int rank = 0; rank < joining->meeting.size; rank++) {
        int64_t task = joining->applicants[rank].names[NAME_TASK];
        if (task >= roster_size(roster))
            return FAIL(GCOMM_ERR_BOOT, "rank %d has changed GCOMM_RANK; leave it as the launcher set it",
                        rank);
        joining->members[rank].process = (int)task;
    }
    joining->roster = roster;
    joining->progress = progress;
    return GCOMM_OK;
}

/* The id alone must not give it away, since programs log their ids. */
static void derive_key(const struct joining *joining, struct auth_key *key)
{
    uint64_t words[2];
    char purpose[sizeof "ranks " + 2 * sizeof words];
    _Static_assert(sizeof words == sizeof(struct auth_nonce), "all of it counts");
    memcpy(words, &joining->applicants->nonce, sizeof words);
    snprintf(purpose, sizeof purpose, "ranks %016" PRIx64 "%016" PRIx64, words[0], words[1]);
    auth_derive_key(&joining->id.key, purpose, key);
}

static gcomm_status_t form_circle(struct joining *joining, int process_count)
{
    const struct member *members = joining->members;
    struct endpoint *all = joining->records;
    struct auth_key key;
    struct circle *circle;
    derive_key(joining, &key);
    TRY(circle_open(&key, &circle));
    joining->roster = &circle->roster;
    TRY(meeting_swap(&joining->meeting, &circle->opening.own, sizeof *all, all));
    for (int rank = 0; rank < joining->meeting.size; rank++)
        all[members[rank].process] = all[rank];
    TRY(circle_form(circle, all, process_count, members[joining->meeting.rank].process));
    joining->progress = circle->progress;
    return GCOMM_OK;
}

static gcomm_status_t find_roster(struct joining *joining, bool has_gpu)
{
    struct applicant own = apply(has_gpu);
    TRY(meeting_swap(&joining->meeting, &own, sizeof own, joining->applicants));
    TRY(check_gpus(joining));
    for (enum name name = 0; name < NAME_COUNT; name++)
        find_firsts(joining, name);
    int process_count = list_members(joining);
    if (process_count > 1 && is_each_process_a_task(joining))
        TRY(try_step(joining));
    return joining->roster ? GCOMM_OK : form_circle(joining, process_count);
}

static gcomm_status_t found(struct joining *joining, bool has_gpu, gcomm_team_t *handle)
{
    struct team *team;
    TRY(find_roster(joining, has_gpu));
    struct founding founding = {joining->roster, joining->progress,
                                BOARD_SPLIT_ID(roster_digest(&joining->id.key, "team")),
                                .members = joining->members, .member_count = joining->meeting.size};
    TRY(team_found_loose(founding, joining->meeting.rank, &team));
    /* From here on, a peer that refuses a connection is gone. */
    gcomm_status_t status = meeting_conclude(&joining->meeting);
    if (status == GCOMM_OK)
        status = world_add_team(team, handle);
    if (status != GCOMM_OK)
        team_drop(team);
    return status;
}

static gcomm_status_t allocate_and_found(struct joining *joining, bool has_gpu, gcomm_team_t *team)
{
    size_t size = joining->meeting.size;
    int *lists = calloc(size, (NAME_COUNT + 1) * sizeof *lists);
    joining->applicants = calloc(size, sizeof *joining->applicants);
    joining->records = calloc(size, MEETING_MOST_RECORD_BYTES);
    joining->members = calloc(size, sizeof *joining->members);
    gcomm_status_t status = lists && joining->applicants && joining->records && joining->members
                                ? GCOMM_OK
                                : FAIL_SYSTEM("allocate a team");
    if (status == GCOMM_OK) {
        joining->order = lists;
        for (enum name name = 0; name < NAME_COUNT; name++)
            joining->firsts[name] = lists + (1 + name) * size;
        status = found(joining, has_gpu, team);
    }
    if (status != GCOMM_OK)
        circle_let_go(joining->roster);
    free(lists);
    free(joining->applicants);
    free(joining->records);
    free(joining->members);
    return status;
}

gcomm_status_t gcommi_join(const struct gcommi_application *application, gcomm_team_t *team)
{
    struct joining joining = {
        .meeting = {application->size, application->rank, .is_called_off = application->is_called_off}};
    memcpy(&joining.id, application->id, sizeof joining.id);
    if (application->size > UNIQUE_ID_MOST_RANKS)
        return FAIL(GCOMM_ERR_ARGUMENT, "%d ranks are more than the %d that a unique id takes",
                    application->size, UNIQUE_ID_MOST_RANKS);
    gcomm_status_t status = meeting_enter(&joining.meeting, &joining.id);
    if (status == GCOMM_OK)
        status = team ? allocate_and_found(&joining, application->has_gpu, team)
                      : meeting_conclude(&joining.meeting);
    meeting_leave(&joining.meeting);
    return status;
}

gcomm_status_t gcommi_make_unique_id(void *id)
{
    struct unique_id made;
    TRY(usher_start(&made));
    memcpy(id, &made, sizeof made);
    return GCOMM_OK;
}
