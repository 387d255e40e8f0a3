#include "pmix-server/watch/lateness.h"

#include "pmix-server/support.h"
#include "pmix-server/watch/words.h"

#include <stdlib.h>
#include <sys/param.h>

static uint32_t node_of(const struct waits *waits, uint32_t rank)
{
    return step_table_ranks(waits->table)[rank].node;
}

static bool has_arrived(const struct wait *wait, const struct team_sighting *side)
{
    if (side && wait_call(wait)->is_on_stream)
        return side->stream.number && !numbered_is_message(&side->stream);
    return side && side->last.number >= wait_call(wait)->number;
}

static bool has_passed(const struct wait *wait, const struct team_sighting *side)
{
    return !wait_call(wait)->is_on_stream && has_arrived(wait, side) &&
           side->host.number != wait_call(wait)->number;
}

static bool may_have_run_ahead(const struct wait *wait, uint32_t rank)
{
    return call_has_root(call_fields(wait_call(wait)->call).kind) && (int32_t)rank != wait->side->awaited;
}

/* The side on which the member waits for something else, or NULL. */
static const struct team_sighting *find_other_wait(const struct waits *waits, const struct wait *wait,
                                                   uint32_t rank)
{
    const struct sighting *member = &waits->ranks[rank];
    const struct team_sighting *own = waits_counterpart(waits, wait, rank);
    for (size_t i = 0; i < member->team_count; i++) {
        const struct team_sighting *side = &member->teams[i];
        if (side != wait->side && waits_is_waiting(waits, rank, side) &&
            (side != own || numbered_is_message(sighting_wait(side))))
            return side;
    }
    return NULL;
}

enum lateness lateness_of(const struct waits *waits, const struct wait *wait, uint32_t rank)
{
    const struct sighting *member = &waits->ranks[rank];
    const struct team_sighting *side = waits_counterpart(waits, wait, rank);
    if (has_passed(wait, side) || (!side && faults_have_lost(waits->faults, rank, wait->generation)))
        return LATE_NOT;
    if (member->state == SIGHTING_UNSEEN)
        return LATE_UNSEEN;
    if (member->state == SIGHTING_ENDED || member->generation > wait->generation ||
        (member->generation == wait->generation && member->state == SIGHTING_NO_PROGRAM))
        return may_have_run_ahead(wait, rank) ? LATE_NOT : LATE_ENDED;
    if (member->is_stopped)
        return LATE_STOPPED;
    if (member->generation < wait->generation)
        return member->generation ? LATE_EARLIER_PROGRAM : LATE_UNCLAIMED;
    if (has_arrived(wait, side))
        return LATE_NOT;
    return find_other_wait(waits, wait, rank) ? LATE_ELSEWHERE : LATE_BUSY;
}

static enum lateness worst_lateness(const struct waits *waits, const struct wait *wait)
{
    enum lateness worst = LATE_NOT;
    for (uint32_t i = 0; i < wait->member_count; i++) {
        enum lateness lateness = lateness_of(waits, wait, wait->members[i]);
        worst = MIN(worst, lateness);
    }
    return worst;
}

const struct wait *lateness_pick_slow(const struct waits *waits, uint64_t milliseconds)
{
    const struct wait *picked = NULL;
    enum lateness picked_lateness = LATE_NOT;
    for (const struct wait *wait = waits->all; wait < waits->all + waits->count; wait++) {
        if (wait->side->waited_ms < milliseconds)
            continue;
        enum lateness lateness = worst_lateness(waits, wait);
        if (!picked || lateness < picked_lateness) {
            picked = wait;
            picked_lateness = lateness;
        }
    }
    return picked;
}

static void add_remark(struct evbuffer *text, const struct waits *waits, const struct wait *wait,
                       uint32_t rank)
{
    static const char *const remarks[LATE_NOT + 1] = {
        [LATE_STOPPED] = "stopped",
        [LATE_UNSEEN] = "no answer from gcommd there",
        [LATE_UNCLAIMED] = "no gcomm call yet",
        [LATE_EARLIER_PROGRAM] = "not yet in this program",
        [LATE_ENDED] = "ended",
    };
    enum lateness lateness = lateness_of(waits, wait, rank);
    if (lateness == LATE_ELSEWHERE)
        evbuffer_add_printf(text, " (waiting in %s)",
                            words_for_call(sighting_call(find_other_wait(waits, wait, rank))).text);
    else if (remarks[lateness])
        evbuffer_add_printf(text, " (%s)", remarks[lateness]);
}

char *lateness_name(const struct waits *waits, const struct wait *wait)
{
    struct evbuffer *text = support_buffer();
    uint32_t *late = support_alloc(wait->member_count, sizeof *late);
    for (enum lateness lateness = 0; lateness < LATE_NOT; lateness++) {
        uint32_t count = 0;
        bool share_a_node = true;
        for (uint32_t i = 0; i < wait->member_count; i++) {
            if (lateness_of(waits, wait, wait->members[i]) == lateness) {
                late[count++] = wait->members[i];
                share_a_node &= node_of(waits, wait->members[i]) == node_of(waits, late[0]);
            }
        }
        if (!count)
            continue;
        char *ranges = words_for_ranks(late, count, WORDS_MOST_RANGES);
        evbuffer_add_printf(text, "%srank%s %s", evbuffer_get_length(text) ? ", " : "", count > 1 ? "s" : "",
                            ranges);
        free(ranges);
        if (share_a_node)
            evbuffer_add_printf(text, " on %s", step_table_nodes(waits->table)[node_of(waits, late[0])].name);
        add_remark(text, waits, wait, late[0]);
    }
    free(late);
    return support_take_text(text);
}
