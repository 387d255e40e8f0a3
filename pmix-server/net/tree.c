#include "pmix-server/net/tree.h"

#include "common/address.h"
#include "common/tcp_port.h"
#include "pmix-server/net/backlog.h"
#include "pmix-server/net/children.h"
#include "pmix-server/net/dialer.h"
#include "pmix-server/net/own_host.h"
#include "pmix-server/net/tally.h"
#include "pmix-server/net/uplink.h"

#include <errno.h>
#include <stdlib.h>

enum {
    END_DEADLINE_MS = 3000,
    /* The hub's deadline passes first, because it can name the absent nodes. */
    TABLE_MARGIN_SECONDS = 5,
    /* Short programs are over by then, and spare the daemons the messages. */
    USE_DELAY_MS = 100,
};

static struct {
    const struct launch_step *step;
    const struct tree_events *events;
    struct in6_addr hub_address, own_address;
    uint32_t own_port;
    int listener;
    struct children children;
    struct event *table_deadline, *end_deadline, *use_timer;
    bool is_placed, has_table, has_failed, has_ended;
    uint32_t awaited_records; /* of children and of this node */
    uint32_t gathered_records;
    struct evbuffer *records;
    struct evbuffer *own_report;
    char *untold;
} tree;

static const struct link_owner caller_owner;

struct in6_addr tree_own_address(void)
{
    const struct contact *own = own_host_contact();
    return own->is_named ? own->addresses[0] : tree.own_address;
}

uint32_t tree_own_port(void)
{
    return tree.own_port;
}

struct in6_addr tree_hub_address(void)
{
    return tree.hub_address;
}

bool tree_has_table(void)
{
    return tree.has_table;
}

bool tree_has_failed(void)
{
    return tree.has_failed || tree.has_ended;
}

static void end(const char *untold)
{
    if (tree.has_ended)
        return;
    tree.has_ended = true;
    support_cancel(&tree.end_deadline);
    children_send(&tree.children, MESSAGE_END, NULL, 0);
    tree.events->on_end(untold);
}

static void on_end_deadline(evutil_socket_t fd, short what, void *context)
{
    end(tree.untold);
}

static void await_end(void)
{
    support_cancel(&tree.end_deadline);
    tree.end_deadline = support_timer(uplink_is_hub_lost() ? 0 : END_DEADLINE_MS, on_end_deadline, NULL);
}

static bool take_fatal(const struct message *news)
{
    struct message text = *news;
    struct message_fatal fatal;
    if (!message_take(&text, &fatal, sizeof fatal))
        return false;
    if (tree.has_ended)
        return true;
    uplink_send_news(news);
    if (tree.has_failed)
        return true;
    tree.has_failed = true;
    /* A node that cannot tell the hub of a lost one is cut off itself, which the other side reports. */
    if (fatal.blame != BLAME_NODE)
        tree.untold = support_must(strndup(text.data, text.size));
    await_end();
    return true;
}

void tree_blame(enum message_blame blame, int exit_status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = support_vformat(format, arguments);
    va_end(arguments);
    struct evbuffer *payload = support_buffer();
    support_append(payload, &(struct message_fatal){blame, exit_status}, sizeof(struct message_fatal));
    support_append(payload, text, strnlen(text, CLAIM_TEXT_SIZE));
    take_fatal(&(struct message){MESSAGE_FATAL, support_bytes(payload), evbuffer_get_length(payload)});
    evbuffer_free(payload);
    free(text);
}

void tree_lose_node(const char *name, int error, const char *attempts)
{
    char *text = children_describe_loss(name, tree.step->node_name, error,
                                        settings_number(&tree.step->settings, SETTING_NODE_TIMEOUT));
    tree_blame(BLAME_NODE, EXIT_FAILURE, "%s%s", text, attempts);
    free(text);
}

void tree_send_news(enum message_type type, const void *data, size_t size)
{
    uplink_send_news(&(struct message){type, data, size});
}

void tree_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = support_vformat(format, arguments);
    va_end(arguments);
    tree_send_news(MESSAGE_NOTICE, text, strnlen(text, CLAIM_TEXT_SIZE));
    free(text);
}

static void start_heartbeat(void)
{
    link_start_heartbeat((int)settings_number(&tree.step->settings, SETTING_NODE_TIMEOUT));
}

