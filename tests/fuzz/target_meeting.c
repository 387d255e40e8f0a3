/* What those who hold a unique id's key say to its usher, and what an usher answers. */
#include "libgcomm/base/thread.h"
#include "libgcomm/transport/meeting.h"
#include "libgcomm/transport/progress.h"
#include "libgcomm/transport/usher.h"
#include "tests/fuzz/target.h"

#include <sys/socket.h>
#include <unistd.h>

enum kind {
    GUEST, /* all that one says */
    ANSWER,
    KIND_COUNT,
};

enum {
    SIZE = 2,
    RECORD_BYTES = 8,
};

static const struct action *next, *last;
static int far_ends[SCRIPT_MAX_ACTIONS], far_count;

/* Nothing waits on it. */
static int link_that_says(const struct action *action)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    send(ends[1], action->data, action->head.size, 0);
    shutdown(ends[1], SHUT_WR);
    far_ends[far_count++] = ends[1];
    return descriptor_adopt(ends[0]);
}

gcomm_status_t unique_id_make(struct unique_id *id, struct roster *roster, struct settings *settings)
{
    *roster = roster_blank(UNIQUE_ID_MAKER);
    roster->node_timeout = 1;
    return GCOMM_OK;
}

gcomm_status_t unique_id_read(const struct unique_id *id, struct roster *roster)
{
    abort();
}

gcomm_status_t progress_start(const struct roster *roster, struct progress **started)
{
    return GCOMM_OK;
}

void progress_stop(struct progress *progress)
{
}

struct parking *progress_parking(struct progress *progress)
{
    return NULL;
}

gcomm_status_t parking_take_link(struct parking *parking, struct link_key key, int timeout_ms,
                                 struct link_end *end)
{
    while (next < last && next->head.kind % KIND_COUNT != GUEST)
        next++;
    if (next == last)
        return FAIL(GCOMM_ERR_SYSTEM, "the script is over");
    *end = (struct link_end){.fd = link_that_says(next++)};
    return GCOMM_OK;
}

/* The usher has ended by the time that it has been started. */
gcomm_status_t thread_start(const char *name, void *(*run)(void *), void *argument, pthread_t *thread)
{
    run(argument);
    return GCOMM_OK;
}

WRAP(pthread_detach);
int wrapped_pthread_detach(pthread_t thread)
{
    return 0;
}

static void hear_usher(const struct action *action)
{
    static const atomic_bool never;
    char own[RECORD_BYTES] = "", all[SIZE][RECORD_BYTES];
    struct meeting meeting = {SIZE, 0, &never, .fd = link_that_says(action)};
    gcomm_status_t status = meeting_swap(&meeting, own, sizeof own, all);
    if (status == GCOMM_OK)
        status = meeting_conclude(&meeting);
    CHECK(status <= GCOMM_ERR_TIMEOUT);
    meeting_leave(&meeting);
}

static void play(const struct script *script)
{
    next = script->actions;
    last = next + script->count;
    CHECK(usher_start(&(struct unique_id){0}) == GCOMM_OK);
    for (size_t i = 0; i < script->count; i++)
        if (script->actions[i].head.kind % KIND_COUNT == ANSWER)
            hear_usher(&script->actions[i]);
    while (far_count > 0)
        close(far_ends[--far_count]);
}

static void sow(void)
{
    static const char records[SIZE * RECORD_BYTES];
    static const struct meeting_answer success;
    for (uint32_t rank = 0; rank < SIZE; rank++) {
        script_add(GUEST, 0, 0, &(struct meeting_request){SIZE, rank, RECORD_BYTES},
                   sizeof(struct meeting_request));
        script_append(records, RECORD_BYTES);
        script_append(&(struct meeting_request){SIZE, rank, 0}, sizeof(struct meeting_request));
    }
    script_add(ANSWER, 0, 0, &success, sizeof success);
    script_append(records, sizeof records);
    script_append(&success, sizeof success);
    script_end_seed("rounds");
}

const struct target target = {KIND_COUNT, 8, NULL, sow, play};
