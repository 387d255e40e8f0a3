#include "pmix-server/watch/deadlock.h"

#include "pmix-server/support.h"
#include "pmix-server/watch/words.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const struct numbered_call *find_call(const struct team_sighting *side, uint64_t number)
{
    const struct numbered_call *known[] = {&side->host, &side->last, &side->focus};
    for (size_t i = 0; i < sizeof known / sizeof(void *); i++)
        if (known[i]->number == number)
            return known[i];
    return NULL;
}

static bool find_mismatch(const struct waits *waits, const struct wait *wait, struct deadlock *found)
{
    const struct numbered_call *own = wait_call(wait);
    for (uint32_t i = 0; i < wait->member_count; i++) {
        uint32_t rank = wait->members[i];
        const struct team_sighting *side = waits_counterpart(waits, wait, rank);
        const struct numbered_call *call = side ? find_call(side, own->number) : NULL;
        if (!call || call_equals(call->call, own->call))
            continue;
        *found = (struct deadlock){{wait}, GCOMM_ERR_MISMATCH, .is_certain = true};
        snprintf(found->text, sizeof found->text, "call #%" PRIu64 " of %s: %s", call->number,
                 words_for_team(&wait->side->name).text,
                 call_describe_mismatch((int)wait->waiter, own->call, (int)rank, call->call).text);
        return true;
    }
    return false;
}

/* A rank, and the call in which it has been looking for another in vain. */
struct waiter {
    uint32_t rank;
    const struct team_sighting *side;
};

/* The peer's thread or kernel answers, whatever call that peer is in. */
static bool is_answered_by_a_thread(const struct team_sighting *side)
{
    enum call_kind kind = call_fields(side->host.call).kind;
    return kind == CALL_REMOTE || kind == CALL_KERNEL_MEETING;
}

static struct waiter waiter_at(const struct waits *waits, uint32_t rank, uint32_t generation)
{
    const struct sighting *seen = &waits->ranks[rank];
    for (size_t i = 0; seen->generation == generation && i < seen->team_count; i++) {
        const struct team_sighting *side = &seen->teams[i];
        if (waits_is_waiting(waits, rank, side) && side->is_idle && side->host.number &&
            !is_answered_by_a_thread(side) && (uint32_t)side->awaited < waits->table->rank_count)
            return (struct waiter){rank, side};
    }
    return (struct waiter){rank, NULL};
}

static struct waiter awaited_by(const struct waits *waits, struct waiter waiter)
{
    return waiter_at(waits, waiter.side->awaited, waits->ranks[waiter.rank].generation);
}

/* A host that queues a call may only be waiting for its GPU to catch up. A group calls on several teams. */
static bool is_stuck_for_good(const struct waits *waits, struct waiter waiter)
{
    const struct sighting *seen = &waits->ranks[waiter.rank];
    for (size_t i = 0; i < seen->team_count; i++)
        if (&seen->teams[i] != waiter.side && seen->teams[i].host.number)
            return false;
    return !seen->has_threads && !call_is_on_stream(waiter.side->host.call);
}

static bool share_a_collective(struct waiter a, struct waiter b)
{
    return a.side->id == b.side->id && a.side->host.number == b.side->host.number &&
           !numbered_is_message(&a.side->host);
}

static bool is_shrinking(struct waiter waiter)
{
    return call_fields(waiter.side->host.call).kind == CALL_SHRINK;
}

static const struct wait *wait_of(const struct waits *waits, struct waiter waiter)
{
    return waits_of_rank(waits, waiter.rank, waiter.side);
}

/* No mistake of the program's: one rank's call failed where the other's succeeded. One team gives way. */
static void blame_recovery(const struct waits *waits, struct waiter shrinker, struct waiter other,
                           struct deadlock *found)
{
    found->waits[0] = wait_of(waits, other);
    found->waits[1] = NULL;
    found->status = GCOMM_ERR_PEER;
    snprintf(found->text, sizeof found->text,
             "rank %u is shrinking %s, and cannot join rank %u in %s; ask for status codes on both teams, "
             "and shrink both",
             shrinker.rank, words_for_team(&shrinker.side->name).text, other.rank,
             words_for_team(&other.side->name).text);
}

