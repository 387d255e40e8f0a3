#include "pmix-server/watch/waits.h"

#include "pmix-server/support.h"

#include <stdlib.h>

struct membership {
    uint64_t team_id;
    uint32_t rank;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_memberships(const void *left, const void *right)
{
    const struct membership *a = left, *b = right;
    return a->team_id != b->team_id ? COMPARE(a->team_id, b->team_id) : COMPARE(a->rank, b->rank);
}

static bool awaits_a_rank(const struct waits *waits, const struct team_sighting *side)
{
    return (uint32_t)side->awaited < waits->table->rank_count;
}

bool waits_is_waiting(const struct waits *waits, uint32_t rank, const struct team_sighting *side)
{
    const struct sighting *waiter = &waits->ranks[rank];
    return waiter->state == SIGHTING_PROGRAM && !waiter->is_stopped && sighting_wait(side)->number &&
           side->faults_clear == waits->faults->count;
}

/* A rank that shows no teams, or has not been seen, is known to be in a split one only if it is awaited. */
static size_t list_memberships(const struct waits *waits, struct membership *all)
{
    struct membership *next = all;
    for (uint32_t rank = 0; rank < waits->table->rank_count; rank++) {
        const struct sighting *seen = &waits->ranks[rank];
        *next++ = (struct membership){BOARD_WORLD_ID, rank};
        *next++ = (struct membership){BOARD_NODE_ID(step_table_ranks(waits->table)[rank].node), rank};
        for (size_t i = 0; i < seen->team_count; i++) {
            *next++ = (struct membership){seen->teams[i].id, rank};
            if (awaits_a_rank(waits, &seen->teams[i]))
                *next++ = (struct membership){seen->teams[i].id, seen->teams[i].awaited};
        }
    }
    qsort(all, next - all, sizeof *all, compare_memberships);
    return next - all;
}

static bool is_earlier(const struct wait *a, const struct wait *b)
{
    if (a->generation != b->generation)
        return a->generation < b->generation;
    if (wait_call(a)->number != wait_call(b)->number)
        return wait_call(a)->number < wait_call(b)->number;
    return a->side->waited_ms > b->side->waited_ms;
}

static void add_collective(struct waits *waits, uint64_t team_id, const uint32_t *members, uint32_t count)
{
    struct wait earliest = {0};
    for (const uint32_t *rank = members; rank < members + count; rank++) {
        const struct sighting *seen = &waits->ranks[*rank];
        for (size_t i = 0; i < seen->team_count; i++) {
            struct wait wait = {members, count, *rank, seen->generation, &seen->teams[i]};
            if (wait.side->id == team_id && waits_is_waiting(waits, *rank, wait.side) &&
                !numbered_is_message(wait_call(&wait)) && (!earliest.side || is_earlier(&wait, &earliest)))
                earliest = wait;
        }
    }
    if (earliest.side)
        waits->all[waits->count++] = earliest;
}

static void add_messages(struct waits *waits, uint32_t rank)
{
    const struct sighting *seen = &waits->ranks[rank];
    for (size_t i = 0; i < seen->team_count; i++) {
        const struct team_sighting *side = &seen->teams[i];
        uint32_t awaited_count = awaits_a_rank(waits, side);
        if (waits_is_waiting(waits, rank, side) && numbered_is_message(sighting_wait(side)) &&
            (awaited_count || call_awaits_anyone(call_fields(sighting_wait(side)->call).kind)))
            waits->all[waits->count++] =
                (struct wait){(const uint32_t *)&side->awaited, awaited_count, rank, seen->generation, side};
    }
}

struct waits waits_find(const struct step_table *table, const struct faults *faults,
                        const struct sighting *ranks)
{
    size_t side_count = 0;
    for (uint32_t rank = 0; rank < table->rank_count; rank++)
        side_count += ranks[rank].team_count;
    size_t most = 2 * (table->rank_count + side_count);
    struct membership *all = support_alloc(most, sizeof *all);
    struct waits waits = {table, faults, ranks, .all = support_alloc(side_count + 1, sizeof *waits.all),
                          .members = support_alloc(most, sizeof *waits.members)};
    size_t count = list_memberships(&waits, all);
    uint32_t *first = waits.members, *next = first;
    for (size_t i = 0; i < count; i++) {
        if (next == first || next[-1] != all[i].rank)
            *next++ = all[i].rank;
        if (i + 1 == count || all[i + 1].team_id != all[i].team_id) {
            add_collective(&waits, all[i].team_id, first, next - first);
            first = next;
        }
    }
    free(all);
    for (uint32_t rank = 0; rank < table->rank_count; rank++)
        add_messages(&waits, rank);
    return waits;
}

void waits_free(struct waits *waits)
{
    free(waits->all);
    free(waits->members);
}

const struct team_sighting *waits_counterpart(const struct waits *waits, const struct wait *wait,
                                              uint32_t rank)
{
    const struct sighting *member = &waits->ranks[rank];
    const struct team_sighting *slowest = NULL;
    if (member->state != SIGHTING_PROGRAM || member->generation != wait->generation ||
        numbered_is_message(wait_call(wait)))
        return NULL;
    for (size_t i = 0; i < member->team_count; i++) {
        const struct team_sighting *side = &member->teams[i];
        if (side->id != wait->side->id)
            continue;
        if (side->epoch != wait->side->epoch)
            return NULL;
        if (!slowest || side->last.number < slowest->last.number ||
            (side->last.number == slowest->last.number && !side->stream.number))
            slowest = side;
    }
    return slowest;
}

const struct wait *waits_of_rank(const struct waits *waits, uint32_t rank, const struct team_sighting *side)
{
    const struct numbered_call *call = sighting_wait(side);
    for (const struct wait *wait = waits->all; call->number && wait < waits->all + waits->count; wait++)
        if (numbered_is_message(call) ? wait->side == side
                                      : wait->side->id == side->id && waits_counterpart(waits, wait, rank))
            return wait;
    return NULL;
}