static void on_lasting_use(evutil_socket_t fd, short what, void *context)
{
    start_heartbeat();
    tree_send_news(MESSAGE_IN_USE, NULL, 0);
}

void tree_note_use(void)
{
    if (!tree.use_timer && tree.step->role != LAUNCH_ALONE)
        tree.use_timer = support_timer(USE_DELAY_MS, on_lasting_use, NULL);
}

static void pass_records_if_complete(void)
{
    if (!tree.is_placed || tree.gathered_records != tree.awaited_records)
        return;
    /* The report goes first, so that the hub has all of it before any task runs. */
    if (evbuffer_get_length(tree.own_report))
        uplink_send(MESSAGE_REPORT, NULL, 0, support_bytes(tree.own_report),
                    evbuffer_get_length(tree.own_report));
    uplink_send(MESSAGE_RECORDS, NULL, 0, support_bytes(tree.records), evbuffer_get_length(tree.records));
    evbuffer_drain(tree.records, SIZE_MAX);
}

void tree_send_report(const struct message_report *report, const char *rows)
{
    support_append(tree.own_report, report, sizeof *report);
    support_append(tree.own_report, rows, strlen(rows));
}

void tree_send_record(const void *record, size_t size)
{
    support_append(tree.records, record, size);
    tree.gathered_records++;
    pass_records_if_complete();
}

static bool take_place(struct message *message)
{
    struct message_place place;
    if (tree.is_placed || !message_take(message, &place, sizeof place))
        return false;
    tree.is_placed = true;
    tree.awaited_records = place.child_count + 1;
    if (place.wants_nodes)
        uplink_send(MESSAGE_NODES, NULL, 0, tree.step->node_list, strlen(tree.step->node_list));
    if (place.parent_port) {
        own_host_narrow(&place.parent);
        uplink_move(&place.parent, place.parent_port, place.parent_name);
    }
    /* Children wait in the listener's queue until now, so that all they send has a parent to go to. */
    if (tree.listener >= 0)
        link_listen(tree.listener, &caller_owner);
    pass_records_if_complete();
    return true;
}

static bool take_table(const struct message *message)
{
    if (tree.has_table)
        return false;
    tree.has_table = true;
    support_cancel(&tree.table_deadline);
    uplink_end_startup();
    dialer_be_patient();
    children_send(&tree.children, MESSAGE_TABLE, message->data, message->size);
    tally_end_startup();
    tree.events->on_table(message->data, message->size);
    return true;
}

static bool on_parent_message(struct message *message)
{
    switch (message->type) {
    case MESSAGE_PLACE:
        return take_place(message);
    case MESSAGE_TABLE:
        return take_table(message);
    case MESSAGE_END:
        end(NULL);
        return true;
    case MESSAGE_IN_USE:
        children_send(&tree.children, MESSAGE_IN_USE, NULL, 0);
        start_heartbeat();
        return true;
    default:
        children_send(&tree.children, message->type, message->data, message->size);
        return tree_has_failed() || (tree.has_table && tree.events->on_order(message));
    }
}

static void on_parent_lost(const char *name, int error, const struct race *failed_dial)
{
    char tried[RACE_TEXT_SIZE];
    if (failed_dial)
        race_describe(failed_dial, tried);
    const char *cause = error ? strerror(error) : "it closed the connection";
    if (tree.has_ended)
        return;
    /* A hub that was killed is srun's to report, and one that is cut off has noticed as much. */
    if (!name && (tree.has_table || tree.has_failed))
        await_end();
    else if (tree.has_table)
        tree_lose_node(name, error, "");
    else if (!name)
        tree_fail(EXIT_FAILURE,
                  "node %s cannot reach srun at %s port %u: %s; open that port, or name open ones "
                  "in SrunPortRange",
                  tree.step->node_name, tree.step->hub_host, tree.step->hub_port, cause);
    else if (failed_dial)
        tree_fail(EXIT_FAILURE, "node %s cannot reach node %s at %s; " RACE_FIX, tree.step->node_name, name,
                  tried);
    else
        tree_fail(EXIT_FAILURE, "node %s lost its link to node %s during start-up: %s", tree.step->node_name,
                  name, cause);
}

