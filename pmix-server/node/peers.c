#include "pmix-server/node/peers.h"

#include "common/clock.h"
#include "pmix-server/net/heartbeat.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/node/step.h"

enum {
    KNOCKS_ON_ALL_NODES = 16,
};

struct peer {
    struct link *link;
    int64_t lost_ns;
    char *attempts;
};

static struct peer *peers;
static bool is_stopped;

static bool on_message(struct link *link, struct message *message)
{
    return false;
}

/* With one address, which nobody chose, they would add nothing. */
static char *describe_attempts(const struct race *dial)
{
    if (!dial || (dial->other.count == 1 && !dial->other.is_named))
        return NULL;
    char tried[RACE_TEXT_SIZE];
    race_describe(dial, tried);
    return support_format("; %s tried %s; " RACE_FIX, step.launch.node_name, tried);
}

const char *peers_attempts(uint32_t node)
{
    return peers[node].attempts ? peers[node].attempts : "";
}

static void on_lost(struct link *link, int error)
{
    for (uint32_t node = 0; node < step.table->node_count; node++) {
        if (peers[node].link != link)
            continue;
        peers[node] =
            (struct peer){.lost_ns = clock_now_ns(), .attempts = describe_attempts(link_failed_dial(link))};
        if (heartbeat_is_cut(error))
            tree_lose_node(peers_name(node), error, peers_attempts(node));
    }
}

void peers_send(uint32_t node, enum message_type type, const void *head, size_t head_size, const void *tail,
                size_t tail_size)
{
    static const struct link_owner owner = {on_message, on_lost};
    if (is_stopped)
        return;
    if (!peers)
        peers = support_alloc(step.table->node_count, sizeof *peers);
    struct peer *peer = &peers[node];
    if (!peer->link && !peer->lost_ns)
        peer->link = link_dial(&step_table_nodes(step.table)[node].contact, step.daemon_ports[node], &owner);
    if (peer->link)
        link_send(peer->link, type, head, head_size, tail, tail_size);
}

void peers_stop(void)
{
    is_stopped = true;
}

/* In a larger step, on those 1, 2, 4 and so on ahead: some of these links cross any split. */
void peers_knock(void)
{
    static bool has_knocked;
    uint32_t count = step.table->node_count;
    for (uint32_t ahead = 1; !has_knocked && ahead < count; ahead += count <= KNOCKS_ON_ALL_NODES ? 1 : ahead)
        peers_send((step.node + ahead) % count, MESSAGE_KNOCK, NULL, 0, NULL, 0);
    has_knocked = true;
}

/* Its last words come over a link of its own, and may arrive after this one's end. */
bool peers_is_gone(uint32_t node)
{
    return peers && peers[node].lost_ns && clock_now_ns() - peers[node].lost_ns > PEERS_CHECK_MS * 1000000L;
}

const char *peers_name(uint32_t node)
{
    return step_table_nodes(step.table)[node].name;
}

uint32_t peers_node_of(uint32_t rank)
{
    return step_table_ranks(step.table)[rank].node;
}
