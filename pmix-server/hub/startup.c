#include "pmix-server/hub/startup.h"

#include "common/clock.h"
#include "common/hostlist.h"
#include "common/launch.h"
#include "pmix-server/hub/report.h"
#include "pmix-server/hub/roll.h"
#include "pmix-server/hub/verdict.h"
#include "pmix-server/net/tally.h"

#include <stdlib.h>

enum {
    MAX_NAMED_NODES = 8
};

/* The tree is laid out in the order of registration, so a node's parent is known the moment it calls:
 * the hub holds slot 0, and the children of slot s are the slots from s * fanout + 1 on. */
static struct {
    const struct settings *settings;
    uint32_t fanout, node_count, rank_count, registered_count, gathered_count;
    struct message_register *registered;
    char *node_list;
    struct evbuffer *records;
    struct event *deadline;
    int64_t first_ns, last_ns;
} hub;

/* Frees the text. */
static void fail(char *text)
{
    verdict_offer(BLAME_ERROR, EXIT_FAILURE, text);
    free(text);
}

struct absent_nodes {
    struct evbuffer *names;
    uint32_t named_count;
};

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct message_register *)left)->name,
                  ((const struct message_register *)right)->name);
}

static void name_if_absent(const char *name, void *context)
{
    struct absent_nodes *absent = context;
    struct message_register wanted;
    snprintf(wanted.name, sizeof wanted.name, "%s", name);
    if (absent->named_count == MAX_NAMED_NODES ||
        bsearch(&wanted, hub.registered, hub.registered_count, sizeof wanted, compare_names))
        return;
    evbuffer_add_printf(absent->names, "%s%s", absent->named_count++ ? ", " : "", name);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    long seconds = settings_number(hub.settings, SETTING_START_TIMEOUT);
    if (hub.registered_count == hub.node_count) {
        fail(support_format(
            "the step's tasks were not all ready within %ld s; raise GCOMM_START_TIMEOUT if its "
            "nodes are that slow",
            seconds));
        return;
    }
    struct absent_nodes absent = {support_buffer(), 0};
    /* The step fails, so no more nodes are placed by this order. */
    qsort(hub.registered, hub.registered_count, sizeof *hub.registered, compare_names);
    hostlist_visit(hub.node_list ? hub.node_list : "", name_if_absent, &absent);
    uint32_t unnamed = hub.node_count - hub.registered_count - absent.named_count;
    if (unnamed > 0 && unnamed < hub.node_count)
        evbuffer_add_printf(absent.names, absent.named_count ? " and %u more" : "%u of the nodes", unnamed);
    char *names = support_take_text(absent.names);
    fail(support_format(
        "no word from %s within %ld s; check that plugstack.conf there names spank_gcomm.so, or "
        "raise GCOMM_START_TIMEOUT if a prolog takes longer",
        names, seconds));
    free(names);
}

static uint32_t count_children(uint32_t slot)
{
    uint32_t before = slot * hub.fanout, left = hub.node_count > before ? hub.node_count - before : 0;
    return left < hub.fanout ? left : hub.fanout;
}

static void begin_step(const struct message_register *first)
{
    hub.node_count = first->node_count;
    hub.rank_count = first->rank_count;
    hub.registered = support_alloc(hub.node_count, sizeof *hub.registered);
    hub.first_ns = clock_now_ns();
    hub.deadline =
        support_timer(settings_number(hub.settings, SETTING_START_TIMEOUT) * 1000, on_deadline, NULL);
}

bool startup_register(struct link *link, struct message *message,
                      void (*adopt)(struct link *link, const struct message_adopt *child))
{
    struct message_register node;
    if (!message_take(message, &node, sizeof node))
        return false;
    node.name[sizeof node.name - 1] = '\0';
    struct message_adopt child;
    memcpy(child.name, node.name, sizeof child.name);
    if (verdict_has_cause()) {
        adopt(link, &child);
        return true;
    }
    if (!node.node_count || node.node_count > LAUNCH_MAX_NODES || node.rank_count > LAUNCH_MAX_RANKS)
        return false;
    if (!hub.registered)
        begin_step(&node);
    if (node.node_count != hub.node_count || hub.registered_count == hub.node_count)
        return false;

    hub.registered[hub.registered_count++] = node;
    hub.last_ns = clock_now_ns();
    uint32_t slot = hub.registered_count, parent = (slot - 1) / hub.fanout;
    struct message_place place = {.child_count = count_children(slot), .wants_nodes = slot == 1};
    if (parent) {
        place.parent = hub.registered[parent - 1].contact;
        place.parent_port = hub.registered[parent - 1].port;
        memcpy(place.parent_name, hub.registered[parent - 1].name, sizeof place.parent_name);
    } else {
        adopt(link, &child);
    }
    link_send(link, MESSAGE_PLACE, &place, sizeof place, NULL, 0);
    return true;
}

void startup_take_node_list(const struct message *message)
{
    if (!hub.node_list)
        hub.node_list = support_must(strndup(message->data, message->size));
}

void startup_gather(const struct message *message)
{
    if (roll_has_begun())
        return;
    support_append(hub.records, message->data, message->size);
    if (++hub.gathered_count != count_children(0) || verdict_has_cause())
        return;
    support_cancel(&hub.deadline);
    children_send(&roll_children, MESSAGE_TABLE, support_bytes(hub.records),
                  evbuffer_get_length(hub.records));
    tally_end_startup();
    roll_begin(hub.node_count, hub.rank_count, hub.records);
    /* The loop has sent nothing yet, so this comes before any task's output. */
    if (settings_is(hub.settings, SETTING_REPORT, "on") && roll_table())
        report_print(hub.settings, roll_table(), hub.last_ns - hub.first_ns, clock_now_ns() - hub.first_ns);
}

void startup_begin(const struct settings *settings)
{
    hub.settings = settings;
    hub.fanout = settings_number(settings, SETTING_FANOUT);
    hub.records = support_buffer();
}

void startup_expect_a_node(void)
{
    if (!hub.registered_count)
        fail(support_format("the step ran without gcomm; check that plugstack.conf on its nodes names "
                            "spank_gcomm.so"));
}