static bool take_news(struct link *link, const struct message *news)
{
    link_send(link, MESSAGE_HEARD, NULL, 0, NULL, 0);
    if (news->type == MESSAGE_FATAL)
        return take_fatal(news);
    uplink_send_news(news);
    return true;
}

static bool on_caller_message(struct link *link, struct message *message)
{
    struct message_adopt adopt;
    switch (message->type) {
    case MESSAGE_ADOPT:
        if (!message_take(message, &adopt, sizeof adopt))
            return false;
        children_add(&tree.children, link, adopt.name);
        if (tree.has_ended)
            link_send(link, MESSAGE_END, NULL, 0, NULL, 0);
        return true;
    case MESSAGE_GOODBYE:
        children_remove(&tree.children, link, &(struct child){0});
        return true;
    case MESSAGE_RECORDS:
        tree_send_record(message->data, message->size);
        return true;
    case MESSAGE_REPORT:
    case MESSAGE_SIGHTINGS:
        uplink_send(message->type, NULL, 0, message->data, message->size);
        return true;
    case MESSAGE_KNOCK:
        return true;
    default:
        return backlog_is_news(message->type) ? take_news(link, message)
                                              : tree.events->on_peer_message(message);
    }
}

static void on_caller_lost(struct link *link, int error)
{
    struct child child;
    if (children_remove(&tree.children, link, &child))
        tree_lose_node(child.name, error, "");
}

static const struct link_owner caller_owner = {on_caller_message, on_caller_lost};

static void on_table_deadline(evutil_socket_t fd, short what, void *context)
{
    tree_fail(EXIT_FAILURE, "node %s heard nothing from srun or the other nodes for %ld s",
              tree.step->node_name,
              settings_number(&tree.step->settings, SETTING_START_TIMEOUT) + TABLE_MARGIN_SECONDS);
}

void tree_start(const struct launch_step *step, const struct link_owner *hub,
                const struct tree_events *events)
{
    static const struct uplink_events uplink_events = {on_parent_message, on_parent_lost};
    tree.step = step;
    tree.events = events;
    tree.records = support_buffer();
    tree.own_report = support_buffer();
    long seconds = settings_number(&step->settings, SETTING_START_TIMEOUT) + TABLE_MARGIN_SECONDS;
    tree.table_deadline = support_timer(seconds * 1000, on_table_deadline, NULL);

    if (!hub && !address_parse(step->hub_host, &tree.hub_address)) {
        tree_fail(EXIT_FAILURE, "Slurm gave '%s' as srun's address, which is not one", step->hub_host);
        return;
    }
    if (hub)
        tree.hub_address = address_loopback();
    tree.own_address = uplink_start(step->node_name, hub, &tree.hub_address, step->hub_port, &uplink_events);

    char lack[SETTINGS_ERROR_SIZE];
    if (step->node_count > 1 && !own_host_start(&step->settings, &tree.own_address, lack)) {
        tree_fail(EXIT_FAILURE, "node %s %s", step->node_name, lack);
        return;
    }
    tree.listener =
        step->node_count > 1 ? tcp_port_listen(settings_ports(&step->settings), &tree.own_port) : -1;
    if (step->node_count > 1 && tree.listener < 0) {
        tree_fail(EXIT_FAILURE, "node %s cannot listen on a TCP port (ports = %s): %s", step->node_name,
                  settings_text(&step->settings, SETTING_PORTS), strerror(errno));
        return;
    }
    struct message_register hello = {.contact = *own_host_contact(),
                                     .port = tree.own_port,
                                     .node_count = step->node_count,
                                     .rank_count = step->rank_count};
    memcpy(hello.name, step->node_name, sizeof hello.name);
    uplink_send(MESSAGE_REGISTER, &hello, sizeof hello, NULL, 0);
}

void tree_leave(const void *will, size_t size, void (*done)(void))
{
    support_cancel(&tree.table_deadline);
    support_cancel(&tree.end_deadline);
    uplink_leave(tree.has_ended || !tree.has_table ? NULL : &(struct message){MESSAGE_LEAVE, will, size});
    children_send(&tree.children, MESSAGE_GOODBYE, NULL, 0);
    tree.children.count = 0;
    tree.has_ended = true;
    link_close_all(done);
}
