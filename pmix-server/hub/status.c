#include "pmix-server/hub/status.h"

#include "pmix-server/hub/roll.h"
#include "pmix-server/hub/survey.h"
#include "pmix-server/net/status_socket.h"
#include "pmix-server/watch/lateness.h"
#include "pmix-server/watch/words.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* Every waiting rank's row has them. */
    MOST_RANGES = 32,
};

static struct children askers;

static void send_answer(const char *text, size_t size)
{
    status_socket_answer(text, size);
    children_send(&askers, MESSAGE_STATUS, text, size);
    askers.count = 0;
}

/* A step that is still starting has no rows. */
static void ask(void)
{
    if (roll_table())
        survey_request(true);
    else
        send_answer("", 0);
}

void status_start(const char *label)
{
    status_socket_open(label, ask);
}

void status_take_question(struct link *link)
{
    children_add(&askers, link, (char[STEP_NAME_SIZE]){0});
    ask();
}

void status_forget(const struct link *link)
{
    children_remove(&askers, link, &(struct child){0});
}

static const char *name_state(const struct waits *waits, uint32_t rank, bool is_in_call)
{
    const struct sighting *seen = &waits->ranks[rank];
    if (seen->state == SIGHTING_UNSEEN)
        return "unknown";
    if (seen->state != SIGHTING_PROGRAM &&
        faults_have_lost(waits->faults, rank, seen->generation ? seen->generation : 1))
        return "lost";
    if (seen->state == SIGHTING_ENDED)
        return "ended";
    if (seen->is_stopped)
        return "stopped";
    if (seen->state == SIGHTING_NO_PROGRAM)
        return seen->generation ? "detached" : "starting";
    return is_in_call ? "waiting" : "running";
}

static char *list_late(const struct waits *waits, const struct wait *wait)
{
    uint32_t *late = support_alloc(wait->member_count, sizeof *late), count = 0;
    for (uint32_t i = 0; i < wait->member_count; i++)
        if (lateness_of(waits, wait, wait->members[i]) != LATE_NOT)
            late[count++] = wait->members[i];
    char *ranges = words_for_ranks(late, count, MOST_RANGES);
    free(late);
    return ranges;
}

/* `late` has what list_late gave for each wait so far. */
static void add_row(struct evbuffer *text, const struct waits *waits, uint32_t rank, const char *place,
                    char **late)
{
    const struct sighting *seen = &waits->ranks[rank];
    const struct team_sighting *side = sighting_main_team(seen);
    struct numbered_call call = sighting_call(side).call;
    bool is_in_call = sighting_wait(side)->number;
    evbuffer_add_printf(text, place ? "%u\t%s" : "%u\t%s\t-\t-\t-\t-", rank,
                        place ? place : roll_node_name(rank));
    evbuffer_add_printf(text, seen->pid ? "\t%d" : "\t-", seen->pid);
    evbuffer_add_printf(text, "\t%s", name_state(waits, rank, is_in_call));
    evbuffer_add_printf(text, "\t%s", call.number ? words_for_team(&side->name).text : "-");
    evbuffer_add_printf(text, call.number && !numbered_is_message(&call) ? "\t%" PRIu64 : "\t-", call.number);
    evbuffer_add_printf(text, "\t%s", call.number ? call_describe(call.call).text : "-");
    evbuffer_add_printf(text, is_in_call ? "\t%" PRIu64 : "\t-", side->waited_ms);
    const struct wait *wait = seen->is_stopped ? NULL : waits_of_rank(waits, rank, side);
    char **ranks = wait ? &late[wait - waits->all] : NULL;
    if (ranks && !*ranks)
        *ranks = list_late(waits, wait);
    evbuffer_add_printf(text, "\t%s\n", ranks && **ranks ? *ranks : "-");
}

void status_answer(const struct waits *waits, char *const *places)
{
    if (!places)
        return;
    struct evbuffer *text = support_buffer();
    char **late = support_alloc(waits->count + 1, sizeof *late);
    for (uint32_t rank = 0; rank < waits->table->rank_count; rank++)
        add_row(text, waits, rank, places[rank], late);
    send_answer(support_bytes(text), evbuffer_get_length(text));
    for (uint32_t i = 0; i < waits->count; i++)
        free(late[i]);
    free(late);
    evbuffer_free(text);
}
