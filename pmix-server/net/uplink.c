#include "pmix-server/net/uplink.h"

#include "pmix-server/net/backlog.h"
#include "pmix-server/support.h"

#include <stdio.h>

enum {
    /* At a step's normal end the orphans are gone by then. */
    ORPHAN_DELAY_MS = 100,
    HEARD_DEADLINE_MS = 400,
};

static struct {
    const struct uplink_events *events;
    struct message_adopt own;
    struct contact hub;
    uint32_t hub_port;
    struct link *link;
    char parent_name[STEP_NAME_SIZE];
    struct event *turn_timer;
    bool is_to_hub, is_hub_lost, is_started;
} up;

static const struct link_owner owner;

static void say_goodbye(void)
{
    support_cancel(&up.turn_timer);
    if (!up.link)
        return;
    link_send(up.link, MESSAGE_GOODBYE, NULL, 0, NULL, 0);
    link_close(up.link);
    up.link = NULL;
}

static void attach(const struct contact *parent, uint32_t port)
{
    say_goodbye();
    up.link = link_dial(parent, port, &owner);
    link_send(up.link, MESSAGE_ADOPT, &up.own, sizeof up.own, NULL, 0);
    backlog_tell(up.link);
}

static void turn_to_hub(evutil_socket_t fd, short what, void *context)
{
    up.is_to_hub = true;
    attach(&up.hub, up.hub_port);
}

static void turn_to_hub_after(int milliseconds)
{
    support_cancel(&up.turn_timer);
    up.turn_timer = support_timer(milliseconds, turn_to_hub, NULL);
}

static void on_lost(struct link *link, int error)
{
    up.link = NULL;
    up.is_hub_lost = up.is_to_hub;
    if (!up.is_hub_lost)
        turn_to_hub_after(0);
    up.events->on_lost(up.is_hub_lost ? NULL : up.parent_name, error, link_failed_dial(link));
}

static bool on_message(struct link *link, struct message *message)
{
    switch (message->type) {
    case MESSAGE_HEARD:
        support_cancel(&up.turn_timer);
        return true;
    case MESSAGE_GOODBYE:
        if (up.is_to_hub || !up.is_started)
            return false;
        link_close(link);
        up.link = NULL;
        turn_to_hub_after(ORPHAN_DELAY_MS);
        return true;
    case MESSAGE_SURVEY:
        backlog_forget(MESSAGE_STALL);
        return up.events->on_message(message);
    default:
        return up.events->on_message(message);
    }
}

static const struct link_owner owner = {on_message, on_lost};

struct in6_addr uplink_start(const char *own_name, const struct link_owner *hub,
                             const struct in6_addr *hub_address, uint32_t hub_port,
                             const struct uplink_events *events)
{
    snprintf(up.own.name, sizeof up.own.name, "%s", own_name);
    up.events = events;
    up.hub = contact_at(*hub_address);
    up.hub_port = hub_port;
    up.is_to_hub = true;
    up.link = hub ? link_pair(&owner, hub) : link_dial(&up.hub, hub_port, &owner);
    return link_own_address(up.link);
}

void uplink_move(const struct contact *parent, uint32_t port, const char name[STEP_NAME_SIZE])
{
    memcpy(up.parent_name, name, STEP_NAME_SIZE - 1);
    up.is_to_hub = false;
    attach(parent, port);
}

void uplink_end_startup(void)
{
    up.is_started = true;
}

bool uplink_is_hub_lost(void)
{
    return up.is_hub_lost || !up.events;
}

void uplink_send(enum message_type type, const void *head, size_t head_size, const void *tail,
                 size_t tail_size)
{
    if (up.link)
        link_send(up.link, type, head, head_size, tail, tail_size);
}

void uplink_send_news(const struct message *news)
{
    if (uplink_is_hub_lost() || !backlog_add(news))
        return;
    if (!up.link)
        turn_to_hub(-1, 0, NULL);
    else
        link_send(up.link, news->type, NULL, 0, news->data, news->size);
    if (!up.is_to_hub && up.is_started && !up.turn_timer)
        turn_to_hub_after(HEARD_DEADLINE_MS);
}

void uplink_leave(const struct message *will)
{
    if (will && !uplink_is_hub_lost()) {
        if (!up.is_to_hub || !up.link)
            turn_to_hub(-1, 0, NULL);
        uplink_send(will->type, NULL, 0, will->data, will->size);
    }
    say_goodbye();
    up.is_hub_lost = true;
}