static void add_caller(struct evbuffer *text, struct waiter waiter)
{
    const struct numbered_call *call = &waiter.side->host;
    evbuffer_add_printf(text, "rank %u called %s", waiter.rank, call_describe(call->call).text);
    if (!numbered_is_message(call))
        evbuffer_add_printf(text, " as #%" PRIu64, call->number);
    evbuffer_add_printf(text, " %s %s", numbered_is_message(call) ? "on" : "of",
                        words_for_team(&waiter.side->name).text);
}

static void describe_cycle(struct waiter first, struct waiter second, uint32_t call_count,
                           struct deadlock *found)
{
    struct evbuffer *text = support_buffer();
    add_caller(text, first);
    evbuffer_add_printf(text, ", but ");
    add_caller(text, second);
    if (call_count == 2)
        evbuffer_add_printf(text, ", and each waits for the other");
    else
        evbuffer_add_printf(text, ", and %u such calls wait for one another in a ring", call_count);
    evbuffer_add_printf(text,
                        numbered_is_message(&first.side->host) || numbered_is_message(&second.side->host)
                            ? "; a send may wait for its receive, so reorder them or make them a group"
                            : "; ranks must call their teams in the same order");
    char *whole = support_take_text(text);
    snprintf(found->text, sizeof found->text, "%s", whole);
    free(whole);
}

/* `start` is on a cycle. Ranks of one collective wait for each other when it is only slow. */
static bool examine_cycle(const struct waits *waits, struct waiter start, struct deadlock *found)
{
    struct waiter first = {0}, waiter = start;
    uint32_t call_count = 0;
    bool is_certain = true;
    do {
        struct waiter next = awaited_by(waits, waiter);
        assert(next.side);
        is_certain &= is_stuck_for_good(waits, waiter);
        if (!share_a_collective(waiter, next) && (!call_count++ || waiter.side->id < first.side->id))
            first = waiter;
        waiter = next;
    } while (waiter.rank != start.rank);
    if (is_certain && (uint32_t)start.side->awaited == start.rank) {
        *found = (struct deadlock){{wait_of(waits, start)}, GCOMM_ERR_MISMATCH, .is_certain = true};
        snprintf(found->text, sizeof found->text,
                 "the one thread of rank %u waits in %s for another of its own handles; call for all of them "
                 "between gcomm_group_begin and gcomm_group_end",
                 start.rank, words_for_call(sighting_call(start.side)).text);
        return true;
    }
    if (call_count < 2)
        return false;
    struct waiter second = awaited_by(waits, first);
    assert(second.side);
    *found = (struct deadlock){
        {wait_of(waits, first), wait_of(waits, second)}, GCOMM_ERR_MISMATCH, .is_certain = is_certain};
    describe_cycle(first, second, call_count, found);
    if (is_shrinking(first) != is_shrinking(second) && first.side->id != second.side->id)
        blame_recovery(waits, is_shrinking(first) ? first : second, is_shrinking(first) ? second : first,
                       found);
    return true;
}

/* Follows each rank to the one that it awaits. Prefers a cycle that is certain. */
static bool find_cycle(const struct waits *waits, struct deadlock *found)
{
    uint32_t rank_count = waits->table->rank_count, *walks = support_alloc(rank_count, sizeof *walks);
    bool is_found = false;
    for (uint32_t rank = 0; rank < rank_count && !(is_found && found->is_certain); rank++) {
        struct waiter waiter = waiter_at(waits, rank, waits->ranks[rank].generation);
        for (; waiter.side && !walks[waiter.rank]; waiter = awaited_by(waits, waiter))
            walks[waiter.rank] = 1 + rank;
        if (waiter.side && walks[waiter.rank] == 1 + rank)
            is_found |= examine_cycle(waits, waiter, found);
    }
    free(walks);
    return is_found;
}

bool deadlock_find(const struct waits *waits, struct deadlock *found)
{
    for (uint32_t i = 0; i < waits->count; i++)
        if (find_mismatch(waits, &waits->all[i], found))
            return true;
    return find_cycle(waits, found);
}
