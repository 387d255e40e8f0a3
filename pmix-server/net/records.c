#include "pmix-server/net/records.h"

#include "pmix-server/net/message.h"

#define UNSEEN UINT32_MAX

static bool read_ranks(struct message *rest, const struct record *record, struct step_table *table)
{
    struct step_rank *ranks = step_table_ranks(table);
    for (uint32_t i = 0; i < record->rank_count; i++) {
        struct record_rank entry;
        if (!message_take(rest, &entry, sizeof entry) || entry.rank >= table->rank_count ||
            ranks[entry.rank].node != UNSEEN)
            return false;
        ranks[entry.rank] = (struct step_rank){record->node, entry.port};
    }
    return true;
}

bool records_read(const char *records, size_t size, struct step_table *table, uint32_t *daemon_ports,
                  uint32_t *master_port)
{
    for (uint32_t node = 0; node < table->node_count; node++)
        daemon_ports[node] = UNSEEN;
    for (uint32_t rank = 0; rank < table->rank_count; rank++)
        step_table_ranks(table)[rank].node = UNSEEN;

    uint32_t node_count = 0, rank_count = 0;
    struct message rest = {.data = records, .size = size};
    for (struct record record; message_take(&rest, &record, sizeof record); node_count++) {
        if (record.node >= table->node_count || daemon_ports[record.node] != UNSEEN ||
            record.daemon_port > UINT16_MAX || record.identity.contact.count > CONTACT_MAX_ADDRESSES ||
            !record.rank_count || !read_ranks(&rest, &record, table))
            return false;
        record.identity.name[STEP_NAME_SIZE - 1] = '\0';
        step_table_nodes(table)[record.node] = record.identity;
        daemon_ports[record.node] = record.daemon_port;
        if (record.master_port)
            *master_port = record.master_port;
        rank_count += record.rank_count;
    }
    return rest.size == 0 && node_count == table->node_count && rank_count == table->rank_count;
}

const struct step_node *records_find_node_without_rdma(const struct step_table *table)
{
    for (uint32_t node = 0; node < table->node_count; node++)
        if (!step_table_nodes(table)[node].has_rdma)
            return &step_table_nodes(table)[node];
    return NULL;
}

enum transport_choice records_choose_transport(const struct step_table *table,
                                               const struct settings *settings)
{
    return table->node_count == 1 || records_find_node_without_rdma(table) ? TRANSPORT_TCP
                                                                           : transport_choice_asked(settings);
}
