#include "pmix-server/hub/roll.h"

#include "common/clock.h"
#include "pmix-server/hub/report.h"
#include "pmix-server/net/records.h"

#include <stdlib.h>

enum {
    LATELY_MS = 2000,
};

struct children roll_children;

static struct {
    uint32_t node_count, rank_count, present_count;
    struct evbuffer *records;
    struct step_table *table;
    bool *has_left;
    struct ending *endings;
    const struct ending *failed_task;
    int64_t failed_ns;
} roll;

void roll_begin(uint32_t node_count, uint32_t rank_count, struct evbuffer *records)
{
    roll.node_count = roll.present_count = node_count;
    roll.rank_count = rank_count;
    roll.records = records;
    roll.has_left = support_alloc(node_count, sizeof *roll.has_left);
    roll.endings = support_alloc(rank_count, sizeof *roll.endings);
}

bool roll_has_begun(void)
{
    return roll.node_count;
}

const struct step_table *roll_table(void)
{
    if (!roll.records)
        return roll.table;
    roll.table = support_alloc(1, step_table_size(roll.node_count, roll.rank_count));
    *roll.table = (struct step_table){.rank_count = roll.rank_count, .node_count = roll.node_count};
    uint32_t *ports = support_alloc(roll.node_count, sizeof *ports);
    if (!records_read(support_bytes(roll.records), evbuffer_get_length(roll.records), roll.table, ports,
                      &(uint32_t){0})) {
        free(roll.table);
        roll.table = NULL;
    }
    free(ports);
    evbuffer_free(roll.records);
    roll.records = NULL;
    return roll.table;
}

const char *roll_node_name(uint32_t rank)
{
    const struct step_table *table = roll_table();
    return step_table_nodes(table)[step_table_ranks(table)[rank].node].name;
}

const struct ending *roll_lately_failed_task(void)
{
    return clock_now_ns() - roll.failed_ns < LATELY_MS * 1000000L ? roll.failed_task : NULL;
}

bool roll_take_ending(struct message *message)
{
    struct ending ending;
    if (!message_take(message, &ending, sizeof ending) || ending.rank >= roll.rank_count)
        return false;
    /* A backlog that is told again holds old ones. */
    struct ending *known = &roll.endings[ending.rank];
    if (known->has_task_exited || ending.generation < known->generation)
        return true;
    *known = ending;
    if (ending_is_failed_task(known) && !roll_lately_failed_task()) {
        roll.failed_task = known;
        roll.failed_ns = clock_now_ns();
    }
    return true;
}

bool roll_take_leave(struct message *message)
{
    struct message_node leaver;
    if (!message_take(message, &leaver, sizeof leaver) || leaver.node >= roll.node_count)
        return false;
    roll.present_count -= !roll.has_left[leaver.node];
    roll.has_left[leaver.node] = true;
    report_add_tally(&leaver.tally);
    while (message->size)
        if (!roll_take_ending(message))
            return false;
    return true;
}

bool roll_has_left(uint32_t node)
{
    return roll.has_left[node];
}

uint32_t roll_count_present(void)
{
    return roll.present_count;
}

const struct ending *roll_ending(uint32_t rank)
{
    return &roll.endings[rank];
}
